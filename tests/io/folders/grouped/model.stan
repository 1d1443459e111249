data {
  int N;
  int J;
  vector[N] y;
  array[N] int<lower=1, upper=J> city;
}
parameters {
  vector[J] mu;
  real other;
}
model {
  y ~ normal(mu[city], 1);
  other ~ std_normal();
}
