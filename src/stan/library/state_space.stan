// Hidden Markov models and the Gaussian dynamic linear model.

// A state's chance is a mass times exp(level), and each state has its own level, so that none is lost by
// underflow. Levels have no derivative. A mass or a transition of 0 still carries one, unless it is so
// steep that it could overflow.
real levelled__(real mass, real transition, real level) {
  real half = exp(0.5 * level);
  return level > 100 && (mass == 0 || transition == 0) ? 0 : (mass * half) * (transition * half);
}

// The level of the likeliest way into a state. If there is none, the highest of any.
real entry_level__(row_vector masses, row_vector levels, vector transitions) {
  real most = negative_infinity();
  for (j in 1 : size(masses))
    if (transitions[j] > 0) most = greater__(levels[j] + log(masses[j]) + log(transitions[j]), most);
  return detach__(is_inf(most) ? shift__(levels') : most);
}

// The forward algorithm. Row n holds the masses and the levels of the states jointly with outcome n,
// given those before, and then the log of their sum. A state that is likely enough takes its chance
// from one product for all, which is the usual case.
matrix hmm_filter__(matrix log_omegas, matrix gamma, vector rho) {
  int K = rows(log_omegas);
  matrix[cols(log_omegas), 2 * K + 1] f;
  row_vector[K] chances;
  same_size__(K, size(rho));
  same_size__(K, rows(gamma));
  simplex_check__(rho);
  square__(gamma);
  row_stochastic_matrix_check__(gamma);
  for (n in 1 : cols(log_omegas)) {
    real most = negative_infinity(), total = 0;
    for (k in 1 : K) {
      real mass = n == 1 ? rho[k] : chances * gamma[ : , k], level = 0;
      if (mass < 1e-100) {
        if (n == 1) {
          level = mass > 0 ? detach__(log(mass)) : 0;
          mass = levelled__(mass, 1, -level);
        } else {
          real entry = entry_level__(f[n - 1, : K], f[n - 1, K + 1 : 2 * K], gamma[ : , k]);
          mass = 0;
          for (j in 1 : K) mass += levelled__(f[n - 1, j], gamma[j, k], f[n - 1, K + j] - entry);
          mass *= 1 - tangent__(f[n - 1, 2 * K + 1]);
          level = entry - detach__(f[n - 1, 2 * K + 1]);
        }
      }
      level += detach__(log_omegas[k, n]);
      f[n, k] = mass * (1 + tangent__(log_omegas[k, n]));
      f[n, K + k] = level;
      most = mass > 0 ? greater__(level, most) : most;
    }
    real shift = most == negative_infinity() ? 0 : most;
    for (k in 1 : K) {
      real level = f[n, K + k] - shift, weight = f[n, k] * (level > 100 ? 0 : exp(level));
      chances[k] = weight;
      total += weight;
    }
    real inverse_total = total > 0 ? inv(total) : 0;
    for (k in 1 : K) chances[k] *= inverse_total;
    f[n, 2 * K + 1] = shift + log(total);
  }
  return f;
}
real hmm_marginal(matrix log_omegas, matrix gamma, vector rho) {
  return sum(hmm_filter__(log_omegas, gamma, rho)[ : , 2 * rows(log_omegas) + 1]);
}

// The chances of the states at step n, given the outcomes up to n and these ways to go on.
vector hmm_states__(matrix f, int n, vector onward) {
  int K = size(onward);
  require__(f[n, 2 * K + 1] > negative_infinity(), "no sequence of states gives outcome ", n);
  return softmax(log(f[n, : K]') + f[n, K + 1 : 2 * K]' + log(onward));
}
matrix hmm_hidden_state_prob(matrix log_omegas, matrix gamma, vector rho) {
  int K = rows(log_omegas), N = cols(log_omegas);
  matrix[N, 2 * K + 1] f = hmm_filter__(log_omegas, gamma, rho);
  matrix[K, N] p = rep_matrix(0, K, N);
  if (N > 0) p[ : , N] = hmm_states__(f, N, ones_vector(K));
  for (back in 1 : N - 1) {
    int n = N - back;
    for (k in 1 : K) {
      real later = p[k, n + 1];
      if (later > 0) p[ : , n] += later * hmm_states__(f, n, gamma[ : , k]);
    }
  }
  return p;
}
array[] int hmm_latent_rng(matrix log_omegas, matrix gamma, vector rho) {
  int K = rows(log_omegas), N = cols(log_omegas);
  matrix[N, 2 * K + 1] f = hmm_filter__(log_omegas, gamma, rho);
  array[N] int state;
  for (back in 1 : N) {
    int n = N + 1 - back;
    state[n] = categorical_rng(hmm_states__(f, n, n < N ? gamma[ : , state[n + 1]] : ones_vector(K)));
  }
  return state;
}

// y[ : , t] ~ N(f' theta[t], v) and theta[t] ~ N(g theta[t - 1], w), from theta[0] ~ N(m0, c0). The
// Kalman filter gives minus twice the log density, but for its constant. It takes one number at a time
// (Durbin and Koopman 2012, section 6.4), from the same model written with the independent errors d.
// Where a variance would shrink so far that the subtraction lost five digits, it takes the whole outcome
// in Joseph's form, (I - k f') c (I - k f')' + k v k'.
real kalman__(matrix y, matrix f, matrix v, matrix apart_y, matrix apart_f, vector d, matrix g, matrix w,
              vector m0, matrix c0) {
  int n = size(m0), r = rows(y);
  vector[n] m = m0;
  matrix[n, n] c = c0;
  real total = 0;
  for (t in 1 : cols(y)) {
    int is_mild = 1;
    m = g * m;
    c = quad_form(c, g') + w;
    for (i in 1 : r) is_mild *= detach__(dot_product(square(apart_f[ : , i]), diagonal(c))) < 1e5 * d[i];
    if (is_mild) {
      for (i in 1 : r) {
        vector[n] gain = c * apart_f[ : , i];
        real spread = dot_product(apart_f[ : , i], gain) + d[i];
        real error = apart_y[i, t] - dot_product(apart_f[ : , i], m);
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
    } else {
      matrix[r, n] seen = f' * c;
      matrix[r, r] l = cholesky__(seen * f + v);
      vector[r] error = y[ : , t] - f' * m;
      for (i in 1 : r) rely__(l[i, i] > 0, "the variance of outcome [", i, ",", t, "] is not positive");
      matrix[n, r] gain = each_column__(by_cholesky__, seen, l)';
      matrix[n, n] rest = c - gain * seen;
      total += 2 * log_diagonal__(l) + dot_self(forward__(error, l));
      m += gain * error;
      // These add 0, but for the rounding of m and of its slopes.
      for (pass in 1 : 2) m += gain * (y[ : , t] - f' * m - v * by_cholesky__(error, l));
      c = symmetric_part__(rest + (gain * v - rest * f) * gain');
    }
  }
  return total;
}

void semidefinite__(matrix x) { matrix[rows(x), cols(x)] f = semidefinite_factor__(x); }
void dynamic_check__(matrix y, matrix f, matrix g, int outcomes, matrix w, vector m0, matrix c0) {
  for (count in {cols(f), outcomes}) same_size__(rows(y), count);
  for (count in {rows(f), rows(g), cols(g), rows(w), rows(c0)}) same_size__(size(m0), count);
  semidefinite__(w);
  semidefinite__(c0);
}
real gaussian_dlm_obs_lpdf(matrix y, matrix f, matrix g, vector v, matrix w, vector m0, matrix c0) {
  dynamic_check__(y, f, g, size(v), w, m0, c0);
  not_negative__(v);
  return -0.5 * kalman__(y, f, diag_matrix(v), y, f, v, g, w, m0, c0) - num_elements(y) * log_root_2_pi__();
}

// With v = L D L', the errors of inverse(L) y are independent.
real gaussian_dlm_obs_lpdf(matrix y, matrix f, matrix g, matrix v, matrix w, vector m0, matrix c0) {
  matrix[rows(v), cols(v)] l = semidefinite_factor__(v);
  vector[rows(v)] d = diagonal(l);
  dynamic_check__(y, f, g, rows(v), w, m0, c0);
  for (k in 1 : rows(v)) l[k, k] = 1;
  matrix[rows(y), cols(y) + rows(f)] both = each_column__(forward__, append_col(y, f'), l);
  real total = kalman__(y, f, v, both[ : , : cols(y)], both[ : , cols(y) + 1 : ]', d, g, w, m0, c0);
  return -0.5 * total - num_elements(y) * log_root_2_pi__();
}
