// Distributions over categories, over their counts and over their chances.

real categorical_lpmf(int n, vector p) {
  within__(n, 1, size(p));
  simplex_check__(p);
  return log(p[n]);
}
vector tally__(array[] int n, int categories) {
  vector[categories] counts = zeros_vector(categories);
  for (outcome in n) {
    within__(outcome, 1, categories);
    counts[outcome] += 1;
  }
  return counts;
}

// A category that never came up adds nothing, even if its chance is 0.
real counted__(real count, real log_chance) { return count == 0 ? 0 : count * log_chance; }
real categorical_lpmf(array[] int n, vector p) {
  simplex_check__(p);
  return sum(counted__(tally__(n, size(p)), log(p)));
}
real categorical_logit_lpmf(int n, vector beta) {
  within__(n, 1, size(beta));
  return log_softmax(beta)[n];
}
real categorical_logit_lpmf(array[] int n, vector beta) {
  return sum(counted__(tally__(n, size(beta)), log_softmax(beta)));
}
real categorical_logit_glm_lpmf(any n, matrix x, vector alpha, matrix beta) {
  array[rows(x)] vector[size(alpha)] eta;
  same_size__(size(alpha), cols(beta));
  for (k in 1 : size(alpha)) eta[ : , k] = alpha[k] + x * beta[ : , k];
  return categorical_logit_lupmf(n | eta);
}
real categorical_logit_glm_lpmf(any n, row_vector x, vector alpha, matrix beta) {
  return categorical_logit_lupmf(n | alpha + (x * beta)');
}

real log_arrangements__(array[] int counts) {
  for (count in counts) at_least_0__(count);
  return lgamma(sum(counts) + 1.0) - sum(lgamma(to_vector(counts) + 1));
}
real multinomial_lpmf(array[] int counts, vector p) {
  real arrangements = log_arrangements__(counts);
  simplex_check__(p);
  return sum(counted__(to_vector(counts), log(p))) + arrangements;
}
real multinomial_logit_lpmf(array[] int counts, vector beta) {
  real arrangements = log_arrangements__(counts);
  return sum(counted__(to_vector(counts), log_softmax(beta))) + arrangements;
}

void shapes__(vector alpha) { for (a in alpha) shape__(a); }
real dirichlet_multinomial_lpmf(array[] int counts, vector alpha) {
  real arrangements = log_arrangements__(counts);
  shapes__(alpha);
  return sum(log_rising_factorial(alpha, to_vector(counts))) - log_rising_factorial(sum(alpha), sum(counts))
         + arrangements;
}

real dirichlet_kernel__(vector p, vector alpha) {
  simplex_check__(p);
  return sum(lmultiply(alpha - 1, p));
}
real log_dirichlet_volume__(vector alpha) { return sum(lgamma(alpha)) - lgamma(sum(alpha)); }
real dirichlet_lpdf(sequence p, sequence alpha) {
  real kernel = dirichlet_kernel__(p, alpha);
  shapes__(alpha);
  return kernel - log_dirichlet_volume__(alpha);
}
real dirichlet_lpdf(array[] any p, sequence alpha) {
  real kernel = 0;
  shapes__(alpha);
  for (n in 1 : size(p)) kernel += dirichlet_kernel__(nth__(p, n), alpha);
  return kernel - size(p) * log_dirichlet_volume__(alpha);
}

// An ordinal outcome n says that eta plus noise lies between c[n - 1] and c[n].
void cutpoints__(vector c) {
  ordered_check__(c);
  if (size(c) > 0) finite__(c[size(c)] - c[1]);
}

// inv_logit(a) - inv_logit(b) = inv_logit(a) inv_logit(-b) (1 - exp(b - a)), which cannot cancel. The
// last factor depends on the category alone.
real logistic_sides__(int n, real eta, vector c) {
  real lp = 0;
  if (n > 1) lp += log_inv_logit(eta - c[n - 1]);
  if (n <= size(c)) lp += log1m_inv_logit(eta - c[n]);
  return lp;
}
real logistic_width__(int n, vector c) { return n > 1 && n <= size(c) ? log1m_exp(c[n - 1] - c[n]) : 0; }
real ordered_logistic_lpmf(int n, real eta, vector c) {
  within__(n, 1, size(c) + 1);
  cutpoints__(c);
  return logistic_sides__(n, eta, c) + logistic_width__(n, c);
}
real ordered_logistic_lpmf(array[] int n, sequence eta, vector c) {
  vector[size(c) + 1] counts = tally__(n, size(c) + 1);
  real lp = 0;
  same_size__(size(n), size(eta));
  cutpoints__(c);
  for (i in 1 : size(n)) lp += logistic_sides__(n[i], eta[i], c);
  for (k in 2 : size(c)) lp += counts[k] * logistic_width__(k, c);
  return lp;
}
real ordered_logistic_lpmf(array[] int n, real eta, vector c) {
  return ordered_logistic_lupmf(n | rep_vector(eta, size(n)), c);
}
real ordered_logistic_glm_lpmf(any n, any x, vector beta, vector c) {
  return ordered_logistic_lupmf(n | x * beta, c);
}

// An interval above 0 is mirrored, so that the two tails that are subtracted are the small ones.
real probit_interval__(int n, real eta, vector c) {
  within__(n, 1, size(c) + 1);
  if (n == 1 || n > size(c)) return std_normal_lcdf(n == 1 ? c[1] - eta : eta - c[n - 1]);
  real low = c[n - 1] - eta, high = c[n] - eta;
  return log_diff_exp(std_normal_lcdf(low > 0 ? -low : high), std_normal_lcdf(low > 0 ? -high : low));
}
real ordered_probit_lpmf(int n, real eta, vector c) {
  cutpoints__(c);
  return probit_interval__(n, eta, c);
}
real ordered_probit_lpmf(array[] int n, sequence eta, vector c) {
  real lp = 0;
  same_size__(size(n), size(eta));
  cutpoints__(c);
  for (i in 1 : size(n)) lp += probit_interval__(n[i], eta[i], c);
  return lp;
}
real ordered_probit_lpmf(array[] int n, real eta, vector c) {
  return ordered_probit_lupmf(n | rep_vector(eta, size(n)), c);
}
