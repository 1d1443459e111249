/* A set of strings, numbered in the order in which they came. It keeps their pointers. */
#ifndef METRO_BASE_NAMES_H
#define METRO_BASE_NAMES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Starts as {0}. */
typedef struct name_set {
    const char **at;
    size_t count;
    uint32_t *slots; /* A number plus one, or 0. At most half are in use. */
    size_t slot_count;
} name_set;

#define NO_NAME SIZE_MAX

/* The name's number, or NO_NAME. */
size_t name_find(const name_set *set, const char *name);

/* The name's number, which is the next one if it is new; NO_NAME if memory runs out. */
size_t name_add(name_set *set, const char *name);

/* Gives the first of `names` that repeats an earlier one, or NULL. Empty names may repeat. False if
 * memory runs out. */
bool find_repeated_name(const char *const *names, size_t count, const char **repeated);

void name_set_free(name_set *set);

#endif
