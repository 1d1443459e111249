/* time_folder MODEL.stan DATA.json REPEATS: the processor time that a run folder adds to a default
 * run. The folders are left in the working folder. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "metrolane.h"
#include "stopwatch.h"

typedef struct job {
    const metro_target *target;
    const char *output;
    metro_error *error;
} job;

static void sample(void *context) {
    const job *work = context;
    metro_options options = {.seed = 1, .threads = 1, .output = work->output};
    metro_run_free(metro_sample(work->target, &options, work->error));
}

int main(int argc, char **argv) {
    metro_error error = {.message = "usage: time_folder MODEL.stan DATA.json REPEATS"};
    metro_model *model = argc == 4 ? metro_model_from_stan_file(argv[1], &error) : NULL;
    metro_data *data = model ? metro_data_new(&error) : NULL;
    metro_target *target = data && !metro_data_read(data, argv[2], &error)
                               ? metro_target_from_model(model, data, 1, &error)
                               : NULL;
    double without = INFINITY, with = INFINITY;
    for (long n = target ? strtol(argv[3], NULL, 10) : 0; n > 0 && !error.status; n--) {
        char path[32];
        (void)snprintf(path, sizeof path, "timed-%ld", n);
        without = fmin(without, batch_seconds(sample, &(job){target, NULL, &error}, 1));
        with = fmin(with, batch_seconds(sample, &(job){target, path, &error}, 1));
    }
    bool failed = !target || error.status;
    if (failed)
        (void)fprintf(stderr, "%s\n", error.message);
    else
        printf("in memory %.2f ms, with a folder %.2f ms\n", 1e3 * without, 1e3 * with);
    metro_target_free(target);
    metro_data_free(data);
    metro_model_free(model);
    return failed;
}
