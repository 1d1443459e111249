/* What is printed when a run ends, and the exit status that goes with it. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "cli.h"

bool is_trusted(const metro_result *result) {
    return result->outcome == METRO_CONVERGED || result->outcome == METRO_APPROXIMATE;
}

static void print_settings(const metro_result *result) {
    printf("%s: ", result->sampler);
    print_size(result->chains, result->draws);
    printf(", after %" PRIu64 " iterations of warm-up", result->warmup);
    if (result->thin > 1)
        printf(", thinned by %zu", result->thin);
    printf("; seed %" PRIu64 "\n", result->seed);
    if (isfinite(result->step_size))
        printf("step %.3g, preconditioner %s, ", result->step_size, result->precondition);
    if (isfinite(result->acceptance))
        printf("acceptance %.2f, ", result->acceptance);
    if (isfinite(result->thermalisation))
        printf("thermalised in %.0f iterations\n\n", result->thermalisation);
    else
        printf("not thermalised\n\n");
}

exit_status report_run(const request *r, const metro_run *run, double seconds) {
    const metro_result *result = metro_run_result(run);
    bool good = is_trusted(result);
    exit_status status = EXIT_DONE;
    if (!r->quiet && metro_run_summary(run)) {
        print_settings(result);
        status = print_table(metro_run_summary(run), result->folder, r->all);
    }
    const char *notes = result->notes + strlen(result->data_notes); /* Those came at the start. */
    print_lines(notes + (*notes == '\n'), r->quiet);
    if (!r->quiet || result->outcome != METRO_CONVERGED)
        print_lines(result->verdict, r->quiet || !good);
    if (result->folder && (!r->quiet || !r->options.output)) {
        printf("Saved in '");
        print_safely(stdout, result->folder);
        printf("' after %.*f s.\n", seconds < 1 ? 3 : 1, seconds);
    }
    if (result->outcome == METRO_INTERRUPTED)
        return complain(EXIT_INTERRUPTED, "'metrolane resume' goes on with '%s'", result->folder);
    return good ? status : EXIT_UNTRUSTED;
}

exit_status report_failed_run(const metro_run *run, const metro_error *error) {
    exit_status status = report_error(error);
    const metro_result *result = run ? metro_run_result(run) : NULL;
    if (result && result->folder && result->draws > 0)
        complain(status, "the draws that were saved before this are in '%s'", result->folder);
    return status;
}
