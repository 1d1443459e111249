// Did cold damage the Space Shuttle's O-rings? On 28 January 1986 Challenger was launched at a
// forecast 31 F, far below any earlier launch.
//
// The data are the 23 earlier flights whose boosters were recovered, from Dalal, Fowlkes and
// Hoadley (1989), "Risk analysis of the space shuttle: pre-Challenger prediction of failure",
// Journal of the American Statistical Association 84, 945-957.
data {
  int<lower=0> N;
  vector[N] temperature;                   // At launch, in degrees Fahrenheit.
  array[N] int<lower=0, upper=1> damaged;  // Whether any O-ring showed thermal distress.
}
parameters {
  real log_odds_at_70F;
  real slope_per_F;
}
model {
  log_odds_at_70F ~ normal(0, 2.5);
  slope_per_F ~ normal(0, 0.5);
  damaged ~ bernoulli_logit(log_odds_at_70F + slope_per_F * (temperature - 70));
}
generated quantities {
  real risk_at_70F = inv_logit(log_odds_at_70F);
  real risk_at_31F = inv_logit(log_odds_at_70F + slope_per_F * (31 - 70));
}
