// Hypergeometric functions, by their series (DLMF 16.2.1). A series that cancels is summed again with
// more digits, and the rest of one that is slow is found from an integral.

// After how many terms a factor x + k is 0.
real first_zero__(vector x) {
  real first = positive_infinity();
  for (one in x) first = is_whole_below_1__(one) ? fmin(first, -one) : first;
  return detach__(first);
}

// A long number is the sum of a vector, of which `parts` elements are in use, each with about 50 more
// bits. This gives x s + x t + y. Products are split exactly, and what each addition rounds off goes
// to the next element (Ogita, Rump and Oishi 2005, algorithm 4.12).
vector long_product__(vector x, real s, real t, vector y, int parts) {
  vector[size(x)] total = y;
  for (i in 1 : size(x)) {
    if (i > parts) break;
    for (piece in 1 : 4) {
      real factor = piece <= 2 ? s : t, rounded = fma(x[i], factor, 0);
      real rest = piece % 2 ? rounded : fma(x[i], factor, -rounded);
      for (j in 1 : size(x)) {
        if (j > parts || rest == 0) break;
        real old = total[j], both = old + rest, taken = both - old;
        rest = (old - (both - taken)) + (rest - taken);
        total[j] = both;
      }
    }
  }
  return total;
}

// The sum of the terms 0 to `last`, and of any later ones that count if it `goes_on`; then its slope by
// factors[which]. The factors are z, the upper parameters up to number `uppers`, the lower ones, and 1.
// The term and the sum share a denominator, so no long number is divided.
vector long_series__(vector factors, int uppers, int which, real last, int goes_on, int parts) {
  array[4] vector[16] x = rep_array(zeros_vector(16), 4);  // The term's slope, the term, and so for the sum.
  real denominator = 1, log_slope = 0, k = 0;
  x[2, 1] = 1;
  x[4, 1] = 1;
  while (k < last || (goes_on && abs(x[1, 1]) + abs(x[2, 1]) > 1e-19 * (abs(x[3, 1]) + abs(x[4, 1])))) {
    for (f in 1 : size(factors)) {
      for (row in (f <= uppers ? 1 : 3) : (f <= uppers ? 2 : 4)) {
        int added = f == size(factors) ? row - 2 : f == which && row % 2 ? row + 1 : 0;
        x[row] = long_product__(x[row], factors[f], f == 1 ? 0 : k, added ? x[added] : zeros_vector(16), parts);
      }
      if (f > uppers) denominator *= factors[f] + k;
      if (f > uppers && f == which) log_slope += inv(factors[f] + k);
    }
    real scale = exp2(-floor(log2(abs(denominator))));
    for (row in 1 : 4) x[row] *= scale;
    denominator *= scale;
    k += 1;
  }
  for (pass in 1 : 8)
    for (row in 3 : 4) x[row] = long_product__(x[row], 1, 0, zeros_vector(16), parts);
  return [sum(x[4]), sum(x[3]) - sum(x[4]) * log_slope]' / denominator;
}

// The digits are doubled until 12 are left beside the `largest` term.
real cancelling_series__(vector factors, int uppers, real last, int goes_on, real largest) {
  vector[size(factors) - 1] slopes;
  real total = 0;
  int parts = 1;
  for (which in 1 : (varies__(factors[1]) ? size(slopes) : 1)) {
    int is_done = 0;
    while (!is_done) {
      if (which == 1) parts *= 2;
      vector[2] found = long_series__(detach__(factors), uppers, which, last, goes_on, parts);
      total = found[1];
      slopes[which] = found[2];
      is_done = which > 1 || parts == 16 || largest < 1e-12 * exp2(48 * parts) * abs(total);
    }
  }
  rely__(largest < 1e220 * fmax(abs(total), 1e-100), "the series cancels over 220 digits");
  return total + tangent__(dot_product(slopes, factors[ : size(slopes)]));
}

// The log of the size of term x, up to a constant, as a smooth function of x. b ends with 1.
real log_term__(vector a, vector b, real log_z, real x) {
  real total = x * log_z;
  for (i in 1 : size(a)) total += log_rising__(b[i] + x, a[i] - b[i]);
  return total;
}

// The sum from term k on, as a multiple of it, where the terms change by under 1% in size. Terms that
// alternate are averaged as in Euler's transformation. Others go by the midpoint form of Euler and
// Maclaurin's formula, whose integral is taken over log x. At z = 1 they end as x^-(s + 1).
real slow_rest__(vector a, vector b, real log_z, int alternates, real k) {
  real own = log_term__(a, b, log_z, k), s = sum(b) - 1 - sum(a), total = 0, from = log(k - 0.5), part = 1;
  if (alternates) {
    vector[8] weights = [255, -247, 219, -163, 93, -37, 9, -1]' / 256;
    for (j in 1 : 8) {
      total += weights[j] * part;
      part *= exp(log_z) * prod((a + (k + j - 1)) ./ (b + (k + j - 1)));
    }
    return total;
  }
  while (part * exp(from) > 1e-16 * total && !(log_z == 0 && from > 50)) {
    real width = detach__(4 / sqrt(square(abs(s) - log_z * exp(from)) / 16 + 4));
    part = 0;
    for (node in 0 : 31) {
      real at = from + width * gauss_node__(node);
      part += width * gauss_weight__(node) * exp(at + log_term__(a, b, log_z, exp(at)) - own);
    }
    total += part;
    from += width;
  }
  if (log_z == 0) {
    real slope_by_log_z = s > 1 ? exp(from) / (s - 1) : 0;
    total += exp(from + log_term__(a, b, 0, exp(from)) - log_term__(a, b, 0, k)) * (inv(s) + log_z * slope_by_log_z);
  }
  return total + (1 - exp(log_term__(a, b, log_z, k - 1) - own)) / 24;
}

