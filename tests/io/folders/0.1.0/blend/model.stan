data { int N; vector[N] y; }
parameters { real mu; }
model { y ~ normal(mu, 2); }
generated quantities { real twice = 2 * mu; }
