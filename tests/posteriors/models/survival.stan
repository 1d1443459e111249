// Weibull lifetimes with right censoring.
data {
  int N;
  matrix[N, 2] x;
  vector[N] time;
  array[N] int censored;
}
parameters {
  real<lower=0> shape;
  real a;
  vector[2] b;
}
model {
  vector[N] scale = exp(a + x * b);
  shape ~ gamma(2, 1);
  a ~ normal(0, 10);
  b ~ normal(0, 2);
  for (n in 1:N) {
    if (censored[n])
      target += weibull_lccdf(time[n] | shape, scale[n]);
    else
      time[n] ~ weibull(shape, scale[n]);
  }
}
