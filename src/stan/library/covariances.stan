// Covariance functions of Gaussian processes, over arrays of reals or of vectors.

void length_scale__(real scale) {
  require__(is_positive__(scale), "the length scale is ", scale, ", but must be positive and finite");
}
void length_scale__(any x, real scale) { length_scale__(scale); }
void length_scale__(array[] vector x, array[] real scales) {
  for (scale in scales) length_scale__(scale);
  if (size(x) > 0) same_size__(size(x[1]), size(scales));
}
void amplitude__(real magnitude) {
  require__(is_positive__(magnitude), "the magnitude is ", magnitude, ", but must be positive and finite");
}

// Distances in units of the length scale.
real separation__(real x, real z, real scale) { return abs(x - z) / scale; }
real separation__(vector x, vector z, real scale) { return distance(x, z) / scale; }
real separation__(vector x, vector z, array[] real scales) {
  return sqrt(sum(square((x - z) ./ to_vector(scales))));
}

matrix stationary__(function correlation, array[] any x, real magnitude, any scale) {
  matrix[size(x), size(x)] k;
  amplitude__(magnitude);
  length_scale__(x, scale);
  for (i in 1 : size(x)) {
    k[i, i] = square(magnitude);
    for (j in 1 : i - 1) {
      real entry = loose__(square(magnitude) * correlation(separation__(x[i], x[j], scale)));
      k[i, j] = entry;
      k[j, i] = entry;
    }
  }
  return k;
}
matrix cross_stationary__(function correlation, array[] any x, array[] any z, real magnitude, any scale) {
  matrix[size(x), size(z)] k;
  amplitude__(magnitude);
  length_scale__(x, scale);
  for (i in 1 : size(x))
    for (j in 1 : size(z)) k[i, j] = loose__(square(magnitude) * correlation(separation__(x[i], z[j], scale)));
  return k;
}

real exp_quad__(real r) { return exp(-0.5 * square(r)); }
real matern12__(real r) { return exp(-r); }
real matern32__(real r) { return (1 + sqrt(3) * r) * exp(-sqrt(3) * r); }
real matern52__(real r) { return (1 + sqrt(5) * r + 5.0 / 3 * square(r)) * exp(-sqrt(5) * r); }
real periodic__(real periods, real scale) { return exp(-2 * square(sin(pi() * periods) / scale)); }

matrix gp_exp_quad_cov(array[] any x, real magnitude, any scale) {
  return stationary__(exp_quad__, x, magnitude, scale);
}
matrix gp_exp_quad_cov(array[] any x, array[] any z, real magnitude, any scale) {
  return cross_stationary__(exp_quad__, x, z, magnitude, scale);
}
matrix gp_exponential_cov(array[] any x, real magnitude, any scale) {
  return stationary__(matern12__, x, magnitude, scale);
}
matrix gp_exponential_cov(array[] any x, array[] any z, real magnitude, any scale) {
  return cross_stationary__(matern12__, x, z, magnitude, scale);
}
matrix gp_matern32_cov(array[] any x, real magnitude, any scale) {
  return stationary__(matern32__, x, magnitude, scale);
}
matrix gp_matern32_cov(array[] any x, array[] any z, real magnitude, any scale) {
  return cross_stationary__(matern32__, x, z, magnitude, scale);
}
matrix gp_matern52_cov(array[] any x, real magnitude, any scale) {
  return stationary__(matern52__, x, magnitude, scale);
}
matrix gp_matern52_cov(array[] any x, array[] any z, real magnitude, any scale) {
  return cross_stationary__(matern52__, x, z, magnitude, scale);
}

void period__(real period, real scale) {
  require__(is_positive__(period), "the period is ", period, ", but must be positive and finite");
  length_scale__(scale);
}
matrix gp_periodic_cov(array[] any x, real magnitude, real scale, real period) {
  period__(period, scale);
  return stationary__(periodic__, x, magnitude, period, scale);
}
matrix gp_periodic_cov(array[] any x, array[] any z, real magnitude, real scale, real period) {
  period__(period, scale);
  return cross_stationary__(periodic__, x, z, magnitude, period, scale);
}

matrix points__(array[] real x) { return to_matrix(to_vector(x)); }
matrix points__(array[] vector x) { return x; }
matrix gp_dot_prod_cov(array[] any x, array[] any z, real bias) {
  require__(bias >= 0 && !is_inf(bias), "the bias is ", bias, ", but must be finite and not negative");
  if (size(x) == 0 || size(z) == 0) return rep_matrix(0, size(x), size(z));
  return square(bias) + points__(x) * points__(z)';
}
matrix gp_dot_prod_cov(array[] any x, real bias) { return gp_dot_prod_cov(x, x, bias); }
