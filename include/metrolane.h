/* metrolane: Markov chain Monte Carlo with chains in lock step across SIMD lanes.
 *
 * Conventions
 * - A function that makes an object returns it, or NULL on failure; the others return a status.
 *   On failure `error`, which may be NULL, holds the status and a message for the user.
 * - Each `metro_x_free` accepts NULL. A pointer that an accessor returns lives as long as its
 * owner.
 * - The library never prints, exits or aborts. Threads may share an object that they only read. */
#ifndef METROLANE_H
#define METROLANE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* ---- Errors ---------------------------------------------------------------------------------- */

typedef enum metro_status {
    METRO_OK = 0,
    METRO_ERROR_USAGE,    /* An argument or option that makes no sense. */
    METRO_ERROR_MODEL,    /* A fault in the model, found when compiling or running it. */
    METRO_ERROR_DATA,     /* Data that are malformed or do not fit the model. */
    METRO_ERROR_FILE,     /* A file that cannot be read or written. */
    METRO_ERROR_COMPILER, /* The C compiler is missing or failed. */
    METRO_ERROR_SAMPLING, /* No valid starting point, or a chain that exploded. */
    METRO_ERROR_MEMORY
} metro_status;

typedef struct metro_error {
    metro_status status;
    char message[4096]; /* One or more lines, with no final newline. */
} metro_error;

/* ---- Data: named arrays of numbers ----------------------------------------------------------- */

typedef struct metro_data metro_data;

metro_data *metro_data_new(metro_error *error);
void metro_data_free(metro_data *data);

/* Adds a copy of an array whose last index runs fastest. A scalar has rank 0. */
metro_status metro_data_set(metro_data *data, const char *name, const double *values, int rank,
                            const size_t *shape, metro_error *error);

/* Adds the variables of a Stan JSON file. */
metro_status metro_data_read(metro_data *data, const char *path, metro_error *error);

/* ---- Models: compiled once, fitted to any data ----------------------------------------------- */

typedef struct metro_model metro_model;

/* Compiles a Stan program, or loads its cached build. `name` stands for the source in messages. */
metro_model *metro_model_from_stan(const char *source, const char *name, metro_error *error);
metro_model *metro_model_from_stan_file(const char *path, metro_error *error);
void metro_model_free(metro_model *model);

/* ---- Targets: what is sampled ---------------------------------------------------------------- */

typedef struct metro_target metro_target;

/* Joins a model to its data, which may be NULL if it needs none. The target keeps what it needs of
 * both, so they may be freed at once. `seed` drives the random numbers of transformed data. */
metro_target *metro_target_from_model(const metro_model *model, const metro_data *data,
                                      uint64_t seed, metro_error *error);
void metro_target_free(metro_target *target);

/* The number of unconstrained coordinates. */
size_t metro_target_dim(const metro_target *target);

/* The log density, Jacobian included, at `count` unconstrained points laid end to end. `gradients`
 * is laid out as `points` is, and may be NULL. A point that the model rejects gives minus infinity.
 */
metro_status metro_target_log_density(const metro_target *target, size_t count,
                                      const double *points, double *log_densities,
                                      double *gradients, metro_error *error);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
