/* time_gradient MODEL.stan DATA.json < POINTS
 *
 * Prints the seconds that a gradient takes for each chain of a full lane group, at unconstrained
 * points given as plain numbers, and then the SIMD level that was used. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "stopwatch.h"
#include "target/target.h"

typedef struct timing {
    metro_target *target;
    void *workspace;
    lanes *x, *gradient, log_density;
    metro_error *error;
} timing;

static void evaluate(void *context) {
    timing *work = context;
    work->target->methods->evaluate(work->workspace, work->x, ALL_LANES, &work->log_density,
                                    work->gradient, work->error);
}

/* The lanes take the points in turn, starting again when they run out. */
static metro_status read_points(lanes *x, size_t dim, metro_error *error) {
    text input = {0};
    metro_status status = text_read_file(&input, "/dev/stdin", SIZE_MAX, error);
    const char *at = input.chars;
    for (size_t i = 0; i < LANES * dim && !status; i++) {
        const char *end;
        x[i % dim].at[i / dim] = parse_real(at, &end);
        if (end == at && i % dim == 0)
            x[0].at[i / dim] = parse_real(at = input.chars, &end);
        if (end == at)
            status = fail(error, METRO_ERROR_DATA, "each point needs %zu numbers", dim);
        at = end;
    }
    text_free(&input);
    return status;
}

static void measure(timing *work) {
    evaluate(work);
    for (int k = 0; k < LANES && !work->error->status; k++) {
        if (!isfinite(work->log_density.at[k]))
            fail(work->error, METRO_ERROR_DATA, "the model rejects point %d", k + 1);
    }
    if (!work->error->status)
        printf("%.4g %s\n", seconds_per_call(evaluate, work) / LANES,
               simd_levels[work->target->level].name);
}

static void time_target(metro_target *target, metro_error *error) {
    timing work = {.target = target, .error = error};
    work.x = lanes_alloc(target->dim);
    work.gradient = lanes_alloc(target->dim);
    if (!work.x || !work.gradient)
        fail_memory(error);
    else if (!read_points(work.x, target->dim, error))
        work.workspace = target->methods->open(target, error);
    if (work.workspace) {
        measure(&work);
        target->methods->close(work.workspace);
    }
    free(work.x);
    free(work.gradient);
}

int main(int argc, char **argv) {
    if (argc != 3) {
        (void)fputs("usage: time_gradient MODEL.stan DATA.json < POINTS\n", stderr);
        return 2;
    }
    metro_error error = {0};
    metro_model *model = metro_model_from_stan_file(argv[1], &error);
    metro_data *data = model ? metro_data_new(&error) : NULL;
    metro_target *target = NULL;
    if (data && !metro_data_read(data, argv[2], &error))
        target = metro_target_from_model(model, data, 1, &error);
    if (target)
        time_target(target, &error);
    if (error.status)
        (void)fprintf(stderr, "%s\n", error.message);
    metro_target_free(target);
    metro_data_free(data);
    metro_model_free(model);
    return error.status != METRO_OK;
}
