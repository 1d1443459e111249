// Cholesky, LU and QR factors, and the solutions, inverses and determinants that come from them.
//
// Differentiating a factorisation step by step would store n^3 numbers. So the factors are found from
// detached values, and tangent__ attaches a formula that is linear in the arguments and has the same
// derivative. Only its reverse sweep runs, and that stores nothing. The Cholesky factor is the
// runtime's, with a reverse sweep of its own.

matrix cholesky__(matrix x);
matrix cholesky_decompose(matrix x) {
  symmetric__(x);
  matrix[rows(x), rows(x)] l = cholesky__(x);
  for (i in 1 : rows(x)) rely__(l[i, i] > 0, "the matrix is not positive definite");
  return l;
}
real log_diagonal__(matrix l) { return sum(log(diagonal(l))); }
real log_determinant_spd(matrix x) { return 2 * log_diagonal__(cholesky_decompose(x)); }

// x = L D L' for a positive semidefinite x: D on the diagonal, and below it L, whose diagonal is 1.
matrix semidefinite_factor__(matrix x) {
  matrix[rows(x), cols(x)] f = x;
  symmetric__(x);
  for (k in 1 : rows(x)) {
    real pivot = f[k, k], slack = 1e-12 * abs(x[k, k]);
    rely__(pivot >= -slack, "the matrix is not positive semidefinite");
    for (i in k + 1 : rows(x)) {
      rely__(pivot > slack || square(f[k, i]) <= 4 * slack * x[i, i], "the matrix is not positive semidefinite");
      f[i, k] = pivot > slack ? f[k, i] / pivot : 0;
      for (j in k + 1 : rows(x)) f[i, j] -= f[i, k] * f[k, j];
    }
  }
  return f;
}

// Gaussian elimination with partial pivoting: P a = L inverse(D) U, where the triangles L and U share
// the diagonal D. They are returned with P on their right. A lane takes part in a swap by its mask, and
// each swap negates one row, so that P has the determinant 1.
matrix lu__(matrix a) {
  int n = rows(a);
  matrix[n, cols(a) + n] f = append_col(detach__(a), identity_matrix(n));
  square__(a);
  for (k in 1 : n) {
    int best = k;
    real most = 0;
    for (i in k : n) {
      best = abs(f[i, k]) > most ? i : best;
      most = greater__(abs(f[i, k]), most);
    }
    for (i in k + 1 : n) {
      if (i == best) {
        for (j in 1 : 2 * n) {
          real kept = f[i, j];
          f[i, j] = -f[k, j];
          f[k, j] = kept;
        }
      }
    }
    for (i in k + 1 : n) {
      real multiple = most == 0 ? 0 : f[i, k] / f[k, k];
      for (j in k + 1 : n) f[i, j] -= multiple * f[k, j];
    }
  }
  return f;
}

