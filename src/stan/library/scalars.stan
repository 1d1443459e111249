// Functions of scalars, which the checker applies to each element of a container.
//
// The library is Stan with five additions. A function with no body is a row of intrinsics.c. A name
// that ends in __ is private. `sequence` and `any` stand for several types (see check_calls.c).
// require__(condition, message...) rejects unless the condition holds. A user's call of f goes to
// f_checked__ if there is one, so that the library's own calls need not pay for the check.
// rely__ is the same for a condition that failed arithmetic may break, so it marks no boundary.

real not_a_number();
real positive_infinity();
real negative_infinity() { return -positive_infinity(); }
real machine_precision() { return 2.220446049250313e-16; }
real pi() { return 3.141592653589793; }
real e() { return 2.718281828459045; }
real sqrt2() { return sqrt(2); }
real log2() { return log(2); }
real log10() { return log(10); }

real detach__(real x);
real tangent__(real x);
// x, as an approximation: whatever its use, it may be computed with other roundings.
real loose__(real x) { return detach__(x) + tangent__(x); }
real greater__(real x, real y);
int whole__(real x);
int varies__(real x);

int abs(int x);
real abs(real x);
real fabs(real x) { return abs(x); }
real floor(real x);
real ceil(real x);
real round(real x);
real trunc(real x);
int modulus__(int a, int b) { return a - a %/% b * b; }
int modulus(int a, int b) { return a % b; }
real fmod(real x, real y);
int to_int(real x) {
  require__(abs(x) <= 2147483647, x, " is too large for an int");
  return whole__(trunc(x));
}

int is_nan(real x) { return x != x; }
int is_inf(real x) { return abs(x) == positive_infinity(); }
int logical_negation(real x) { return !x; }
int logical_and(real a, real b) { return a && b; }
int logical_or(real a, real b) { return a || b; }
int logical_eq(real a, real b) { return a == b; }
int logical_neq(real a, real b) { return a != b; }
int logical_lt(real a, real b) { return a < b; }
int logical_lte(real a, real b) { return a <= b; }
int logical_gt(real a, real b) { return a > b; }
int logical_gte(real a, real b) { return a >= b; }
real step(real x) { return x < 0 ? 0 : 1; }
int int_step(real x) { return x > 0; }
int min(int a, int b) { return a < b ? a : b; }
int max(int a, int b) { return a > b ? a : b; }
real fmin(real a, real b) { return a < b || b != b ? a : b; }
real fmax(real a, real b) { return a > b || b != b ? a : b; }
real fdim(real a, real b) { return a <= b ? 0 : a - b; }
real fma(real a, real b, real c);

real square(real x);
real sqrt(real x);
real cbrt(real x);
real inv(real x);
real pow(real x, real y);
real hypot(real x, real y);
real inv_sqrt(real x) { return inv(sqrt(x)); }
real inv_square(real x) { return inv(square(x)); }

real exp(real x);
real expm1(real x);
real log(real x);
real log1p(real x);
real exp2(real x);
real ldexp(real x, int n);
real log2(real x);
real log10(real x);
real log1m(real x) { return log1p(-x); }
real log1p_checked__(real x) {
  require__(!(x < -1), "the argument is ", x, ", but must be at least -1");
  return log1p(x);
}
real log1m_checked__(real x) {
  require__(!(x > 1), "the argument is ", x, ", but must be at most 1");
  return log1m(x);
}
real times_log__(real a, real log_b) {
  return a == 0 && log_b == negative_infinity() ? 0 : a * log_b;
}
real lmultiply(real a, real b) { return times_log__(a, log(b)); }

real sin(real x);
real cos(real x);
real tan(real x);
real asin(real x);
real acos(real x);
real atan(real x);
real atan2(real y, real x);
real sinh(real x);
real cosh(real x);
real tanh(real x);
real asinh(real x);
real acosh(real x);
real atanh(real x);
real acosh_checked__(real x) {
  require__(!(x < 1), "the argument is ", x, ", but must be at least 1");
  return acosh(x);
}
real atanh_checked__(real x) {
  require__(!(abs(x) > 1), "the argument is ", x, ", but must be from -1 to 1");
  return atanh(x);
}

real inv_logit(real x);
real log_sum_exp(real a, real b);
real logit(real p) { return log(p / (1 - p)); }
real inv_cloglog(real x) { return -expm1(-exp(x)); }
real log1p_exp(real x) { return log_sum_exp(x, 0); }
real log_inv_logit(real x) { return -log1p_exp(-x); }
real log1m_inv_logit(real x) { return -log1p_exp(x); }

// Below -log 2 the rest is near 1, and what its rounding has lost is added to the log.
real log1m_exp(real x) {
  real rest = -expm1(x);
  return log(rest) + detach__(x < -log(2) ? ((1 - rest) - exp(x)) / rest : 0);
}
real log_diff_exp(real a, real b) { return b == negative_infinity() ? a : a + log1m_exp(b - a); }
real log_inv_logit_diff(real a, real b) {
  return log_inv_logit(a) + log1m_inv_logit(b) + log1m_exp(b - a);
}
real binary_log_loss(int y, real p) { return y ? -log(p) : -log1m_checked__(p); }
// The log of a weight of 0 has no slope. Wherever it cannot change the sum, 1e-200 stands in for it.
real log_part__(real weight, real log_weight, real own, real lead) {
  if (!varies__(weight)) return log_weight + own;
  real stand_in = weight == 0 ? log(1e-200) + tangent__(1e200 * weight) : log_weight;
  return own + (stand_in + (lead > (weight == 0 ? 400 : positive_infinity()) ? negative_infinity() : 0));
}
real log_mix(real weight, real a, real b) {
  require__(weight >= 0 && weight <= 1, "the weight is ", weight, ", but must be from 0 to 1");
  number__(a);
  number__(b);
  real lead = detach__(a - b);
  return log_sum_exp(log_part__(weight, log(weight), a, lead), log_part__(1 - weight, log1m(weight), b, -lead));
}
