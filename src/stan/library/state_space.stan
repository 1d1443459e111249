// Hidden Markov models and the Gaussian dynamic linear model.

// The forward algorithm. Row n holds the chances of the states given the outcomes up to n, and then the
// log density of outcome n given those before. The likeliest state that can be reached sets the scale.
matrix hmm_filter__(matrix log_omegas, matrix gamma, vector rho) {
  int K = rows(log_omegas);
  matrix[cols(log_omegas), K + 1] filtered;
  row_vector[K] chances;
  same_size__(K, size(rho));
  same_size__(K, rows(gamma));
  simplex_check__(rho);
  square__(gamma);
  row_stochastic_matrix_check__(gamma);
  for (n in 1 : cols(log_omegas)) {
    real most = negative_infinity(), total = 0;
    for (k in 1 : K) {
      real chance = n == 1 ? rho[k] : filtered[n - 1, : K] * gamma[ : , k];
      chances[k] = chance;
      most = chance > 0 ? greater__(detach__(log_omegas[k, n]), most) : most;
    }
    real shift = most == negative_infinity() ? 0 : most;
    for (k in 1 : K) {
      real weight = chances[k] * exp(-greater__(0, shift - log_omegas[k, n]));
      chances[k] = weight;
      total += weight;
    }
    filtered[n, : K] = chances * (total > 0 ? inv(total) : 0);
    filtered[n, K + 1] = shift + log(total);
  }
  return filtered;
}
real hmm_marginal(matrix log_omegas, matrix gamma, vector rho) {
  return sum(hmm_filter__(log_omegas, gamma, rho)[ : , rows(log_omegas) + 1]);
}

real share__(real part, real whole) { return whole > 0 ? part / whole : 0; }
matrix hmm_hidden_state_prob(matrix log_omegas, matrix gamma, vector rho) {
  int K = rows(log_omegas), N = cols(log_omegas);
  matrix[N, K] p = hmm_filter__(log_omegas, gamma, rho)[ : , : K];
  for (back in 1 : N - 1) {
    int n = N - back;
    p[n] .*= share__(p[n + 1], p[n] * gamma) * gamma';
  }
  return p';
}
array[] int hmm_latent_rng(matrix log_omegas, matrix gamma, vector rho) {
  int K = rows(log_omegas), N = cols(log_omegas);
  matrix[N, K + 1] filtered = hmm_filter__(log_omegas, gamma, rho);
  array[N] int state;
  for (back in 1 : N) {
    int n = N + 1 - back;
    vector[K] weights = filtered[n, : K]';
    if (n < N) weights .*= gamma[ : , state[n + 1]];
    state[n] = categorical_rng(weights / sum(weights));
  }
  return state;
}

// y[ : , t] ~ N(f' theta[t], diag(v)) and theta[t] ~ N(g theta[t - 1], w), from theta[0] ~ N(m0, c0).
// The Kalman filter takes one number at a time (Durbin and Koopman 2012, section 6.4).
void semidefinite__(matrix x) { matrix[rows(x), cols(x)] f = semidefinite_factor__(x); }
real gaussian_dlm_obs_lpdf(matrix y, matrix f, matrix g, vector v, matrix w, vector m0, matrix c0) {
  int n = size(m0);
  vector[n] m = m0;
  matrix[rows(c0), cols(c0)] c = c0;
  real total = 0;
  same_size__(rows(y), cols(f));
  same_size__(rows(y), size(v));
  not_negative__(v);
  semidefinite__(w);
  semidefinite__(c0);
  for (t in 1 : cols(y)) {
    m = g * m;
    c = quad_form(c, g') + w;
    for (i in 1 : rows(y)) {
      vector[n] gain = c * f[ : , i];
      real spread = dot_product(f[ : , i], gain) + v[i], error = y[i, t] - dot_product(f[ : , i], m);
      require__(spread > 0, "the variance of outcome [", i, ",", t, "] is not positive");
      total += log(spread) + square(error) / spread;
      m += gain * (error / spread);
      for (j in 1 : n) {
        for (k in 1 : j) {
          real entry = c[j, k] - gain[j] * gain[k] / spread;
          c[j, k] = entry;
          c[k, j] = entry;
        }
      }
    }
  }
  return -0.5 * total - num_elements(y) * log_root_2_pi__();
}

// With v = L D L', the errors of inverse(L) y are independent.
real gaussian_dlm_obs_lpdf(matrix y, matrix f, matrix g, matrix v, matrix w, vector m0, matrix c0) {
  matrix[rows(v), cols(v)] l = semidefinite_factor__(v);
  vector[rows(v)] d = greater__(0, diagonal(l));
  same_size__(rows(y), rows(v));
  for (k in 1 : rows(v)) l[k, k] = 1;
  matrix[rows(y), cols(y) + rows(f)] both = each_column__(forward__, append_col(y, f'), l);
  return gaussian_dlm_obs_lupdf(both[ : , : cols(y)] | both[ : , cols(y) + 1 : ]', g, d, w, m0, c0);
}
