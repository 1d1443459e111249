#ifndef METRO_STATS_MEDIAN_H
#define METRO_STATS_MEDIAN_H

#include <stddef.h>

/* The middle value, or the lower of the two. Reorders the values, among which NaN is the greatest.
 */
double lower_median(double *values, size_t count);

#endif
