// Yearly maxima from a generalised extreme value law, whose support depends on its parameters.
data {
  int N;
  vector[N] y;
}
parameters {
  real location;
  real<lower=0> scale;
  real<lower=-0.5, upper=0.5> shape;
}
model {
  vector[N] t = 1 + shape * (y - location) / scale;
  location ~ normal(0, 100);
  scale ~ lognormal(2, 2);
  if (min(t) <= 0)
    reject("a maximum lies outside the support");
  target += -N * log(scale) - (1 + 1 / shape) * sum(log(t)) - sum(exp(-log(t) / shape));
}
