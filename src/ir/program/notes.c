#include "ir/program/notes.h"

#include <limits.h>
#include <string.h>

static int carry_count(notes *n, int count) {
    return (int)carry_number(&n->bytes, (size_t)count, INT_MAX);
}

static void carry_string(notes *n, const char **string) {
    size_t length = carry_number(&n->bytes, n->bytes.from ? 0 : strlen(*string), INT_MAX);
    if (n->bytes.from)
        *string = arena_alloc(n->pool, length + 1, 1);
    carry(&n->bytes, (char *)*string, length);
}

static void carry_file(notes *n, const source_file **file) {
    n->bytes.failed |= *file && *file != n->source;
    if (carry_count(n, *file != NULL) && n->bytes.from)
        *file = n->source;
}

void carry_outline(notes *n, array_program *outline) {
    int count = carry_count(n, outline->declarations.count);
    if (n->bytes.from) {
        outline->declarations.at = ARENA_ARRAY(n->pool, declaration, count);
        outline->declarations.count = count;
    }
    CARRY(&n->bytes, outline->global_count);
    for (int k = 0; k < count; k++) {
        declaration *each = &outline->declarations.at[k];
        CARRY_STRUCT(&n->bytes, each, APART(each->name), APART(each->where.file));
        carry_string(n, &each->name);
        carry_file(n, &each->where.file);
    }
}

void carry_unit(notes *n, c_unit *unit) {
    CARRY_STRUCT(&n->bytes, unit, APART(unit->source), APART(unit->sites));
    for (int k = 0, count = carry_count(n, unit->sites.count); k < count; k++) {
        if (n->bytes.from)
            LIST_PUSH(n->pool, unit->sites, ARENA_NEW(n->pool, fault_site));
        fault_site *site = (fault_site *)unit->sites.at[k];
        CARRY_STRUCT(&n->bytes, site, APART(site->message), APART(site->where.file));
        carry_string(n, &site->message);
        carry_file(n, &site->where.file);
    }
}
