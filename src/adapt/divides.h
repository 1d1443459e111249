/* Boundaries between modes of comparable mass, as scouts or chains have shown them. The chains may
 * all drift into one mode later, and then agree; so draws must be seen on both sides of each. */
#ifndef METRO_ADAPT_DIVIDES_H
#define METRO_ADAPT_DIVIDES_H

#include <stddef.h>

enum { MOST_DIVIDES = 4 };

/* Modes whose estimated log masses differ by less than this are comparable. */
#define COMPARABLE_MASS 4

typedef struct divide_list {
    struct divide {
        size_t coordinate;
        double at;
        double log_mass; /* Of one side; infinite if it is never to be forgotten. */
    } each[MOST_DIVIDES];
    size_t count;
} divide_list;

typedef struct mode_extent {
    double centre, width;
} mode_extent;

/* Divides two modes in the coordinate in which they are furthest apart. Does nothing if they
 * overlap in all, if the list divides them already, or if it is full. */
void divide_modes(divide_list *list, size_t dim, const mode_extent *a, const mode_extent *b,
                  double log_mass);

void forget_divides(divide_list *list, double least_log_mass);

#endif
