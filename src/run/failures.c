#include "run/failures.h"

#include <inttypes.h>
#include <string.h>

#include "base/ascii.h"

static size_t place_length(const char *words) {
    const char *end = strstr(words, ": ");
    return end ? (size_t)(end - words) + 1 : strlen(words);
}

static void count_cause(failure_counts *seen, const failure_cause *cause) {
    for (failure_cause *known = seen->causes; known < seen->causes + MOST_CAUSES; known++) {
        if (!known->count)
            format_into(known->words, sizeof known->words, "%s", cause->words);
        if (strncmp(known->words, cause->words, place_length(cause->words)) == 0) {
            known->count += cause->count;
            return;
        }
    }
}

static const char *after_name(const char *message, const char *name) {
    size_t length = name ? strlen(name) : 0;
    return length && strncmp(message, name, length) == 0 && message[length] == ':'
               ? message + length + 1
               : NULL;
}

/* The model's own file goes unnamed, since it has another name once the run is resumed. */
void failures_add(failure_counts *seen, const model_origin *model, const char *message) {
    const char *rest = after_name(message, model->title);
    rest = rest || !model->file_count ? rest : after_name(message, model->files->name);
    const char *lead = rest ? "line " : "", *words = rest ? rest : message;
    failure_cause cause = {.count = 1};
    size_t length = strcspn(words, "\n"), room = sizeof cause.words - strlen(lead) - 1;
    for (length = length < room ? length : room; length && continues_character(words[length]);)
        length--;
    format_into(cause.words, sizeof cause.words, "%s%.*s", lead, (int)length, words);
    seen->count++;
    count_cause(seen, &cause);
}

void failures_merge(failure_counts *seen, const failure_counts *more) {
    seen->count += more->count;
    for (size_t i = 0; i < MOST_CAUSES && more->causes[i].count; i++)
        count_cause(seen, &more->causes[i]);
}

void failures_describe(const failure_counts *seen, uint64_t counted, uint64_t draws, text *out) {
    if (!seen->count)
        return;
    text_format(out,
                "Generated quantities failed, and are NaN, in %" PRIu64 " of the %s%" PRIu64
                " draws. Leaving those out would bias the rest.\n",
                seen->count, counted < draws ? "last " : "", counted);
    uint64_t others = seen->count;
    for (const failure_cause *cause = seen->causes;
         cause < seen->causes + MOST_CAUSES && cause->count; others -= cause++->count)
        text_format(out, "  %" PRIu64 " like this, at %s\n", cause->count, cause->words);
    if (others)
        text_format(out, "  %" PRIu64 " elsewhere, or before the run was resumed\n", others);
}
