// Distributions of whole numbers. See arguments.stan for the conventions.

void trials__(int n) { require__(n >= 0, "there are ", n, " trials"); }
void mean__(real x) { require__(x >= 0, "the mean is ", x, ", but must not be negative"); }

real bernoulli_lpmf(int n, real p) {
  within__(n, 0, 1);
  chance__(p);
  return log((1 - n) + (2 * n - 1) * p);
}
real bernoulli_lcdf(int n, real p) {
  chance__(p);
  return n < 0 ? negative_infinity() : n == 0 ? log1m(p) : 0;
}
real bernoulli_cdf__(int n, real p) { chance__(p); return n == 0 ? 1 - p : n > 0; }
real bernoulli_lccdf(int n, real p) {
  chance__(p);
  return n < 0 ? 0 : n == 0 ? log(p) : negative_infinity();
}
int bernoulli_rng(real p) { chance__(p); return uniform__() < p; }
real bernoulli_logit_lpmf(int n, real alpha) {
  within__(n, 0, 1);
  number__(alpha);
  return -log1p_exp((1 - 2 * n) * alpha);
}
int bernoulli_logit_rng(real alpha) { return bernoulli_rng(inv_logit(alpha)); }
array[] int bernoulli_logit_glm_rng(any x, sequence alpha, sequence beta) {
  return bernoulli_logit_rng(alpha + x * beta);
}

// The log chance of at least `needed` successes. Only the chance of all has a slope where it is 1.
real binomial_tail__(real needed, int trials, real p, int side) {
  trials__(trials);
  chance__(p);
  if (needed <= 0 || needed > trials) return log(needed <= 0);
  if (needed == trials) return trials * (side > 0 ? log(p) : log1m(p));
  return log_inc_beta__(needed, trials - needed + 1, side * log_odds__(p));
}
real binomial_lpmf(int n, int trials, real p) {
  within__(n, 0, trials);
  chance__(p);
  return (n == 0 ? 0 : n * log(p)) + (n == trials ? 0 : (trials - n) * log1m(p))
         + lchoose__(trials, n);
}
real binomial_lcdf(int n, int trials, real p) {
  return binomial_tail__(trials - 1.0 * n, trials, p, -1);
}
real binomial_cdf__(int n, int trials, real p) {
  if (p == 1 && n >= 0 && n == trials - 1) return trials * (1 - p);
  return exp(binomial_lcdf(n | trials, p));
}
real binomial_lccdf(int n, int trials, real p) { return binomial_tail__(n + 1.0, trials, p, 1); }
int binomial_rng(int trials, real p) {
  trials__(trials);
  chance__(p);
  return whole__(binomial__(trials, p));
}
// If all succeed, the failures are counted, so that the terms do not cancel for a large alpha. A dose
// of 0 makes it infinite, and a count of none or of all certain.
real binomial_logit_lpmf(int n, int trials, real alpha) {
  real odds = (n == trials ? -1 : 1) * alpha;
  real capped = detach__(-greater__(-alpha, -1e290)) + tangent__(alpha);
  within__(n, 0, trials);
  number__(alpha);
  return (n == 0 || n == trials ? 0 : n * capped) - trials * log1p_exp(odds) + lchoose__(trials, n);
}

