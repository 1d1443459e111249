/* Exports and reports, of a run that was sampled here or loaded from its folder. */
#include <fcntl.h>

#include <string.h>

#include "base/arguments.h"
#include "io/export/export.h"
#include "io/whole_file.h"
#include "report/report.h"
#include "run/density_grid.h"
#include "run/run.h"
#include "stan/integer_columns.h"

metro_status metro_run_integer_columns(const metro_run *run, bool *is_integer, metro_error *error) {
    TRY(CHECK_GIVEN(error, run, is_integer));
    saved_run saved = run_as_saved(run);
    memset(is_integer, false, saved.result.column_count * sizeof *is_integer);
    if (saved.model.kind != ORIGIN_STAN)
        return METRO_OK;
    return mark_integer_columns(saved.model.files->chars, saved.names, saved.result.column_count,
                                is_integer, error);
}

metro_status metro_run_export(const metro_run *run, metro_export_format format, const char *path,
                              metro_error *error) {
    TRY(CHECK_GIVEN(error, run));
    saved_run saved = run_as_saved(run);
    if (!path || !*path || (unsigned)format > METRO_EXPORT_CSV)
        return fail(error, METRO_ERROR_USAGE, "an export needs a path, and one of the formats");
    if (!saved.draws.values || saved.draws.draws == 0)
        return fail(error, METRO_ERROR_DATA, "the run holds no draws to export");
    TRY(check_not_reserved(path, error));
    return (format == METRO_EXPORT_CSV ? export_tidy : export_stan)(&saved, path, error);
}

/* The draws are of use without their labels or their model, so damage to those only gets a note. */
static metro_status report_with_levels(const metro_run *run, saved_run saved,
                                       const metro_summary *summary, text *page,
                                       metro_error *error) {
    metro_error unread = {0};
    metro_levels *loaded =
        run->target ? NULL : metro_levels_of_folder(saved.result.folder, &unread);
    text notes = {0};
    text_format(&notes, "%s", saved.result.notes);
    if (saved.damage.length)
        text_format(&notes, "%s%s", notes.length ? "\n" : "", saved.damage.chars);
    if (unread.status)
        text_format(&notes, "%sThe levels cannot be shown: %s", notes.length ? "\n" : "",
                    unread.message);
    saved.result.notes = notes.length ? notes.chars : "";
    density_grid grid;
    metro_status status =
        notes.failed || unread.status == METRO_ERROR_MEMORY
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

/* Nobody named this path, so a link or a pipe in its place is not written through. */
static metro_status write_in_folder(const metro_run *run, const char *path, metro_error *error) {
    file_owner owner = owner_of_report(AT_FDCWD, path);
    if (owner == OWNER_USER)
        return fail(error, METRO_ERROR_FILE,
                    "'%s' is not a report as metrolane wrote it, and is never overwritten; name "
                    "another file, or move it",
                    path);
    return write_report(run, path, owner == OWNER_RUN, error);
}

metro_status metro_run_report(const metro_run *run, const char *path, metro_error *error) {
    TRY(CHECK_GIVEN(error, run));
    const char *folder = metro_run_result(run)->folder;
    if (path ? !*path : !folder)
        return fail(error, METRO_ERROR_USAGE, "a report needs a path, or a run that has a folder");
    if (path) {
        TRY(check_not_reserved(path, error));
        return write_report(run, path, owner_of_report(AT_FDCWD, path) == OWNER_RUN, error);
    }
    text own = {0};
    text_format(&own, "%s/" METRO_REPORT_FILE, folder);
    metro_status status = own.failed ? fail_memory(error) : write_in_folder(run, own.chars, error);
    text_free(&own);
    return status;
}
