// Distributions on the whole line. See arguments.stan for the conventions.

real std_normal_lpdf(real y) { located__(y, 0); return -0.5 * square(y) - log_root_2_pi__(); }
real std_normal_lcdf(real y) { located__(y, 0); return log_Phi__(y); }
real std_normal_lccdf(real y) { return std_normal_lcdf(-y); }
real std_normal_rng() { return normal__(); }

real normal_lpdf(real y, real mu, real sigma) {
  located__(y, mu);
  require__(sigma > 0, "the scale is ", sigma, ", but must be positive");
  if (varies__(y) && varies__(mu) && varies__(sigma)) resolved__(mu, sigma);
  return -0.5 * square((y - mu) / sigma) - log(sigma) - log_root_2_pi__();
}
real normal_lcdf(real y, real mu, real sigma) { return log_Phi__(standard__(y, mu, sigma)); }
real normal_lccdf(real y, real mu, real sigma) { return log_Phi__(-standard__(y, mu, sigma)); }
real normal_rng(real mu, real sigma) { return shifted__(normal__(), mu, sigma); }

// The log of Mills's ratio, Phi(-t) / phi(t), and its slope. Where the two would cancel, the ratio
// is (1 + its asymptotic series) / t.
real mills_series__(real t) {
  real r = inv_square(t);
  return r * (-1 + r * (3 + r * (-15 + r * (105 + r * (-945 + r * (10395 - r * 135135))))));
}
real log_mills__(real t) {
  if (t < 25) return log_Phi__(-t) + 0.5 * square(t) + log_root_2_pi__();
  return log1p(mills_series__(t)) - log(t);
}
real log_mills_slope__(real t) {
  return t < 25 ? t - exp(-log_mills__(t)) : t * mills_series__(t) / (1 + mills_series__(t));
}
// log(Phi(z) - F(z)), where F is for a standard normal plus an exponential of rate v.
real exp_normal_lag__(real z, real v) {
  if (v - z < 25) return v * (0.5 * v - z) + log_Phi__(z - v);
  return log_mills__(v - z) - 0.5 * square(z) - log_root_2_pi__();
}
real exp_mod_normal_lpdf(real y, real mu, real sigma, real lambda) {
  rate__(lambda);
  return log(lambda) + exp_normal_lag__(standard__(y, mu, sigma), lambda * sigma);
}
// The lag over Phi(z) is a quotient of two of Mills's ratios. When they are close, its log is the
// integral of their slope, by the Gauss-Legendre rule of 2 points.
real exp_normal_below__(real z, real v) {
  real log_lag;
  if (v < 3e-3 * fmax(1, -z)) {
    log_lag = 0;
    for (k in 0:1) log_lag += v / 2 * log_mills_slope__(v * (0.5 + (k - 0.5) / sqrt(3)) - z);
  } else {
    log_lag = z < 0 ? log_mills__(v - z) - log_mills__(-z) : exp_normal_lag__(z, v) - log_Phi__(z);
  }
  return log_Phi__(z) + log1m_exp(log_lag);
}
real exp_mod_normal_lcdf(real y, real mu, real sigma, real lambda) {
  real z = standard__(y, mu, sigma);
  rate__(lambda);
  if (is_inf(z)) return log_Phi__(z);
  return exp_normal_below__(z, lambda * sigma);
}
real exp_mod_normal_lccdf(real y, real mu, real sigma, real lambda) {
  real z = standard__(y, mu, sigma);
  real above;
  rate__(lambda);
  if (is_inf(z)) return log_Phi__(-z);
  above = log_sum_exp(log_Phi__(-z), exp_normal_lag__(z, lambda * sigma));
  return is_nearly_all__(above) ? log1m_exp(exp_normal_below__(z, lambda * sigma)) : above;
}
real exp_mod_normal_rng(real mu, real sigma, real lambda) {
  return normal_rng(mu, sigma) + exponential_rng(lambda);
}