void beta_binomial_arguments__(int trials, real alpha, real beta) {
  trials__(trials);
  shape__(alpha);
  shape__(beta);
}
real beta_binomial_lpmf(int n, int trials, real alpha, real beta) {
  beta_binomial_arguments__(trials, alpha, beta);
  if (n < 0 || n > trials) return negative_infinity();
  return log_rising__(alpha, n) + log_rising__(beta, trials - n)
         - log_rising__(alpha + beta, trials) + lchoose__(trials, n);
}
// The log chance of at most n, as a sum. With many trials, the gamma functions of the first mass
// are paired so that they cancel less.
real beta_binomial_sum__(int n, int trials, real alpha, real beta) {
  real mass = trials > 1000 && alpha < trials
              ? log_rising__(beta, alpha) - log_rising__(beta + trials, alpha)
              : log_rising__(beta, trials) - log_rising__(alpha + beta, trials);
  real total = mass;
  for (k in 1:n) {
    mass += log((trials - k + 1.0) / k * (alpha + (k - 1)) / (beta + (trials - k)));
    total = log_sum_exp(total, mass);
  }
  return total;
}
// At most n is the tail with fewer terms. It gives the other too, unless it is nearly all.
real beta_binomial_tail__(int n, int trials, real alpha, real beta, int is_upper) {
  real total = beta_binomial_sum__(n, trials, alpha, beta);
  if (!is_nearly_all__(total)) return is_upper ? log1m_exp(total) : total;
  total = beta_binomial_sum__(trials - n - 1, trials, beta, alpha);
  return is_upper ? total : log1m_exp(total);
}
real beta_binomial_lcdf(int n, int trials, real alpha, real beta) {
  beta_binomial_arguments__(trials, alpha, beta);
  if (n < 0 || n >= trials) return log(n >= 0);
  return n < trials - n ? beta_binomial_tail__(n, trials, alpha, beta, 0)
                        : beta_binomial_tail__(trials - n - 1, trials, beta, alpha, 1);
}
real beta_binomial_lccdf(int n, int trials, real alpha, real beta) {
  return beta_binomial_lcdf(trials - max(n, -1) - 1 | trials, beta, alpha);
}
int beta_binomial_rng(int trials, real alpha, real beta) {
  return binomial_rng(trials, beta_rng(alpha, beta));
}

void urn__(int draws, int a, int b) {
  require__(min(a, b) >= 0 && draws >= 0 && draws - a <= b,
            "there is no way to draw ", draws, " from ", a, " and ", b);
}
real hypergeometric_lpmf(int n, int draws, int a, int b) {
  urn__(draws, a, b);
  within__(n, max(0, draws - b), min(draws, a));
  return lchoose__(a, n) + lchoose__(b, draws - n) - lchoose__(1.0 * a + b, draws);
}
// Each ball is marked with one chance. The marked ones then either hold all the draws or are all
// drawn, and what is left to do shrinks to about its square root.
int hypergeometric_rng(int draws, int a, int b) {
  int n = 0;
  int wanted = draws;
  array[2] int left = {a, b};
  urn__(draws, a, b);
  while (wanted > 0 && wanted < sum(left)) {
    real p = 1.0 * wanted / sum(left);
    array[2] int marked = {binomial_rng(left[1], p), binomial_rng(left[2], p)};
    if (sum(marked) >= wanted) {
      left = marked;
    } else {
      n += marked[1];
      wanted -= sum(marked);
      left = {left[1] - marked[1], left[2] - marked[2]};
    }
  }
  return wanted > 0 ? n + left[1] : n;
}

real range_size__(int low, int high) {
  require__(low <= high, "the lower bound, ", low, ", is above the upper bound, ", high);
  return high + 1.0 - low;
}
real log_share__(real part, real whole) {
  real inside = fmin(fmax(part, 0), whole);
  return log_chance__(inside / whole, (whole - inside) / whole);
}
real discrete_range_lpmf(int n, int low, int high) {
  return log_share__(n >= low && n <= high, range_size__(low, high));
}
real discrete_range_lcdf(int n, int low, int high) {
  return log_share__(n + 1.0 - low, range_size__(low, high));
}
real discrete_range_lccdf(int n, int low, int high) {
  return log_share__(1.0 * high - n, range_size__(low, high));
}
int discrete_range_rng(int low, int high) {
  return whole__(low + floor(uniform__() * range_size__(low, high)));
}

