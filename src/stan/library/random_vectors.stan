// Random draws from the distributions of categorical.stan and multivariate.stan.

int categorical_rng(vector p) {
  real left = uniform__() * sum(p);
  int n = 1;
  simplex_check__(p);
  while (n < size(p) && left > p[n]) {
    left -= p[n];
    n += 1;
  }
  return n;
}
int categorical_logit_rng(vector beta) { return categorical_rng(softmax(beta)); }

int interval_of__(real latent, vector c) {
  cutpoints__(c);
  finite__(latent);
  return rank(append_row(latent, c), 1) + 1;
}
int ordered_logistic_rng(real eta, vector c) { return interval_of__(logistic_rng(eta, 1), c); }
int ordered_probit_rng(real eta, vector c) { return interval_of__(normal_rng(eta, 1), c); }

vector dirichlet_rng(vector alpha) { filled__(size(alpha)); return softmax(log_gamma_rng__(alpha)); }

// From the last category down, each takes a binomial share of the trials that are left.
array[] int multinomial_rng(vector p, int trials) {
  vector[size(p)] up_to = cumulative_sum(p);
  array[size(p)] int counts;
  int left = trials;
  simplex_check__(p);
  for (back in 1 : size(p)) {
    int k = size(p) + 1 - back;
    counts[k] = binomial_rng(left, up_to[k] > 0 ? p[k] / up_to[k] : 0);
    left -= counts[k];
  }
  return counts;
}
array[] int multinomial_logit_rng(vector beta, int trials) { return multinomial_rng(softmax(beta), trials); }
array[] int dirichlet_multinomial_rng(vector alpha, int trials) {
  return multinomial_rng(dirichlet_rng(alpha), trials);
}

// Each location plus l times normal noise, which has Student's spread unless nu is infinite. l may be tall.
array[] vector elliptical__(real nu, array[] any mu, matrix l) {
  array[size(mu)] vector[rows(l)] draws;
  if (rows(l) > 0) filled__(cols(l));
  cholesky_factor_cov_check__(l);
  for (n in 1 : size(mu)) {
    vector[cols(l)] noise;
    real spread = 1;
    if (!is_inf(nu)) spread = sqrt(0.5 * nu) * exp(-0.5 * log_gamma_rng__(0.5 * nu));
    for (location in nth__(mu, n)) finite__(location);
    for (k in 1 : cols(l)) noise[k] = spread * normal__();
    draws[n] = nth__(mu, n) + l * noise;
  }
  return draws;
}
array[] vector multi_normal_cholesky_rng(array[] any mu, matrix l) {
  return elliptical__(positive_infinity(), mu, l);
}
vector multi_normal_cholesky_rng(sequence mu, matrix l) {
  return multi_normal_cholesky_rng(rep_array(mu, 1), l)[1];
}
array[] vector multi_normal_rng(array[] any mu, matrix sigma) {
  return multi_normal_cholesky_rng(mu, cholesky_decompose(sigma));
}
vector multi_normal_rng(sequence mu, matrix sigma) { return multi_normal_rng(rep_array(mu, 1), sigma)[1]; }
array[] vector multi_student_t_cholesky_rng(real nu, array[] any mu, matrix l) {
  freedom__(nu);
  return elliptical__(nu, mu, l);
}
vector multi_student_t_cholesky_rng(real nu, sequence mu, matrix l) {
  return multi_student_t_cholesky_rng(nu, rep_array(mu, 1), l)[1];
}
array[] vector multi_student_t_rng(real nu, array[] any mu, matrix sigma) {
  return multi_student_t_cholesky_rng(nu, mu, cholesky_decompose(sigma));
}
vector multi_student_t_rng(real nu, sequence mu, matrix sigma) {
  return multi_student_t_rng(nu, rep_array(mu, 1), sigma)[1];
}

// The partial correlations of column j are 2 Beta(a, a) - 1, with a = eta + (K - 1 - j) / 2
// (Lewandowski, Kurowicka and Joe 2009, section 2.4). Their atanh is half the Beta's logit.
matrix lkj_corr_cholesky_rng(int K, real eta) {
  vector[cholesky_factor_corr_free__(K)] y;
  shape__(eta);
  for (i in 2 : K) {
    for (j in 1 : i - 1) {
      real shape = eta + 0.5 * (K - 1 - j);
      y[cholesky_factor_corr_free__(i - 1) + j] = 0.5 * (log_gamma_rng__(shape) - log_gamma_rng__(shape));
    }
  }
  return cholesky_factor_corr_constrain(y, K);
}
matrix lkj_corr_rng(int K, real eta) { return multiply_lower_tri_self_transpose(lkj_corr_cholesky_rng(K, eta)); }

// Bartlett's triangle b, which makes b b' a standard Wishart matrix; or b' b, if it is reversed.
matrix bartlett__(real nu, matrix s, int is_reversed) {
  int K = rows(s);
  matrix[K, K] b = rep_matrix(0, K, K);
  wishart_check__(nu, s);
  for (i in 1 : K) {
    for (j in 1 : i - 1) b[i, j] = normal__();
    b[i, i] = sqrt(2) * exp(0.5 * log_gamma_rng__(0.5 * (nu - (is_reversed ? K - i : i - 1))));
  }
  return b;
}
matrix wishart_cholesky_rng(real nu, matrix s) { return s * bartlett__(nu, s, 0); }
matrix inv_wishart_cholesky_rng(real nu, matrix s) { return mdivide_right_tri_low(s, bartlett__(nu, s, 1)); }
matrix wishart_rng(real nu, matrix sigma) {
  return multiply_lower_tri_self_transpose(wishart_cholesky_rng(nu, cholesky_decompose(sigma)));
}
matrix inv_wishart_rng(real nu, matrix sigma) {
  return multiply_lower_tri_self_transpose(inv_wishart_cholesky_rng(nu, cholesky_decompose(sigma)));
}
