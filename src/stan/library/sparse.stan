// Compressed sparse rows: the values w, their columns v, and the place u in both where each row starts.

void csr_check__(int m, int n, vector w, array[] int v, array[] int u) {
  require__(m > 0 && n > 0, "the matrix is ", m, " by ", n, ", but must not be empty");
  same_size__(size(w), size(v));
  same_size__(m + 1, size(u));
  same_size__(u[m + 1] - 1, size(w));
  for (i in 1 : m) require__(u[i] <= u[i + 1], "row ", i + 1, " starts before row ", i);
}
vector csr_matrix_times_vector(int m, int n, vector w, array[] int v, array[] int u, vector b) {
  vector[m] product;
  csr_check__(m, n, w, v, u);
  same_size__(n, size(b));
  for (i in 1 : m) {
    real total = 0;
    for (k in u[i] : u[i + 1] - 1) total += w[k] * b[v[k]];
    product[i] = total;
  }
  return product;
}
matrix csr_to_dense_matrix(int m, int n, vector w, array[] int v, array[] int u) {
  matrix[m, n] dense = rep_matrix(0, m, n);
  csr_check__(m, n, w, v, u);
  for (i in 1 : m)
    for (k in u[i] : u[i + 1] - 1) dense[i, v[k]] = w[k];
  return dense;
}

array[] int csr_extract_u(matrix a) {
  array[rows(a) + 1] int u = ones_int_array(rows(a) + 1);
  for (i in 1 : rows(a)) {
    u[i + 1] = u[i];
    for (value in a[i]) u[i + 1] += value != 0;
  }
  return u;
}

// The elements of x, row by row, where a is not 0.
vector where_filled__(matrix a, matrix x) {
  vector[csr_extract_u(a)[rows(a) + 1] - 1] kept;
  int count = 0;
  for (i in 1 : rows(a)) {
    for (j in 1 : cols(a)) {
      if (a[i, j] != 0) {
        count += 1;
        kept[count] = x[i, j];
      }
    }
  }
  return kept;
}
vector csr_extract_w(matrix a) { return where_filled__(a, a); }
array[] int csr_extract_v(matrix a) {
  return whole__(to_array_1d(where_filled__(a, rep_matrix(to_row_vector(count_to__(cols(a))), rows(a)))));
}
