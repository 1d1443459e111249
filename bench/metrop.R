# metrop.R DATA.json DELTA STEPS START...: prints the seconds and the acceptance rate of
# mcmc::metrop on a logistic regression with N(0, 10^2) priors.
arguments <- commandArgs(trailingOnly = TRUE)
data <- jsonlite::fromJSON(arguments[1])
numbers <- as.numeric(arguments[-1])

# The log likelihood is -sum(log(1 + exp(-s X beta))), where s is 1 for y = 1 and -1 for y = 0.
flipped <- data$X * (1 - 2 * data$y)
log_density <- function(beta) -sum(log(1 + exp(flipped %*% beta))) - sum(beta * beta) / 200
options(matprod = "blas") # Skips R's scan for NaN.

set.seed(1)
fit <- mcmc::metrop(log_density, numbers[-(1:2)], nbatch = numbers[2], scale = numbers[1])
cat(fit$time[["elapsed"]], fit$accept, "\n")
