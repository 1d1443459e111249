// The transforms of Stan 2.39, from an unconstrained y to a constrained x and back. An infinite bound
// counts as none. Checks allow an error of 1e-8, as Stan's do.

real lower_bound_jacobian(real y, real low) {
  jacobian += low == negative_infinity() ? 0 : y;
  return low == negative_infinity() ? y : low + exp(y);
}
real lower_bound_unconstrain(real x, real low) {
  require__(x != low, "the value lies on its bound, and must lie inside");
  return low == negative_infinity() ? x : log(x - low);
}
real upper_bound_jacobian(real y, real high) {
  jacobian += high == positive_infinity() ? 0 : y;
  return high == positive_infinity() ? y : high - exp(y);
}
real upper_bound_unconstrain(real x, real high) {
  return high == positive_infinity() ? x : lower_bound_unconstrain(-x, -high);
}
real lower_upper_bound_jacobian(real y, real low, real high) {
  interval__(low, high);
  if (high == positive_infinity()) return lower_bound_jacobian(y, low);
  if (low == negative_infinity()) return upper_bound_jacobian(y, high);
  jacobian += log(high - low) + y - 2 * log1p_exp(y);
  return low + (high - low) * inv_logit(y);
}
real lower_upper_bound_unconstrain(real x, real low, real high) {
  if (high == positive_infinity()) return lower_bound_unconstrain(x, low);
  if (low == negative_infinity()) return upper_bound_unconstrain(x, high);
  return lower_bound_unconstrain(x, low) - upper_bound_unconstrain(x, high);
}
real offset_multiplier_jacobian(real y, real shift, real scale) {
  scale__(scale);
  jacobian += log(scale);
  return shift + scale * y;
}
real offset_multiplier_unconstrain(real x, real shift, real scale) { return (x - shift) / scale; }

int ordered_free__(int K) { return K; }
vector ordered_jacobian(vector y) {
  vector[size(y)] x = y;
  for (k in 2 : size(y)) x[k] = lower_bound_jacobian(y[k], 0) + x[k - 1];
  return x;
}
vector ordered_unconstrain(vector x) {
  vector[size(x)] y = x;
  for (k in 2 : size(x)) y[k] = log(x[k] - x[k - 1]);
  return y;
}
void ordered_check__(vector x) {
  for (k in 2 : size(x))
    require__(x[k] > x[k - 1], "element ", k, ", ", x[k], ", must exceed the one before, ", x[k - 1]);
}

int positive_ordered_free__(int K) { return K; }
vector positive_ordered_jacobian(vector y) { return cumulative_sum(lower_bound_jacobian(y, 0)); }
vector positive_ordered_unconstrain(vector x) { return tail(ordered_unconstrain(append_row(0, x)), size(x)); }
void not_negative__(vector x) {
  for (k in 1 : size(x)) require__(x[k] >= 0, "element ", k, " is ", x[k], ", but must not be negative");
}
void positive_ordered_check__(vector x) { not_negative__(x); ordered_check__(x); }

// With w[i] = y[i] / sqrt(i (i + 1)): x[k] = sum(w[k:]) - (k - 1) w[k - 1]. This is an isometry.
int sum_to_zero_vector_free__(int K) { filled__(K); return K - 1; }
vector sum_to_zero_vector_jacobian(vector y) {
  vector[size(y) + 1] x;
  real later = 0;
  for (back in 1 : size(y)) {
    int i = size(y) + 1 - back;
    real w = y[i] / sqrt(i * (i + 1.0));
    x[i + 1] = later - i * w;
    later += w;
  }
  x[1] = later;
  return x;
}
vector sum_to_zero_vector_unconstrain(vector x) {
  vector[size(x) - 1] y = cumulative_sum(x[ : size(x) - 1]);
  for (i in 1 : size(y)) y[i] = (y[i] - i * x[i + 1]) / sqrt(i * (i + 1.0));
  return y;
}
void sums_to__(real total, real wanted) {
  require__(abs(total - wanted) <= 1e-8, "the elements add up to ", total, ", not to ", wanted);
}
void sum_to_zero_vector_check__(vector x) { sums_to__(sum(x), 0); }

int simplex_free__(int K) { return sum_to_zero_vector_free__(K); }
vector simplex_jacobian(vector y) {
  vector[size(y) + 1] log_x = log_softmax(sum_to_zero_vector_jacobian(y));
  jacobian += sum(log_x) + 0.5 * log(size(log_x));
  return exp(log_x);
}
vector simplex_unconstrain(vector x) { return sum_to_zero_vector_unconstrain(log(x)); }
void simplex_check__(vector x) { not_negative__(x); sums_to__(sum(x), 1); }

int unit_vector_free__(int K) { filled__(K); return K; }
vector unit_vector_jacobian(vector y) {
  real squared = dot_self(y);
  require__(squared > 0, "a vector of length 0 has no direction");
  jacobian += -0.5 * squared;
  return y / sqrt(squared);
}
vector unit_vector_unconstrain(vector x) { return x; }
void unit_vector_check__(vector x) {
  require__(abs(dot_self(x) - 1) <= 1e-8, "the squares add up to ", dot_self(x), ", not to 1");
}

