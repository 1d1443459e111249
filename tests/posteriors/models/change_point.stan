// A rate that changes once, at a time that is summed out.
data {
  int N;
  array[N] int y;
}
parameters {
  real<lower=0> early;
  real<lower=0> late;
}
model {
  vector[N] gain;
  for (n in 1:N)
    gain[n] = poisson_lpmf(y[n] | early) - poisson_lpmf(y[n] | late);
  [early, late] ~ gamma(2, 1);
  y ~ poisson(late);
  target += log_sum_exp(cumulative_sum(gain));
}
