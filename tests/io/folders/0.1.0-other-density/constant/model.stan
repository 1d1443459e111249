parameters { real mu; } model { mu ~ normal(2.5, 1); target += floor(log10(1000)); }
