// Containers that are made from a few numbers.

array[] any rep_array(any x, int n);
array[,] any rep_array(any x, int m, int n);
array[,,] any rep_array(any x, int k, int m, int n);
vector rep_vector(real x, int n) { return rep_array(x, n); }
row_vector rep_row_vector(real x, int n) { return rep_array(x, n); }
matrix rep_matrix(real x, int m, int n) { return rep_array(x, m, n); }
matrix rep_matrix(row_vector x, int m) { return rep_array(x, m); }
matrix rep_matrix(vector x, int n) { return rep_matrix(x', n)'; }

vector zeros_vector(int n) { return rep_array(0, n); }
row_vector zeros_row_vector(int n) { return rep_array(0, n); }
array[] real zeros_array(int n) { return rep_array(0, n); }
array[] int zeros_int_array(int n) { return rep_array(0, n); }
vector ones_vector(int n) { return rep_array(1, n); }
row_vector ones_row_vector(int n) { return rep_array(1, n); }
array[] real ones_array(int n) { return rep_array(1, n); }
array[] int ones_int_array(int n) { return rep_array(1, n); }
vector uniform_simplex(int n) { filled__(n); return rep_vector(inv(n), n); }
matrix identity_matrix(int n) { return diag_matrix(ones_vector(n)); }

array[] int one_hot_int_array(int n, int k) {
  array[n] int x;
  require__(k >= 1 && k <= n, "the place is ", k, ", but must be from 1 to ", n);
  for (i in 1 : n) x[i] = i == k;
  return x;
}
array[] real one_hot_array(int n, int k) { return one_hot_int_array(n, k); }
vector one_hot_vector(int n, int k) { return one_hot_int_array(n, k); }
row_vector one_hot_row_vector(int n, int k) { return one_hot_int_array(n, k); }

void range__(real low, real high) {
  require__(low <= high && !is_inf(high - low), "there is no finite range from ", low, " to ", high);
}

// As in Stan, a single value is the upper end.
vector linspaced_vector(int n, real low, real high) {
  vector[n] x;
  range__(low, high);
  for (i in 1 : n) x[i] = i == n ? high : low + (i - 1) * ((high - low) / (n - 1));
  return x;
}
row_vector linspaced_row_vector(int n, real low, real high) { return linspaced_vector(n, low, high); }
array[] real linspaced_array(int n, real low, real high) { return linspaced_vector(n, low, high); }

// The widest even spacing that fits, or else each value repeated equally often.
array[] int linspaced_int_array(int n, int low, int high) {
  array[n] int x;
  int span = high - low;
  range__(low, high);
  for (i in 1 : n) {
    if (n == 1) x[i] = high;
    else if (n > span + 1) x[i] = low + (i - 1) %/% ((n + span) %/% (span + 1));
    else x[i] = low + (i - 1) * (span %/% (n - 1));
  }
  return x;
}
array[] int count_to__(int n) {
  array[n] int x;
  for (i in 1 : n) x[i] = i;
  return x;
}
