// Distributions on an interval or a circle. See arguments.stan for the conventions.

void finite_interval__(real y, real low, real high) {
  located__(y, 0);
  interval__(low, high);
  finite__(high - low);
}
real uniform_tail__(real inside, real outside) {
  if (inside <= 0) return negative_infinity();
  return outside < 0 ? 0 : -log1p(outside / inside);
}
real uniform_lpdf(real y, real low, real high) {
  finite_interval__(y, low, high);
  if (!(y >= low && y <= high)) return negative_infinity();
  return -log(high - low);
}
real uniform_lcdf(real y, real low, real high) {
  finite_interval__(y, low, high);
  return uniform_tail__(y - low, high - y);
}
real uniform_lccdf(real y, real low, real high) {
  finite_interval__(y, low, high);
  return uniform_tail__(high - y, y - low);
}
real uniform_rng(real low, real high) {
  finite_interval__(0, low, high);
  return low + (high - low) * uniform__();
}

void beta_arguments__(real y, real alpha, real beta) {
  within__(y, 0, 1);
  shape__(alpha);
  shape__(beta);
}
real sharp_beta__(real y, real alpha, real beta) {
  if (!(is_sharp__(alpha) && is_sharp__(beta))) return 0;
  if (y == 0 || y == 1) return negative_infinity();
  return log_beta_kernel__(alpha, beta, logit(y)) - log(y) - log1m(y);
}
real mild_shape__(real own, real other) { return is_sharp__(own) && is_sharp__(other) ? 1 : own; }
real beta_lpdf(real y, real alpha, real beta) {
  beta_arguments__(y, alpha, beta);
  return lmultiply(mild_shape__(alpha, beta) - 1, y)
         + times_log__(mild_shape__(beta, alpha) - 1, log1m(y))
         - lbeta__(mild_shape__(alpha, beta), mild_shape__(beta, alpha))
         + sharp_beta__(y, alpha, beta);
}
real beta_least__() { return 0; }
real beta_most__() { return 1; }
real beta_lcdf(real y, real alpha, real beta) {
  beta_arguments__(y, alpha, beta);
  return log_inc_beta__(alpha, beta, log_odds__(y));
}
real beta_lccdf(real y, real alpha, real beta) {
  beta_arguments__(y, alpha, beta);
  return log_inc_beta__(beta, alpha, -log_odds__(y));
}
real beta_rng(real alpha, real beta) {
  return inv_logit(log_gamma_rng__(alpha) - log_gamma_rng__(beta));
}

real first_shape__(real mu, real kappa) {
  require__(mu > 0 && mu < 1, "the mean is ", mu, ", but must be between 0 and 1");
  require__(is_positive__(kappa), "the precision is ", kappa, ", but must be positive and finite");
  return mu * kappa;
}
real beta_proportion_lpdf(real y, real mu, real kappa) {
  return beta_lupdf(y | first_shape__(mu, kappa), (1 - mu) * kappa);
}
real beta_proportion_least__() { return 0; }
real beta_proportion_most__() { return 1; }
real beta_proportion_lcdf(real y, real mu, real kappa) {
  return beta_lcdf(y | first_shape__(mu, kappa), (1 - mu) * kappa);
}
real beta_proportion_lccdf(real y, real mu, real kappa) {
  return beta_lccdf(y | first_shape__(mu, kappa), (1 - mu) * kappa);
}
real beta_proportion_rng(real mu, real kappa) {
  return beta_rng(first_shape__(mu, kappa), (1 - mu) * kappa);
}

void concentration__(real kappa) {
  require__(kappa >= 0 && kappa < positive_infinity(), "the concentration is ", kappa,
            ", but must be finite and not negative");
}
// kappa (cos(angle) - 1)
real von_mises_fall__(real angle, real kappa) { return -2 * square(sin(angle / 2)) * kappa; }
// The log of the integral of exp(fall) from `near` to `far`, which are in order in [0, pi].
real von_mises_slope__(real near, real far, real kappa) {
  real faded = detach__(2 * asin(sqrt(fmin(square(sin(near / 2)) + 20 / kappa, 1))));
  real reach = (faded < fmin(far, pi()) ? faded : far) - near;
  real start = detach__(von_mises_fall__(near, kappa));
  real total = 0;
  for (k in 0:31) {
    real angle = near + reach * gauss_node__(k);
    total += gauss_weight__(k) * exp(von_mises_fall__(angle, kappa) - start);
  }
  return log(reach * total) + start;
}
// The log of the mass on an arc, measured from the mode, which is cut at the multiples of pi.
real von_mises_arc__(real from, real to, real kappa) {
  real first = floor(from / pi());
  real total = negative_infinity();
  for (piece in 0:2) {
    real turn = first + piece;
    real low = piece == 0 ? from : turn * pi();
    real high = to <= (turn + 1) * pi() ? to : (turn + 1) * pi();
    int falls = fmod(turn, 2) == 0;
    real near = falls ? low - turn * pi() : (turn + 1) * pi() - high;
    real far = falls ? high - turn * pi() : (turn + 1) * pi() - low;
    if (near < far) total = log_sum_exp(total, von_mises_slope__(near, far, kappa));
  }
  return total - log_scaled_bessel_i__(0, kappa) - log(2 * pi());
}
real von_mises_lpdf(real y, real mu, real kappa) {
  located__(y, mu);
  finite_outcome__(y);
  concentration__(kappa);
  return von_mises_fall__(y - mu, kappa) - log_scaled_bessel_i__(0, kappa) - log(2 * pi());
}
real von_mises_lcdf(real y, real mu, real kappa) {
  real below;
  within__(y, -pi(), pi());
  finite__(mu);
  concentration__(kappa);
  below = von_mises_arc__(-pi() - mu, y - mu, kappa);
  return is_nearly_all__(below) ? log1m_exp(von_mises_arc__(y - mu, pi() - mu, kappa)) : below;
}
real von_mises_lccdf(real y, real mu, real kappa) {
  within__(y, -pi(), pi());
  return von_mises_lcdf(-y | -mu, kappa);
}
// Rejection under a flat or a normal envelope, since sin(x / 2) >= x / pi on [0, pi]. As in Stan,
// the draws are centred on mu modulo 2 pi.
real von_mises_rng(real mu, real kappa) {
  real angle;
  real excess = negative_infinity();
  finite__(mu);
  concentration__(kappa);
  while (log(uniform__()) > excess) {
    angle = kappa < 0.5 ? pi() * (2 * uniform__() - 1) : pi() / 2 * normal__() / sqrt(kappa);
    excess = von_mises_fall__(angle, kappa) + (kappa < 0.5 ? 0 : 2 * square(angle / pi()) * kappa);
    if (abs(angle) > pi()) excess = negative_infinity();
  }
  return angle + fmod(fmod(mu, 2 * pi()) + 2 * pi(), 2 * pi());
}