// The log of the short tail beyond -h, for h and alpha not below 0. The density's log falls at
// least as fast as the parabola with this slope and curvature, which tells how far to integrate.
real short_skew_tail__(real h, real alpha) {
  real slope = h + alpha * fmax(alpha * h, 0.79);
  real reach = detach__(80 / (slope + hypot(slope, sqrt(80 + 50 * square(alpha)))));
  real start = detach__(log_Phi__(-alpha * h) - 0.5 * square(h));
  real total = 0;
  for (k in 0:31) {
    real u = h + reach * gauss_node__(k);
    total += gauss_weight__(k) * exp(log_Phi__(-alpha * u) - 0.5 * square(u) - start);
  }
  return log(2 * reach * total) + start - log_root_2_pi__();
}
// Since F(z; alpha) + F(z; -alpha) = 2 Phi(z), every tail follows from the short one.
real skew_normal_tail__(real z, real alpha) {
  real h = z < 0 ? -z : z;
  real short_tail;
  real long_tail;
  finite__(alpha);
  if (h > 1e100) return log_Phi__(detach__(z));
  short_tail = short_skew_tail__(h, alpha < 0 ? -alpha : alpha);
  long_tail = log_diff_exp(log(2) + log_Phi__(-h), short_tail);
  if (z < 0) return alpha < 0 ? long_tail : short_tail;
  if (alpha < 0 || h > 1) return log1m_exp(alpha < 0 ? short_tail : long_tail);
  return log(erf(h / sqrt(2)) + exp(short_tail));
}
real skew_normal_lpdf(real y, real xi, real omega, real alpha) {
  real z = standard__(y, xi, omega);
  finite__(alpha);
  return -0.5 * square(z) + log_Phi__(alpha * (is_inf(y) ? 0 : z)) - log(omega)
         + (log(2) - log_root_2_pi__());
}
real skew_normal_lcdf(real y, real xi, real omega, real alpha) {
  return skew_normal_tail__(standard__(y, xi, omega), alpha);
}
real skew_normal_lccdf(real y, real xi, real omega, real alpha) {
  return skew_normal_tail__(-standard__(y, xi, omega), -alpha);
}
real skew_normal_rng(real xi, real omega, real alpha) {
  finite__(alpha);
  return shifted__((alpha * abs(normal__()) + normal__()) / hypot(1, alpha), xi, omega);
}

// Each tail is half of an incomplete beta function, whose argument is singular at z = 0.
real student_t_tail__(real z, real nu) {
  real log_tail;
  freedom__(nu);
  if (abs(z) < 1e-9 * fmin(nu, 1)) return log(0.5 + z * exp(-lbeta__(nu / 2, 0.5)) / sqrt(nu));
  log_tail = log_inc_beta__(nu / 2, 0.5, log(nu) - 2 * log(abs(z))) - log(2);
  return z < 0 ? log_tail : log1m(exp(log_tail));
}
real student_t_lpdf(real y, real nu, real mu, real sigma) {
  located__(y, mu);
  freedom__(nu);
  scale__(sigma);
  return -0.5 * (nu + 1) * log1p(square((y - mu) / sigma) / nu) - log(sigma)
         + (log_rising__(nu / 2, 0.5) - 0.5 * log(nu)) - 0.5 * log(pi());
}
real student_t_lcdf(real y, real nu, real mu, real sigma) {
  return student_t_tail__(standard__(y, mu, sigma), nu);
}
real student_t_lccdf(real y, real nu, real mu, real sigma) {
  return student_t_tail__(-standard__(y, mu, sigma), nu);
}
real student_t_rng(real nu, real mu, real sigma) {
  freedom__(nu);
  return shifted__(normal__() * exp(0.5 * (log(nu / 2) - log_gamma__(nu / 2))), mu, sigma);
}

