// Products, diagonals and quadratic forms.

matrix transpose(matrix x) { return x'; }
row_vector transpose(vector x) { return x'; }
vector transpose(row_vector x) { return x'; }

// The operators by name. Where the arguments are scalars or alike, broadcasting does the rest.
any plus(any x) { return x; }
any minus(any x) { return -x; }
int add(int x, int y) { return x + y; }
real add(real x, real y) { return x + y; }
int subtract(int x, int y) { return x - y; }
real subtract(real x, real y) { return x - y; }
int elt_multiply(int x, int y) { return x * y; }
real elt_multiply(real x, real y) { return x * y; }
int elt_divide(int x, int y) { return x %/% y; }
real elt_divide(real x, real y) { return x / y; }
int divide(int x, int y) { return x %/% y; }
real divide(real x, real y) { return x / y; }
int multiply(int x, int y) { return x * y; }
real multiply(real x, real y) { return x * y; }
real multiply(row_vector x, vector y) { return x * y; }
matrix multiply(vector x, row_vector y) { return x * y; }
row_vector multiply(row_vector x, matrix y) { return x * y; }
vector multiply(matrix x, vector y) { return x * y; }
matrix multiply(matrix x, matrix y) { return x * y; }

real dot_product(sequence x, sequence y) { return x' * y; }
vector rows_dot_product(matrix x, matrix y) {
  vector[rows(x)] products;
  same_size__(rows(x), rows(y));
  same_size__(cols(x), cols(y));
  for (i in 1 : rows(x)) products[i] = sum(x[i] .* y[i]);
  return products;
}
vector rows_dot_product(vector x, vector y) { return x .* y; }
vector rows_dot_product(row_vector x, row_vector y) { return [x * y']; }
vector rows_dot_self(any x) { return rows_dot_product(x, x); }
row_vector columns_dot_product(any x, any y) { return rows_dot_product(x', y'); }
row_vector columns_dot_self(any x) { return rows_dot_self(x'); }

// The lower triangle of x x' is mirrored, which halves the work. With `is_lower`, x ends at its diagonal.
matrix times_transpose__(matrix x, int is_lower) {
  matrix[rows(x), rows(x)] product;
  for (i in 1 : rows(x)) {
    for (j in 1 : i) {
      int n = is_lower ? min(j, cols(x)) : cols(x);
      real entry = x[i, : n] * x[j, : n]';
      product[i, j] = entry;
      product[j, i] = entry;
    }
  }
  return product;
}
matrix tcrossprod(matrix x) { return times_transpose__(x, 0); }
matrix crossprod(matrix x) { return tcrossprod(x'); }
matrix multiply_lower_tri_self_transpose(matrix l) { return times_transpose__(l, 1); }

vector diagonal(matrix x) {
  int n = min(rows(x), cols(x));
  vector[n] entries;
  for (i in 1 : n) entries[i] = x[i, i];
  return entries;
}
matrix add_diag(matrix x, sequence d) {
  matrix[rows(x), cols(x)] total = x;
  same_size__(min(rows(x), cols(x)), size(d));
  for (i in 1 : size(d)) total[i, i] += d[i];
  return total;
}
matrix add_diag(matrix x, real d) { return add_diag(x, rep_vector(d, min(rows(x), cols(x)))); }
matrix diag_matrix(vector d) { return add_diag(rep_matrix(0, size(d), size(d)), d); }
matrix diag_pre_multiply(sequence d, matrix x) { return rep_matrix(d, cols(x)) .* x; }
matrix diag_post_multiply(matrix x, sequence d) { return x .* rep_matrix(d', rows(x)); }

void square__(matrix x) {
  if (rows(x) != cols(x)) fatal_error("the matrix is ", rows(x), " by ", cols(x), ", but must be square");
}
void symmetric__(matrix x) {
  square__(x);
  for (i in 2 : rows(x))
    for (j in 1 : i - 1)
      rely__(abs(x[i, j] - x[j, i]) <= 1e-8, "the matrix is not symmetric at [", i, ",", j, "]");
}
void lower_triangular__(matrix x) {
  for (i in 1 : rows(x))
    for (j in i + 1 : cols(x)) require__(x[i, j] == 0, "element [", i, ",", j, "] must be 0");
}
matrix lower_triangle__(matrix x) {
  matrix[rows(x), cols(x)] part = x;
  for (i in 1 : rows(x))
    for (j in i + 1 : cols(x)) part[i, j] = 0;
  return part;
}
matrix symmetric_part__(matrix x) { return 0.5 * (x + x'); }
matrix symmetrize_from_lower_tri(matrix x) {
  matrix[rows(x), cols(x)] whole;
  square__(x);
  for (i in 1 : rows(x))
    for (j in 1 : cols(x)) whole[i, j] = x[max(i, j), min(i, j)];
  return whole;
}

real quad_form(matrix a, vector x) { return x' * (a * x); }
matrix quad_form(matrix a, matrix x) { return x' * (a * x); }
real quad_form_sym(matrix a, vector x) { symmetric__(a); return quad_form(a, x); }
matrix quad_form_sym(matrix a, matrix x) { symmetric__(a); return symmetric_part__(quad_form(a, x)); }

// In this order of products, a symmetric x gives an exactly symmetric result.
matrix quad_form_diag(matrix x, sequence d) {
  return x .* (rep_matrix(d, size(d)) .* rep_matrix(d', size(d)));
}

real trace(matrix x) { return sum(diagonal(x)); }
real trace_dot(matrix x, matrix y) { return sum(x .* y'); }
real trace_quad_form(matrix a, vector x) { return quad_form(a, x); }
real trace_quad_form(matrix a, matrix x) { return trace_dot(x', a * x); }
real trace_gen_quad_form(matrix d, matrix a, matrix x) { return trace_dot(d * x', a * x); }

matrix matrix_power(matrix x, int n) {
  matrix[rows(x), rows(x)] product = identity_matrix(rows(x));
  matrix[rows(x), cols(x)] power = x;
  int left = n;
  square__(x);
  require__(n >= 0, "the power is ", n, ", but must not be negative");
  while (left > 0) {
    if (left % 2) product *= power;
    left = left %/% 2;
    if (left > 0) power *= power;
  }
  return product;
}

// exp(x) = exp(x / 2^s)^(2^s), where x / 2^s has a norm of at most 1/2. There the Taylor series to
// degree 15 is exact to rounding, and is summed as a cubic in the fourth power (Paterson and Stockmeyer).
matrix matrix_exp(matrix x) {
  int n = rows(x);
  real norm = 0;
  square__(x);
  for (i in 1 : n) norm += detach__(dot_self(x[i]));
  rely__(norm < positive_infinity(), "the matrix is not finite");
  real squarings = greater__(ceil(0.5 * log2(norm)) + 1, 0);
  array[5] matrix[n, n] power;
  vector[16] factor = ones_vector(16);
  matrix[n, n] total = rep_matrix(0, n, n);
  power[1] = identity_matrix(n);
  power[2] = x * exp2(-squarings);
  for (k in 3 : 5) power[k] = power[k - 1] * power[2];
  for (k in 2 : 16) factor[k] = factor[k - 1] / (k - 1);
  for (part in 1 : 4) {
    if (part > 1) total *= power[5];
    for (k in 1 : 4) total += factor[16 - 4 * part + k] * power[k];
  }
  while (squarings > 0) {
    total *= total;
    squarings -= 1;
  }
  return total;
}
matrix matrix_exp_multiply(matrix a, matrix b) { return matrix_exp(a) * b; }
matrix scale_matrix_exp_multiply(real t, matrix a, matrix b) { return matrix_exp(t * a) * b; }
