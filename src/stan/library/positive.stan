// Distributions that are bounded below. See arguments.stan for the conventions.

real lognormal_lpdf(real y, real mu, real sigma) {
  at_least_0__(y);
  located__(y, mu);
  scale__(sigma);
  if (y == 0) return negative_infinity();
  return -0.5 * square((log(y) - mu) / sigma) - log(sigma) - log(y) - log_root_2_pi__();
}
real lognormal_least__() { return 0; }
real lognormal_lcdf(real y, real mu, real sigma) {
  at_least_0__(y);
  return normal_lcdf(log(y) | mu, sigma);
}
real lognormal_lccdf(real y, real mu, real sigma) {
  at_least_0__(y);
  return normal_lccdf(log(y) | mu, sigma);
}
real lognormal_rng(real mu, real sigma) { return exp(normal_rng(mu, sigma)); }

real exponential_lpdf(real y, real beta) {
  at_least_0__(y);
  rate__(beta);
  return log(beta) - beta * y;
}
real exponential_least__() { return 0; }
real exponential_lcdf(real y, real beta) { return log1m_exp(exponential_lccdf(y | beta)); }
real exponential_lccdf(real y, real beta) {
  at_least_0__(y);
  rate__(beta);
  return is_inf(y) ? -y : -beta * y;
}
real exponential_rng(real beta) { rate__(beta); return -log(uniform__()) / beta; }

// A tail at x = beta y^power, where the power is 1 or -1. Near 0 the lower tail goes as x^alpha,
// which for a small shape is far from 0 where x underflows.
real gamma_tail__(real y, real alpha, real beta, int power, int is_upper) {
  real x = power > 0 ? scaled__(y, beta) : is_positive__(y) ? beta / y : detach__(inv(abs(y)));
  at_least_0__(y);
  shape__(alpha);
  if (x < 1e-100 && is_positive__(y)) {
    real lower = log_gamma_p__(alpha, 1e-100) + alpha * (log(beta) + power * log(y) - log(1e-100));
    return is_upper ? log1m_exp(lower) : lower;
  }
  return is_upper ? log_gamma_q__(alpha, x) : log_gamma_p__(alpha, x);
}
real sharp_gamma__(real alpha, real y, real beta, int power) {
  real log_x;
  if (!is_sharp__(alpha)) return 0;
  log_x = log(beta) + power * finite_log__(log(y));
  return (log_x < -200 ? alpha * log_x - lgamma(alpha)
                       : log_gamma_kernel__(alpha, power > 0 ? y * beta : beta / y))
         - power * finite_log__(log(y));
}
// A sharp density's plain rate is too small to count, but not 0, since y may be infinite.
real gamma_lpdf(real y, real alpha, real beta) {
  above_0__(y);
  shape__(alpha);
  rate__(beta);
  return (mild__(alpha, alpha) - 1) * finite_log__(log(y)) - (is_sharp__(alpha) ? 1e-300 : beta) * y
         + mild__(alpha, alpha) * log(mild__(alpha, beta)) - lgamma(mild__(alpha, alpha))
         + sharp_gamma__(alpha, y, beta, 1);
}
real gamma_least__() { return 0; }
real gamma_lcdf(real y, real alpha, real beta) {
  rate__(beta);
  return gamma_tail__(y, alpha, beta, 1, 0);
}
real gamma_lccdf(real y, real alpha, real beta) {
  rate__(beta);
  return gamma_tail__(y, alpha, beta, 1, 1);
}
real gamma_rng(real alpha, real beta) {
  real w = log_gamma_rng__(alpha);
  rate__(beta);
  if (w < -700) return exp(w - log(beta));
  return exp(w) / beta;
}

real inv_gamma_lpdf(real y, real alpha, real beta) {
  located__(y, 0);
  shape__(alpha);
  scale__(beta);
  if (y <= 0) return negative_infinity();
  return -(mild__(alpha, alpha) + 1) * log(y) - (is_sharp__(alpha) ? 0 : beta) / y
         + mild__(alpha, alpha) * log(mild__(alpha, beta)) - lgamma(mild__(alpha, alpha))
         + sharp_gamma__(alpha, y, beta, -1);
}
real inv_gamma_least__() { return 0; }
real inv_gamma_lcdf(real y, real alpha, real beta) {
  scale__(beta);
  return gamma_tail__(y, alpha, beta, -1, 1);
}
real inv_gamma_lccdf(real y, real alpha, real beta) {
  scale__(beta);
  return gamma_tail__(y, alpha, beta, -1, 0);
}
real inv_gamma_rng(real alpha, real beta) {
  real w = log_gamma_rng__(alpha);
  scale__(beta);
  if (w < -700) return exp(log(beta) - w);
  return beta * exp(-w);
}

real half_freedom__(real nu) { freedom__(nu); return nu / 2; }
real chi_square_lpdf(real y, real nu) {
  freedom__(nu);
  if (y == 0) return lmultiply(nu - 2, 0) - log(2);
  return gamma_lupdf(y | nu / 2, 0.5);
}
real chi_square_least__() { return 0; }
real chi_square_lcdf(real y, real nu) { return gamma_lcdf(y | half_freedom__(nu), 0.5); }
real chi_square_lccdf(real y, real nu) { return gamma_lccdf(y | half_freedom__(nu), 0.5); }
real chi_square_rng(real nu) { return gamma_rng(half_freedom__(nu), 0.5); }

real inv_chi_square_lpdf(real y, real nu) { return inv_gamma_lupdf(y | half_freedom__(nu), 0.5); }
real inv_chi_square_least__() { return 0; }
real inv_chi_square_lcdf(real y, real nu) { return inv_gamma_lcdf(y | half_freedom__(nu), 0.5); }
real inv_chi_square_lccdf(real y, real nu) { return inv_gamma_lccdf(y | half_freedom__(nu), 0.5); }
real inv_chi_square_rng(real nu) { return inv_gamma_rng(half_freedom__(nu), 0.5); }

