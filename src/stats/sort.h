/* Sorting in linear time. */
#ifndef METRO_STATS_SORT_H
#define METRO_STATS_SORT_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

static inline uint64_t bits_of(double x) {
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

/* Each array has room for all the values. */
typedef struct sorter {
    double *sorted;  /* The result, ascending. Zeros lose their sign, so ties have equal bits. */
    uint32_t *order; /* Where each sorted value came from. */
    uint32_t *keys, *places;
    uint64_t *items;
} sorter;

/* The values are finite, and `least` < `most` are their extremes. */
void sort_values(const sorter *s, const double *values, size_t count, double least, double most);

#endif
