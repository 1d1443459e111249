// Functions of s a, for a real s and a matrix a of data. Where the user calls f on such a product,
// translate_scaled.c calls f_scaled__ with the two apart, so that a is factorised once.

// The same value. If the data decide it, the prepare entry computes it, however deep in loops.
real once__(real x);

// Where s a is positive definite, so are the sign times a, and the sign times s.
real sign_of__(matrix a) { return once__(num_elements(a) > 0 && a[1, 1] < 0 ? -1 : 1); }
matrix fixed_factor__(matrix a) {
  square__(a);
  return once__(cholesky__(sign_of__(a) * a));
}

void scaled_symmetric__(real s, matrix a) {
  real most = 0, row = 2, column = 1;
  for (i in 2 : rows(a)) {
    for (j in 1 : i - 1) {
      real gap = abs(a[i, j] - a[j, i]);
      if (most == most && !(gap <= most)) {
        most = gap;
        row = i;
        column = j;
      }
    }
  }
  rely__(rows(a) < 2 || abs(s) * once__(most) <= 1e-8, "the matrix is not symmetric at [",
         whole__(once__(row)), ",", whole__(once__(column)), "]");
}

// The r for which the Cholesky factor of s a is r l, given l = fixed_factor__(a).
real root_of_scale__(real s, matrix a, matrix l) {
  real is_definite = 1, scale = rows(a) > 0 ? s * sign_of__(a) : 1;
  scaled_symmetric__(s, a);
  for (i in 1 : rows(a)) is_definite *= l[i, i] > 0;
  rely__(once__(is_definite) * scale > 0, "the matrix is not positive definite");
  return sqrt(scale);
}

// The same where s a is itself the factor. The first element whose sign is not that of a[1, 1]
// stands for all the others.
real scale_of_factor__(real s, matrix a) {
  real place = 1, other = rows(a) > 0 ? a[1, 1] : 1, first = other, scale = rows(a) > 0 ? s : 1;
  for (back in 1 : rows(a)) {
    int i = rows(a) + 1 - back;
    if (!(sign_of__(a) * a[i, i] > 0)) {
      place = i;
      other = a[i, i];
    }
  }
  positive_element__(1, scale * once__(first));
  positive_element__(whole__(once__(place)), scale * once__(other));
  return scale * sign_of__(a);
}

matrix cholesky_decompose_scaled__(real s, matrix a) {
  matrix[rows(a), rows(a)] l = fixed_factor__(a);
  real root = root_of_scale__(s, a, l);
  return root * l;
}
real log_scaled_diagonal__(real root, matrix l) { return rows(l) * log(root) + once__(log_diagonal__(l)); }
real log_determinant_spd_scaled__(real s, matrix a) {
  matrix[rows(a), rows(a)] l = fixed_factor__(a);
  return 2 * log_scaled_diagonal__(root_of_scale__(s, a, l), l);
}
real log_determinant_scaled__(real s, matrix a) {
  return rows(a) * log(abs(rows(a) > 0 ? s : 1)) + once__(log_determinant(a));
}

matrix inverse_scaled__(real s, matrix a) { return once__(inverse(a)) / s; }
matrix inverse_spd_scaled__(real s, matrix a) {
  matrix[rows(a), rows(a)] l = fixed_factor__(a);
  real root = root_of_scale__(s, a, l);
  return once__(crossprod(mdivide_left_tri_low(l, identity_matrix(rows(l))))) / square(root);
}

