#include "run/selection.h"

#include <string.h>

#include "base/spelling.h"
#include "base/text.h"

/* Spells a name as columns are named, so that "L[2, 1]" becomes "L.2.1". It ends at a comma outside
 * brackets. Returns what follows that, or NULL at the end. */
static const char *read_name(const char *at, text *name) {
    name->length = 0;
    text_append(name, "", 0);
    for (int depth = 0; *at && (depth > 0 || *at != ','); at++) {
        depth += (*at == '[') - (*at == ']');
        if (*at != ' ' && *at != ']')
            text_append(name, *at == '[' || *at == ',' ? "." : at, 1);
    }
    return *at ? at + 1 : NULL;
}

/* Whether the column is the named one, or a part of it. */
static bool is_named(const char *column, const text *name, text *scratch) {
    if (strpbrk(column, "[ ")) {
        read_name(column, scratch);
        column = scratch->failed ? column : scratch->chars;
    }
    return strncmp(column, name->chars, name->length) == 0 &&
           (!column[name->length] || column[name->length] == '.');
}

static metro_status refuse_name(const metro_target *target, const char *name, metro_error *error) {
    arena memory = {0};
    nearest_word nearest = {.typed = name};
    const char *variable = "";
    for (size_t j = 0; variable && j < target->column_count; j++) {
        const char *column = target->column_names[j];
        size_t length = strcspn(column, ".");
        if ((strlen(variable) != length || strncmp(variable, column, length) != 0) &&
            (variable = arena_string(&memory, column, length)))
            consider_word(&nearest, variable);
    }
    if (nearest.best)
        fail(error, METRO_ERROR_USAGE, "there is no '%.200s' to keep; did you mean '%s'?", name,
             nearest.best);
    else
        fail(error, METRO_ERROR_USAGE,
             "there is no '%.200s' to keep; name parameters, transformed parameters or generated "
             "quantities, with commas between them",
             name);
    arena_free(&memory);
    return METRO_ERROR_USAGE;
}

/* These are always kept, and it is no fault to ask for them. */
static bool is_samplers_own(const char *name) {
    return strcmp(name, "lp__") == 0 || strcmp(name, "accept_stat__") == 0 ||
           strcmp(name, "divergent__") == 0 || strcmp(name, "energy__") == 0;
}

metro_status select_columns(const metro_target *target, const char *keep, bool *chosen,
                            metro_error *error) {
    text name = {0}, scratch = {0};
    metro_status status = METRO_OK;
    while (keep && !status) {
        keep = read_name(keep, &name);
        bool found = false;
        for (size_t j = 0; !name.failed && j < target->column_count; j++) {
            if (is_named(target->column_names[j], &name, &scratch))
                chosen[j] = found = true;
        }
        if (name.failed || scratch.failed)
            status = fail_memory(error);
        else if (!found && !is_samplers_own(name.chars))
            status = refuse_name(target, name.chars, error);
    }
    text_free(&name);
    text_free(&scratch);
    return status;
}
