/* Exports and reports, of a run that was sampled here or loaded from its folder. */
#include <string.h>
#include <sys/stat.h>

#include "base/arguments.h"
#include "io/export/export.h"
#include "io/whole_file.h"
#include "report/report.h"
#include "run/density_grid.h"
#include "run/run.h"

metro_status metro_run_export(const metro_run *run, metro_export_format format, const char *path,
                              metro_error *error) {
    TRY(CHECK_GIVEN(error, run));
    saved_run saved = run_as_saved(run);
    if (!path || !*path || (unsigned)format > METRO_EXPORT_CSV)
        return fail(error, METRO_ERROR_USAGE, "an export needs a path, and one of the formats");
    if (!saved.draws.values || saved.draws.draws == 0)
        return fail(error, METRO_ERROR_DATA, "the run holds no draws to export");
    return (format == METRO_EXPORT_CSV ? export_tidy : export_stan)(&saved, path, error);
}

static bool is_report(const char *path) {
    struct stat facts;
    FILE *file = lstat(path, &facts) == 0 && S_ISREG(facts.st_mode) ? fopen(path, "rbe") : NULL;
    if (!file)
        return false;
    char opening[sizeof REPORT_OPENING] = {0};
    size_t length = fread(opening, 1, sizeof opening - 1, file);
    (void)fclose(file);
    return length > 0 && strcmp(opening, REPORT_OPENING) == 0;
}

/* The draws are of use without their labels, so damage to those only gets a note. */
static metro_status report_with_levels(const metro_run *run, saved_run saved,
                                       const metro_summary *summary, text *page,
                                       metro_error *error) {
    metro_error damage = {0};
    metro_levels *loaded =
        run->target ? NULL : metro_levels_of_folder(saved.result.folder, &damage);
    text notes = {0};
    if (damage.status) {
        text_format(&notes, "%s%sThe levels cannot be shown: %s", saved.result.notes,
                    *saved.result.notes ? "\n" : "", damage.message);
        saved.result.notes = notes.chars;
    }
    density_grid grid;
    metro_status status =
        notes.failed || damage.status == METRO_ERROR_MEMORY
            ? fail_memory(error)
            : report_write(&saved, summary, run->target ? run->target->levels : loaded,
                           density_grid_of(&grid, run), page, error);
    text_free(&notes);
    metro_levels_free(loaded);
    return status;
}

/* A run that is still going, or that failed, has draws and no summary. */
static metro_status compose_report(const metro_run *run, text *page, metro_error *error) {
    saved_run saved = run_as_saved(run);
    draws_view draws = saved.draws;
    const metro_summary *summary = metro_run_summary(run);
    metro_summary *made = NULL;
    if (!summary && draws.draws > 0 &&
        !(summary = made = metro_summary_of_array(draws.values, draws.draws, draws.chains,
                                                  draws.columns, saved.names, error)))
        return error ? error->status : METRO_ERROR_MEMORY;
    metro_status status = report_with_levels(run, saved, summary, page, error);
    metro_summary_free(made);
    return status;
}

static metro_status write_report(const metro_run *run, const char *path, bool replace,
                                 metro_error *error) {
    whole_file file;
    text page = {0};
    metro_status status = whole_file_open(&file, path, replace, error);
    if (!status && !(status = compose_report(run, &page, error)))
        status = whole_file_write(&file, &page, error);
    text_free(&page);
    return whole_file_close(&file, status, error);
}

/* The folder's own report is always replaced, and so a link in its place is never followed. */
metro_status metro_run_report(const metro_run *run, const char *path, metro_error *error) {
    TRY(CHECK_GIVEN(error, run));
    const char *folder = metro_run_result(run)->folder;
    if (path ? !*path : !folder)
        return fail(error, METRO_ERROR_USAGE, "a report needs a path, or a run that has a folder");
    if (path)
        return write_report(run, path, is_report(path), error);
    text own = {0};
    text_format(&own, "%s/" METRO_REPORT_FILE, folder);
    metro_status status =
        own.failed ? fail_memory(error) : write_report(run, own.chars, true, error);
    text_free(&own);
    return status;
}