// Each of these divides b on the left, given a factor.
vector forward__(vector b, matrix l) {
  vector[size(b)] x;
  for (i in 1 : size(b)) x[i] = (b[i] - l[i, : i - 1] * x[ : i - 1]) / l[i, i];
  return x;
}
vector backward__(vector b, matrix u) {
  int n = size(b);
  vector[n] x;
  for (back in 1 : n) {
    int i = n + 1 - back;
    x[i] = (b[i] - u[i, i + 1 : n] * x[i + 1 : ]) / u[i, i];
  }
  return x;
}
vector by_cholesky__(vector b, matrix l) { return backward__(forward__(b, l), l'); }
vector by_lu__(vector b, matrix f) {
  return backward__(diagonal(f) .* forward__(f[ : , size(b) + 1 : ] * b, f), f);
}

matrix each_column__(function divide, matrix b) {
  matrix[cols(b), rows(b)] x;
  for (j in 1 : cols(b)) x[j] = divide(b[ : , j]);
  return x';
}

// From a x = b follows a dx = db - da x.
matrix solve__(function divide, matrix a, matrix b) {
  square__(a);
  same_size__(rows(a), rows(b));
  matrix[rows(b), cols(b)] x = each_column__(divide, detach__(b));
  return x + tangent__(each_column__(divide, b - a * x));
}

matrix mdivide_left(matrix a, matrix b) { return solve__(by_lu__, a, b, lu__(a)); }
vector mdivide_left(matrix a, vector b) { return mdivide_left(a, to_matrix(b))[ : , 1]; }
matrix mdivide_right(matrix b, matrix a) { return mdivide_left(a', b')'; }
row_vector mdivide_right(row_vector b, matrix a) { return mdivide_left(a', b')'; }
matrix mdivide_left_spd(matrix a, matrix b) {
  return solve__(by_cholesky__, a, b, detach__(cholesky_decompose(a)));
}
vector mdivide_left_spd(matrix a, vector b) { return mdivide_left_spd(a, to_matrix(b))[ : , 1]; }
matrix mdivide_right_spd(matrix b, matrix a) { return mdivide_left_spd(a, b')'; }
row_vector mdivide_right_spd(row_vector b, matrix a) { return mdivide_left_spd(a, b')'; }
matrix mdivide_left_tri_low(matrix l, matrix b) {
  return solve__(forward__, lower_triangle__(l), b, detach__(l));
}
vector mdivide_left_tri_low(matrix l, vector b) {
  square__(l);
  same_size__(rows(l), size(b));
  vector[size(b)] x, change;
  for (i in 1 : size(b)) x[i] = detach__((b[i] - l[i, : i - 1] * x[ : i - 1]) * inv(l[i, i]));
  for (i in 1 : size(b)) {
    real known = l[i, i] * x[i];
    for (k in 1 : i - 1) known += l[i, k] * x[k] + detach__(l[i, k]) * change[k];
    change[i] = (b[i] - known) * inv(detach__(l[i, i]));
  }
  return x + tangent__(change);
}
matrix mdivide_right_tri_low(matrix b, matrix l) {
  return solve__(backward__, lower_triangle__(l)', b', detach__(l'))';
}
row_vector mdivide_right_tri_low(row_vector b, matrix l) { return mdivide_right_tri_low([b], l)[1]; }

matrix inverse(matrix a) { return mdivide_left(a, identity_matrix(rows(a))); }
matrix chol2inv(matrix l) {
  lower_triangular__(l);
  return crossprod(mdivide_left_tri_low(l, identity_matrix(rows(l))));
}
matrix inverse_spd(matrix a) { return chol2inv(cholesky_decompose(a)); }

// Jacobi's formula: log det a changes by trace(inverse(a) da).
real log_determinant_change__(matrix a, matrix f) {
  return trace_dot(each_column__(by_lu__, identity_matrix(rows(a)), f), a);
}
real log_determinant(matrix a) {
  matrix[rows(a), 2 * rows(a)] f = lu__(a);
  return sum(log(abs(diagonal(f)))) + tangent__(log_determinant_change__(a, f));
}
// A singular matrix takes its slopes, the cofactors, from one with tiny pivots in place of those of 0.
real determinant(matrix a) {
  matrix[rows(a), 2 * rows(a)] f = lu__(a);
  real product = prod(diagonal(f));
  if (varies__(a[1, 1]) && product == 0) {
    real tiny = 1e-30 * detach__(max(abs(a)));
    int blank_rows = 0;  // Of U. With two, every cofactor is 0.
    for (k in 1 : rows(a)) {
      blank_rows += norm1(f[k, k : rows(a)]) == 0;
      f[k, k] += f[k, k] != 0 ? 0 : tiny > 0 ? tiny : 1;
    }
    if (blank_rows > 1) return 0;
  }
  return product + tangent__(prod(diagonal(f)) * log_determinant_change__(a, f));
}

// The v for which Householder's reflection I - v' v leaves x only its first element, of the other sign.
row_vector reflector__(row_vector x) {
  row_vector[size(x)] v = x;
  real length = x[1] < 0 ? -norm2(x) : norm2(x);
  v[1] += length;
  if (size(x) == 1) return [x[1] == 0 ? 0 : detach__(sqrt(2) * (x[1] / x[1]))];
  return v * (length == 0 ? 0 : inv_sqrt(length * v[1]));
}
row_vector reflect__(row_vector x, row_vector v) { return x - (x * v') * v; }

// The columns of the triangular factor as rows, and under them the reflectors.
matrix householder__(matrix a) {
  int n = cols(a), steps = min(rows(a), n);
  matrix[n + steps, rows(a)] f = append_row(a', rep_matrix(0, steps, rows(a)));
  for (k in 1 : steps) {
    row_vector[rows(a) - k + 1] v = reflector__(f[k, k : ]);
    f[n + k, k : ] = v;
    for (j in k : n) f[j, k : ] = reflect__(f[j, k : ], v);
  }
  return f;
}

// The first `count` columns of Q, or rows of R, with the signs that make R's diagonal positive.
matrix q_columns__(matrix a, int count) {
  int steps = min(rows(a), cols(a));
  matrix[cols(a) + steps, rows(a)] f = householder__(a);
  matrix[count, rows(a)] q = rep_matrix(0, count, rows(a));
  for (j in 1 : count) {
    q[j, j] = j <= steps && f[j, j] < 0 ? -1 : 1;
    for (back in 1 : min(j, steps)) {
      int k = min(j, steps) + 1 - back;
      q[j, k : ] = reflect__(q[j, k : ], f[cols(a) + k, k : ]);
    }
  }
  return q';
}
matrix r_rows__(matrix a, int count) {
  int steps = min(rows(a), cols(a));
  matrix[cols(a) + steps, rows(a)] f = householder__(a);
  matrix[count, cols(a)] r = rep_matrix(0, count, cols(a));
  for (i in 1 : steps)
    for (j in i : cols(a)) r[i, j] = f[i, i] < 0 ? -f[j, i] : f[j, i];
  return r;
}
matrix qr_Q(matrix a) { return q_columns__(a, rows(a)); }
matrix qr_R(matrix a) { return r_rows__(a, rows(a)); }
matrix qr_thin_Q(matrix a) { return q_columns__(a, min(rows(a), cols(a))); }
matrix qr_thin_R(matrix a) { return r_rows__(a, min(rows(a), cols(a))); }
