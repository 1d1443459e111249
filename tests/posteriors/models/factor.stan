// Six measurements of one latent factor, whose scores are integrated out.
data {
  int N;
  array[N] vector[6] y;
}
parameters {
  vector<lower=0>[6] loading;
  vector<lower=0>[6] noise;
}
model {
  loading ~ normal(0, 2);
  noise ~ lognormal(0, 1);
  y ~ multi_normal(rep_vector(0, 6), add_diag(loading * loading', square(noise)));
}
