/* The commands that sample: one starts a run, and the other goes on with a saved one. */
#include <stdlib.h>

#include "cli.h"

enum { LONGEST_STEM = 200 };

static metro_options attended_options(const request *r) {
    metro_options options = r->options;
    show_progress(&options, r->quiet);
    options.interrupt = defer_interrupts();
    return options;
}

/* Frees `run`, which is NULL after `error`. */
static exit_status finish_and_report(const request *r, metro_run *run, metro_error *error,
                                     double started) {
    uint64_t before = run ? metro_run_result(run)->iterations : 0;
    bool finished = run && metro_run_finish(run, error) == METRO_OK;
    erase_progress();
    if (finished && before && metro_run_result(run)->iterations == before && !r->quiet &&
        r->options.max_time == 0 && metro_run_result(run)->outcome != METRO_INTERRUPTED)
        puts("The run had finished, so nothing was drawn. A larger --ess or --draws extends it.\n");
    exit_status status =
        finished ? report_run(r, run, clock_seconds() - started) : report_failed_run(run, error);
    if (!finished && error->status == METRO_ERROR_COMPILER && *defer_interrupts())
        status = EXIT_INTERRUPTED;
    metro_run_free(run);
    return status;
}

static exit_status sample_target(const request *r, const metro_target *target, double started) {
    metro_options options = attended_options(r);
    char stem[LONGEST_STEM], *command = command_line(r);
    name_after_model(r, stem, sizeof stem);
    options.output_stem = stem;
    metro_error error;
    metro_run *run =
        metro_run_new_saving(target, &options, &(metro_saving){r->keep, command}, &error);
    free(command);
    return finish_and_report(r, run, &error, started);
}

exit_status run_sample(request *r) {
    double started = clock_seconds();
    prepare_heap();
    if (r->options.mixture && r->options.move_count == 0 && r->options.sampler != METRO_SAMPLER_MH)
        return complain(EXIT_USAGE,
                        "--mixture needs kernels to choose from; give each with --move");
    if (is_piped(r))
        return complain(EXIT_USAGE, "a run is a folder; 'metrolane export FOLDER -o -' prints one");
    if (!r->options.fixed_seed) /* Transformed data and the chains share one seed. */
        r->options.seed = metro_fresh_seed();
    r->options.fixed_seed = true;
    metro_target *target = NULL;
    exit_status status = load_target(r, &target);
    if (!status && !r->quiet)
        print_data_notes(target);
    if (!status)
        status = sample_target(r, target, started);
    metro_target_free(target);
    return status;
}

exit_status run_resume(request *r) {
    double started = clock_seconds();
    if (r->file_count != 1)
        return complain(EXIT_USAGE, "'resume' needs one run folder; see 'metrolane resume --help'");
    prepare_heap();
    metro_error error;
    r->options.output = r->files[0];
    metro_target *target = make_shared_target(r, &error);
    if (!target) {
        (void)report_error(&error);
        return EXIT_FAULT;
    }
    metro_options options = attended_options(r);
    metro_run *run = metro_run_resume(r->files[0], target, &options, &error);
    exit_status status = finish_and_report(r, run, &error, started);
    metro_target_free(target);
    return status;
}
