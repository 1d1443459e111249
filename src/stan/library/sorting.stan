// Sorting, ranks and quantiles.

// The sorted values above their places in x, with ties in their first order. Batcher's merge exchange
// (Knuth, section 5.2.2, algorithm M) compares the same pairs whatever the values, so lanes stay in step.
matrix sorted__(vector x) {
  int n = size(x), top = 1;
  vector[n] value = x, place = count_to__(n);
  for (element in x) rely__(!is_nan(element), "NaN cannot be sorted");
  while (2 * top < n) top *= 2;
  int run = top;
  while (run > 0) {
    int next = top, gap = run, skipped = 0;
    while (gap > 0) {
      for (pair in 0 : (n - 1) %/% (2 * run)) {
        int start = skipped + 2 * run * pair;
        for (i in start + 1 : min(start + run, n - gap)) {
          real a = value[i], b = value[i + gap], a_place = place[i], b_place = place[i + gap];
          int swaps = a == b ? a_place > b_place : a > b;
          value[i] = swaps ? b : a;
          value[i + gap] = swaps ? a : b;
          place[i] = swaps ? b_place : a_place;
          place[i + gap] = swaps ? a_place : b_place;
        }
      }
      gap = next - run;
      next = next %/% 2;
      skipped = run;
    }
    run = run %/% 2;
  }
  return [value', place'];
}
sequence sort_asc(sequence x) { return sorted__(x)[1]; }
sequence sort_desc(sequence x) { return -sort_asc(-x); }
array[] int sort_asc(array[] int x) { return x[sort_indices_asc(x)]; }
array[] int sort_desc(array[] int x) { return x[sort_indices_desc(x)]; }
array[] int sort_indices_asc(sequence x) { return whole__(to_array_1d(sorted__(x)[2])); }
array[] int sort_indices_desc(sequence x) { return sort_indices_asc(-x); }

int rank(sequence x, int s) {
  real own = x[s];
  int below = 0;
  for (value in x) below += value < own;
  return below;
}

// Type 7 of Hyndman and Fan (1996). As in Stan, an empty sample gives 0, or an empty array.
array[] real quantile(sequence x, array[] real p) {
  vector[size(x)] sorted = sort_asc(x);
  int count = size(x) ? size(p) : 0;
  array[count] real quantiles;
  weights__(to_vector(p));
  for (k in 1 : count) {
    real at = (size(x) - 1) * p[k], part = at - floor(at);
    int i = whole__(floor(at)) + 1;
    quantiles[k] = part == 0 ? sorted[i] : (1 - part) * sorted[i] + part * sorted[i + 1];
  }
  return quantiles;
}
real quantile(sequence x, real p) { return sum(quantile(x, rep_array(p, 1))); }
