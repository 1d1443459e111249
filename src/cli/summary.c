/* The command that summarises saved draws. */
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "cli.h"

static exit_status report_summary(const request *r, const metro_summary *summary) {
    bool passes = metro_summary_passes(summary);
    metro_error error;
    if (r->json && print_json(metro_summary_to_json(summary, &error), &error))
        return EXIT_FAULT;
    if (!r->json) {
        print_size(metro_summary_chains(summary), metro_summary_draws(summary));
        printf("\n\n");
        if (print_table(summary, is_folder(r->files[0]) ? r->files[0] : NULL, r->all))
            return EXIT_FAULT;
    }
    if (!r->json || !passes)
        print_lines(metro_summary_verdict(summary), !passes);
    return passes ? EXIT_DONE : EXIT_UNTRUSTED;
}

static bool is_summary_of_run(const char *path) {
    char record[PATH_MAX];
    int folder = (int)strlen(path) - (int)strlen("summary.csv");
    return ends_with(path, "/summary.csv") &&
           snprintf(record, sizeof record, "%.*srun.json", folder, path) < (int)sizeof record &&
           access(record, F_OK) == 0;
}

exit_status run_summary(request *r) {
    if (r->file_count == 0)
        return complain(EXIT_USAGE, "'summary' needs a run folder, or CSV files of draws");
    for (size_t i = 0; r->file_count > 1 && i < r->file_count; i++) {
        if (is_folder(r->files[i]))
            return complain(EXIT_USAGE, "'%s' is a folder; give one run folder, or only CSV files",
                            r->files[i]);
    }
    if (ends_with(r->files[0], ".npy") || ends_with(r->files[0], ".json") ||
        is_summary_of_run(r->files[0]))
        return complain(
            EXIT_USAGE,
            "'summary' reads a run folder or CSV files of draws; for '%s', name its folder",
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
