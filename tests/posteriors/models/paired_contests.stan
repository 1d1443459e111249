// Bradley and Terry's model, with centred abilities and a home advantage.
data {
  int N;
  int teams;
  array[N] int home;
  array[N] int away;
  array[N] int won;
}
parameters {
  real advantage;
  real<lower=0> spread;
  vector[teams] ability;
}
model {
  advantage ~ std_normal();
  spread ~ lognormal(0, 0.5);
  ability ~ normal(0, spread);
  won ~ bernoulli_logit(advantage + ability[home] - ability[away]);
}
