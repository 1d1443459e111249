// What the distributions share: checks of their arguments, and the forms that many tails take.
//
// A distribution is written for one outcome, and the checker sums it over containers. Under ~ and
// _lupdf, the terms of the last return that no parameter enters are dropped, so each term stands on
// its own there. Cumulative functions that refuse an outcome beyond the support come with a
// family_least__ or family_most__, so that a truncation can reach there. A family_cdf is the
// exp of the family_lcdf, unless it has a slope where it is 0: then there is a family_cdf__.

// The compiler removes a check for NaN where the NaN would reject the point by itself.
void number__(real x) { rely__(x == x, "an argument is not a number"); }
void numbers__(vector x) { for (value in x) number__(value); }
void positive__(real x) { require__(x > 0, "an argument is ", x, ", but must be positive"); }
void not_below_0__(real x) {
  require__(!(x < 0), "an argument is ", x, ", but must not be negative");
}
void finite__(real x) {
  require__(abs(x) < positive_infinity(), "an argument is ", x, ", but must be finite");
}
int is_positive__(real x) { return x > 0 && x < positive_infinity(); }
void scale__(real x) {
  require__(is_positive__(x), "the scale is ", x, ", but must be positive and finite");
}
void shape__(real x) {
  require__(is_positive__(x), "the shape is ", x, ", but must be positive and finite");
}
void rate__(real x) {
  require__(is_positive__(x), "the rate is ", x, ", but must be positive and finite");
}
void freedom__(real x) {
  require__(is_positive__(x),
            "the degrees of freedom are ", x, ", but must be positive and finite");
}
void chance__(real p) {
  require__(p >= 0 && p <= 1, "the probability is ", p, ", but must be from 0 to 1");
}
void interval__(real low, real high) {
  require__(low < high, "the lower bound, ", low, ", is not below the upper bound, ", high);
}
void at_least_0__(real y) { require__(y >= 0, "the outcome is ", y, ", but must not be negative"); }
void above_0__(real y) { require__(y > 0, "the outcome is ", y, ", but must be positive"); }
void within__(real y, real low, real high) {
  require__(y >= low && y <= high, "the outcome is ", y, ", but must be from ", low, " to ", high);
}

// A location that the parameters make infinite gives the density's limit.
void located__(real y, real mu) {
  rely__(y == y, "the outcome is not a number");
  require__(varies__(mu) ? mu == mu : abs(mu) < positive_infinity(), "the location is ", mu,
            ", but must be finite");
}
void finite_outcome__(real y) {
  require__(varies__(y) || !is_inf(y), "the outcome is ", y, ", but must be finite");
}

real log_root_2_pi__() { return 0.5 * log(2 * pi()); }

// In these, an outcome at the end of its range gives a result in which the other arguments have no
// part, and so no NaN in their gradients.
real standard__(real y, real mu, real sigma) {
  located__(y, mu);
  scale__(sigma);
  return is_inf(y) ? y : (y - mu) / sigma;
}
real scaled__(real y, real factor) {
  return y == 0 || is_inf(y) ? detach__(y) : y * factor;
}
real log_power__(real y, real sigma, real alpha) {
  at_least_0__(y);
  shape__(alpha);
  scale__(sigma);
  return is_inf(log(y)) ? log(y) : alpha * (log(y) - log(sigma));
}
// For the term of a density that rises with an argument, so that the one that falls prevails where
// that is infinite. The log of a finite number is below 710.
real finite_log__(real x) { return detach__(-greater__(-x, -710)) + tangent__(x); }
// Under so small a scale, all values round to the location. The density would look flat there, and
// the neck of a funnel would seem to hold all of the mass.
void resolved__(real location, real scale) {
  rely__(!(scale < 1e-15 * abs(location)), "the scale ", scale, " is lost in rounding beside ", location);
}
real log_odds__(real p) { return logit(p == 0 || p == 1 ? detach__(p) : p); }

// Past this shape the plain terms of a gamma or beta density cancel. They are then given 1 for
// each parameter, and a slower term that does not cancel makes up the difference.
int is_sharp__(real alpha) { return alpha > 1e6; }
real mild__(real alpha, real x) { return is_sharp__(alpha) ? 1 : x; }

// log(p), given also 1 - p, of which the smaller is the more exact.
real log_chance__(real p, real rest) { return p < rest ? log(p) : log1m(rest); }
// A tail that is a sum or an integral keeps few digits of its distance from 1. Above this log, it
// is taken from the other tail.
int is_nearly_all__(real log_tail) { return detach__(log_tail) > -1e-3; }

// log(1 - exp(-exp(w)))
real log_inv_cloglog__(real w) { return w < -40 ? w : w > 7 ? 0 : log1m_exp(-exp(w)); }
