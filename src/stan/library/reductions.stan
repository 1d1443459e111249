// Sums, extremes, moments, norms and softmax.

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
array[] int cumulative_sum(array[] int x) {
  array[size(x)] int sums = x;
  for (i in 2 : size(x)) sums[i] += sums[i - 1];
  return sums;
}

void filled__(int n) { require__(n > 0, "the container is empty"); }
real max(sequence x) {
  real most = negative_infinity();
  for (value in x) most = value > most || value != value ? value : most;
  return most;
}
real min(sequence x) { return -max(-x); }
real max(matrix x) { return max(to_vector(x)); }
real min(matrix x) { return min(to_vector(x)); }
int max(array[] int x) {
  filled__(size(x));
  int most = 0;
  for (i in 1 : size(x)) most = i == 1 || x[i] > most ? x[i] : most;
  return most;
}
int min(array[] int x) { return -max(-x); }

real mean(sequence x) { filled__(size(x)); return sum(x) / size(x); }
real variance(sequence x) { return sum(square(x - mean(x))) / max(size(x) - 1, 1); }
real sd(sequence x) { return sqrt(variance(x)); }
real mean(matrix x) { return mean(to_vector(x)); }
real variance(matrix x) { return variance(to_vector(x)); }
real sd(matrix x) { return sd(to_vector(x)); }

real dot_self(sequence x) { return sum(square(x)); }
real norm1(sequence x) { return sum(abs(x)); }
real norm2(sequence x) { return sqrt(dot_self(x)); }
real squared_distance(real x, real y) { return square(x - y); }
real squared_distance(sequence x, sequence y) { return sum(square(x - y)); }
real distance(sequence x, sequence y) { return sqrt(squared_distance(x, y)); }

// Any shift gives the same result, so none of the derivative goes through this one.
real shift__(vector x) {
  real most = negative_infinity();
  for (value in x) most = greater__(detach__(value), most);
  return is_inf(most) ? 0 : detach__(most);
}
real log_sum_exp(sequence x) {
  real shift = shift__(x);
  return shift + log(loose__(sum(exp(x - shift))));
}
real log_sum_exp(matrix x) { return log_sum_exp(to_vector(x)); }
vector log_softmax(vector x) { return x - log_sum_exp(x); }
vector softmax(vector x) {
  vector[size(x)] weights = exp(x - shift__(x));
  return weights / sum(weights);
}

void weights__(vector weights) { for (weight in weights) chance__(weight); }
real log_mixture__(vector weights, vector log_weights, vector log_densities) {
  real most = negative_infinity(), total = 0;
  for (value in log_weights + log_densities) most = greater__(detach__(value), most);
  real shift = is_inf(most) ? 0 : detach__(most);
  for (k in 1 : size(weights)) {
    real own = log_densities[k] - shift;
    total += exp(log_part__(weights[k], log_weights[k], own, detach__(own)));
  }
  return detach__(most) + log(loose__(total));
}
real log_mix(sequence weights, sequence log_densities) {
  weights__(weights);
  return log_mixture__(weights, log(weights), log_densities);
}
real log_mix(sequence weights, array[] any log_densities) {
  vector[size(weights)] log_weights = log(weights);
  real total = 0;
  weights__(weights);
  for (n in 1 : size(log_densities)) total += log_mixture__(weights, log_weights, nth__(log_densities, n));
  return total;
}
