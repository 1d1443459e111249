// The variates of runtime/draws.h, from which the distributions build their random draws.

real uniform__();
real normal__();
real log_gamma__(real shape);
real poisson__(real mean);
real binomial__(real trials, real p);
real neg_binomial__(real mean, real shape);

real shifted__(real z, real mu, real sigma) {
  finite__(mu);
  scale__(sigma);
  return mu + sigma * z;
}
real log_gamma_rng__(real alpha) { shape__(alpha); return log_gamma__(alpha); }
