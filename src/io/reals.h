#ifndef METRO_IO_REALS_H
#define METRO_IO_REALS_H

#include <stdbool.h>
#include <stdlib.h>

/* A growing array. Starts as {0}; release `at` with free(). */
typedef struct reals {
    double *at;
    size_t count, capacity;
} reals;

/* The place for `extra` more numbers, which are counted already; NULL if memory runs out. */
static inline double *reals_extend(reals *list, size_t extra) {
    if (list->count + extra >= list->capacity) {
        size_t capacity = 2 * list->capacity + extra + 1;
        double *at = realloc(list->at, capacity * sizeof *at);
        if (!at)
            return NULL;
        list->at = at;
        list->capacity = capacity;
    }
    list->count += extra;
    return list->at + list->count - extra;
}

static inline bool reals_push(reals *list, double value) {
    double *place = reals_extend(list, 1);
    if (place)
        *place = value;
    return place != NULL;
}

#endif
