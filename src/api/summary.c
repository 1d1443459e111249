/* Summaries of draws that no live run holds. */
#include "stats/summary.h"

#include <string.h>

#include "base/arguments.h"
#include "base/pool.h"
#include "diagnose/verdict.h"
#include "io/csv/draws.h"
#include "io/folder/saved_run.h"

static metro_summary *summarise(draws_view draws, const char *const *names, metro_error *error) {
    metro_summary *summary = summary_new(names, draws.columns, (int)processor_count(), error);
    if (summary &&
        (summary_complete(summary, draws, error) || diagnose_draws(summary, draws, error))) {
        metro_summary_free(summary);
        return NULL;
    }
    return summary;
}

/* Replaces the verdict, or frees the summary if it cannot. */
static metro_summary *reword(metro_summary *summary, bool passes, const char *preface,
                             const char *verdict, metro_error *error) {
    text words = {0};
    bool is_open = *preface && preface[strlen(preface) - 1] != '\n';
    text_format(&words, "%s%s%s", preface, is_open ? "\n" : "", verdict);
    if (words.failed ? fail_memory(error)
                     : summary_set_verdict(summary, passes, words.chars, error)) {
        metro_summary_free(summary);
        summary = NULL;
    }
    text_free(&words);
    return summary;
}

metro_summary *metro_summary_of_array(const double *values, size_t draws, size_t chains,
                                      size_t columns, const char *const *names,
                                      metro_error *error) {
    if ((draws && columns && CHECK_GIVEN(error, values)) || CHECK_TEXTS(error, names, columns))
        return NULL;
    return summarise((draws_view){values, draws, chains, columns, NULL}, names, error);
}

/* The run knew more than its draws show, so its own verdict stands. */
metro_summary *metro_summary_of_folder(const char *path, metro_error *error) {
    if (CHECK_GIVEN(error, path))
        return NULL;
    saved_run run;
    metro_summary *summary = NULL;
    if (!saved_run_read_draws(&run, path, error))
        summary = summarise(run.draws, run.names, error);
    if (summary && *run.result.verdict)
        summary = reword(summary, run.passed, run.result.notes, run.result.verdict, error);
    if (summary && run.damage.length)
        summary = reword(summary, metro_summary_passes(summary), run.damage.chars,
                         metro_summary_verdict(summary), error);
    saved_run_free(&run);
    return summary;
}

metro_summary *metro_summary_of_csv(const char *const *paths, size_t count, metro_error *error) {
    if (CHECK_TEXTS(error, paths, count))
        return NULL;
    csv_draws read;
    metro_summary *summary = NULL;
    if (!csv_draws_read(&read, paths, count, error))
        summary = summarise(read.draws, read.names, error);
    if (summary && read.notes.length)
        summary = reword(summary, metro_summary_passes(summary), read.notes.chars,
                         metro_summary_verdict(summary), error);
    csv_draws_free(&read);
    return summary;
}
