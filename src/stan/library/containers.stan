// Sizes, conversions and parts of containers.

int size(any x);
int leading_size__(any x);
int num_elements(any x);
array[] int dims(any x);
int size(matrix x) { return num_elements(x); }
int rows(vector x) { return size(x); }
int rows(row_vector x) { return 1; }
int rows(matrix x) { return leading_size__(x); }
int cols(vector x) { return 1; }
int cols(row_vector x) { return size(x); }
int cols(matrix x) { return leading_size__(x'); }
void same_size__(int m, int n) { if (m != n) fatal_error("the sizes ", m, " and ", n, " do not match"); }

vector flatten__(matrix x);
matrix reshape__(vector x, int m, int n);
array[] int to_array_1d(array[,] int x);
array[] int to_array_1d(array[,,] int x);
array[] int to_array_1d(array[,,,] int x);
array[] int to_array_1d(array[,,,,] int x);
array[] int to_array_1d(array[,,,,,] int x);
array[] int to_array_1d(array[,,,,,,] int x);
array[] int to_array_1d(array[,,,,,,,] int x);
array[] int to_array_1d(array[,,,,,,,,] int x);
array[] real to_array_1d(array[,] any x);
array[] int to_array_1d(array[] int x) { return x; }
array[] real to_array_1d(sequence x) { return x; }
array[] real to_array_1d(matrix x) { return flatten__(x'); }
array[,] real to_array_2d(matrix x) { return x; }
vector to_vector(sequence x) { return x; }
vector to_vector(matrix x) { return flatten__(x'); }
row_vector to_row_vector(sequence x) { return x; }
row_vector to_row_vector(matrix x) { return flatten__(x'); }
matrix to_matrix(matrix x) { return x; }
matrix to_matrix(array[,] real x) { return x; }
matrix to_matrix(array[] row_vector x) { return x; }
matrix to_matrix(vector x) { return rep_matrix(x, 1); }
matrix to_matrix(row_vector x) { return rep_matrix(x, 1); }
matrix to_matrix(sequence x, int m, int n) { return reshape__(x, n, m)'; }
matrix to_matrix(matrix x, int m, int n) { return to_matrix(to_vector(x), m, n); }
matrix to_matrix(sequence x, int m, int n, int by_columns) {
  return by_columns ? to_matrix(x, m, n) : reshape__(x, m, n);
}
matrix to_matrix(matrix x, int m, int n, int by_columns) {
  return to_matrix(to_vector(x), m, n, by_columns);
}

vector col(matrix x, int j) { return x[ : , j]; }
row_vector row(matrix x, int i) { return x[i]; }
void length__(int n) { require__(n >= 0, "the length is ", n, ", but must not be negative"); }
any segment(any x, int i, int n) { length__(n); return x[i : i + n - 1]; }
any head(any x, int n) { return segment(x, 1, n); }
any tail(any x, int n) { return segment(x, leading_size__(x) - n + 1, n); }
vector sub_col(matrix x, int i, int j, int n) { return segment(col(x, j), i, n); }
row_vector sub_row(matrix x, int i, int j, int n) { return segment(x[i], j, n); }
matrix block(matrix x, int i, int j, int m, int n) {
  length__(min(m, n));
  return x[i : i + m - 1, j : j + n - 1];
}
any reverse(any x) {
  int n = leading_size__(x);
  array[n] int backwards;
  for (i in 1 : n) backwards[i] = n + 1 - i;
  return x[backwards];
}

array[] any append_array(array[] any x, array[] any y) {
  if (size(x) == 0) return y;
  any both = rep_array(x[1], size(x) + size(y));
  both[ : size(x)] = x;
  if (size(y) > 0) both[size(x) + 1 : ] = y;
  return both;
}
vector append_row(vector x, vector y) {
  vector[size(x) + size(y)] both;
  both[ : size(x)] = x;
  both[size(x) + 1 : ] = y;
  return both;
}
vector append_row(real x, vector y) { return append_row([x]', y); }
vector append_row(vector x, real y) { return append_row(x, [y]'); }
matrix append_row(matrix x, matrix y) {
  matrix[rows(x) + rows(y), cols(x)] both;
  both[ : rows(x)] = x;
  both[rows(x) + 1 : ] = y;
  return both;
}
matrix append_row(matrix x, row_vector y) { return append_row(x, [y]); }
matrix append_row(row_vector x, matrix y) { return append_row([x], y); }
matrix append_row(row_vector x, row_vector y) { return [x, y]; }
row_vector append_col(row_vector x, row_vector y) { return append_row(x', y'); }
row_vector append_col(real x, row_vector y) { return append_row(x, y'); }
row_vector append_col(row_vector x, real y) { return append_row(x', y); }
matrix append_col(matrix x, matrix y) { return append_row(x', y')'; }
matrix append_col(matrix x, vector y) { return append_row(x', y')'; }
matrix append_col(vector x, matrix y) { return append_row(x', y')'; }
matrix append_col(vector x, vector y) { return [x', y']'; }
