/* Making a summary, and reading it. */
#include "stats/table.h"

#include <stdlib.h>
#include <string.h>

static bool is_samplers_own(const char *name) {
    size_t length = strlen(name);
    return length > 2 && strcmp(name + length - 2, "__") == 0 && strcmp(name, "lp__") != 0;
}

static bool name_rows(metro_summary *summary, const char *const *names) {
    arena *memory = &summary->memory;
    summary->rows = ARENA_ARRAY(memory, metro_statistics, summary->columns);
    summary->missing = ARENA_ARRAY(memory, bool, summary->columns);
    summary->shown = ARENA_ARRAY(memory, size_t, summary->columns);
    summary->workspaces = ARENA_ARRAY(memory, column_workspace *, summary->threads);
    if (!summary->rows || !summary->missing || !summary->shown || !summary->workspaces)
        return false;
    for (size_t j = 0; j < summary->columns; j++) {
        summary->rows[j].name = arena_string(memory, names[j], strlen(names[j]));
        if (!summary->rows[j].name)
            return false;
        if (!is_samplers_own(names[j]))
            summary->shown[summary->shown_count++] = j;
    }
    return true;
}

metro_summary *summary_new(const char *const *names, size_t columns, int threads,
                           metro_error *error) {
    simd_level level;
    if (simd_choose(&level, error))
        return NULL;
    metro_summary *summary = malloc(sizeof *summary);
    if (summary) {
        *summary = (metro_summary){.columns = columns,
                                   .draws = SIZE_MAX,
                                   .threads = threads > 1 ? (size_t)threads : 1,
                                   .level = level};
        if (name_rows(summary, names))
            return summary;
    }
    metro_summary_free(summary);
    fail_memory(error);
    return NULL;
}

void metro_summary_free(metro_summary *summary) {
    if (!summary)
        return;
    table_release_scratch(summary);
    arena_free(&summary->memory);
    free(summary->verdict);
    free(summary);
}

metro_status summary_set_verdict(metro_summary *summary, bool passes, const char *verdict,
                                 metro_error *error) {
    char *copy = strdup(verdict);
    if (!copy)
        return fail_memory(error);
    free(summary->verdict);
    summary->verdict = copy;
    summary->passes = passes;
    return METRO_OK;
}

size_t metro_summary_size(const metro_summary *summary) {
    return summary ? summary->shown_count : 0;
}

const metro_statistics *metro_summary_row(const metro_summary *summary, size_t index) {
    return index < metro_summary_size(summary) ? &summary->rows[summary->shown[index]] : NULL;
}

size_t metro_summary_chains(const metro_summary *summary) {
    return summary ? summary->chains : 0;
}

size_t metro_summary_draws(const metro_summary *summary) {
    return summary ? summary->draws : 0;
}

bool metro_summary_passes(const metro_summary *summary) {
    return summary && summary->passes;
}

const char *metro_summary_verdict(const metro_summary *summary) {
    return summary && summary->verdict ? summary->verdict : "";
}

const char *metro_caveat_text(metro_caveat caveat) {
    switch (caveat) {
    case METRO_CAVEAT_NONE: break;
    case METRO_CAVEAT_CAPPED: return "ESS capped";
    case METRO_CAVEAT_TOO_SHORT: return "too short to tell";
    case METRO_CAVEAT_TOO_FEW: return "too few draws";
    case METRO_CAVEAT_CONSTANT: return "constant";
    case METRO_CAVEAT_FROZEN: return "chains frozen apart";
    case METRO_CAVEAT_NOT_FINITE: return "not finite";
    }
    return "";
}
