// Functions that take a function. Each call of f, and each call that passes f on, carries the
// caller's extra arguments after its own.

real reduce_sum(function f, array[] any x, int grainsize) {
  require__(grainsize > 0, "the grainsize is ", grainsize, ", but must be positive");
  if (size(x) == 0) return 0;
  return f(x, 1, size(x));
}
real reduce_sum_static(function f, array[] any x, int grainsize) { return reduce_sum(f, x, grainsize); }

// The ODE solvers are differentiated step by step, with the step sizes held fixed. Each lane has its
// own steps. `state` has the type that f takes. A step gives the new state, its error and its slope.

void ode_check__(vector y, real t0, array[] real ts, real rtol, real atol, int max_steps) {
  require__(size(y) > 0 && size(ts) > 0, "the state and the times must not be empty");
  require__(abs(sum(y) + t0 + sum(ts)) < positive_infinity(), "the state and the times must be finite");
  require__(t0 < ts[1], "the first time, ", ts[1], ", must come after the start, ", t0);
  for (i in 2 : size(ts)) require__(ts[i - 1] <= ts[i], "time ", i, " is before the one before it");
  require__(rtol > 0 && atol > 0 && max_steps > 0, "the tolerances and the step limit must be positive");
}

vector as_state__(vector state, vector y) { return y; }
array[] real as_state__(array[] real state, vector y) { return y; }
vector ode_slope__(function f, any state, real t, vector y) {
  vector[size(y)] slope = f(t, as_state__(state, y));
  return slope;
}

