#include "base/names.h"

#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

static uint32_t *slot_of(const name_set *set, const char *name) {
    for (size_t i = XXH64(name, strlen(name), 0);; i++) {
        uint32_t *slot = &set->slots[i & (set->slot_count - 1)];
        if (!*slot || strcmp(set->at[*slot - 1], name) == 0)
            return slot;
    }
}

size_t name_find(const name_set *set, const char *name) {
    return set->count ? (size_t)*slot_of(set, name) - 1 : NO_NAME;
}

static bool grow(name_set *set) {
    size_t slot_count = set->slot_count ? 2 * set->slot_count : 32;
    const char **at =
        slot_count <= UINT32_MAX ? realloc(set->at, slot_count / 2 * sizeof *at) : NULL;
    if (!at)
        return false;
    set->at = at;
    uint32_t *slots = calloc(slot_count, sizeof *slots);
    if (!slots)
        return false;
    free(set->slots);
    set->slots = slots;
    set->slot_count = slot_count;
    for (size_t i = 0; i < set->count; i++)
        *slot_of(set, at[i]) = (uint32_t)i + 1;
    return true;
}

size_t name_add(name_set *set, const char *name) {
    if (2 * set->count == set->slot_count && !grow(set))
        return NO_NAME;
    uint32_t *slot = slot_of(set, name);
    if (!*slot) {
        set->at[set->count++] = name;
        *slot = (uint32_t)set->count;
    }
    return *slot - 1;
}

bool find_repeated_name(const char *const *names, size_t count, const char **repeated) {
    name_set seen = {0};
    size_t number = 0;
    *repeated = NULL;
    for (size_t i = 0; i < count && number != NO_NAME && !*repeated; i++) {
        size_t before = seen.count;
        number = name_add(&seen, names[i]);
        *repeated = number < before && *names[i] ? names[i] : NULL;
    }
    name_set_free(&seen);
    return number != NO_NAME;
}

void name_set_free(name_set *set) {
    free(set->at);
    free(set->slots);
    *set = (name_set){0};
}
