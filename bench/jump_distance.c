/* jump_distance DIM [OPTION VALUE]...
 *
 * Samples a standard normal of DIM dimensions, starting in its typical set, and prints the
 * acceptance rate and the mean squared jump of a coordinate. Options are those of `sample`. */
#include <stdio.h>
#include <stdlib.h>

#include "metrolane.h"

enum { CHAINS = 8, MAX_DIM = 10000 };

typedef struct jumps {
    size_t dim, draws;
    double sum, last[CHAINS][MAX_DIM];
} jumps;

static void normal(size_t count, const double *points, double *log_densities, double *gradients,
                   void *user) {
    size_t dim = ((const jumps *)user)->dim;
    for (size_t k = 0; k < count; k++) {
        double squares = 0;
        for (size_t i = k * dim; i < (k + 1) * dim; i++) {
            squares += points[i] * points[i];
            if (gradients)
                gradients[i] = -points[i];
        }
        log_densities[k] = -squares / 2;
    }
}

static bool add_jumps(const double *draw, size_t chains, size_t columns, void *user) {
    jumps *seen = user;
    for (size_t chain = 0; chain < chains; chain++) {
        const double *x = draw + (chain + 1) * columns - seen->dim;
        for (size_t i = 0; i < seen->dim; i++) {
            double jump = x[i] - seen->last[chain][i];
            seen->sum += seen->draws ? jump * jump : 0;
            seen->last[chain][i] = x[i];
        }
    }
    seen->draws++;
    return true;
}

int main(int argc, char **argv) {
    static jumps seen;
    static double start[MAX_DIM];
    seen.dim = argc % 2 == 0 ? strtoul(argv[1], NULL, 10) : 0;
    if (seen.dim < 1 || seen.dim > MAX_DIM) {
        (void)fprintf(stderr, "usage: jump_distance 1..%d [OPTION VALUE]...\n", MAX_DIM);
        return 2;
    }
    for (size_t i = 0; i < seen.dim; i++)
        start[i] = 1;

    metro_error error = {0};
    metro_options options = {
        .start = start, .discard_draws = true, .on_draw = add_jumps, .user = &seen};
    for (int i = 2; i < argc && !error.status; i += 2)
        metro_options_set(&options, argv[i], argv[i + 1], &error);
    options.chains = CHAINS;
    metro_callbacks callbacks = {
        .dim = seen.dim, .batch = normal, .batch_has_gradient = true, .user = &seen};
    metro_target *target = error.status ? NULL : metro_target_from_callbacks(&callbacks, &error);
    metro_run *run = target ? metro_sample(target, &options, &error) : NULL;
    if (run)
        printf("%.6g %.6g\n", metro_run_result(run)->acceptance,
               seen.sum / (double)((seen.draws - 1) * CHAINS * seen.dim));
    else
        (void)fprintf(stderr, "%s\n", error.message);
    metro_run_free(run);
    metro_target_free(target);
    return error.status != METRO_OK;
}