// Dormand and Prince (1980). Row s holds stage s + 1's time and then its weights, and the last row
// the weights of the error.
matrix dormand_prince__() {
  return [[1. / 5, 1. / 5, 0, 0, 0, 0, 0, 0],
          [3. / 10, 3. / 40, 9. / 40, 0, 0, 0, 0, 0],
          [4. / 5, 44. / 45, -56. / 15, 32. / 9, 0, 0, 0, 0],
          [8. / 9, 19372. / 6561, -25360. / 2187, 64448. / 6561, -212. / 729, 0, 0, 0],
          [1, 9017. / 3168, -355. / 33, 46732. / 5247, 49. / 176, -5103. / 18656, 0, 0],
          [1, 35. / 384, 0, 500. / 1113, 125. / 192, -2187. / 6784, 11. / 84, 0],
          [0, 71. / 57600, 0, -71. / 16695, 71. / 1920, -17253. / 339200, 22. / 525, -1. / 40]];
}
array[] vector explicit_step__(function f, any state, real t, real h, vector y, vector slope, matrix tableau) {
  array[7] vector[size(y)] k;
  array[3] vector[size(y)] result;
  k[1] = slope;
  for (s in 1 : 6) {
    result[1] = y + h * (tableau[s, 2 : s + 1] * to_matrix__(k[ : s]))';
    k[s + 1] = ode_slope__(f, state, t + tableau[s, 1] * h, result[1]);
  }
  result[2] = detach__(h * (tableau[7, 2 : ] * to_matrix__(k))');
  result[3] = k[7];
  return result;
}
matrix to_matrix__(array[] vector rows) { return rows; }

// Gauss-Jordan with no pivoting. If that goes badly the step is rejected, and a shorter one makes the
// matrix diagonally dominant.
matrix rough_inverse__(matrix a) {
  matrix[rows(a), rows(a)] x = a;
  for (p in 1 : rows(a)) {
    real scale = inv(x[p, p]);
    x[p, p] = 1;
    for (j in 1 : rows(a)) x[p, j] *= scale;
    for (i in 1 : rows(a)) {
      real factor = i == p ? 0 : x[i, p];
      if (i != p) x[i, p] = 0;
      for (j in 1 : rows(a)) x[i, j] -= factor * x[p, j];
    }
  }
  return x;
}

// Linearly implicit Euler, (I - g J) dy = g f, with 2 to 7 substeps, extrapolated to order 6 (Hairer
// and Wanner, Solving ODEs II, IV.9). The order holds for any J, so differences that carry no
// derivative will do.
array[] vector stiff_step__(function f, any state, real t, real h, vector y, vector slope, real atol) {
  int n = size(y);
  matrix[n, n] jacobian;
  array[3] vector[n] result = rep_array(rep_vector(0, n), 3);
  for (j in 1 : n) {
    real nudge = 1e-8 * fmax(abs(y[j]), atol);
    vector[n] moved = y;
    moved[j] += nudge;
    jacobian[ : , j] = detach__((ode_slope__(f, state, t, moved) - slope) / nudge);
  }
  for (substeps in 2 : 7) {
    real g = h / substeps;
    real weight = 1;
    matrix[n, n] inverse = rough_inverse__(add_diag(-detach__(g) * jacobian, 1));
    vector[n] change = g * (inverse * slope);
    for (i in 1 : substeps - 1) change += g * (inverse * ode_slope__(f, state, t + i * g, y + change));
    for (other in 2 : 7) weight *= other == substeps ? 1 : substeps * 1.0 / (substeps - other);
    result[1] += weight * change;
    result[2] += detach__(weight * (2.0 / substeps) * change);
  }
  result[1] += y;
  result[3] = ode_slope__(f, state, t + h, result[1]);
  return result;
}

// The tape holds every step, so their total is bounded as well as their number between two times.
// Stan controls the error of the sensitivities too, so the explicit solver works to a thirtieth of the
// tolerances to be about as accurate.
array[] vector ode_solve__(function f, any state, real t0, array[] real ts, real rtol, real atol,
                           int max_steps, int is_stiff) {
  vector[size(state)] y = state;
  array[size(ts)] vector[size(y)] path;
  ode_check__(y, t0, ts, rtol, atol, max_steps);
  matrix[7, 8] tableau = dormand_prince__();
  vector[size(y)] slope = ode_slope__(f, state, t0, y);
  real t = t0;
  real wanted = detach__(fmin(ts[1] - t0, 0.05 * sqrt((dot_self(y) + atol) / dot_self(slope))));
  int steps_left = size(ts) + (is_stiff ? 10000 : 50000);
  for (i in 1 : size(ts)) {
    int steps = 0;
    while (t < ts[i]) {
      real end = ts[i], left = end - t;
      int arrives = t + 1.05 * wanted >= end;
      real h = arrives ? left : wanted;
      array[3] vector[size(y)] next;
      if (is_stiff) next = stiff_step__(f, state, t, h, y, slope, atol);
      else next = explicit_step__(f, state, t, h, y, slope, tableau);
      real error = 0, later = t + h;
      for (j in 1 : size(y))
        error += square(detach__(next[2, j] / (atol + rtol * greater__(abs(y[j]), abs(next[1, j])))));
      error *= is_stiff ? 1 : 900;
      real factor = fmin(5, fmax(0.2, 0.85 * exp(log(error) * (is_stiff ? -1. / 12 : -1. / 10))));
      wanted = detach__(arrives && error <= 1 ? fmax(wanted, factor * h) : factor * h);
      if (error <= 1) {
        t = arrives ? end : later;
        y = next[1];
        slope = next[3];
      }
      steps += 1;
      steps_left -= 1;
      require__(steps <= max_steps && steps_left >= 0 && t + wanted > t,
                "the solver cannot get past time ", t, " in the steps allowed");
    }
    path[i] = loose__(y);
  }
  return path;
}

array[] vector ode_rk45_tol(function f, vector y0, real t0, array[] real ts, real rtol, real atol, int max_steps) {
  return ode_solve__(f, y0, t0, ts, rtol, atol, max_steps, 0);
}
array[] vector ode_bdf_tol(function f, vector y0, real t0, array[] real ts, real rtol, real atol, int max_steps) {
  return ode_solve__(f, y0, t0, ts, rtol, atol, max_steps, 1);
}
array[] vector ode_ckrk_tol(function f, vector y0, real t0, array[] real ts, real rtol, real atol, int max_steps) {
  return ode_rk45_tol(f, y0, t0, ts, rtol, atol, max_steps);
}
array[] vector ode_adams_tol(function f, vector y0, real t0, array[] real ts, real rtol, real atol, int max_steps) {
  return ode_rk45_tol(f, y0, t0, ts, rtol, atol, max_steps);
}
array[] vector ode_rk45(function f, vector y0, real t0, array[] real ts) {
  return ode_rk45_tol(f, y0, t0, ts, 1e-6, 1e-6, 1000000);
}
array[] vector ode_ckrk(function f, vector y0, real t0, array[] real ts) { return ode_rk45(f, y0, t0, ts); }
array[] vector ode_adams(function f, vector y0, real t0, array[] real ts) {
  return ode_rk45_tol(f, y0, t0, ts, 1e-10, 1e-10, 100000000);
}
array[] vector ode_bdf(function f, vector y0, real t0, array[] real ts) {
  return ode_bdf_tol(f, y0, t0, ts, 1e-10, 1e-10, 100000000);
}

array[,] real integrate_ode_rk45(function f, array[] real y0, real t0, array[] real ts,
    array[] real theta, array[] real x_r, array[] int x_i, real rtol, real atol, real max_steps) {
  return ode_solve__(f, y0, t0, ts, rtol, atol, to_int(max_steps), 0, theta, x_r, x_i);
}
array[,] real integrate_ode_rk45(function f, array[] real y0, real t0, array[] real ts,
    array[] real theta, array[] real x_r, array[] int x_i) {
  return integrate_ode_rk45(f, y0, t0, ts, theta, x_r, x_i, 1e-6, 1e-6, 1000000);
}
array[,] real integrate_ode_adams(function f, array[] real y0, real t0, array[] real ts,
    array[] real theta, array[] real x_r, array[] int x_i, real rtol, real atol, real max_steps) {
  return ode_solve__(f, y0, t0, ts, rtol, atol, to_int(max_steps), 0, theta, x_r, x_i);
}
array[,] real integrate_ode_adams(function f, array[] real y0, real t0, array[] real ts,
    array[] real theta, array[] real x_r, array[] int x_i) {
  return integrate_ode_adams(f, y0, t0, ts, theta, x_r, x_i, 1e-10, 1e-10, 100000000);
}
array[,] real integrate_ode_bdf(function f, array[] real y0, real t0, array[] real ts,
    array[] real theta, array[] real x_r, array[] int x_i, real rtol, real atol, real max_steps) {
  return ode_solve__(f, y0, t0, ts, rtol, atol, to_int(max_steps), 1, theta, x_r, x_i);
}
array[,] real integrate_ode_bdf(function f, array[] real y0, real t0, array[] real ts,
    array[] real theta, array[] real x_r, array[] int x_i) {
  return integrate_ode_bdf(f, y0, t0, ts, theta, x_r, x_i, 1e-10, 1e-10, 100000000);
}
array[,] real integrate_ode(function f, array[] real y0, real t0, array[] real ts,
    array[] real theta, array[] real x_r, array[] int x_i) {
  return integrate_ode_rk45(f, y0, t0, ts, theta, x_r, x_i);
}
