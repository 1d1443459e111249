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
  numbers__(beta);
  return beta[n] - log_sum_exp(beta);
}
real categorical_logit_lpmf(array[] int n, vector beta) {
  numbers__(beta);
  return sum(counted__(tally__(n, size(beta)), log_softmax(beta)));
}
array[] int outcomes__(int n, int count) { return rep_array(n, count); }
array[] int outcomes__(array[] int n, int count) { same_size__(size(n), count); return n; }
real categorical_logit_glm_lpmf(any n, matrix x, vector alpha, matrix beta) {
  array[rows(x)] int outcomes = outcomes__(n, rows(x));
  matrix[rows(x), size(alpha)] eta;
  real lp = 0;
  same_size__(size(alpha), cols(beta));
  same_size__(cols(x), rows(beta));
  for (k in 1 : size(alpha)) eta[ : , k] = alpha[k] + x * beta[ : , k];
  for (i in 1 : rows(x)) lp += categorical_logit_lupmf(outcomes[i] | eta[i]');
  return lp;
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
  numbers__(beta);
  return sum(counted__(to_vector(counts), log_softmax(beta))) + arrangements;
}

void shapes__(vector alpha) { for (a in alpha) shape__(a); }
real dirichlet_multinomial_lpmf(array[] int counts, vector alpha) {
  real arrangements = log_arrangements__(counts);
  shapes__(alpha);
  return sum(log_rising_factorial(alpha, to_vector(counts))) - log_rising_factorial(sum(alpha), sum(counts))
         + arrangements;
}

real log_dirichlet_volumes__(any alpha, int count) {
  int distinct = min(vectors_in__(alpha, 1), count);
  real total = 0;
  for (n in 1 : distinct) {
    shapes__(nth__(alpha, n));
    total += sum(lgamma(nth__(alpha, n))) - lgamma(sum(nth__(alpha, n)));
  }
  return distinct == 1 ? count * total : total;
}
real dirichlet_lpdf(any p, any alpha) {
  int count = vector_count__(p, alpha);
  real kernel = 0, volumes = log_dirichlet_volumes__(alpha, count);
  for (n in 1 : count) {
    simplex_check__(nth__(p, n));
    kernel += sum(lmultiply(nth__(alpha, n) - 1, nth__(p, n)));
  }
  return kernel - volumes;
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
  number__(eta);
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
real ordered_logistic_lpmf(array[] int n, sequence eta, array[] vector c) {
  real lp = 0;
  same_size__(size(n), size(eta));
  same_size__(size(n), size(c));
  for (i in 1 : size(n)) lp += ordered_logistic_lupmf(n[i] | eta[i], c[i]);
  return lp;
}
real ordered_logistic_lpmf(array[] int n, real eta, any c) {
  return ordered_logistic_lupmf(n | rep_vector(eta, size(n)), c);
}
real ordered_logistic_glm_lpmf(any n, matrix x, vector beta, vector c) {
  return ordered_logistic_lupmf(outcomes__(n, rows(x)) | x * beta, c);
}
real ordered_logistic_glm_lpmf(any n, row_vector x, vector beta, vector c) {
  return ordered_logistic_lupmf(n | x * beta, c);
}

// An interval above 0 is mirrored, so that the two tails that are subtracted are the small ones. Over a
// narrow one they would still cancel, so there the density is expanded about the middle.
real faint_probit_interval__(real low, real high, real width) {
  real middle = 0.5 * (low + high);
  if (width * (1 + abs(middle)) < 1e-3)
    return log(width) - 0.5 * square(middle) - log_root_2_pi__() + square(width) * (square(middle) - 1) / 24;
  return log_diff_exp(std_normal_lcdf(low > 0 ? -low : high), std_normal_lcdf(low > 0 ? -high : low));
}
// The difference of the lesser tails serves unless it cancels or underflows. Its log is outside the
// branch, so that a loop takes it just once.
real probit_interval__(int n, real eta, vector c) {
  within__(n, 1, size(c) + 1);
  if (n == 1 || n > size(c)) return std_normal_lcdf(n == 1 ? c[1] - eta : eta - c[n - 1]);
  real low = c[n - 1] - eta, high = c[n] - eta, faint = 0;
  real outer = Phi__(low > 0 ? -low : high), mass = outer - Phi__(low > 0 ? -high : low);
  int is_clear = detach__(mass - 2e-3 * outer) > 1e-200;
  if (!is_clear) faint = faint_probit_interval__(low, high, c[n] - c[n - 1]);
  return log(is_clear ? mass : 1) + faint;
}
real ordered_probit_lpmf(int n, real eta, vector c) {
  cutpoints__(c);
  return probit_interval__(n, eta, c);
}
real ordered_probit_lpmf(array[] int n, sequence eta, any c) {
  real lp = 0;
  same_size__(size(n), size(eta));
  same_size__(size(n), vectors_in__(c, size(n)));
  for (i in 1 : vectors_in__(c, 1)) cutpoints__(nth__(c, i));
  for (i in 1 : size(n)) lp += probit_interval__(n[i], eta[i], nth__(c, i));
  return lp;
}
real ordered_probit_lpmf(array[] int n, real eta, any c) {
  return ordered_probit_lupmf(n | rep_vector(eta, size(n)), c);
}
