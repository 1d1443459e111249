// What the compiler itself calls for some statements.

real target();

// Truncation (check_truncation.c). Here f is a density, and f_lcdf and f_lccdf are its family's.
// f_lpdf and f_lpmf are f itself, or NaN if it takes no single outcome.

int truncation__(real y, real low, real high) {
  require__(y >= low && y <= high,
            "the outcome, ", y, ", is outside its truncation, ", low, " to ", high);
  return 0;
}
real clamped__(real y, real least, real most) { return y <= least ? least : y >= most ? most : y; }
int previous__(int n) { return n - 1; }
int same_count__(int outcomes, int arguments) {
  if (outcomes != arguments)
    fatal_error("a truncation takes an element of each container for each outcome, but ",
                "the sizes ", outcomes, " and ", arguments, " do not match");
  return outcomes;
}
real some_mass__(real log_mass) {
  rely__(detach__(log_mass) != negative_infinity(),
         "the distribution has no mass within its truncation");
  return log_mass;
}

// A user's functions are spared an infinite bound.
real log_mass_below__(function f, any y, int is_users) {
  return is_users && is_inf(y) ? log(y > 0) : f_lcdf(y);
}
real log_mass_above__(function f, any y, int is_users) {
  return is_users && is_inf(y) ? log(y < 0) : f_lccdf(y);
}

// The log mass of a narrow interval from its density, by the Gauss-Legendre rule of 3 points or by
// a sum. NaN if there are too many terms.
real log_narrow_mass__(function f, real low, real high) {
  real total = negative_infinity();
  for (k in -1:1) {
    real node = low + (high - low) * (0.5 + k * sqrt(0.15));
    total = log_sum_exp(total, f_lpdf(node) + log((k == 0 ? 8 : 5) / 18.0));
  }
  return total + log(high - low);
}
real log_narrow_mass__(function f, int low, int high) {
  real total = high - low > 1000 ? not_a_number() : negative_infinity();
  for (n in (low + 1):(high - low > 1000 ? low : high)) total = log_sum_exp(total, f_lpmf(n));
  return total;
}

// The log chance of (low, high], as the difference of two tails on the side where they are small.
// Where even those cancel, the density gives the digits, if it agrees with the few that are left:
// it may be far from smooth, and a user's may lack its constants.
real log_mass_between__(function f, any low, any high, int is_users) {
  real wider = log_mass_below__(f, high, is_users);
  real narrower = log_mass_below__(f, low, is_users);
  real log_mass;
  if (is_nearly_all__(narrower)) {
    wider = log_mass_above__(f, low, is_users);
    narrower = log_mass_above__(f, high, is_users);
  }
  log_mass = log_diff_exp(wider, narrower);
  if (wider - narrower < fmin(1e-4 * (1 - wider), 0.01)) {
    real from_density = log_narrow_mass__(f, low, high);
    if (abs(exp(from_density - wider) + expm1(narrower - wider)) < 1e-12 * (1 - wider))
      log_mass = from_density;
  }
  return log_mass;
}
// For log(1 - exp(x)), where a Taylor series is much faster than expm1; and for its complement.
real log_of_rest__(real x) {
  real series = -x * (1 + x * (0.5 + x * (1.0 / 6 + x * (1.0 / 24))));
  real chance = exp(x);
  return log(detach__(x > -1e-3 ? series : 1 - chance) - tangent__(chance));
}
real log_as_chance__(real x) { return x > 0 ? not_a_number() : x; }
// For log(Phi(x)) and log1m(Phi(x)) of containers, over which std_normal_lcdf would sum.
real log_each_Phi__(real x) { return std_normal_lcdf(x); }
real log_each_upper_Phi__(real x) { return std_normal_lccdf(x); }
// For log(Phi(high) - Phi(low)), which is much faster as written.
real log_Phi_between__(real low, real high) {
  real mass = Phi(high) - Phi(low);
  if (detach__(mass) > 1e-4) return log(mass);
  return log_mass_between__(std_normal_lpdf, low, high, 0);
}