real poisson_lpmf(int n, real lambda) {
  at_least_0__(n);
  mean__(lambda);
  return (n == 0 ? 0 : n * finite_log__(log(lambda))) - lambda - lgamma(n + 1.0);
}
real poisson_lcdf(int n, real lambda) {
  mean__(lambda);
  return n < 0 ? negative_infinity() : n == 0 ? -lambda : log_gamma_q__(n + 1.0, lambda);
}
real poisson_lccdf(int n, real lambda) {
  mean__(lambda);
  return n < 0 ? 0 : n == 0 ? log1m_exp(-lambda) : log_gamma_p__(n + 1.0, lambda);
}
// A count is drawn as a real, which is exact up to 2^53.
int count_rng__(real lambda, int bits) {
  require__(lambda >= 0 && lambda < 2 ^ bits, "the mean is ", lambda, ", but must be from 0 to 2^", bits);
  return whole__(poisson__(lambda));
}
int poisson_rng(real lambda) { return count_rng__(lambda, 30); }
// An exposure of 0 makes alpha -inf, and a count of 0 certain.
real poisson_log_lpmf(int n, real alpha) {
  at_least_0__(n);
  number__(alpha);
  return (n == 0 ? 0 : n * finite_log__(alpha)) - exp(alpha) - lgamma(n + 1.0);
}
int poisson_log_rng(real alpha) { return poisson_rng(exp(alpha)); }

real log_rate__(real beta) { rate__(beta); return log(beta); }
real neg_binomial_tail__(int n, real alpha, real log_beta, int is_upper) {
  shape__(alpha);
  if (n < 0) return log(is_upper);
  if (n == 0) {
    real none = alpha * log_inv_logit(log_beta);
    return is_upper ? log1m_exp(none) : none;
  }
  return is_upper ? log_inc_beta__(n + 1.0, alpha, -log_beta)
                  : log_inc_beta__(alpha, n + 1.0, log_beta);
}
real neg_binomial_lpmf(int n, real alpha, real beta) {
  at_least_0__(n);
  shape__(alpha);
  rate__(beta);
  return log_rising__(alpha, n) - alpha * log1p(inv(beta)) - n * log1p(beta) - lgamma(n + 1.0);
}
real neg_binomial_lcdf(int n, real alpha, real beta) {
  return neg_binomial_tail__(n, alpha, log_rate__(beta), 0);
}
real neg_binomial_lccdf(int n, real alpha, real beta) {
  return neg_binomial_tail__(n, alpha, log_rate__(beta), 1);
}
int neg_binomial_rng(real alpha, real beta) { return poisson_rng(gamma_rng(alpha, beta)); }

real log_mean__(real mu) {
  require__(is_positive__(mu), "the mean is ", mu, ", but must be positive and finite");
  return log(mu);
}
// log(rising_factorial(phi, n) / phi^n). For a small count it is a short product, whose log a loop
// takes just once; each factor is measured against phi + 1, so that none can overflow.
real pair_factor__(int n, int k, real r) {
  return (1 + (n > k + 1) * k * r) * (1 + (n > k + 2) * (k + 1) * r);
}
real log_excess_rise__(real phi, int n) {
  real r = inv(phi + 1);
  if (n > 10) return log_rising__(phi, n) - n * log(phi);
  return max(n - 1, 0) * log1p_exp(-log(phi))
         + log(pair_factor__(n, 1, r) * pair_factor__(n, 3, r)
               * (pair_factor__(n, 5, r) * pair_factor__(n, 7, r)));
}
real neg_binomial_2_log_lpmf(int n, real eta, real phi) {
  at_least_0__(n);
  located__(n, eta);
  shape__(phi);
  return log_excess_rise__(phi, n) + (n == 0 ? 0 : n * eta) - (n + phi) * log1p_exp(eta - log(phi))
         - lgamma(n + 1.0);
}
int neg_binomial_2_log_rng(real eta, real phi) {
  real mu = exp(eta);
  finite__(eta);
  shape__(phi);
  if (mu < 50 && mu < 100 * phi) return whole__(neg_binomial__(mu, phi));
  return poisson_log_rng(eta + log_gamma_rng__(phi) - log(phi));
}
real neg_binomial_2_lpmf(int n, real mu, real phi) {
  return neg_binomial_2_log_lupmf(n | log_mean__(mu), phi);
}
real neg_binomial_2_lcdf(int n, real mu, real phi) {
  return neg_binomial_tail__(n, phi, log(phi) - log_mean__(mu), 0);
}
real neg_binomial_2_lccdf(int n, real mu, real phi) {
  return neg_binomial_tail__(n, phi, log(phi) - log_mean__(mu), 1);
}
int neg_binomial_2_rng(real mu, real phi) { return neg_binomial_2_log_rng(log_mean__(mu), phi); }

