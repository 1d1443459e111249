/* Runs of callback targets, and checks of their draws. */
#ifndef METRO_TESTS_SAMPLING_H
#define METRO_TESTS_SAMPLING_H

#include <math.h>

#include "support/check.h"

#include "run/run.h"

#define UNUSED_USER __attribute__((unused)) void *user

/* Enough for the spread of their means to give a standard error. */
enum { MANY_CHAINS = 32 };

typedef struct trial {
    metro_target *target;
    metro_run *run;
    const metro_result *result;
} trial;

/* These fail the test on any error. A seed of 0 becomes 1. */
trial trial_start(metro_callbacks model, metro_options options);
trial trial_run(metro_callbacks model, metro_options options);
trial trial_run_stan(const char *source, metro_options options);
void trial_step(trial t, uint64_t iterations);
void trial_finish(trial t);
void trial_free(trial t);

/* Makes the chains follow the changes that a test has made to the draft. */
void refreeze(ensemble *all);

/* The error with which making the target, or sampling it, must fail. */
metro_error trial_error(metro_callbacks model, metro_options options);

/* The target's columns in one draw. */
const double *trial_draw(trial t, size_t draw, size_t chain);

/* Whether the first `draws` of the two are the same, bit for bit. */
bool same_draws(trial a, trial b, size_t draws);

typedef double statistic(const double *x);
statistic first, first_squared, second, second_squared, first_times_second;

/* How many standard errors the mean of `f` is from `truth`. The error comes from the spread between
 * chains, so it owes nothing to the library's diagnostics. */
double mean_error(trial t, statistic *f, double truth);

#define Z_LIMIT 5.0
#define assert_mean(t, f, truth) assert_near(mean_error(t, f, truth), 0, Z_LIMIT)

/* Makes the first group's next normals `z` in every lane, and its next `accepts` tests accept. */
void force_noise(trial t, const double *z, size_t count, size_t accepts);

/* Of the first chain's latest test in a slot. */
double log_ratio(trial t, size_t slot);

/* N(0, I), and N(0, S) with S = CORRELATED. */
metro_callbacks standard_normal(size_t dim);
metro_callbacks correlated_normal(void);
extern const double CORRELATED[4];

#endif