real cauchy_tail__(real z) {
  real lesser = atan2(1, z < 0 ? -z : z) / pi();
  return z < 0 ? log(lesser) : log1m(lesser);
}
real cauchy_lpdf(real y, real mu, real sigma) {
  located__(y, mu);
  scale__(sigma);
  return -log1p(square((y - mu) / sigma)) - log(sigma) - log(pi());
}
real cauchy_lcdf(real y, real mu, real sigma) { return cauchy_tail__(standard__(y, mu, sigma)); }
real cauchy_lccdf(real y, real mu, real sigma) { return cauchy_tail__(-standard__(y, mu, sigma)); }
real cauchy_rng(real mu, real sigma) {
  return shifted__(tan(pi() * (uniform__() - 0.5)), mu, sigma);
}

// `left` and `right` are the masses on the two sides of 0.
real laplace_tail__(real z, real left, real right) {
  chance__(left);
  chance__(right);
  if (is_inf(z)) return fmin(z, 0);
  if (z < 0) return log_chance__(left, right) + 2 * right * z;
  return right <= left ? log1m(right * exp(-2 * left * z)) : log1m_exp(log1m(left) - 2 * left * z);
}
real double_exponential_lpdf(real y, real mu, real sigma) {
  located__(y, mu);
  scale__(sigma);
  return -abs(y - mu) / sigma - log(sigma) - log(2);
}
real double_exponential_lcdf(real y, real mu, real sigma) {
  return laplace_tail__(standard__(y, mu, sigma), 0.5, 0.5);
}
real double_exponential_lccdf(real y, real mu, real sigma) {
  return laplace_tail__(-standard__(y, mu, sigma), 0.5, 0.5);
}
real double_exponential_rng(real mu, real sigma) {
  return shifted__(log(uniform__() / uniform__()), mu, sigma);
}

real skew_double_exponential_lpdf(real y, real mu, real sigma, real tau) {
  located__(y, mu);
  scale__(sigma);
  chance__(tau);
  return -2 * (y < mu ? 1 - tau : tau) * abs(y - mu) / sigma - log(sigma) + log(tau) + log1m(tau)
         + log(2);
}
real skew_double_exponential_lcdf(real y, real mu, real sigma, real tau) {
  return laplace_tail__(standard__(y, mu, sigma), tau, 1 - tau);
}
real skew_double_exponential_cdf__(real y, real mu, real sigma, real tau) {
  real z = standard__(y, mu, sigma);
  if (tau == 0 && !is_inf(z)) return tau * (z < 0 ? exp(2 * z) : 1 + 2 * z);
  return exp(laplace_tail__(z, tau, 1 - tau));
}
real skew_double_exponential_lccdf(real y, real mu, real sigma, real tau) {
  return laplace_tail__(-standard__(y, mu, sigma), 1 - tau, tau);
}
real skew_double_exponential_rng(real mu, real sigma, real tau) {
  chance__(tau);
  return shifted__(0.5 * (log(uniform__()) / (1 - tau) - log(uniform__()) / tau), mu, sigma);
}

real logistic_lpdf(real y, real mu, real sigma) {
  real z = (y - mu) / sigma;
  finite_outcome__(y);
  located__(y, mu);
  scale__(sigma);
  return z - 2 * log1p_exp(z) - log(sigma);
}
real logistic_lcdf(real y, real mu, real sigma) { return log_inv_logit(standard__(y, mu, sigma)); }
real logistic_lccdf(real y, real mu, real sigma) {
  return log1m_inv_logit(standard__(y, mu, sigma));
}
real logistic_rng(real mu, real sigma) { return shifted__(logit(uniform__()), mu, sigma); }

real gumbel_lpdf(real y, real mu, real beta) {
  real z = standard__(y, mu, beta);
  if (is_inf(y)) return negative_infinity();
  return -z - exp(-z) - log(beta);
}
real gumbel_lcdf(real y, real mu, real beta) { return -exp(-standard__(y, mu, beta)); }
real gumbel_lccdf(real y, real mu, real beta) {
  return log_inv_cloglog__(-standard__(y, mu, beta));
}
real gumbel_rng(real mu, real beta) { return shifted__(-log(-log(uniform__())), mu, beta); }
