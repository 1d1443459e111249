// The transforms of Stan 2.39 for matrices, in the manner of transforms.stan.

// Row i takes the fraction tanh(y) of the length that its earlier entries leave.
real log_sech_squared__(real y) { return 2 * (log(2) - log_sum_exp(y, -y)); }
int cholesky_factor_corr_free__(int K) { return (K * (K - 1)) %/% 2; }
matrix correlation_factor__(vector y, vector log_shrink, int K) {
  matrix[K, K] l = rep_matrix(0, K, K);
  same_size__(size(y), cholesky_factor_corr_free__(K));
  for (i in 1 : K) {
    real left = 1;
    for (j in 1 : i - 1) {
      int at = cholesky_factor_corr_free__(i - 1) + j;
      l[i, j] = tanh(y[at]) * left;
      left *= exp(0.5 * log_shrink[at]);
    }
    l[i, i] = left;
  }
  return l;
}
matrix cholesky_factor_corr_constrain(vector y, int K) { return correlation_factor__(y, log_sech_squared__(y), K); }
matrix cholesky_factor_corr_jacobian(vector y, int K) {
  vector[size(y)] log_shrink = log_sech_squared__(y);
  matrix[K, K] l = correlation_factor__(y, log_shrink, K);
  for (i in 2 : K)
    for (j in 1 : i - 1) jacobian += 0.5 * (i - j + 1) * log_shrink[cholesky_factor_corr_free__(i - 1) + j];
  return l;
}
vector cholesky_factor_corr_unconstrain(matrix l) {
  vector[cholesky_factor_corr_free__(rows(l))] y;
  cholesky_factor_corr_check__(l);
  for (i in 2 : rows(l))
    for (j in 1 : i - 1)
      y[cholesky_factor_corr_free__(i - 1) + j] = atanh(l[i, j] / sqrt(dot_self(l[i, j : i])));
  return y;
}
void cholesky_factor_corr_check__(matrix l) {
  factor__(l);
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
vector by_rows__(vector y, int K) { same_size__(size(y), corr_matrix_free__(K)); return y[by_columns__(K)]; }
matrix corr_matrix_constrain(vector y, int K) {
  return multiply_lower_tri_self_transpose(cholesky_factor_corr_constrain(by_rows__(y, K), K));
}
matrix corr_matrix_jacobian(vector y, int K) {
  matrix[K, K] l = cholesky_factor_corr_jacobian(by_rows__(y, K), K);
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
matrix cholesky_factor_cov_constrain(vector y, int M, int N) {
  matrix[M, N] l = rep_matrix(0, M, N);
  int at = 0;
  same_size__(size(y), cholesky_factor_cov_free__(M, N));
  for (i in 1 : M) {
    l[i, : min(i, N)] = y[at + 1 : at + min(i, N)]';
    at += min(i, N);
    if (i <= N) l[i, i] = exp(y[at]);
  }
  return l;
}
matrix cholesky_factor_cov_jacobian(vector y, int M, int N) {
  matrix[M, N] l = cholesky_factor_cov_constrain(y, M, N);
  for (k in 1 : N) jacobian += y[(k * (k + 1)) %/% 2];
  return l;
}
vector cholesky_factor_cov_unconstrain(matrix l) {
  vector[cholesky_factor_cov_free__(rows(l), cols(l))] y;
  int at = 0;
  cholesky_factor_cov_check__(l);
  for (i in 1 : rows(l)) {
    y[at + 1 : at + min(i, cols(l))] = l[i, : min(i, cols(l))]';
    at += min(i, cols(l));
    if (i <= cols(l)) y[at] = log(l[i, i]);
  }
  return y;
}
void cholesky_factor_cov_check__(matrix l) { lower_triangular__(l); positive_diagonal__(l); }
void positive_element__(int i, real x) { require__(x > 0, "diagonal element ", i, " is ", x, ", but must be positive"); }
void positive_diagonal__(matrix l) { for (i in 1 : cols(l)) positive_element__(i, l[i, i]); }

int cov_matrix_free__(int K) { return cholesky_factor_cov_free__(K, K); }
matrix cov_matrix_constrain(vector y, int K) {
  return multiply_lower_tri_self_transpose(cholesky_factor_cov_constrain(y, K, K));
}
matrix cov_matrix_jacobian(vector y, int K) {
  matrix[K, K] s = cov_matrix_constrain(y, K);
  for (k in 1 : K) jacobian += log(2) + (K - k + 2) * y[(k * (k + 1)) %/% 2];
  return s;
}
vector cov_matrix_unconstrain(matrix s) { return cholesky_factor_cov_unconstrain(cholesky_decompose(s)); }
void cov_matrix_check__(matrix s) { matrix[rows(s), rows(s)] l = cholesky_decompose(s); }

// A simplex in each column, or in each row.
matrix stochastic_column_constrain(matrix y) {
  matrix[rows(y) + 1, cols(y)] x;
  for (j in 1 : cols(y)) x[ : , j] = simplex_constrain(y[ : , j]);
  return x;
}
matrix stochastic_column_jacobian(matrix y) {
  matrix[rows(y) + 1, cols(y)] x;
  for (j in 1 : cols(y)) x[ : , j] = simplex_jacobian(y[ : , j]);
  return x;
}
matrix stochastic_column_unconstrain(matrix x) {
  matrix[simplex_free__(rows(x)), cols(x)] y;
  for (j in 1 : cols(x)) y[ : , j] = simplex_unconstrain(x[ : , j]);
  return y;
}
matrix stochastic_row_constrain(matrix y) { return stochastic_column_constrain(y')'; }
matrix stochastic_row_jacobian(matrix y) { return stochastic_column_jacobian(y')'; }
matrix stochastic_row_unconstrain(matrix x) { return stochastic_column_unconstrain(x')'; }

int column_stochastic_matrix_free__(int M, int N) { return simplex_free__(M) * N; }
matrix column_stochastic_matrix_jacobian(vector y, int M, int N) {
  return stochastic_column_jacobian(to_matrix(y, M - 1, N));
}
vector column_stochastic_matrix_unconstrain(matrix x) { return to_vector(stochastic_column_unconstrain(x)); }
void column_stochastic_matrix_check__(matrix x) { for (j in 1 : cols(x)) simplex_check__(x[ : , j]); }

int row_stochastic_matrix_free__(int M, int N) { return M * simplex_free__(N); }
matrix row_stochastic_matrix_jacobian(vector y, int M, int N) {
  return stochastic_row_jacobian(to_matrix(y, M, N - 1));
}
vector row_stochastic_matrix_unconstrain(matrix x) { return to_vector(stochastic_row_unconstrain(x)); }
void row_stochastic_matrix_check__(matrix x) { column_stochastic_matrix_check__(x'); }

// The vector's transform along both axes, with its first element moved to the end. Each of these two
// does the columns and transposes.
matrix centre_columns__(matrix y) {
  matrix[cols(y), rows(y) + 1] x;
  for (j in 1 : cols(y)) {
    vector[rows(y) + 1] column = sum_to_zero_constrain(y[ : , j]);
    x[j] = append_row(column[2 : ], column[1]);
  }
  return x;
}
matrix contrast_columns__(matrix x) {
  matrix[cols(x), rows(x) - 1] y;
  for (j in 1 : cols(x)) y[j] = contrasts__(append_row(x[rows(x), j], x[ : rows(x) - 1, j]));
  return y;
}
matrix sum_to_zero_constrain(matrix y) { return centre_columns__(centre_columns__(y)); }
matrix sum_to_zero_jacobian(matrix y) { return sum_to_zero_constrain(y); }
matrix sum_to_zero_unconstrain(matrix x) {
  sum_to_zero_matrix_check__(x);
  return contrast_columns__(contrast_columns__(x));
}

int sum_to_zero_matrix_free__(int M, int N) { return sum_to_zero_free__(M) * sum_to_zero_free__(N); }
matrix sum_to_zero_matrix_jacobian(vector y, int M, int N) {
  return sum_to_zero_constrain(to_matrix(y, M - 1, N - 1));
}
vector sum_to_zero_matrix_unconstrain(matrix x) { return to_vector(sum_to_zero_unconstrain(x)); }
void sum_to_zero_matrix_check__(matrix x) {
  for (i in 1 : rows(x)) sum_to_zero_check__(x[i]');
  for (j in 1 : cols(x)) sum_to_zero_check__(x[ : , j]);
}
