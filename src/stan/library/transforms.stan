// The transforms of Stan 2.39, from an unconstrained y to a constrained x and back, for scalars and
// vectors. An infinite bound counts as none. Checks allow an error of 1e-8, as Stan's do.

real lower_bound_constrain(real y, real low) { return low == negative_infinity() ? y : low + exp(y); }
real lower_bound_jacobian(real y, real low) {
  jacobian += low == negative_infinity() ? 0 : y;
  return lower_bound_constrain(y, low);
}
real lower_bound_unconstrain(real x, real low) {
  require__(!(x < low), "the value lies beyond its bound");
  return low == negative_infinity() ? x : log(x - low);
}
real upper_bound_constrain(real y, real high) { return high == positive_infinity() ? y : high - exp(y); }
real upper_bound_jacobian(real y, real high) {
  jacobian += high == positive_infinity() ? 0 : y;
  return upper_bound_constrain(y, high);
}
real upper_bound_unconstrain(real x, real high) {
  return high == positive_infinity() ? x : lower_bound_unconstrain(-x, -high);
}
real lower_upper_bound_constrain(real y, real low, real high) {
  interval__(low, high);
  if (high == positive_infinity()) return lower_bound_constrain(y, low);
  if (low == negative_infinity()) return upper_bound_constrain(y, high);
  return low + (high - low) * inv_logit(y);
}
real lower_upper_bound_jacobian(real y, real low, real high) {
  real x = lower_upper_bound_constrain(y, low, high);
  if (high != positive_infinity() && low != negative_infinity())
    jacobian += log(high - low) + y - 2 * log1p_exp(y);
  else if (high != positive_infinity() || low != negative_infinity())
    jacobian += y;
  return x;
}
real lower_upper_bound_unconstrain(real x, real low, real high) {
  if (high == positive_infinity()) return lower_bound_unconstrain(x, low);
  if (low == negative_infinity()) return upper_bound_unconstrain(x, high);
  return lower_bound_unconstrain(x, low) - upper_bound_unconstrain(x, high);
}
real offset_multiplier_constrain(real y, real shift, real scale) { scale__(scale); return shift + scale * y; }
real offset_multiplier_jacobian(real y, real shift, real scale) {
  if (varies__(scale)) resolved__(shift, scale);
  jacobian += log(scale);
  return offset_multiplier_constrain(y, shift, scale);
}
real offset_multiplier_unconstrain(real x, real shift, real scale) { scale__(scale); return (x - shift) / scale; }

int ordered_free__(int K) { return K; }
vector ordered_constrain(vector y) {
  vector[size(y)] x = y;
  for (k in 2 : size(y)) x[k] = x[k - 1] + exp(y[k]);
  return x;
}
vector ordered_jacobian(vector y) { jacobian += y[2 : ]; return ordered_constrain(y); }
vector ordered_unconstrain(vector x) {
  vector[size(x)] y = x;
  ordered_check__(x);
  for (k in 2 : size(x)) y[k] = log(x[k] - x[k - 1]);
  return y;
}
void ordered_check__(vector x) {
  for (k in 2 : size(x))
    require__(x[k] > x[k - 1], "element ", k, ", ", x[k], ", must exceed the one before, ", x[k - 1]);
}

int positive_ordered_free__(int K) { return K; }
vector positive_ordered_constrain(vector y) { return cumulative_sum(exp(y)); }
vector positive_ordered_jacobian(vector y) { jacobian += y; return positive_ordered_constrain(y); }
vector positive_ordered_unconstrain(vector x) {
  positive_ordered_check__(x);
  return log(x - head(append_row(0, x), size(x)));
}
void not_negative__(vector x) {
  for (k in 1 : size(x)) require__(x[k] >= 0, "element ", k, " is ", x[k], ", but must not be negative");
}
void positive_ordered_check__(vector x) { not_negative__(x); ordered_check__(x); }

// With w[i] = y[i] / sqrt(i (i + 1)): x[k] = sum(w[k:]) - (k - 1) w[k - 1]. This is an isometry.
int sum_to_zero_free__(int K) { filled__(K); return K - 1; }
vector sum_to_zero_constrain(vector y) {
  vector[size(y) + 1] x;
  real later = 0;
  for (back in 1 : size(y)) {
    int i = size(y) + 1 - back;
    real w = y[i] / sqrt(i * (i + 1.0));
    x[i + 1] = later - i * w;
    later += w;
  }
  x[1] = later;
  return x;
}
vector sum_to_zero_jacobian(vector y) { return sum_to_zero_constrain(y); }
vector contrasts__(vector x) {
  vector[size(x) - 1] y = cumulative_sum(x[ : size(x) - 1]);
  for (i in 1 : size(y)) y[i] = (y[i] - i * x[i + 1]) / sqrt(i * (i + 1.0));
  return y;
}
vector sum_to_zero_unconstrain(vector x) { sum_to_zero_check__(x); return contrasts__(x); }
void sums_to__(real total, real wanted) {
  require__(abs(total - wanted) <= 1e-8, "the elements add up to ", total, ", not to ", wanted);
}
void sum_to_zero_check__(vector x) { filled__(size(x)); sums_to__(sum(x), 0); }

int simplex_free__(int K) { return sum_to_zero_free__(K); }
vector simplex_constrain(vector y) { return softmax(sum_to_zero_constrain(y)); }
vector simplex_jacobian(vector y) {
  vector[size(y) + 1] log_x = log_softmax(sum_to_zero_constrain(y));
  jacobian += sum(log_x) + 0.5 * log(size(log_x));
  return exp(log_x);
}
vector simplex_unconstrain(vector x) { simplex_check__(x); return contrasts__(log(x)); }
void simplex_check__(vector x) { not_negative__(x); sums_to__(sum(x), 1); }

int unit_vector_free__(int K) { filled__(K); return K; }
vector unit_vector_constrain(vector y) {
  real squared = dot_self(y);
  rely__(squared > 0, "a vector of length 0 has no direction");
  return y / sqrt(squared);
}
vector unit_vector_jacobian(vector y) { jacobian += -0.5 * dot_self(y); return unit_vector_constrain(y); }
vector unit_vector_unconstrain(vector x) { unit_vector_check__(x); return x; }
void unit_vector_check__(vector x) {
  require__(abs(dot_self(x) - 1) <= 1e-8, "the squares add up to ", dot_self(x), ", not to 1");
}
