// Linear algebra.

real dot_product(sequence x, sequence y) { return x' * y; }
real dot_self(sequence x) { return sum(square(x)); }
matrix transpose(matrix x) { return x'; }
row_vector transpose(vector x) { return x'; }
vector transpose(row_vector x) { return x'; }
matrix crossprod(matrix x) { return x' * x; }
matrix tcrossprod(matrix x) { return x * x'; }

vector diagonal(matrix x) {
  vector[min(rows(x), cols(x))] entries;
  for (i in 1 : size(entries)) entries[i] = x[i, i];
  return entries;
}
matrix add_diag(matrix x, sequence d) {
  vector[min(rows(x), cols(x))] added = d;
  matrix[rows(x), cols(x)] total = x;
  for (i in 1 : size(added)) total[i, i] += added[i];
  return total;
}
matrix add_diag(matrix x, real d) { return add_diag(x, rep_vector(d, min(rows(x), cols(x)))); }
matrix diag_matrix(vector d) { return add_diag(rep_matrix(0, size(d), size(d)), d); }
matrix identity_matrix(int n) { return diag_matrix(ones_vector(n)); }
matrix diag_pre_multiply(sequence d, matrix x) { return rep_matrix(d, cols(x)) .* x; }
matrix diag_post_multiply(matrix x, sequence d) { return x .* rep_matrix(d', rows(x)); }
matrix quad_form_diag(matrix x, sequence d) {
  return diag_pre_multiply(d, diag_post_multiply(x, d));
}
real quad_form(matrix a, vector x) { return x' * (a * x); }
matrix quad_form(matrix a, matrix x) { return x' * (a * x); }

matrix multiply_lower_tri_self_transpose(matrix l) {
  matrix[rows(l), rows(l)] product;
  for (i in 1 : rows(l)) {
    for (j in 1 : i) {
      product[i, j] = l[i, : min(j, cols(l))] * l[j, : min(j, cols(l))]';
      product[j, i] = product[i, j];
    }
  }
  return product;
}

void square__(matrix x) {
  require__(rows(x) == cols(x), "the matrix is ", rows(x), " by ", cols(x), ", but must be square");
}
matrix cholesky_decompose(matrix x) {
  matrix[rows(x), rows(x)] l = rep_matrix(0, rows(x), rows(x));
  square__(x);
  for (j in 1 : rows(x)) {
    real pivot = x[j, j] - dot_self(l[j, : j - 1]);
    require__(pivot > 0, "the matrix is not positive definite");
    real root = sqrt(pivot);
    l[j, j] = root;
    for (i in j + 1 : rows(x)) {
      require__(abs(x[i, j] - x[j, i]) <= 1e-8, "the matrix is not symmetric at [", i, ",", j, "]");
      l[i, j] = (x[i, j] - l[i, : j - 1] * l[j, : j - 1]') / root;
    }
  }
  return l;
}
vector mdivide_left_tri_low(matrix l, vector b) {
  vector[rows(l)] x = b;
  square__(l);
  for (i in 1 : rows(l)) x[i] = (b[i] - l[i, : i - 1] * x[ : i - 1]) / l[i, i];
  return x;
}

matrix gp_exp_quad_cov(array[] real x, real magnitude, real length_scale) {
  matrix[size(x), size(x)] k;
  require__(magnitude > 0, "the magnitude is ", magnitude, ", but must be positive");
  scale__(length_scale);
  for (i in 1 : size(x)) {
    k[i, i] = square(magnitude);
    for (j in 1 : i - 1) {
      real entry = square(magnitude) * exp(square(x[i] - x[j]) * (-0.5 / square(length_scale)));
      k[i, j] = entry;
      k[j, i] = entry;
    }
  }
  return k;
}
