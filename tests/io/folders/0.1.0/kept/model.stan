data { int N, J; array[N] int<lower=1, upper=J> town; vector[N] y; }
parameters { real mu; vector[J] a; }
model { mu ~ normal(2.5, 1); y ~ normal(a[town], 1); }
