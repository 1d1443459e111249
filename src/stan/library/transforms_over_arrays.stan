// The transforms of vectors and matrices, applied to each element of an array. These must come after
// the definitions that declarations use, as the order of the files' names has it.

// `blank` has the type and the size of one result.
array[] any each__(function transform, any blank, array[] any x) {
  any results = rep_array(blank, size(x));
  for (i in 1 : size(x)) results[i] = transform(x[i]);
  return results;
}
vector longer__(array[] vector x, int more) { return zeros_vector(max(dims(x)[2] + more, 0)); }
matrix larger__(array[] matrix x, int more_rows, int more_cols) {
  return rep_matrix(0, max(dims(x)[2] + more_rows, 0), max(dims(x)[3] + more_cols, 0));
}

array[] vector ordered_constrain(array[] vector y) { return each__(ordered_constrain, longer__(y, 0), y); }
array[] vector ordered_jacobian(array[] vector y) {
  for (one in y) { any x = ordered_jacobian(one); }
  return ordered_constrain(y);
}
array[] vector ordered_unconstrain(array[] vector x) {
  return each__(ordered_unconstrain, longer__(x, 0), x);
}

array[] vector positive_ordered_constrain(array[] vector y) {
  return each__(positive_ordered_constrain, longer__(y, 0), y);
}
array[] vector positive_ordered_jacobian(array[] vector y) {
  for (one in y) { any x = positive_ordered_jacobian(one); }
  return positive_ordered_constrain(y);
}
array[] vector positive_ordered_unconstrain(array[] vector x) {
  return each__(positive_ordered_unconstrain, longer__(x, 0), x);
}

array[] vector unit_vector_constrain(array[] vector y) {
  return each__(unit_vector_constrain, longer__(y, 0), y);
}
array[] vector unit_vector_jacobian(array[] vector y) {
  for (one in y) { any x = unit_vector_jacobian(one); }
  return unit_vector_constrain(y);
}
array[] vector unit_vector_unconstrain(array[] vector x) {
  return each__(unit_vector_unconstrain, longer__(x, 0), x);
}

array[] vector sum_to_zero_constrain(array[] vector y) {
  return each__(sum_to_zero_constrain, longer__(y, 1), y);
}
array[] vector sum_to_zero_jacobian(array[] vector y) { return sum_to_zero_constrain(y); }
array[] vector sum_to_zero_unconstrain(array[] vector x) {
  return each__(sum_to_zero_unconstrain, longer__(x, -1), x);
}

array[] vector simplex_constrain(array[] vector y) { return each__(simplex_constrain, longer__(y, 1), y); }
array[] vector simplex_jacobian(array[] vector y) {
  for (one in y) { any x = simplex_jacobian(one); }
  return simplex_constrain(y);
}
array[] vector simplex_unconstrain(array[] vector x) {
  return each__(simplex_unconstrain, longer__(x, -1), x);
}

array[] matrix sum_to_zero_constrain(array[] matrix y) {
  return each__(sum_to_zero_constrain, larger__(y, 1, 1), y);
}
array[] matrix sum_to_zero_jacobian(array[] matrix y) { return sum_to_zero_constrain(y); }
array[] matrix sum_to_zero_unconstrain(array[] matrix x) {
  return each__(sum_to_zero_unconstrain, larger__(x, -1, -1), x);
}

array[] matrix stochastic_column_constrain(array[] matrix y) {
  return each__(stochastic_column_constrain, larger__(y, 1, 0), y);
}
array[] matrix stochastic_column_jacobian(array[] matrix y) {
  for (one in y) { any x = stochastic_column_jacobian(one); }
  return stochastic_column_constrain(y);
}
array[] matrix stochastic_column_unconstrain(array[] matrix x) {
  return each__(stochastic_column_unconstrain, larger__(x, -1, 0), x);
}

array[] matrix stochastic_row_constrain(array[] matrix y) {
  return each__(stochastic_row_constrain, larger__(y, 0, 1), y);
}
array[] matrix stochastic_row_jacobian(array[] matrix y) {
  for (one in y) { any x = stochastic_row_jacobian(one); }
  return stochastic_row_constrain(y);
}
array[] matrix stochastic_row_unconstrain(array[] matrix x) {
  return each__(stochastic_row_unconstrain, larger__(x, 0, -1), x);
}

array[] matrix cholesky_factor_corr_constrain(array[] vector y, int K) {
  return each__(cholesky_factor_corr_constrain, rep_matrix(0, K, K), y, K);
}
array[] matrix cholesky_factor_corr_jacobian(array[] vector y, int K) {
  for (one in y) { any x = cholesky_factor_corr_jacobian(one, K); }
  return cholesky_factor_corr_constrain(y, K);
}
array[] vector cholesky_factor_corr_unconstrain(array[] matrix x) {
  return each__(cholesky_factor_corr_unconstrain, zeros_vector(cholesky_factor_corr_free__(dims(x)[2])), x);
}

array[] matrix corr_matrix_constrain(array[] vector y, int K) {
  return each__(corr_matrix_constrain, rep_matrix(0, K, K), y, K);
}
array[] matrix corr_matrix_jacobian(array[] vector y, int K) {
  for (one in y) { any x = corr_matrix_jacobian(one, K); }
  return corr_matrix_constrain(y, K);
}
array[] vector corr_matrix_unconstrain(array[] matrix x) {
  return each__(corr_matrix_unconstrain, zeros_vector(corr_matrix_free__(dims(x)[2])), x);
}

array[] matrix cov_matrix_constrain(array[] vector y, int K) {
  return each__(cov_matrix_constrain, rep_matrix(0, K, K), y, K);
}
array[] matrix cov_matrix_jacobian(array[] vector y, int K) {
  for (one in y) { any x = cov_matrix_jacobian(one, K); }
  return cov_matrix_constrain(y, K);
}
array[] vector cov_matrix_unconstrain(array[] matrix x) {
  return each__(cov_matrix_unconstrain, zeros_vector(cov_matrix_free__(dims(x)[2])), x);
}

array[] matrix cholesky_factor_cov_constrain(array[] vector y, int M, int N) {
  return each__(cholesky_factor_cov_constrain, rep_matrix(0, M, N), y, M, N);
}
array[] matrix cholesky_factor_cov_jacobian(array[] vector y, int M, int N) {
  for (one in y) { any x = cholesky_factor_cov_jacobian(one, M, N); }
  return cholesky_factor_cov_constrain(y, M, N);
}
array[] vector cholesky_factor_cov_unconstrain(array[] matrix x) {
  int count = size(x) ? cholesky_factor_cov_free__(dims(x)[2], dims(x)[3]) : 0;
  return each__(cholesky_factor_cov_unconstrain, zeros_vector(count), x);
}
