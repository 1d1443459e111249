// Log densities of vectors and of matrices.

// An outcome or a location is one vector, or an array of them.
int vectors_in__(sequence x, int if_shared) { return if_shared; }
int vectors_in__(array[] any x, int if_shared) { return size(x); }
int vector_count__(any y, any mu) {
  int count = vectors_in__(y, vectors_in__(mu, 1));
  same_size__(count, vectors_in__(mu, count));
  return count;
}
vector nth__(sequence x, int n) { return x; }
vector nth__(array[] any x, int n) { return x[n]; }

void comparable__(vector y, vector mu) {
  same_size__(size(y), size(mu));
  for (k in 1 : size(y)) located__(y[k], mu[k]);
}
// An infinite one would give inf - inf in a solution, so it is cut to a size whose square is infinite.
real solvable__(real residual) { return is_inf(detach__(residual)) ? 1e200 : residual; }
vector residual__(vector y, vector mu) { comparable__(y, mu); return solvable__(y - mu); }
void factor__(matrix l) { square__(l); cholesky_factor_cov_check__(l); }
// As in Stan, the density of one vector reads the lower triangle, whatever lies above it.
void normal_factor__(sequence y, sequence mu, matrix l) { square__(l); positive_diagonal__(l); }
void normal_factor__(any y, any mu, matrix l) { factor__(l); }
real mahalanobis__(vector residual, matrix l) { return dot_self(mdivide_left_tri_low(l, residual)); }

real each_mahalanobis__(any y, any mu, matrix l) {
  real squares = 0;
  for (n in 1 : vector_count__(y, mu)) squares += mahalanobis__(residual__(nth__(y, n), nth__(mu, n)), l);
  return squares;
}
real all_mahalanobis__(sequence y, any mu, matrix l) { return each_mahalanobis__(y, mu, l); }
real all_mahalanobis__(array[] any y, array[] any mu, matrix l) { return each_mahalanobis__(y, mu, l); }
// Many vectors of data with one mean. Each row of the inverse of l then makes a sum of squares that
// is linear in the data, which condenses as a regression's does. That pays from about 4 K vectors.
real all_mahalanobis__(array[] any y, sequence mu, matrix l) {
  int K = rows(l);
  if (varies__(y[1, 1]) || size(y) <= 4 * K) return each_mahalanobis__(y, mu, l);
  matrix[K, K] whitener = mdivide_left_tri_low(l, identity_matrix(K));
  vector[K] centre = mdivide_left_tri_low(l, nth__(mu, 1));
  real squares = 0;
  for (n in 1 : size(y)) comparable__(nth__(y, n), nth__(mu, n));
  for (k in 1 : K)
    for (n in 1 : size(y)) squares += square(dot_product(whitener[k], y[n]) - centre[k]);
  return squares;
}

real multi_normal_cholesky_lpdf(any y, any mu, matrix l) {
  int count = vector_count__(y, mu);
  normal_factor__(y, mu, l);
  return -0.5 * all_mahalanobis__(y, mu, l) - count * log_diagonal__(l) - count * (rows(l) * log_root_2_pi__());
}
real multi_normal_lpdf(any y, any mu, matrix sigma) {
  return multi_normal_cholesky_lupdf(y | mu, cholesky_decompose(sigma));
}
real multi_normal_prec_lpdf(any y, any mu, matrix omega) {
  int count = vector_count__(y, mu);
  real squares = 0, log_volume = log_determinant_spd(omega);
  for (n in 1 : count) squares += quad_form(omega, residual__(nth__(y, n), nth__(mu, n)));
  return -0.5 * squares + 0.5 * count * log_volume - count * (rows(omega) * log_root_2_pi__());
}

// Row i of y has the covariance l l' / w[i].
real multi_gp_cholesky_lpdf(matrix y, matrix l, vector w) {
  array[rows(y)] vector[cols(y)] scaled = diag_pre_multiply(sqrt(w), y);
  for (precision in w) scale__(precision);
  real lp = multi_normal_cholesky_lupdf(scaled | zeros_vector(cols(y)), l);
  return lp + 0.5 * cols(y) * sum(log(w));
}
real multi_gp_lpdf(matrix y, matrix sigma, vector w) {
  return multi_gp_cholesky_lupdf(y | cholesky_decompose(sigma), w);
}

