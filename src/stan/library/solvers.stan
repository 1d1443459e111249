// Functions that take a function. Each call of f, and each call that passes f on, carries the
// caller's extra arguments after its own.

real reduce_sum(function f, array[] any x, int grainsize) {
  require__(grainsize > 0, "the grainsize is ", grainsize, ", but must be positive");
  if (size(x) == 0) return 0;
  return f(x, 1, size(x));
}
real reduce_sum_static(function f, array[] any x, int grainsize) { return reduce_sum(f, x, grainsize); }

// One solver serves every name (runtime/ode), with that name's defaults. The first argument of
// solve_ode__ must be a call, which the solver repeats with other times and states.
array[] vector solve_ode__(vector first_slope, array[] real ts, real rtol, real atol, real max_steps);

// `state` has the type that f takes.
vector as_state__(vector state, vector y) { return y; }
array[] real as_state__(array[] real state, vector y) { return y; }
vector ode_slope__(function f, real t, vector y, any state) { return f(t, as_state__(state, y)); }

array[] vector ode__(function f, any y0, real t0, array[] real ts, real rtol, real atol, real max_steps) {
  require__(size(y0) > 0 && size(ts) > 0, "the state and the times must not be empty");
  rely__(abs(sum(y0) + t0 + sum(ts)) < positive_infinity(), "the state and the times must be finite");
  require__(t0 < ts[1], "the first time, ", ts[1], ", must come after the start, ", t0);
  for (i in 2 : size(ts)) require__(ts[i - 1] <= ts[i], "time ", i, " is before the one before it");
  require__(rtol > 0 && atol > 0 && max_steps >= 1, "the tolerances and the step limit must be positive");
  return solve_ode__(ode_slope__(f, t0, to_vector(y0), y0), ts, rtol, atol, max_steps);
}

array[] vector ode_rk45(function f, vector y0, real t0, array[] real ts) {
  return ode__(f, y0, t0, ts, 1e-6, 1e-6, 1e6);
}
array[] vector ode_rk45_tol(function f, vector y0, real t0, array[] real ts, real rtol, real atol, int max_steps) {
  return ode__(f, y0, t0, ts, rtol, atol, max_steps);
}
array[] vector ode_ckrk(function f, vector y0, real t0, array[] real ts) {
  return ode__(f, y0, t0, ts, 1e-6, 1e-6, 1e6);
}
array[] vector ode_ckrk_tol(function f, vector y0, real t0, array[] real ts, real rtol, real atol, int max_steps) {
  return ode__(f, y0, t0, ts, rtol, atol, max_steps);
}
array[] vector ode_adams(function f, vector y0, real t0, array[] real ts) {
  return ode__(f, y0, t0, ts, 1e-10, 1e-10, 1e8);
}
array[] vector ode_adams_tol(function f, vector y0, real t0, array[] real ts, real rtol, real atol, int max_steps) {
  return ode__(f, y0, t0, ts, rtol, atol, max_steps);
}
array[] vector ode_bdf(function f, vector y0, real t0, array[] real ts) {
  return ode__(f, y0, t0, ts, 1e-10, 1e-10, 1e8);
}
array[] vector ode_bdf_tol(function f, vector y0, real t0, array[] real ts, real rtol, real atol, int max_steps) {
  return ode__(f, y0, t0, ts, rtol, atol, max_steps);
}

array[,] real integrate_ode_rk45(function f, array[] real y0, real t0, array[] real ts,
    array[] real theta, array[] real x_r, array[] int x_i) {
  return ode__(f, y0, t0, ts, 1e-6, 1e-6, 1e6, theta, x_r, x_i);
}
array[,] real integrate_ode_rk45(function f, array[] real y0, real t0, array[] real ts,
    array[] real theta, array[] real x_r, array[] int x_i, real rtol, real atol, real max_steps) {
  return ode__(f, y0, t0, ts, rtol, atol, max_steps, theta, x_r, x_i);
}
array[,] real integrate_ode_adams(function f, array[] real y0, real t0, array[] real ts,
    array[] real theta, array[] real x_r, array[] int x_i) {
  return ode__(f, y0, t0, ts, 1e-10, 1e-10, 1e8, theta, x_r, x_i);
}
array[,] real integrate_ode_adams(function f, array[] real y0, real t0, array[] real ts,
    array[] real theta, array[] real x_r, array[] int x_i, real rtol, real atol, real max_steps) {
  return ode__(f, y0, t0, ts, rtol, atol, max_steps, theta, x_r, x_i);
}
array[,] real integrate_ode_bdf(function f, array[] real y0, real t0, array[] real ts,
    array[] real theta, array[] real x_r, array[] int x_i) {
  return ode__(f, y0, t0, ts, 1e-10, 1e-10, 1e8, theta, x_r, x_i);
}
array[,] real integrate_ode_bdf(function f, array[] real y0, real t0, array[] real ts,
    array[] real theta, array[] real x_r, array[] int x_i, real rtol, real atol, real max_steps) {
  return ode__(f, y0, t0, ts, rtol, atol, max_steps, theta, x_r, x_i);
}
array[,] real integrate_ode(function f, array[] real y0, real t0, array[] real ts,
    array[] real theta, array[] real x_r, array[] int x_i) {
  return ode__(f, y0, t0, ts, 1e-6, 1e-6, 1e6, theta, x_r, x_i);
}
