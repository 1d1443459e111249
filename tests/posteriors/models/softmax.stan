// A choice among four. Only the prior pins down the coefficients' common level.
data {
  int N;
  matrix[N, 3] x;
  array[N] int y;
}
parameters {
  matrix[3, 4] b;
}
model {
  matrix[N, 4] utility = x * b;
  to_vector(b) ~ normal(0, 5);
  for (n in 1:N)
    y[n] ~ categorical_logit(utility[n]');
}