// log_z is the log of the size of z, which may know better than z how near that is to 1.
real hypergeometric_series__(vector a, vector b, real z, real log_z) {
  vector[size(b) + 1] lower = append_row(b, 1);
  real ends = z == 0 ? 1 : first_zero__(a), least = detach__(min(append_row(a, lower)));
  int converges = size(a) <= size(b) || (size(a) == size(lower) && (log_z < 0 || z == -1 || (z == 1 && sum(b) > sum(a))));
  rely__(!is_inf(sum(a) + sum(b) + z) && !is_nan(sum(a) + sum(b) + z), "an argument is not finite");
  require__(first_zero__(b) >= ends, "a lower parameter is 0 or a negative whole number");
  require__(converges || !is_inf(ends), "the series at ", z, " does not converge");
  // A factor of 0 ends the value's series, but not its derivative's: `bound` goes on past it.
  int goes_on = is_inf(ends) || (varies__(a[1]) && z != 0 && converges && is_inf(first_zero__(b)));
  // Terms may dip below the smallest double and rise again, up to the last negative lower parameter.
  real term = 1, bound = 1, total = 1, largest = 1, dips = 0, k = 0, settled = fmin(-min(lower), 1e6);
  int is_near_1 = size(a) == size(lower) && log_z > -0.005, is_slow = 0, has_dipped = 0, is_done = ends == 0 && !goes_on;
  while (!is_done) {
    real ratio = z, reach = abs(z);
    for (top in a) {
      ratio *= top + k;
      reach *= top + k == 0 ? 1 : abs(top + k);
    }
    for (bottom in lower) {
      ratio /= bottom + k;
      reach /= abs(bottom + k);
    }
    real dip = reach > 0 && bound * reach < 1e-150 ? 1 : dips && bound * reach > 1 ? -1 : 0;
    real scale = dip > 0 ? 1e150 : dip < 0 ? 1e-150 : 1;
    term *= ratio * scale;
    bound *= detach__(reach * scale);
    dips += dip;
    has_dipped = has_dipped || (dip < 0 && !dips);
    total += dips ? 0 : term;
    largest = dips ? largest : fmax(largest, detach__(abs(term)));
    k += 1;
    // A sum that cancels does not show how small a term must be, so one near 1 goes on until it is slow.
    int is_small = dips || (bound <= 1e-18 * abs(total) && !(is_near_1 && largest > 1e4 * abs(total)));
    is_slow = is_near_1 && k >= 1000 && k + least > 500 && abs(reach - 1) < 0.01 && !dips;
    is_done = !(bound < positive_infinity()) || (goes_on ? is_slow || (is_small && k > settled && reach <= 1) : k >= ends);
  }
  rely__(bound < positive_infinity() || (z > 0 && k + least > 0), "the terms of the series at ", z, " overflow");
  if (largest > 1e4 * abs(total)) {
    rely__(!has_dipped, "the series cancels over 220 digits");
    total = cancelling_series__(append_row(z, append_row(a, lower)), size(a) + 1, k, goes_on && !is_near_1, largest);
  }
  if (is_slow && goes_on) total += term * (slow_rest__(a, lower, log_z, z < 0, k) - 1);
  return total;
}

// Pfaff's transformation (DLMF 15.8.1) takes a negative argument into (0, 1). It keeps the parameter
// that ends the series, or else the lesser, with which the new series converges even at 1.
real hypergeometric_2F1(real a, real b, real c, real z) {
  real a_ends = first_zero__([a]'), b_ends = first_zero__([b]');
  int keeps_a = a_ends == b_ends ? a < b : a_ends < b_ends;
  real kept = keeps_a ? a : b, other = keeps_a ? b : a;
  return (z < 0 ? exp(-kept * log1m(z)) : 1)
         * hypergeometric_series__([kept, z < 0 ? c - other : other]', [c]', z < 0 ? z / (z - 1) : z,
                                   z < 0 ? -log1p(-inv(z)) : log(z));
}
real hypergeometric_1F0(real a, real z) {
  require__(abs(z) < 1, "the argument is ", z, ", but must be between -1 and 1");
  return z == 0 && is_inf(a) ? 1 : exp(-a * log1m(z));
}
real hypergeometric_pFq(sequence a, sequence b, real z) { return hypergeometric_series__(a, b, z, log(abs(z))); }
real hypergeometric_3F2(sequence a, sequence b, real z) {
  require__(size(a) == 3 && size(b) == 2, "there must be 3 upper and 2 lower parameters");
  return hypergeometric_pFq(a, b, z);
}
