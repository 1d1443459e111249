/* The commands that turn a run folder into files for other people and tools. */
#include <string.h>

#include "cli.h"

bool is_piped(const request *r) {
    return r->options.output && strcmp(r->options.output, "-") == 0;
}

static const char *destination(const request *r) {
    return is_piped(r) ? "/dev/stdout" : r->options.output;
}

static exit_status load_folder(const request *r, const char *command, metro_run **run) {
    if (r->file_count != 1)
        return complain(EXIT_USAGE, "'%s' needs one run folder; see 'metrolane %s --help'", command,
                        command);
    metro_error error;
    *run = metro_run_load(r->files[0], NULL, &error);
    if (*metro_run_damage(*run))
        complain(EXIT_DONE, "%s", metro_run_damage(*run));
    return *run ? EXIT_DONE : report_error(&error);
}

static exit_status choose_format(const request *r, metro_export_format *format) {
    const char *path = r->options.output;
    if (!path)
        return complain(EXIT_USAGE, "'export' needs -o PATH; see 'metrolane export --help'");
    bool tidy = r->format ? strcmp(r->format, "csv") == 0 : is_piped(r) || ends_with(path, ".csv");
    if (!tidy && r->format && strcmp(r->format, "stan-csv") != 0)
        return complain(EXIT_USAGE, "--format takes stan-csv or csv, not '%s'", r->format);
    if (!tidy && is_piped(r))
        return complain(EXIT_USAGE, "stan-csv has a file for each chain, so name a folder with -o");
    *format = tidy ? METRO_EXPORT_CSV : METRO_EXPORT_STAN_CSV;
    return EXIT_DONE;
}

static void announce_export(const request *r, metro_export_format format,
                            const metro_result *said) {
    printf("Wrote ");
    print_size(said->chains, said->draws);
    printf(" %s '", format == METRO_EXPORT_CSV             ? "to"
                    : ends_with(r->options.output, ".csv") ? "to numbered files named after"
                                                           : "to the folder");
    print_safely(stdout, r->options.output);
    puts("'.");
}

exit_status run_export(request *r) {
    metro_export_format format = METRO_EXPORT_CSV;
    metro_run *run = NULL;
    metro_error error;
    exit_status status = choose_format(r, &format);
    if (status || (status = load_folder(r, "export", &run)))
        return status;
    const metro_result *result = metro_run_result(run);
    if (metro_run_export(run, format, destination(r), &error))
        status = report_error(&error);
    else if (!r->quiet && !is_piped(r))
        announce_export(r, format, result);
    if (!status && !is_trusted(result))
        complain(status, "these draws should not be trusted yet; 'metrolane summary' says why");
    metro_run_free(run);
    return status;
}

exit_status run_report(request *r) {
    metro_run *run = NULL;
    metro_error error;
    exit_status status = load_folder(r, "report", &run);
    if (!status && metro_run_report(run, destination(r), &error))
        status = report_error(&error);
    if (!status && !r->quiet && !is_piped(r)) {
        const char *path = r->options.output ? r->options.output : r->files[0];
        printf("Wrote '");
        print_safely(stdout, path);
        printf("%s'.\n", r->options.output      ? ""
                         : ends_with(path, "/") ? METRO_REPORT_FILE
                                                : "/" METRO_REPORT_FILE);
    }
    metro_run_free(run);
    return status;
}
