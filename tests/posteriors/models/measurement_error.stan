// A regression with heavy-tailed residuals, on a predictor that is measured with error.
data {
  int N;
  vector[N] measured;
  vector[N] y;
}
parameters {
  real a;
  real b;
  real<lower=0> sigma;
  real<lower=1> nu;
  vector[N] x;
}
model {
  [a, b] ~ normal(0, 5);
  sigma ~ lognormal(0, 0.5);
  nu ~ gamma(2, 0.1);
  x ~ normal(3, 2);
  measured ~ normal(x, 0.5);
  y ~ student_t(nu, a + b * x, sigma);
}
