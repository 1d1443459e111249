/* Summaries of draws, and the small JSON files of the command line. See metrolane.h for the
 * conventions. */
#ifndef METROLANE_RESULTS_H
#define METROLANE_RESULTS_H

#include "metrolane.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* ---- Summaries: estimates and diagnostics ---------------------------------------------------- */

typedef struct metro_summary metro_summary;

/* Why a variable's diagnostics are undefined, or need care. */
typedef enum metro_caveat {
    METRO_CAVEAT_NONE = 0,
    METRO_CAVEAT_CAPPED,     /* Antithetic draws: an ESS was held down to n log10(n). */
    METRO_CAVEAT_TOO_SHORT,  /* The chains are too short for tau and the MCSE to be trusted. */
    METRO_CAVEAT_TOO_FEW,    /* Undefined: fewer than four draws in each chain. */
    METRO_CAVEAT_CONSTANT,   /* Undefined: all draws are equal. */
    METRO_CAVEAT_FROZEN,     /* Undefined: no chain moves, and they stand at different values. */
    METRO_CAVEAT_NOT_FINITE, /* Undefined: a draw is NaN or infinite. */
} metro_caveat;

/* What is undefined is NaN. */
typedef struct metro_statistics {
    const char *name;
    double mean, mcse, sd; /* mcse is the standard error of the mean. */
    double q5, q50, q95;
    double ess_bulk, ess_tail;
    double rhat; /* Rank-normalised, split and folded. */
    double tau;  /* The integrated autocorrelation time in kept draws, 1 + 2 sum of rho. */
    metro_caveat caveat;
} metro_statistics;

/* `values` has the shape (draws, chains, columns), and its last index runs fastest. */
metro_summary *metro_summary_of_array(const double *values, size_t draws, size_t chains,
                                      size_t columns, const char *const *names, metro_error *error);
metro_summary *metro_summary_of_folder(const char *path, metro_error *error);

/* Each file holds one chain, as CmdStan's do, or has a column `chain` that tells several apart. */
metro_summary *metro_summary_of_csv(const char *const *paths, size_t count, metro_error *error);
void metro_summary_free(metro_summary *summary);

/* There is a row for each column but a sampler's own, whose names end in "__"; lp__ has one. */
size_t metro_summary_size(const metro_summary *summary);
const metro_statistics *metro_summary_row(const metro_summary *summary, size_t index);

size_t metro_summary_chains(const metro_summary *summary);
size_t metro_summary_draws(const metro_summary *summary); /* In each chain. */

/* Whether the draws can be used, and a few lines that say why. A run is judged as it was when it
 * ended. Other draws need an R-hat of 1.01 or less and bulk and tail ESS of 400 or more. */
bool metro_summary_passes(const metro_summary *summary);
const char *metro_summary_verdict(const metro_summary *summary);

/* A phrase such as "constant"; empty for METRO_CAVEAT_NONE. */
const char *metro_caveat_text(metro_caveat caveat);

/* The whole summary, with null for what is undefined. Release it with free(). */
char *metro_summary_to_json(const metro_summary *summary, metro_error *error);

/* ---- Points and matrices in JSON ------------------------------------------------------------- */

/* Reads {"points": [{"unconstrained": [...]}, ...]} and returns the same JSON with `log_density`
 * and `gradient` in each point. Release it with free(). */
char *metro_points_evaluate(const metro_target *target, const char *path, metro_error *error);

/* Reads a JSON array of `dim` rows of `dim` finite numbers. Release the result with free(). */
double *metro_matrix_read(const char *path, size_t dim, metro_error *error);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
