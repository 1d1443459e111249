// Log densities of one outcome. The checker sums them over containers. Under ~ and _lupdf, the terms
// of the last return that no parameter enters are dropped, so each term stands on its own there.

void scale__(real x) { require__(x > 0, "the scale is ", x, ", but must be positive"); }
void shape__(real x) { require__(x > 0, "the shape is ", x, ", but must be positive"); }
void rate__(real x) { require__(x > 0, "the rate is ", x, ", but must be positive"); }
void mean__(real x) { require__(x >= 0, "the mean is ", x, ", but must not be negative"); }
void freedom__(real x) {
  require__(x > 0, "the degrees of freedom are ", x, ", but must be positive");
}
void chance__(real p) {
  require__(p >= 0 && p <= 1, "the probability is ", p, ", but must be from 0 to 1");
}
void at_least_0__(real y) { require__(y >= 0, "the outcome is ", y, ", but must not be negative"); }
void within__(real y, real low, real high) {
  require__(y >= low && y <= high, "the outcome is ", y, ", but must be from ", low, " to ", high);
}
void interval__(real low, real high) {
  require__(low < high, "the lower bound, ", low, ", is not below the upper bound, ", high);
}
real log_root_2_pi__() { return 0.5 * log(2 * pi()); }

real std_normal_lpdf(real y) { return -0.5 * square(y) - log_root_2_pi__(); }
real normal_lpdf(real y, real mu, real sigma) {
  scale__(sigma);
  return -0.5 * square((y - mu) / sigma) - log(sigma) - log_root_2_pi__();
}
real lognormal_lpdf(real y, real mu, real sigma) {
  at_least_0__(y);
  scale__(sigma);
  if (y == 0) return negative_infinity();
  return -0.5 * square((log(y) - mu) / sigma) - log(sigma) - log(y) - log_root_2_pi__();
}
real student_t_lpdf(real y, real nu, real mu, real sigma) {
  freedom__(nu);
  scale__(sigma);
  return -0.5 * (nu + 1) * log1p(square((y - mu) / sigma) / nu) - log(sigma)
         + (log_rising_factorial(nu / 2, 0.5) - 0.5 * log(nu)) - 0.5 * log(pi());
}
real cauchy_lpdf(real y, real mu, real sigma) {
  scale__(sigma);
  return -log1p(square((y - mu) / sigma)) - log(sigma) - log(pi());
}
real double_exponential_lpdf(real y, real mu, real sigma) {
  scale__(sigma);
  return -abs(y - mu) / sigma - log(sigma) - log(2);
}
real logistic_lpdf(real y, real mu, real sigma) {
  real z = (y - mu) / sigma;
  scale__(sigma);
  return z - 2 * log1p_exp(z) - log(sigma);
}
real exponential_lpdf(real y, real beta) {
  at_least_0__(y);
  rate__(beta);
  return log(beta) - beta * y;
}
real gamma_lpdf(real y, real alpha, real beta) {
  require__(y > 0, "the outcome is ", y, ", but must be positive");
  shape__(alpha);
  rate__(beta);
  return (alpha - 1) * log(y) - beta * y + alpha * log(beta) - lgamma(alpha);
}
real inv_gamma_lpdf(real y, real alpha, real beta) {
  shape__(alpha);
  scale__(beta);
  if (y <= 0) return negative_infinity();
  return -(alpha + 1) * log(y) - beta / y + alpha * log(beta) - lgamma(alpha);
}
real chi_square_lpdf(real y, real nu) { return gamma_lupdf(y | nu / 2, 0.5); }
real weibull_lpdf(real y, real alpha, real sigma) {
  at_least_0__(y);
  shape__(alpha);
  scale__(sigma);
  return lmultiply(alpha - 1, y) - (y / sigma) ^ alpha + log(alpha) - alpha * log(sigma);
}
real beta_lpdf(real y, real alpha, real beta) {
  within__(y, 0, 1);
  shape__(alpha);
  shape__(beta);
  return lmultiply(alpha - 1, y) + (beta == 1 && y == 1 ? 0 : (beta - 1) * log1m(y))
         - lbeta(alpha, beta);
}
real uniform_lpdf(real y, real low, real high) {
  interval__(low, high);
  if (!(y >= low && y <= high)) return negative_infinity();
  return -log(high - low);
}

real bernoulli_lpmf(int n, real p) {
  within__(n, 0, 1);
  chance__(p);
  return log((1 - n) + (2 * n - 1) * p);
}
real bernoulli_logit_lpmf(int n, real alpha) {
  within__(n, 0, 1);
  return -log1p_exp((1 - 2 * n) * alpha);
}
real binomial_lpmf(int n, int trials, real p) {
  within__(n, 0, trials);
  chance__(p);
  return lmultiply(n, p) + (n == trials ? 0 : (trials - n) * log1m(p)) + lchoose(trials, n);
}
real binomial_logit_lpmf(int n, int trials, real alpha) {
  within__(n, 0, trials);
  return n * alpha - trials * log1p_exp(alpha) + lchoose(trials, n);
}
real poisson_lpmf(int n, real lambda) {
  at_least_0__(n);
  mean__(lambda);
  return lmultiply(n, lambda) - lambda - lgamma(n + 1);
}
real poisson_log_lpmf(int n, real alpha) {
  at_least_0__(n);
  return n * alpha - exp(alpha) - lgamma(n + 1);
}
real neg_binomial_2_log_lpmf(int n, real eta, real phi) {
  at_least_0__(n);
  shape__(phi);
  return log_rising_factorial(phi, n) + n * (eta - log(phi))
         - (n + phi) * log1p_exp(eta - log(phi)) - lgamma(n + 1);
}
real neg_binomial_2_lpmf(int n, real mu, real phi) {
  require__(mu > 0, "the mean is ", mu, ", but must be positive");
  return neg_binomial_2_log_lupmf(n | log(mu), phi);
}