real half_squares__(real nu, real s) { scale__(s); return half_freedom__(nu) * square(s); }
real scaled_inv_chi_square_lpdf(real y, real nu, real s) {
  return inv_gamma_lupdf(y | nu / 2, half_squares__(nu, s));
}
real scaled_inv_chi_square_least__() { return 0; }
real scaled_inv_chi_square_lcdf(real y, real nu, real s) {
  return inv_gamma_lcdf(y | nu / 2, half_squares__(nu, s));
}
real scaled_inv_chi_square_lccdf(real y, real nu, real s) {
  return inv_gamma_lccdf(y | nu / 2, half_squares__(nu, s));
}
real scaled_inv_chi_square_rng(real nu, real s) {
  return inv_gamma_rng(nu / 2, half_squares__(nu, s));
}

real weibull_lpdf(real y, real alpha, real sigma) {
  real w = log_power__(abs(y), sigma, alpha);
  if (y < 0) return negative_infinity();
  return times_log__(alpha - 1, finite_log__(log(y)) - log(sigma)) - exp(w) + log(alpha) - log(sigma);
}
real weibull_least__() { return 0; }
real weibull_lcdf(real y, real alpha, real sigma) {
  return log_inv_cloglog__(log_power__(y, sigma, alpha));
}
real weibull_lccdf(real y, real alpha, real sigma) { return -exp(log_power__(y, sigma, alpha)); }
real weibull_rng(real alpha, real sigma) {
  shape__(alpha);
  return shifted__(exponential_rng(1) ^ inv(alpha), 0, sigma);
}

real frechet_lpdf(real y, real alpha, real sigma) {
  above_0__(y);
  return frechet_lcdf(y | alpha, sigma) - (alpha + 1) * (log(y) - log(sigma)) + log(alpha)
         - log(sigma);
}
real frechet_least__() { return 0; }
real frechet_lcdf(real y, real alpha, real sigma) { return -exp(-log_power__(y, sigma, alpha)); }
real frechet_lccdf(real y, real alpha, real sigma) {
  return log_inv_cloglog__(-log_power__(y, sigma, alpha));
}
real frechet_rng(real alpha, real sigma) { return shifted__(inv(weibull_rng(alpha, 1)), 0, sigma); }

real rayleigh_lpdf(real y, real sigma) {
  above_0__(y);
  scale__(sigma);
  return -0.5 * square(y / sigma) + finite_log__(log(y)) - 2 * log(sigma);
}
real rayleigh_least__() { return 0; }
real rayleigh_lcdf(real y, real sigma) {
  return log_inv_cloglog__(log_power__(y, sigma, 2) - log(2));
}
real rayleigh_lccdf(real y, real sigma) {
  at_least_0__(y);
  return -0.5 * square(standard__(y, 0, sigma));
}
real rayleigh_rng(real sigma) { return shifted__(sqrt(-2 * log(uniform__())), 0, sigma); }

real loglogistic_lpdf(real y, real alpha, real beta) {
  real w = log_power__(y, alpha, beta);
  above_0__(y);
  return -abs(w) - 2 * log1p_exp(-abs(w)) + log(beta) - log(y);
}
real loglogistic_least__() { return 0; }
real loglogistic_lcdf(real y, real alpha, real beta) {
  return log_inv_logit(log_power__(y, alpha, beta));
}
real loglogistic_lccdf(real y, real alpha, real beta) {
  return log1m_inv_logit(log_power__(y, alpha, beta));
}
real loglogistic_rng(real alpha, real beta) {
  shape__(beta);
  return shifted__(exp(logit(uniform__()) / beta), 0, alpha);
}

real pareto_lpdf(real y, real y_min, real alpha) {
  located__(y, 0);
  scale__(y_min);
  shape__(alpha);
  if (y < y_min) return negative_infinity();
  return -(alpha + 1) * log(y) + log(alpha) + alpha * log(y_min);
}
real pareto_least__() { return 0; }
real pareto_lcdf(real y, real y_min, real alpha) {
  return log1m_exp(pareto_lccdf(y | y_min, alpha));
}
real pareto_lccdf(real y, real y_min, real alpha) {
  real w = log_power__(y, y_min, alpha);
  return y < y_min ? 0 : -w;
}
real pareto_rng(real y_min, real alpha) {
  shape__(alpha);
  return shifted__(exp(exponential_rng(alpha)), 0, y_min);
}

real pareto_growth__(real y, real mu, real lambda, real alpha) {
  require__(y >= mu, "the outcome is ", y, ", but must be at least ", mu);
  shape__(alpha);
  return log1p(standard__(y, mu, lambda));
}
real pareto_type_2_lpdf(real y, real mu, real lambda, real alpha) {
  return -(alpha + 1) * pareto_growth__(y, mu, lambda, alpha) + log(alpha) - log(lambda);
}
real pareto_type_2_least__(real mu) { return mu; }
real pareto_type_2_lcdf(real y, real mu, real lambda, real alpha) {
  return log1m_exp(pareto_type_2_lccdf(y | mu, lambda, alpha));
}
real pareto_type_2_lccdf(real y, real mu, real lambda, real alpha) {
  real growth = pareto_growth__(y, mu, lambda, alpha);
  return is_inf(y) ? -y : -alpha * growth;
}
real pareto_type_2_rng(real mu, real lambda, real alpha) {
  shape__(alpha);
  return shifted__(expm1(exponential_rng(alpha)), mu, lambda);
}