// Of the two ways to pair the gamma functions, the one that keeps a large shape from cancelling.
real beta_neg_binomial_lpmf(int n, real r, real alpha, real beta) {
  real lesser = r < beta ? r : beta;
  real greater = r < beta ? beta : r;
  at_least_0__(n);
  shape__(r);
  shape__(alpha);
  shape__(beta);
  return log_rising__(lesser, n) + log_rising__(greater, n) + log_rising__(alpha, lesser)
         - log_rising__(alpha + greater, n + lesser) - lgamma(n + 1.0);
}
real beta_neg_binomial_ratio__(real k, real r, real alpha, real beta) {
  return (r + k) / (k + 1) * (beta + k) / (r + alpha + beta + k);
}
real beta_neg_binomial_sum__(int n, real r, real alpha, real beta) {
  real mass = beta_neg_binomial_lpmf(0 | r, alpha, beta);
  real total = mass;
  if (n < 0) return negative_infinity();
  for (k in 0:(n - 1)) {
    mass += log(beta_neg_binomial_ratio__(k, r, alpha, beta));
    total = log_sum_exp(total, mass);
  }
  return total;
}
// The tail from k on is that mass times a 3F2 at 1, whose j-th term falls as j^-(alpha + 1).
// Thomae's transformation gives another, in which it falls as j^-(k + 1). Masses are summed until
// one of them is fast.
real beta_neg_binomial_rest__(int n, real r, real alpha, real beta) {
  real last = 30 + fmin(6 * sqrt(fmax(r, beta)), 5e4);
  real k = n + 1;
  real mass = 1;
  real total = 0;
  real shift;
  while (k < last && alpha < last) {
    total += mass;
    mass *= beta_neg_binomial_ratio__(k, r, alpha, beta);
    k += 1;
  }
  shift = fmin(alpha, k);
  total += mass * k / shift
           * hypergeometric_pFq({1, r + shift, beta + shift}, {r + alpha + beta + k, shift + 1}, 1);
  return beta_neg_binomial_lpmf(n + 1 | r, alpha, beta) + log(total);
}
real beta_neg_binomial_lcdf(int n, real r, real alpha, real beta) {
  real below = beta_neg_binomial_sum__(n, r, alpha, beta);
  return is_nearly_all__(below) ? log1m_exp(beta_neg_binomial_rest__(n, r, alpha, beta)) : below;
}
real beta_neg_binomial_lccdf(int n, real r, real alpha, real beta) {
  real below = beta_neg_binomial_sum__(n, r, alpha, beta);
  return is_nearly_all__(below) ? beta_neg_binomial_rest__(n, r, alpha, beta) : log1m_exp(below);
}
int beta_neg_binomial_rng(real r, real alpha, real beta) {
  return count_rng__(exp(log_gamma_rng__(r) + log_gamma_rng__(beta) - log_gamma_rng__(alpha)), 52);
}

real yule_simon_lpmf(int n, real alpha) {
  above_0__(n);
  shape__(alpha);
  return log(alpha) + lbeta__(n, alpha + 1);
}
real yule_simon_lcdf(int n, real alpha) { return log1m_exp(yule_simon_lccdf(n | alpha)); }
// For a small shape the log gamma functions cancel, so their slopes are integrated over it.
real yule_simon_lccdf(int n, real alpha) {
  real total = 0;
  shape__(alpha);
  if (n < 1) return 0;
  if (alpha > 0.1) return log(n) + lbeta__(n, alpha + 1);
  for (k in 0:31) {
    real at = 1 + alpha * gauss_node__(k);
    total += gauss_weight__(k) * (digamma(at) - digamma(n + at));
  }
  return alpha * total;
}
int yule_simon_rng(real alpha) { return 1 + beta_neg_binomial_rng(1, alpha, 1); }
