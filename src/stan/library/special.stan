// Special functions. Those with no body are in src/runtime.

real erf(real x);
real erfc(real x);
real Phi__(real x);
real Phi(real x) { number__(x); return Phi__(x); }
real log_Phi__(real x);
real inverse_Phi__(real p);
real inverse_log_Phi__(real log_p);
real Phi_approx(real x) { return inv_logit(0.07056 * x ^ 3 + 1.5976 * x); }
real std_normal_log_qf(real log_p) {
  require__(log_p <= 0, "the log probability is ", log_p, ", but must not be positive");
  return inverse_log_Phi__(log_p);
}
real inv_Phi(real p) { chance__(p); return inverse_Phi__(p); }
real std_normal_qf(real p) { return inv_Phi(p); }
real inv_erfc(real x) { return -inv_Phi(x / 2) / sqrt(2); }

// The rule of 32 points on [0, 1], counted from 0.
real gauss_node__(real k);
real gauss_weight__(real k);

// The defining integral, for a slope within [-1, 1], up to where its integrand has died away.
real gentle_owens_t__(real h, real a) {
  real reach = abs(a * h) > 9 ? detach__((a < 0 ? -9 : 9) / abs(h)) : a;
  real total = 0;
  if (abs(h) > 40 && !is_nan(a)) return 0;
  for (k in 0:31) {
    real spread = 1 + square(reach * gauss_node__(k));
    total += gauss_weight__(k) * exp(-0.5 * square(h) * spread) / spread;
  }
  return total * reach / (2 * pi());
}
// Owen (1956), equation 2.3, turns a steep slope into its inverse.
real owens_t(real h, real a) {
  int is_steep = abs(a) > 1;
  real far = scaled__(abs(h), abs(a));
  real gentle = gentle_owens_t__(is_steep ? far : h, is_steep ? inv(a) : a);
  if (!is_steep) return gentle;
  return (a < 0 ? -1 : 1) * (0.5 * Phi__(-abs(h)) + Phi__(-far) * (0.5 - Phi__(-abs(h)))) - gentle;
}

int is_whole_below_1__(real x) { return x <= 0 && x == floor(x); }
real tgamma(real x);
real tgamma_checked__(real x) {
  require__(!is_whole_below_1__(x) || is_inf(x), "the argument is ", x, ", which is a pole");
  return tgamma(x);
}
real lgamma(real x);
real digamma(real x);
real trigamma(real x);
real lmgamma(int k, real x) {
  real total = k * (k - 1.0) * log(pi()) / 4;
  not_below_0__(k);
  for (j in 1:k) total += lgamma(x + (1 - j) / 2.0);
  return total;
}

// The plain difference cancels when x is large, so there it is taken inside Stirling's formula.
real log_rising__(real x, real n) {
  if (x < 1e4 || n < -0.5 * x) return lgamma(x + n) - lgamma(x);
  return (x - 0.5) * log1p(n / x) + n * (log(x + n) - 1) + (inv(x + n) - inv(x)) / 12;
}
real log_rising_factorial(real x, real n) { positive__(x); return log_rising__(x, n); }
real log_falling_factorial(real x, real n) { positive__(x); return -log_rising__(x + 1, -n); }
real stepping_product__(real x, int n, int step) {
  real product = 1;
  number__(x);
  not_below_0__(n);
  for (k in 0:(n - 1)) product *= x + k * step;
  return product;
}
real rising_factorial(real x, int n) { return stepping_product__(x, n, 1); }
int rising_factorial(int x, int n) { return to_int(stepping_product__(x, n, 1)); }
real falling_factorial(real x, int n) { return stepping_product__(x, n, -1); }
int falling_factorial(int x, int n) { return to_int(stepping_product__(x, n, -1)); }

// The private forms are for arguments known to be finite and in range.
real lbeta__(real a, real b) {
  real lesser = a < b ? a : b;
  return lgamma(lesser) - log_rising__(a < b ? b : a, lesser);
}
real lbeta(real a, real b) {
  not_below_0__(a);
  not_below_0__(b);
  if (a == 0 || b == 0 || is_inf(a + b))
    return a * b > 0 ? negative_infinity() : positive_infinity() + detach__(a + b);
  return lbeta__(a, b);
}
real beta(real a, real b) { return exp(lbeta(a, b)); }
real lchoose__(real n, real k) {
  real fewer = k < n - k ? k : n - k;
  return log_rising__(n - fewer + 1, fewer) - lgamma(fewer + 1);
}
real lchoose(real n, real k) {
  require__(!(n < -1 || k < -1 || k > n + 1), "there is no way to choose ", k, " of ", n);
  return k == 0 && (n == -1 || is_inf(n)) ? 0 : k == -1 && is_inf(n) ? -n : lchoose__(n, k);
}
int choose(int n, int k) {
  not_below_0__(min(n, k));
  return k > n ? 0 : to_int(round(exp(lchoose__(n, k))));
}