real student_t_log_height__(real nu, real half) { return log_rising_factorial(0.5 * nu, half) - half * log(nu); }
real multi_student_t_cholesky_lpdf(any y, real nu, any mu, matrix l) {
  int count = vector_count__(y, mu);
  real half = 0.5 * rows(l), kernel = 0;
  freedom__(nu);
  factor__(l);
  for (n in 1 : count)
    kernel += (0.5 * nu + half) * log1p(mahalanobis__(residual__(nth__(y, n), nth__(mu, n)), l) / nu);
  return -kernel - count * log_diagonal__(l) + count * student_t_log_height__(nu, half)
         - count * half * log(pi());
}
real multi_student_t_lpdf(any y, real nu, any mu, matrix sigma) {
  return multi_student_t_cholesky_lupdf(y | nu, mu, cholesky_decompose(sigma));
}

// The log of the integral of det(R)^(eta - 1) (Lewandowski, Kurowicka and Joe 2009, eq. 16).
real lkj_log_volume__(int K, real eta) {
  real total = 0;
  for (k in 1 : K - 1) total += k * (0.5 * log(pi()) - log_rising_factorial(eta + 0.5 * (k - 1), 0.5));
  return total;
}
real lkj_corr_cholesky_lpdf(matrix l, real eta) {
  real lp = 0;
  shape__(eta);
  factor__(l);
  for (k in 2 : rows(l)) lp += (rows(l) - k + 2 * eta - 2) * log(l[k, k]);
  return lp - lkj_log_volume__(rows(l), eta);
}
real lkj_corr_lpdf(matrix r, real eta) {
  real log_volume = log_determinant_spd(r);
  shape__(eta);
  unit_diagonal__(diagonal(r));
  return (eta - 1) * log_volume - lkj_log_volume__(rows(r), eta);
}

// Lognormal scales and LKJ correlations. As in Stan, there is no Jacobian for the split.
real lkj_cov_lpdf(matrix s, vector mu, vector sigma, real eta) {
  vector[rows(s)] scales = sqrt(diagonal(s));
  real lp = lognormal_lupdf(scales | mu, sigma), rest = lkj_corr_lupdf(quad_form_diag(s, inv(scales)) | eta);
  return lp + rest;
}

void wishart_check__(real nu, matrix s) {
  require__(nu > rows(s) - 1, "the degrees of freedom are ", nu, ", but must exceed ", rows(s) - 1);
  factor__(s);
}
real wishart_log_volume__(int K, real nu) { return K * (0.5 * nu - 1) * log(2) + lmgamma(K, 0.5 * nu); }

// The log of the product of l[k, k]^(first - k).
real graded_diagonal__(matrix l, real first) {
  return dot_product(first - to_vector(count_to__(rows(l))), log(diagonal(l)));
}
real wishart_cholesky_lpdf(matrix l, real nu, matrix s) {
  factor__(l);
  wishart_check__(nu, s);
  same_size__(rows(l), rows(s));
  return -0.5 * sum(square(mdivide_left_tri_low(s, l))) + graded_diagonal__(l, nu) - nu * log_diagonal__(s)
         - wishart_log_volume__(rows(s), nu);
}
real inv_wishart_cholesky_lpdf(matrix l, real nu, matrix s) {
  factor__(l);
  wishart_check__(nu, s);
  same_size__(rows(l), rows(s));
  return -0.5 * sum(square(mdivide_left_tri_low(l, s))) + graded_diagonal__(l, -nu) + nu * log_diagonal__(s)
         - wishart_log_volume__(rows(s), nu);
}

// The log Jacobian of l l' in l.
real log_stretch__(matrix l) { return rows(l) * log(2) + graded_diagonal__(l, rows(l) + 1); }
real wishart_lpdf(matrix w, real nu, matrix sigma) {
  matrix[rows(w), rows(w)] l = cholesky_decompose(w);
  real lp = wishart_cholesky_lupdf(l | nu, cholesky_decompose(sigma));
  return lp - log_stretch__(l);
}
real inv_wishart_lpdf(matrix w, real nu, matrix sigma) {
  matrix[rows(w), rows(w)] l = cholesky_decompose(w);
  real lp = inv_wishart_cholesky_lupdf(l | nu, cholesky_decompose(sigma));
  return lp - log_stretch__(l);
}