matrix mdivide_left_scaled__(real s, matrix a, matrix b) { return solve__(by_lu__, a, b, once__(lu__(a))) / s; }
vector mdivide_left_scaled__(real s, matrix a, vector b) { return mdivide_left_scaled__(s, a, to_matrix(b))[ : , 1]; }
any mdivide_right_scaled__(any b, real s, matrix a) { return mdivide_left_scaled__(s, a', b')'; }
matrix mdivide_left_spd_scaled__(real s, matrix a, matrix b) {
  matrix[rows(a), rows(a)] l = fixed_factor__(a);
  real root = root_of_scale__(s, a, l);
  return solve__(by_cholesky__, sign_of__(a) * a, b, l) / square(root);
}
vector mdivide_left_spd_scaled__(real s, matrix a, vector b) {
  return mdivide_left_spd_scaled__(s, a, to_matrix(b))[ : , 1];
}
any mdivide_right_spd_scaled__(any b, real s, matrix a) { return mdivide_left_spd_scaled__(s, a, b')'; }

// In the densities, a residual y - mu that is linear in vectors of data comes as a matrix d with
// those as its rows, and their coefficients c. These three build the pair.
matrix more_terms__(matrix d, matrix more) { same_size__(cols(d), cols(more)); return append_row(d, more); }
vector more_coefficients__(vector c, vector more) { return append_row(c, more); }
vector coefficients_of__(matrix x, vector b) { same_size__(cols(x), size(b)); return b; }

// |w c|^2 = |R c|^2, where w = Q R. That takes no longer for more rows of w.
// An infinite datum, or one whose square overflows, leaves R without a value.
real linear_squares__(matrix w, vector c) {
  matrix[min(rows(w), cols(w)), cols(w)] r = once__(qr_thin_R(w));
  if (!(sum(abs(r)) < positive_infinity())) return positive_infinity();
  return dot_self(r * solvable__(c));
}
void linear_residual__(matrix d, vector c, matrix l) {
  same_size__(cols(d), rows(l));
  for (x in d) rely__(x == x, "the outcome or the location is not a number");
  for (x in c) require__(x == x, "the location is not a number");
}

int residual_count__(any y, any mu) { return vector_count__(y, mu); }
int residual_count__(matrix d, vector c) { return 1; }

// Of the nth residual, and of all.
real distance__(any y, any mu, int n, matrix l) { return mahalanobis__(residual__(nth__(y, n), nth__(mu, n)), l); }
real distance__(matrix d, vector c, int n, matrix l) {
  linear_residual__(d, c, l);
  return linear_squares__(each_column__(forward__, d', l), c);
}
real distances__(any y, any mu, matrix l) { return all_mahalanobis__(y, mu, l); }
real distances__(matrix d, vector c, matrix l) { return distance__(d, c, 1, l); }

// The same for a precision a, whose sign is taken out, with the factor l.
real weighted_squares__(any y, any mu, matrix a, matrix l) {
  matrix[rows(a), cols(a)] omega = once__(sign_of__(a) * a);
  real squares = 0;
  for (n in 1 : vector_count__(y, mu)) squares += quad_form(omega, residual__(nth__(y, n), nth__(mu, n)));
  return squares;
}
real weighted_squares__(matrix d, vector c, matrix a, matrix l) {
  linear_residual__(d, c, l);
  return linear_squares__((d * l)', c);
}

// See normal_factor__.
void factor_shape__(any y, any mu, matrix l) { square__(l); lower_triangular__(l); }
void factor_shape__(sequence y, sequence mu, matrix l) { square__(l); }
void factor_shape__(matrix d, vector c, matrix l) { square__(l); }

real multi_normal_lpdf_scaled__(any y, any mu, real s, matrix a) {
  matrix[rows(a), rows(a)] l = fixed_factor__(a);
  real root = root_of_scale__(s, a, l);
  int count = residual_count__(y, mu);
  return -0.5 * distances__(y, mu, l) / square(root) - count * log_scaled_diagonal__(root, l)
         - count * (rows(l) * log_root_2_pi__());
}
real multi_normal_cholesky_lpdf_scaled__(any y, any mu, real s, matrix a) {
  int count = residual_count__(y, mu);
  factor_shape__(y, mu, a);
  matrix[rows(a), rows(a)] l = once__(sign_of__(a) * a);
  real root = scale_of_factor__(s, a);
  return -0.5 * distances__(y, mu, l) / square(root) - count * log_scaled_diagonal__(root, l)
         - count * (rows(l) * log_root_2_pi__());
}
real multi_normal_prec_lpdf_scaled__(any y, any mu, real s, matrix a) {
  matrix[rows(a), rows(a)] l = fixed_factor__(a);
  real root = root_of_scale__(s, a, l);
  int count = residual_count__(y, mu);
  return -0.5 * weighted_squares__(y, mu, a, l) * square(root) + count * log_scaled_diagonal__(root, l)
         - count * (rows(l) * log_root_2_pi__());
}
real multi_student_t_lpdf_scaled__(any y, real nu, any mu, real s, matrix a) {
  matrix[rows(a), rows(a)] l = fixed_factor__(a);
  real root = root_of_scale__(s, a, l), half = 0.5 * rows(l), kernel = 0;
  int count = residual_count__(y, mu);
  freedom__(nu);
  for (n in 1 : count) kernel += (0.5 * nu + half) * log1p(distance__(y, mu, n, l) / (square(root) * nu));
  return -kernel - count * log_scaled_diagonal__(root, l) + count * student_t_log_height__(nu, half)
         - count * half * log(pi());
}
