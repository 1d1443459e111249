parameters { real mu; } model { mu ~ normal(2.5, 1); if (mu > 2.5) 1 ~ normal(0, 1); }
