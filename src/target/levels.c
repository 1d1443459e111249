#include "target/levels.h"

#include <stdlib.h>
#include <string.h>

#include "base/ascii.h"
#include "target/target.h"

bool levels_add_list(metro_levels *levels, metro_labels list) {
    arena *pool = &levels->pool;
    metro_labels *lists = arena_grow(pool, levels->lists, levels->list_count, sizeof *lists);
    const char **at = ARENA_ARRAY(pool, const char *, list.count);
    const char *source = arena_string(pool, list.source, strlen(list.source));
    bool kept = lists && at && source;
    for (size_t k = 0; kept && k < list.count; k++)
        kept = (at[k] = arena_string(pool, list.at[k], strlen(list.at[k])));
    if (kept) {
        levels->lists = lists;
        lists[levels->list_count++] = (metro_labels){source, at, list.count};
    }
    return kept;
}

bool levels_add_index(metro_levels *levels, labelled_index index) {
    labelled_index *indexes =
        arena_grow(&levels->pool, levels->indexes, levels->index_count, sizeof *indexes);
    index.variable = arena_string(&levels->pool, index.variable, strlen(index.variable));
    if (!indexes || !index.variable)
        return false;
    levels->indexes = indexes;
    indexes[levels->index_count++] = index;
    return true;
}

void metro_levels_free(metro_levels *levels) {
    if (levels)
        arena_free(&levels->pool);
    free(levels);
}

static const metro_labels *find(const metro_levels *levels, const char *variable, size_t length,
                                int dimension) {
    for (int k = 0; levels && k < levels->index_count; k++) {
        const labelled_index *index = &levels->indexes[k];
        if (index->dimension == dimension && strncmp(index->variable, variable, length) == 0 &&
            !index->variable[length])
            return &levels->lists[index->list];
    }
    return NULL;
}

const metro_labels *metro_levels_find(const metro_levels *levels, const char *variable,
                                      int dimension) {
    return variable ? find(levels, variable, strlen(variable), dimension) : NULL;
}

/* Appends the whole characters that fit. If some do not, nothing more will. */
static void append_cut(char *label, size_t *size, const char *chars) {
    size_t used = strlen(label), length = strlen(chars);
    if (used + length >= *size) {
        for (length = *size - 1 - used; length > 0 && continues_character(chars[length]);)
            length--;
        *size = used + length + 1;
    }
    memcpy(label + used, chars, length);
    label[used + length] = '\0';
}

bool metro_levels_label(const metro_levels *levels, const char *column, char *label, size_t size) {
    if (!label || size == 0)
        return false;
    column = column ? column : "";
    size_t stem = strcspn(column, ".[");
    bool found = false;
    *label = '\0';
    char *at = (char *)column + stem;
    for (int d = 0; *at && at[1] >= '1' && at[1] <= '9'; d++) {
        size_t index = strtoull(at + 1, &at, 10);
        const metro_labels *labels = find(levels, column, stem, d);
        if (!labels || index > labels->count)
            continue;
        append_cut(label, &size, found ? ", " : "");
        append_cut(label, &size, labels->at[index - 1]);
        found = true;
    }
    return found;
}

const metro_levels *metro_target_levels(const metro_target *target) {
    return target ? target->levels : NULL;
}

const char *metro_target_data_notes(const metro_target *target) {
    return target && target->origin.data_notes ? target->origin.data_notes : "";
}
