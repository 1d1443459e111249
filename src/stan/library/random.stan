// The variates of runtime/draws.h, from which the distributions build their random draws.

real uniform__();
real normal__();
real log_gamma__(real shape);
real poisson__(real mean);
real binomial__(real trials, real p);

real shifted__(real z, real mu, real sigma) {
  finite__(mu);
  scale__(sigma);
  return mu + sigma * z;
}
real log_gamma_rng__(real alpha) { shape__(alpha); return log_gamma__(alpha); }

int categorical_rng(vector p) {
  real left = uniform__() * sum(p);
  int n = 1;
  simplex_check__(p);
  while (n < size(p) && left > p[n]) {
    left -= p[n];
    n += 1;
  }
  return n;
}
int categorical_logit_rng(vector beta) { return categorical_rng(softmax(beta)); }
vector dirichlet_rng(vector alpha) { return softmax(log_gamma_rng__(alpha)); }
vector multi_normal_cholesky_rng(sequence mu, matrix l) {
  return mu + l * to_vector(normal_rng(zeros_vector(size(mu)), 1));
}
vector multi_normal_rng(sequence mu, matrix sigma) {
  return multi_normal_cholesky_rng(mu, cholesky_decompose(sigma));
}
