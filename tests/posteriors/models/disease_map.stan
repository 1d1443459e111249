// Counts on a map, with an intrinsic autoregression whose sum is held softly near zero.
data {
  int N;
  int edges;
  array[edges] int one;
  array[edges] int other;
  array[N] int y;
}
parameters {
  real level;
  real<lower=0> sigma;
  vector[N] phi;
}
model {
  level ~ normal(0, 5);
  sigma ~ std_normal();
  target += -0.5 * dot_self(phi[one] - phi[other]);
  sum(phi) ~ normal(0, 0.001 * N);
  y ~ poisson_log(level + sigma * phi);
}
