// Counts with extra zeros, and a regression for each part.
data {
  int N;
  vector[N] x;
  array[N] int y;
}
parameters {
  vector[2] zero;
  vector[2] rate;
}
model {
  zero ~ normal(0, 2);
  rate ~ normal(0, 2);
  for (n in 1:N) {
    real p = inv_logit(zero[1] + zero[2] * x[n]);
    real count = poisson_log_lpmf(y[n] | rate[1] + rate[2] * x[n]);
    target += y[n] == 0 ? log_mix(p, 0, count) : log1m(p) + count;
  }
}
