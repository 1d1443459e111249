// Log densities with vector or matrix arguments.

real categorical_lpmf(int n, vector p) {
  within__(n, 1, size(p));
  simplex_check__(p);
  return log(p[n]);
}
real categorical_lpmf(array[] int n, vector p) {
  for (outcome in n) within__(outcome, 1, size(p));
  simplex_check__(p);
  return sum(log(p)[n]);
}
real categorical_logit_lpmf(int n, vector beta) {
  within__(n, 1, size(beta));
  return beta[n] - log_sum_exp(beta);
}
real categorical_logit_lpmf(array[] int n, vector beta) {
  for (outcome in n) within__(outcome, 1, size(beta));
  return sum(beta[n]) - size(n) * log_sum_exp(beta);
}

// inv_logit(a) - inv_logit(b) = inv_logit(a) inv_logit(-b) (1 - exp(b - a)), which cannot cancel.
real ordered_logistic_lpmf(int n, real eta, vector c) {
  real lp = 0;
  within__(n, 1, size(c) + 1);
  ordered_check__(c);
  if (n > 1) lp += log_inv_logit(eta - c[n - 1]);
  if (n <= size(c)) lp += log1m_inv_logit(eta - c[n]);
  if (n > 1 && n <= size(c)) lp += log1m_exp(c[n - 1] - c[n]);
  return lp;
}

real dirichlet_lpdf(sequence p, sequence alpha) {
  simplex_check__(p);
  for (a in alpha) shape__(a);
  return sum(lmultiply(alpha - 1, p)) + lgamma(sum(alpha)) - sum(lgamma(alpha));
}

real multi_normal_cholesky_lpdf(sequence y, sequence mu, matrix l) {
  return -0.5 * dot_self(mdivide_left_tri_low(l, y - mu)) - sum(log(diagonal(l)))
         - size(y) * log_root_2_pi__();
}
real multi_normal_lpdf(sequence y, sequence mu, matrix sigma) {
  return multi_normal_cholesky_lupdf(y | mu, cholesky_decompose(sigma));
}

// These factorise once for all outcomes.
real multi_normal_lpdf(array[] vector y, sequence mu, matrix sigma) {
  return multi_normal_cholesky_lupdf(y | mu, cholesky_decompose(sigma));
}
real multi_normal_lpdf(array[] vector y, array[] vector mu, matrix sigma) {
  return multi_normal_cholesky_lupdf(y | mu, cholesky_decompose(sigma));
}

// The log of the integral of det(R)^(eta - 1) (Lewandowski, Kurowicka and Joe 2009, eq. 16).
real lkj_log_volume__(int K, real eta) {
  real total = 0;
  for (k in 1 : K - 1) {
    real shape = eta + (k - 1) / 2.0;
    total += k * ((2 * shape - 1) * log(2) + lbeta(shape, shape));
  }
  return total;
}
real lkj_corr_cholesky_lpdf(matrix l, real eta) {
  real lp = 0;
  shape__(eta);
  square__(l);
  for (k in 2 : rows(l)) lp += (rows(l) - k + 2 * eta - 2) * log(l[k, k]);
  return lp - lkj_log_volume__(rows(l), eta);
}
real lkj_corr_lpdf(matrix r, real eta) {
  shape__(eta);
  unit_diagonal__(diagonal(r));
  return 2 * (eta - 1) * sum(log(diagonal(cholesky_decompose(r)))) - lkj_log_volume__(rows(r), eta);
}
