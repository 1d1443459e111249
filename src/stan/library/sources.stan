// For the pointwise log likelihood. pointwise/records.h says what a source is.

int rows_per_variable__() { return 65536 * 65536; }

// The source of a value that is computed from two others. y[n] - mean(y) comes from y[n], but
// sum(y) / n[j] does not come from n[j] alone.
int merged_source__(int a, int b) {
  if (a == 0 || a == b) return b;
  if (b == 0) return a;
  if (a == 1 || a == 3 || b == 1 || b == 3) return 3;
  if (b == 2) return a;
  return 4 * ((a == 2 ? b : a) %/% 4) + 1;
}

int tail_source__(int a) { return a < 4 ? 0 : 4 * (a %/% 4) + 2; }

array[] int own_sources__(int variable, int count) {
  array[count] int sources;
  for (n in 1:count) sources[n] = 4 * (variable * rows_per_variable__() + n - 1);
  return sources;
}

// Whether the elements that have been set are different rows of one variable.
int copies_rows__(array[] int sources) {
  int variable = 0;
  int count = 0;
  for (source in sources) {
    if (source == 0) continue;
    int row = source %/% 4;
    if (variable == 0) variable = row %/% rows_per_variable__();
    if (source % 4 != 0 || row %/% rows_per_variable__() != variable) return 0;
    count = max(count, row % rows_per_variable__() + 1);
  }
  array[count] int is_taken = rep_array(0, count);
  for (source in sources) {
    if (source == 0) continue;
    int n = (source %/% 4) % rows_per_variable__() + 1;
    if (is_taken[n]) return 0;
    is_taken[n] = 1;
  }
  return 1;
}
