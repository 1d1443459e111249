// Hypergeometric functions, by their series. One that is too slow or cancels is a domain error.

// At z = 1 the terms of pFq with p = q + 1 fall as k^-(s + 1), and what is left after k of them is
// term (k / s + c + O(1 / k)). c comes from the expansion of the ratio of terms.
real remainder_at_1__(sequence a, sequence b, real k) {
  real s = sum(b) - sum(a);
  real second = (square(s + 1) + sum(square(b)) + 1 - sum(square(a))) / 2;
  return (k - 1 + second / (s + 1)) / s;
}
real hypergeometric_pFq(sequence a, sequence b, real z) {
  int is_slow = z == 1 && size(a) == size(b) + 1;
  real term = 1;
  real total = 0;
  real largest = 1;
  real earlier = 1;
  int k = 0;
  // A factor of 0 ends the value's series, but not its derivative's: `bound` goes on past it.
  real bound = 1;
  while (k < 50000 && !(bound <= 1e-18 * abs(total) && bound <= earlier)) {
    real ratio = inv(k + 1);
    real reach = abs(z) * ratio;
    for (top in a) {
      ratio *= top + k;
      reach *= top + k == 0 && varies__(top) && abs(z) < 1 ? 1 : abs(top + k);
    }
    for (bottom in b) {
      if (reach == 0 && ratio == 0) break;
      ratio /= bottom + k;
      reach /= abs(bottom + k);
    }
    total += term;
    term *= ratio * z;
    earlier = bound;
    bound *= detach__(reach);
    largest = fmax(largest, detach__(abs(term)));
    k += 1;
    require__(abs(term) < positive_infinity(), "the series at ", z, " has no finite sum");
  }
  require__(k < 50000 || (is_slow && sum(b) > sum(a)), "the series at ", z, " does not converge");
  require__(largest < 1e8 * fmax(abs(total), 1e-3), "the series at ", z, " cancels too much");
  return total + (k < 50000 ? term : term * remainder_at_1__(a, b, k));
}
real hypergeometric_1F0(real a, real z) {
  require__(abs(z) < 1, "the argument is ", z, ", but must be between -1 and 1");
  return exp(-a * log1m(z));
}
// 2F1 at 1 - goal, where its series is slow. Taylor series of its differential equation (DLMF
// 15.10.1) carry it there from 0.9, each halving the gap to 1. `rise` is the slope times that gap.
real hypergeometric_near_1__(real a, real b, real c, real goal) {
  real gap = 0.1;
  real value = hypergeometric_pFq({a, b}, {c}, 0.9);
  real rise = gap * a * b / c * hypergeometric_pFq({a + 1, b + 1}, {c + 1}, 0.9);
  int is_last = 0;
  while (!is_last) {
    real share;
    real earlier = value;
    real term;
    is_last = !(goal < gap / 2);
    share = is_last ? 1 - goal / gap : 0.5;
    term = rise * share;
    value += term;
    for (n in 0:2000) {
      real next = ((n + a) * (n + b) * gap * share * earlier / (n + 1)
                   - ((2 * gap - 1) * n + c - (a + b + 1) * (1 - gap)) * term)
                  * share / ((n + 2) * (1 - gap));
      earlier = term;
      term = next;
      value += term;
      rise += (n + 2) * term / share;
      if (n > 60 && !(abs(earlier) + abs(term) > 1e-19 * abs(value))) break;
    }
    rise /= 2;
    gap /= 2;
  }
  return value;
}
int is_whole_below_1__(real x) { return x <= 0 && x == floor(x); }
real hypergeometric_from_0__(real a, real b, real c, real z, real gap) {
  if (!(gap > 0 && gap < 0.02) || is_whole_below_1__(a) || is_whole_below_1__(b))
    return hypergeometric_pFq({a, b}, {c}, z);
  return hypergeometric_near_1__(a, b, c, gap);
}
// Pfaff's transformation (DLMF 15.8.1) takes a negative argument into (0, 1).
real hypergeometric_2F1(real a, real b, real c, real z) {
  real lesser = a < b ? a : b;
  real greater = a < b ? b : a;
  return (z < 0 ? exp(-lesser * log1m(z)) : 1)
         * hypergeometric_from_0__(lesser, z < 0 ? c - greater : greater, c,
                                   z < 0 ? z / (z - 1) : z, z < 0 ? inv(1 - z) : 1 - z);
}
real hypergeometric_3F2(sequence a, sequence b, real z) {
  require__(size(a) == 3 && size(b) == 2, "there must be 3 upper and 2 lower parameters");
  return hypergeometric_pFq(a, b, z);
}
