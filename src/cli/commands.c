#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "cli.h"

enum { LONGEST_STEM = 200 };

/* Lines that report trouble go to standard error, after whatever was printed before them. */
static void print_lines(const char *lines, bool trouble) {
    if (!*lines)
        return;
    FILE *out = trouble ? stderr : stdout;
    if (trouble)
        (void)fflush(stdout);
    print_safely(out, lines);
    (void)fputc('\n', out);
}

static void print_settings(const metro_result *result) {
    printf("%s: %zu chain%s x %zu draws, after %" PRIu64 " iterations of warm-up", result->sampler,
           result->chains, result->chains == 1 ? "" : "s", result->draws, result->warmup);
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

static exit_status report_run(const request *r, const metro_run *run, double seconds) {
    const metro_result *result = metro_run_result(run);
    bool good = result->outcome == METRO_CONVERGED || result->outcome == METRO_APPROXIMATE;
    if (!r->quiet && metro_run_summary(run)) {
        print_settings(result);
        if (print_table(metro_run_summary(run), result->folder, r->all))
            return EXIT_FAULT;
    }
    print_lines(result->notes, r->quiet);
    if (!r->quiet || result->outcome != METRO_CONVERGED)
        print_lines(result->verdict, r->quiet || !good);
    if (result->folder && (!r->quiet || !r->options.output)) {
        printf("Saved in '");
        print_safely(stdout, result->folder);
        printf("' after %.*f s.\n", seconds < 1 ? 3 : 1, seconds);
    }
    if (result->outcome == METRO_INTERRUPTED)
        return complain(EXIT_INTERRUPTED, "'metrolane resume' goes on with '%s'", result->folder);
    return good ? EXIT_DONE : EXIT_UNTRUSTED;
}

static exit_status report_failed_run(const metro_run *run, const metro_error *error) {
    exit_status status = report_error(error);
    const metro_result *result = run ? metro_run_result(run) : NULL;
    if (result && result->folder && result->draws > 0)
        complain(status, "the draws that were saved before this are in '%s'", result->folder);
    return status;
}

metro_options attended_options(const request *r) {
    metro_options options = r->options;
    if (!r->quiet)
        show_progress_if_terminal(&options);
    options.interrupt = defer_interrupts();
    return options;
}

exit_status finish_and_report(const request *r, metro_run *run, metro_error *error,
                              double started) {
    uint64_t before = run ? metro_run_result(run)->iterations : 0;
    bool finished = run && metro_run_finish(run, error) == METRO_OK;
    erase_progress();
    if (finished && before && metro_run_result(run)->iterations == before && !r->quiet &&
        r->options.max_time == 0 && metro_run_result(run)->outcome != METRO_INTERRUPTED)
        puts("The run had finished, so nothing was drawn. A larger --ess or --draws extends it.\n");
    exit_status status =
        finished ? report_run(r, run, clock_seconds() - started) : report_failed_run(run, error);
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

/* Data that cannot be read do not hide the faults of the model. */
exit_status run_check(request *r) {
    if (r->file_count == 0 || ends_with(r->files[0], ".c"))
        return complain(EXIT_USAGE, "'check' needs a Stan program, and then any data");
    exit_status status = check_files(r);
    if (status)
        return status;
    metro_error error;
    metro_data *data = NULL;
    bool has_data = r->file_count > 1 || r->data_option_count > 0;
    if (has_data && !(data = load_data(r, &error)))
        status = report_error(&error);
    if (metro_check_stan_file(r->files[0], data, &error))
        status = report_error(&error);
    metro_data_free(data);
    if (!status)
        puts(has_data ? "No fault found in the model or its data."
                      : "No fault found in the model. No data were given to check.");
    return status;
}

static exit_status print_json(char *json, const metro_error *error) {
    if (!json)
        return report_error(error);
    (void)fputs(json, stdout);
    free(json);
    return EXIT_DONE;
}

exit_status run_logp(request *r) {
    if (!r->points)
        return complain(EXIT_USAGE, "'logp' needs --at POINTS.json; see 'metrolane logp --help'");
    metro_error error;
    metro_target *target = NULL;
    exit_status status = load_target(r, &target);
    if (!status)
        status = print_json(metro_points_evaluate(target, r->points, &error), &error);
    metro_target_free(target);
    return status;
}

static bool is_folder(const char *path) {
    struct stat facts;
    return stat(path, &facts) == 0 && S_ISDIR(facts.st_mode);
}

static exit_status report_summary(const request *r, const metro_summary *summary) {
    bool passes = metro_summary_passes(summary);
    metro_error error;
    if (r->json && print_json(metro_summary_to_json(summary, &error), &error))
        return EXIT_FAULT;
    if (!r->json) {
        size_t chains = metro_summary_chains(summary);
        printf("%zu chain%s x %zu draws\n\n", chains, chains == 1 ? "" : "s",
               metro_summary_draws(summary));
        if (print_table(summary, is_folder(r->files[0]) ? r->files[0] : NULL, r->all))
            return EXIT_FAULT;
    }
    if (!r->json || !passes)
        print_lines(metro_summary_verdict(summary), !passes);
    return passes ? EXIT_DONE : EXIT_UNTRUSTED;
}

exit_status run_summary(request *r) {
    if (r->file_count == 0)
        return complain(EXIT_USAGE, "'summary' needs a run folder, or CSV files of draws");
    for (size_t i = 0; r->file_count > 1 && i < r->file_count; i++) {
        if (is_folder(r->files[i]))
            return complain(EXIT_USAGE, "'%s' is a folder; give one run folder, or only CSV files",
                            r->files[i]);
    }
    if (ends_with(r->files[0], ".npy") || ends_with(r->files[0], ".json"))
        return complain(EXIT_USAGE,
                        "'summary' reads a run folder or CSV files; for '%s', name its folder",
                        r->files[0]);
    metro_error error;
    metro_summary *summary =
        is_folder(r->files[0])
            ? metro_summary_of_folder(r->files[0], &error)
            : metro_summary_of_csv((const char *const *)r->files, r->file_count, &error);
    exit_status status = summary ? report_summary(r, summary) : report_error(&error);
    metro_summary_free(summary);
    return status;
}
