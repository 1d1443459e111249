/* Boundaries between modes of comparable mass, as scouts or chains have shown them. The chains may
 * all drift into one mode later, and then agree; so draws must be seen on both sides of each. */
#ifndef METRO_SEARCH_DIVIDES_H
#define METRO_SEARCH_DIVIDES_H

#include <stdbool.h>
#include <stddef.h>

enum { MOST_DIVIDES = 4, MOST_SCOUTED_DIM = 16 };

/* Modes whose estimated log masses differ by less than this are comparable. */
#define COMPARABLE_MASS 4

/* The highest peak that scouts reached. No valley need divide it from the rest, and yet the chains
 * may step over it, as they do over a spike on a slab. */
typedef struct summit {
    bool found;
    double height, widths[MOST_SCOUTED_DIM];
    double share; /* Of the mass, as warm-up reckons it; 0 until then. */
} summit;

typedef struct divide_list {
    struct divide {
        size_t coordinate;
        double at;
        double log_mass; /* Of one side; infinite if it is never to be forgotten. */
    } each[MOST_DIVIDES];
    size_t count;
    summit top;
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
