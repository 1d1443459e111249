#include "diagnose/findings.h"

#include <string.h>

#define KIND_ROW(KIND, name, role) {#name, role},
static const struct {
    const char *name;
    finding_role role;
} kinds[] = {FINDINGS(KIND_ROW)};

static bool copy_names(arena *memory, const finding *one, metro_finding *out) {
    const char **names = ARENA_ARRAY(memory, const char *, MOST_NAMED);
    out->variables = names;
    for (size_t i = 0; names && i < MOST_NAMED && one->names[i]; out->variable_count = ++i) {
        if (!(names[i] = arena_string(memory, one->names[i], strlen(one->names[i]))))
            return false;
    }
    return names;
}

bool findings_add(findings *found, const evidence *seen, finding one) {
    arena *memory = &found->memory;
    text words = {0};
    word_finding(&one, seen, &words);
    metro_finding made = {.kind = kinds[one.kind].name,
                          .fails = kinds[one.kind].role != NOTE,
                          .message =
                              words.failed ? NULL : arena_string(memory, words.chars, words.length),
                          .value_count = one.value_count,
                          .values = arena_copy(memory, one.values, sizeof one.values)};
    text_free(&words);
    metro_finding *each = arena_grow(memory, found->each, (int)found->count, sizeof made);
    found->failed |= !each || !made.message || !made.values || !copy_names(memory, &one, &made);
    if (!found->failed) {
        found->is_halted |= !found->count && kinds[one.kind].role == HALT;
        found->each = each;
        found->each[found->count++] = made;
    }
    return made.fails;
}

bool findings_pass(const findings *found) {
    for (size_t i = 0; i < found->count; i++) {
        if (found->each[i].fails)
            return false;
    }
    return !found->failed;
}

void findings_free(findings *found) {
    arena_free(&found->memory);
    *found = (findings){0};
}
