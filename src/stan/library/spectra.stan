// Eigenvalues and singular values, with their vectors. The iterations run on detached values and under
// masks, and tangent__ attaches the derivatives, as in factorisations.stan. Sections are those of Golub
// and Van Loan, Matrix Computations, fourth edition. A "system" has a vector in each row, then its value.

// What to divide by, so that squares neither overflow nor vanish.
real magnitude__(matrix a) {
  real most = detach__(max(abs(a)));
  rely__(most < positive_infinity(), "the matrix is not finite");
  return most > 0 ? most : 1;
}

// The rows by rising keys. Masks pick them, since an index cannot differ between lanes.
matrix sorted_rows__(matrix x, vector keys) {
  matrix[rows(x), cols(x)] sorted;
  for (j in 1 : rows(x)) {
    int place = 1;
    for (k in 1 : rows(x)) place += k < j ? keys[k] <= keys[j] : keys[k] < keys[j];
    for (i in 1 : rows(x))
      if (place == i) sorted[i] = x[j];
  }
  return sorted;
}

// A tridiagonal t with, on its right, the q for which a = q' t q (section 8.3.1).
matrix tridiagonal__(matrix a) {
  int n = rows(a);
  matrix[n, 2 * n] f = append_col(a, identity_matrix(n));
  for (k in 1 : n - 2) {
    row_vector[n - k] v = reflector__(f[k, k + 1 : n]) * (dot_self(f[k, k + 2 : n]) > 0);
    for (i in k : n) f[i, k + 1 : n] = reflect__(f[i, k + 1 : n], v);
    row_vector[2 * n - k] along = v * f[k + 1 : , k + 1 : ];
    for (i in 1 : n - k)
      for (j in 1 : 2 * n - k) f[k + i, k + j] -= v[i] * along[j];
  }
  return f;
}

// The t for which (1, t) is an eigenvector of [[a, b], [b, c]], with the eigenvalue a + b t nearer to a.
real eigenslope__(real a, real b, real c) {
  real half = 0.5 * (c - a), radius = sqrt(square(half) + square(b));
  return -b / (half < 0 ? half - radius : half + radius);
}

// Implicit QR steps (section 8.3.5) on the last block whose off-diagonal, e[first : last], has no zero.
// Reflections, rotations and the test for a zero follow Stan's conventions, which decide the signs.
matrix eigensystem__(matrix a) {
  int n = rows(a), steps = 0;
  symmetric__(a);
  real scale = magnitude__(a);
  matrix[n, 2 * n] f = tridiagonal__(symmetrize_from_lower_tri(detach__(a) / scale));
  matrix[n, n] q = f[ : , n + 1 : ];
  vector[n] d = diagonal(f), e = diagonal(f[ : , 2 : ]);
  int last = n - 1;
  while (last > 0) {
    int first = 1;
    real shift = 0, x = 0, bulge = 0;
    last = 0;
    for (k in 1 : n - 1) {
      if (square(e[k] / machine_precision()) > abs(d[k]) + abs(d[k + 1]) + 1e-200) {
        first = last == k - 1 ? first : k;
        last = k;
      } else {
        e[k] = 0;
      }
    }
    for (k in 1 : n - 1)
      if (k == last) shift = d[k + 1] + e[k] * eigenslope__(d[k + 1], e[k], d[k]);
    for (k in 1 : n - 1) {
      if (k >= first && k <= last) {
        real along = k == first ? d[k] - shift : x, across = k == first ? e[k] : bulge;
        real radius = sqrt(square(along) + square(across));
        real c = radius > 0 ? along / radius : 1, s = radius > 0 ? across / radius : 0;
        real mixed = s * (d[k + 1] - d[k]) + 2 * c * e[k];
        if (k > 1) e[k - 1] = k > first ? radius : 0;
        d[k] += s * mixed;
        d[k + 1] -= s * mixed;
        x = c * mixed - e[k];
        e[k] = x;
        bulge = s * e[k + 1];
        e[k + 1] *= c;
        for (j in 1 : n) {
          real upper = q[k, j], lower = q[k + 1, j];
          q[k, j] = c * upper + s * lower;
          q[k + 1, j] = c * lower - s * upper;
        }
      }
    }
    steps += 1;
    rely__(steps <= 30 * n, "the eigenvalues did not converge");
  }
  return sorted_rows__(append_col(q, d * scale), d);
}

