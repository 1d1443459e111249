#ifndef METRO_STATS_HISTOGRAM_H
#define METRO_STATS_HISTOGRAM_H

#include "metrolane.h"

/* Of values in rising order. */
size_t count_at_most(const double *sorted, size_t count, double limit);
void fill_histogram(const double *sorted, size_t count, unsigned char bars[METRO_HISTOGRAM_BINS]);

#endif
