// Random draws, from the variates of runtime/draws.h.

real uniform__();
real normal__();
real log_gamma__(real shape);
real poisson__(real mean);
real binomial__(real trials, real p);

void finite__(real x) {
  require__(abs(x) < positive_infinity(), "an argument is ", x, ", but must be finite");
}
real shifted__(real z, real mu, real sigma) {
  scale__(sigma);
  finite__(mu + sigma);
  return mu + sigma * z;
}
real log_gamma_rng__(real alpha) {
  shape__(alpha);
  finite__(alpha);
  return log_gamma__(alpha);
}

real uniform_rng(real low, real high) {
  interval__(low, high);
  return shifted__(uniform__(), low, high - low);
}
real std_normal_rng() { return normal__(); }
real normal_rng(real mu, real sigma) { return shifted__(normal__(), mu, sigma); }
real lognormal_rng(real mu, real sigma) { return exp(normal_rng(mu, sigma)); }
real cauchy_rng(real mu, real sigma) { return shifted__(tan(pi() * (uniform__() - 0.5)), mu, sigma); }
real logistic_rng(real mu, real sigma) { return shifted__(logit(uniform__()), mu, sigma); }
real double_exponential_rng(real mu, real sigma) {
  return shifted__(log(uniform__() / uniform__()), mu, sigma);
}
real exponential_rng(real beta) { rate__(beta); return -log(uniform__()) / beta; }
real gamma_rng(real alpha, real beta) { rate__(beta); return exp(log_gamma_rng__(alpha)) / beta; }
real inv_gamma_rng(real alpha, real beta) { return inv(gamma_rng(alpha, beta)); }
real chi_square_rng(real nu) { return gamma_rng(nu / 2, 0.5); }
real weibull_rng(real alpha, real sigma) {
  shape__(alpha);
  return shifted__(exponential_rng(1) ^ inv(alpha), 0, sigma);
}
real student_t_rng(real nu, real mu, real sigma) {
  freedom__(nu);
  return shifted__(normal__() * sqrt(nu / chi_square_rng(nu)), mu, sigma);
}
real beta_rng(real alpha, real beta) {
  return inv_logit(log_gamma_rng__(alpha) - log_gamma_rng__(beta));
}

int bernoulli_rng(real p) { chance__(p); return uniform__() < p; }
int bernoulli_logit_rng(real alpha) { return bernoulli_rng(inv_logit(alpha)); }
int binomial_rng(int trials, real p) {
  require__(trials >= 0, "there are ", trials, " trials");
  chance__(p);
  return whole__(binomial__(trials, p));
}
int poisson_rng(real lambda) {
  require__(lambda >= 0 && lambda < 1073741824, "the mean is ", lambda, ", but must be from 0 to 2^30");
  return whole__(poisson__(lambda));
}
int poisson_log_rng(real alpha) { return poisson_rng(exp(alpha)); }
int neg_binomial_2_rng(real mu, real phi) {
  return poisson_rng(mu * gamma_rng(phi, phi));
}
int neg_binomial_2_log_rng(real eta, real phi) { return neg_binomial_2_rng(exp(eta), phi); }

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
