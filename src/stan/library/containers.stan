// Sizes, reductions, conversions and parts of containers.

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

array[] any rep_array(any x, int n);
array[,] any rep_array(any x, int m, int n);
array[,,] any rep_array(any x, int k, int m, int n);
vector rep_vector(real x, int n) { return rep_array(x, n); }
row_vector rep_row_vector(real x, int n) { return rep_array(x, n); }
matrix rep_matrix(real x, int m, int n) { return rep_array(x, m, n); }
matrix rep_matrix(row_vector x, int m) { return rep_array(x, m); }
matrix rep_matrix(vector x, int n) { return rep_matrix(x', n)'; }
vector zeros_vector(int n) { return rep_vector(0, n); }
vector ones_vector(int n) { return rep_vector(1, n); }

vector flatten__(matrix x);
matrix reshape__(vector x, int m, int n);
array[] int to_array_1d(array[,] int x);
array[] real to_array_1d(array[,] real x);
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

vector col(matrix x, int j) { return x[ : , j]; }
row_vector row(matrix x, int i) { return x[i]; }
void length__(int n) { require__(n >= 0, "the length is ", n, ", but must not be negative"); }
sequence segment(sequence x, int i, int n) { length__(n); return x[i : i + n - 1]; }
array[] int segment(array[] int x, int i, int n) { length__(n); return x[i : i + n - 1]; }
sequence head(sequence x, int n) { return segment(x, 1, n); }
array[] int head(array[] int x, int n) { return segment(x, 1, n); }
sequence tail(sequence x, int n) { return segment(x, size(x) - n + 1, n); }
array[] int tail(array[] int x, int n) { return segment(x, size(x) - n + 1, n); }
vector sub_col(matrix x, int i, int j, int n) { return segment(col(x, j), i, n); }
row_vector sub_row(matrix x, int i, int j, int n) { return segment(x[i], j, n); }
matrix block(matrix x, int i, int j, int m, int n) {
  length__(min(m, n));
  return x[i : i + m - 1, j : j + n - 1];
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

int sum(array[] int x);
real sum(sequence x);
real sum(matrix x);
int prod(array[] int x) {
  int product = 1;
  for (value in x) product *= value;
  return product;
}
real prod(sequence x) {
  real product = 1;
  for (value in x) product *= value;
  return product;
}
real prod(matrix x) { return prod(to_vector(x)); }
sequence cumulative_sum(sequence x) {
  vector[size(x)] sums = x;
  for (i in 2 : size(x)) sums[i] += sums[i - 1];
  return sums;
}
array[] int cumulative_sum(array[] int x) { return whole__(to_array_1d(cumulative_sum(to_vector(x)))); }

void filled__(int n) { require__(n > 0, "the container is empty"); }
real max(sequence x) {
  real most = negative_infinity();
  for (value in x) most = value > most || value != value ? value : most;
  return most;
}
real min(sequence x) { return -max(-x); }
real max(matrix x) { return max(to_vector(x)); }
real min(matrix x) { return min(to_vector(x)); }
int max(array[] int x) { filled__(size(x)); return whole__(max(to_vector(x))); }
int min(array[] int x) { return -max(-x); }

real mean(sequence x) { filled__(size(x)); return sum(x) / size(x); }
real variance(sequence x) { return sum(square(x - mean(x))) / max(size(x) - 1, 1); }
real sd(sequence x) { return sqrt(variance(x)); }
real mean(matrix x) { return mean(to_vector(x)); }
real variance(matrix x) { return variance(to_vector(x)); }
real sd(matrix x) { return sd(to_vector(x)); }

// Any shift gives the same result, so none of the derivative goes through this one.
real shift__(vector x) {
  real most = negative_infinity();
  for (value in x) most = greater__(detach__(value), most);
  return is_inf(most) ? 0 : detach__(most);
}
real log_sum_exp(sequence x) {
  real shift = shift__(x);
  return shift + log(sum(exp(x - shift)));
}
real log_sum_exp(matrix x) { return log_sum_exp(to_vector(x)); }
vector log_softmax(vector x) { return x - log_sum_exp(x); }
vector softmax(vector x) {
  vector[size(x)] weights = exp(x - shift__(x));
  return weights / sum(weights);
}