// Row i takes the fraction tanh(y) of the length that its earlier entries leave.
real log_sech_squared__(real y) { return 2 * (y - log1p_exp(2 * y) + log(2)); }
int cholesky_factor_corr_free__(int K) { return (K * (K - 1)) %/% 2; }
matrix cholesky_factor_corr_jacobian(vector y, int K) {
  matrix[K, K] l = rep_matrix(0, K, K);
  for (i in 1 : K) {
    real log_left = 0;
    for (j in 1 : i - 1) {
      real free = y[cholesky_factor_corr_free__(i - 1) + j];
      jacobian += log_sech_squared__(free) + 0.5 * log_left;
      l[i, j] = tanh(free) * exp(0.5 * log_left);
      log_left += log_sech_squared__(free);
    }
    l[i, i] = exp(0.5 * log_left);
  }
  return l;
}
vector cholesky_factor_corr_unconstrain(matrix l) {
  vector[cholesky_factor_corr_free__(rows(l))] y;
  for (i in 2 : rows(l))
    for (j in 1 : i - 1)
      y[cholesky_factor_corr_free__(i - 1) + j] = atanh(l[i, j] / sqrt(dot_self(l[i, j : i])));
  return y;
}
void cholesky_factor_corr_check__(matrix l) {
  cholesky_factor_cov_check__(l);
  for (i in 1 : rows(l)) unit_vector_check__(l[i]');
}

// The same factor, with y by columns. R = L L' adds (K - i) log L[i, i] to the Jacobian.
array[] int by_columns__(int K) {
  array[cholesky_factor_corr_free__(K)] int place;
  for (i in 2 : K)
    for (j in 1 : i - 1)
      place[cholesky_factor_corr_free__(i - 1) + j] = (j - 1) * K - (j * (j + 1)) %/% 2 + i;
  return place;
}
int corr_matrix_free__(int K) { return cholesky_factor_corr_free__(K); }
matrix corr_matrix_jacobian(vector y, int K) {
  matrix[K, K] l = cholesky_factor_corr_jacobian(y[by_columns__(K)], K);
  for (i in 2 : K) jacobian += (K - i) * log(l[i, i]);
  return multiply_lower_tri_self_transpose(l);
}
vector corr_matrix_unconstrain(matrix r) {
  vector[corr_matrix_free__(rows(r))] y;
  y[by_columns__(rows(r))] = cholesky_factor_corr_unconstrain(cholesky_decompose(r));
  return y;
}
void unit_diagonal__(vector d) {
  for (k in 1 : size(d)) require__(abs(d[k] - 1) <= 1e-8, "diagonal element ", k, " is ", d[k], ", not 1");
}
void corr_matrix_check__(matrix r) { unit_diagonal__(diagonal(r)); cov_matrix_check__(r); }

// The lower triangle by rows, with the log of the diagonal.
int cholesky_factor_cov_free__(int M, int N) {
  require__(M >= N, "a Cholesky factor cannot have ", M, " rows and ", N, " columns");
  return (N * (N + 1)) %/% 2 + (M - N) * N;
}
matrix cholesky_factor_cov_jacobian(vector y, int M, int N) {
  matrix[M, N] l = rep_matrix(0, M, N);
  int at = 0;
  for (i in 1 : M) {
    l[i, : min(i, N)] = y[at + 1 : at + min(i, N)]';
    at += min(i, N);
    if (i <= N) l[i, i] = lower_bound_jacobian(y[at], 0);
  }
  return l;
}
vector cholesky_factor_cov_unconstrain(matrix l) {
  vector[cholesky_factor_cov_free__(rows(l), cols(l))] y;
  int at = 0;
  for (i in 1 : rows(l)) {
    y[at + 1 : at + min(i, cols(l))] = l[i, : min(i, cols(l))]';
    at += min(i, cols(l));
    if (i <= cols(l)) y[at] = log(l[i, i]);
  }
  return y;
}
void cholesky_factor_cov_check__(matrix l) {
  for (i in 1 : cols(l)) {
    require__(l[i, i] > 0, "diagonal element ", i, " is ", l[i, i], ", but must be positive");
    for (j in i + 1 : cols(l)) require__(l[i, j] == 0, "element [", i, ",", j, "] must be 0");
  }
}

int cov_matrix_free__(int K) { return cholesky_factor_cov_free__(K, K); }
matrix cov_matrix_jacobian(vector y, int K) {
  matrix[K, K] l = cholesky_factor_cov_jacobian(y, K, K);
  for (k in 1 : K) jacobian += log(2) + (K - k + 1) * y[(k * (k + 1)) %/% 2];
  return multiply_lower_tri_self_transpose(l);
}
vector cov_matrix_unconstrain(matrix s) { return cholesky_factor_cov_unconstrain(cholesky_decompose(s)); }
void cov_matrix_check__(matrix s) { matrix[rows(s), rows(s)] l = cholesky_decompose(s); }