// The eigenvectors q of a matrix whose form in their basis is `projected`. A change turns vector j
// towards vector i by d projected[i, j] / (values[j] - values[i]); equal values leave that undefined.
matrix turning__(matrix q, vector values, matrix projected) {
  matrix[cols(q), cols(q)] turn;
  for (i in 1 : cols(q)) {
    turn[i, i] = 0;
    for (j in 1 : i - 1) {
      real gap = values[j] - values[i];
      real angle = (projected[i, j] + projected[j, i]) * (gap == 0 ? 0 : 0.5 / gap);
      turn[i, j] = angle;
      turn[j, i] = -angle;
    }
  }
  return q + tangent__(q * turn);
}

vector eigenvalues_sym(matrix a) {
  int n = rows(a);
  matrix[n, n + 1] system = eigensystem__(a);
  return system[ : , n + 1] + tangent__(rows_dot_product(system[ : , : n] * a, system[ : , : n]));
}
matrix eigenvectors_sym(matrix a) {
  int n = rows(a);
  matrix[n, n + 1] system = eigensystem__(a);
  return turning__(system[ : , : n]', system[ : , n + 1], quad_form(a, system[ : , : n]'));
}

// For a tall a with its columns in the order p, the triangle r of a p' = q r, with p on its right. Each
// step takes the longest column that is left (section 5.4.2).
matrix pivoted_triangle__(matrix a) {
  int m = rows(a), n = cols(a);
  matrix[n, m + n] f = append_col(a', identity_matrix(n));
  for (k in 1 : n) {
    int best = k;
    real most = 0;
    for (j in k : n) {
      real length = dot_self(f[j, k : m]);
      best = length > most ? j : best;
      most = greater__(length, most);
    }
    for (j in k + 1 : n)
      if (j == best) f[{k, j}] = f[{j, k}];
    row_vector[m - k + 1] v = reflector__(f[k, k : m]) * (dot_self(f[k, k + 1 : m]) > 0);
    for (j in k : n) f[j, k : m] = reflect__(f[j, k : m], v);
  }
  return append_col(lower_triangle__(f[ : , : n])', f[ : , m + 1 : ]);
}

// The singular vectors of the shorter side, which is the right if neither is, by falling values.
// Two-sided Jacobi (section 8.6.3) makes each 2 x 2 block symmetric, and then diagonal. The rotations
// and their order follow Stan's conventions, which decide the signs.
matrix singular_system__(matrix a) {
  int n = min(rows(a), cols(a)), is_wide = rows(a) < cols(a), sweeps = 0, has_turned = 1;
  real scale = magnitude__(a);
  matrix[n, 2 * n] f = rows(a) == cols(a) ? append_col(detach__(a) / scale, identity_matrix(n))
                                          : pivoted_triangle__(detach__(tall__(a)) / scale);
  matrix[n, n] w = is_wide ? f[ : , : n]' : f[ : , : n], vectors = f[ : , n + 1 : ];
  real most = max(abs(diagonal(w)));
  while (has_turned) {
    has_turned = 0;
    for (p in 2 : n) {
      for (q in 1 : p - 1) {
        if (greater__(abs(w[p, q]), abs(w[q, p])) > 2 * machine_precision() * most) {
          real along = w[p, p] + w[q, q], skew = w[q, p] - w[p, q], radius = hypot(along, skew);
          real c = skew == 0 ? 1 : (skew < 0 ? -along : along) / radius, s = skew == 0 ? 0 : abs(skew) / radius;
          real cross = c * w[p, q] + s * w[q, q];
          real t = cross == 0 ? 0 : eigenslope__(c * w[p, p] + s * w[q, p], cross, c * w[q, q] - s * w[p, q]);
          real right_c = inv_sqrt(1 + square(t)), right_s = t * right_c;
          real left_c = c * right_c - s * right_s, left_s = s * right_c + c * right_s;
          real own_c = is_wide ? left_c : right_c, own_s = is_wide ? left_s : right_s;
          for (k in 1 : n) {
            real upper = w[p, k], lower = w[q, k], first = vectors[p, k], second = vectors[q, k];
            w[p, k] = left_c * upper + left_s * lower;
            w[q, k] = left_c * lower - left_s * upper;
            vectors[p, k] = own_c * first + own_s * second;
            vectors[q, k] = own_c * second - own_s * first;
          }
          for (k in 1 : n) {
            real first = w[k, p], second = w[k, q];
            w[k, p] = right_c * first + right_s * second;
            w[k, q] = right_c * second - right_s * first;
          }
          most = greater__(greater__(abs(w[p, p]), abs(w[q, q])), most);
          has_turned = 1;
        }
      }
    }
    sweeps += 1;
    rely__(sweeps <= 60, "the singular values did not converge");
  }
  for (k in 1 : n) vectors[k] *= is_wide && w[k, k] < 0 ? -1 : 1;
  return sorted_rows__(append_col(vectors, scale * abs(diagonal(w))), -abs(diagonal(w)));
}
matrix tall__(matrix a) { return rows(a) >= cols(a) ? a : a'; }

vector singular_values(matrix a) {
  int n = min(rows(a), cols(a));
  matrix[max(rows(a), cols(a)), n] tall = tall__(a);
  matrix[n, n + 1] system = singular_system__(a);
  vector[n] values = system[ : , n + 1], lengths = sqrt(rows_dot_self(system[ : , : n] * tall'));
  // A value at the level of rounding is at the kink of a length, where its slope is noise.
  for (k in 1 : n) lengths[k] *= values[k] > rows(tall) * machine_precision() * values[1];
  return values + tangent__(lengths);
}

// v holds the eigenvectors of tall' tall. The QR factor of tall v = u diag(values) is orthogonal at any rank.
matrix singular_vectors__(matrix a, int wants_longer) {
  int n = min(rows(a), cols(a));
  matrix[max(rows(a), cols(a)), n] tall = tall__(a);
  matrix[n, n + 1] system = singular_system__(a);
  matrix[n, n] v = turning__(system[ : , : n]', square(system[ : , n + 1]), tcrossprod(system[ : , : n] * tall'));
  return wants_longer ? qr_thin_Q(tall * v) : v;
}
matrix svd_U(matrix a) { return singular_vectors__(a, rows(a) >= cols(a)); }
matrix svd_V(matrix a) { return singular_vectors__(a, rows(a) < cols(a)); }

// Singular values at the level of rounding count as 0. The derivative, at a constant rank, is that of
// Golub and Pereyra (1973).
matrix tall_inverse__(matrix a) {
  int m = rows(a), n = cols(a);
  matrix[m, n] fixed = detach__(a);
  matrix[n, n + 1] system = singular_system__(a);
  matrix[n, n] scaled;
  for (k in 1 : n) {
    real value = system[k, n + 1];
    scaled[k] = system[k, : n] * (value > m * machine_precision() * system[1, n + 1] ? inv(value) : 0);
  }
  matrix[n, m] x = scaled' * (scaled * fixed');
  return x + tangent__(tcrossprod(x) * (a' - (a' * fixed) * x) - (x * a) * x
                       + ((identity_matrix(n) - x * fixed) * (x * a)') * x);
}
matrix generalized_inverse(matrix a) {
  matrix[min(rows(a), cols(a)), max(rows(a), cols(a))] x = tall_inverse__(tall__(a));
  return rows(a) >= cols(a) ? x : x';
}