real log_gamma_p__(real a, real x);
real log_gamma_q__(real a, real x);
real log_inc_beta__(real a, real b, real logit_x);
real log_gamma_kernel__(real a, real x);
real log_beta_kernel__(real a, real b, real logit_x);
// At the ends of their ranges these take their slopes from the first terms of their series.
real gamma_p(real a, real x) {
  shape__(a);
  not_below_0__(x);
  return x == 0 ? (a == 1) * x : exp(log_gamma_p__(a, x));
}
real gamma_q(real a, real x) {
  shape__(a);
  not_below_0__(x);
  return x == 0 ? 1 - (a == 1) * x : exp(log_gamma_q__(a, x));
}
real inc_beta(real a, real b, real x) {
  not_below_0__(a);
  not_below_0__(b);
  chance__(x);
  require__(a != 0 || b != 0, "both shapes are 0");
  if (x == 0 || x == 1) return a == 0 || b == 0 ? a == 0 : x == 0 ? (a == 1) * b * x : 1 - (b == 1) * a * (1 - x);
  if (a == 0 || b == 0) {
    real tiny = 1e-100 + (a == 0 ? a : b), side = a == 0 ? 1 : -1;
    return (a == 0) + side * tangent__(exp(log_inc_beta__(tiny, detach__(a + b), detach__(side * logit(x)))));
  }
  return exp(log_inc_beta__(a, b, logit(x)));
}

// Newton's method in logit(x), where the log of a tail is concave. The last step, from the root, is
// the one that carries the derivatives.
real beta_quantile_step__(real a, real b, real log_p, real t) {
  real log_tail = log_inc_beta__(a, b, t);
  real log_density = a * log_inv_logit(t) + b * log1m_inv_logit(t) - lbeta__(a, b);
  return (log_p - log_tail) * detach__(exp(log_tail - log_density));
}
real beta_quantile_logit__(real a, real b, real p) {
  real t = detach__(log(a / b));
  for (k in 1:200) {
    real change = detach__(beta_quantile_step__(a, b, log(p), t));
    t += change;
    if (!(abs(change) > 1e-10 * (abs(t) + sqrt(inv(a) + inv(b))))) break;
  }
  return t + beta_quantile_step__(a, b, log(p), t);
}
real inv_inc_beta(real a, real b, real p) {
  int is_upper = p > 0.5;
  real t;
  shape__(a);
  shape__(b);
  chance__(p);
  if (p == 0 || p == 1) return p == 0 ? (a == 1) * p / b : 1 - (b == 1) * (1 - p) / a;
  t = beta_quantile_logit__(is_upper ? b : a, is_upper ? a : b, is_upper ? 1 - p : p);
  return inv_logit(is_upper ? -t : t);
}

real bessel_j__(real v, real x);
real bessel_y__(real v, real x);
real log_scaled_bessel_i__(real v, real x);
void order__(int v) {
  require__(abs(v) < 2147483647, "the order, ", v, ", is too large for an int");
}
real bessel_first_kind(int v, real x) { order__(v); return bessel_j__(v, x); }
real bessel_second_kind(int v, real x) { order__(v); positive__(x); return bessel_y__(v, x); }
// An order below 0 comes from the next two (DLMF 10.29.1).
real log_modified_bessel_first_kind(real v, real x) {
  require__(!(v < -1), "the order is ", v, ", but must be at least -1");
  not_below_0__(x);
  if (is_inf(x) || is_inf(v)) return is_inf(x) ? x : -v;
  if (!(v < 0)) return log_scaled_bessel_i__(v, x) + x;
  if (x == 0) return v == -1 ? negative_infinity() : positive_infinity();
  real next = log_scaled_bessel_i__(v + 1, x);
  return next + x + log(2 * (v + 1) / x + exp(log_scaled_bessel_i__(v + 2, x) - next));
}
real modified_bessel_first_kind(int v, real x) {
  if (x == 0 && v != 0) return abs(v) == 1 ? x / 2 : 0;
  return (x < 0 && v % 2 ? -1 : 1) * exp(log_modified_bessel_first_kind(abs(v), abs(x)));
}
// The integral of exp(-x cosh t) cosh(v t) over t > 0 (DLMF 10.32.9), by the trapezoidal rule.
real modified_bessel_second_kind(int v, real x) {
  real spacing = detach__(0.5 / sqrt(6 + hypot(v, x)));
  real peak = detach__(asinh(abs(v) / x));
  real total = 0.5 * exp(-x);
  real term = total;
  int k = 0;
  order__(v);
  positive__(x);
  if (is_inf(x)) return 0;
  if (is_inf(peak)) return positive_infinity();
  while (k * spacing < peak || term > 1e-18 * total) {
    k += 1;
    term = 0.5 * exp(abs(v) * (k * spacing) - x * cosh(k * spacing))
           * (1 + exp(-2.0 * abs(v) * (k * spacing)));
    total += term;
  }
  return spacing * total;
}

// Solves w exp(w) = x. Near the branch point, its series in p (Corless et al. 1996, 4.22);
// elsewhere Newton's method on the log of the equation, whose last step carries the derivative.
real lambert_w__(real x, int side) {
  real p = side * sqrt(fmax(2 * e() * ((x + 0.36787944117144233) - 1.2428753672788363e-17), 0));
  real w;
  require__(x >= -0.36787944117144233, "the argument is ", x, ", but must be at least -1 / e");
  if (abs(p) < 5e-3)
    return -1 + p * (1 + p * (-1.0 / 3 + p * (11.0 / 72 + p * (-43.0 / 540 + p * 769.0 / 17280))));
  w = detach__(abs(p) < 0.7 ? p - 1 - square(p) / 3 : side > 0 ? log1p(x) : log(-x) - 1);
  for (k in 1:7) w = detach__(w + w / (1 + w) * (log(abs(x)) - log(abs(w)) - w));
  return w + (x * exp(-w / 2) * exp(-w / 2) - w) / (1 + w);
}
real lambert_w0(real x) { return x == 0 || x == positive_infinity() ? x : lambert_w__(x, 1); }
real lambert_wm1(real x) {
  require__(x <= 0, "the argument is ", x, ", but must not be positive");
  return x == 0 ? negative_infinity() : lambert_w__(x, -1);
}
