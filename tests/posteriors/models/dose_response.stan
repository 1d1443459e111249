// Hill's curve. The doses stop short of its plateau, which bends the posterior.
data {
  int N;
  vector[N] dose;
  vector[N] y;
}
parameters {
  real base;
  real<lower=0> top;
  real<lower=0> half;
  real<lower=0> hill;
  real<lower=0> sigma;
}
model {
  base ~ normal(0, 20);
  top ~ lognormal(4, 1);
  half ~ lognormal(4, 1.5);
  hill ~ lognormal(0, 0.5);
  sigma ~ exponential(0.1);
  y ~ normal(base + top * inv_logit(hill * log(dose / half)), sigma);
}
