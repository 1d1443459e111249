#include "stats/median.h"

#include <math.h>
#include <stdlib.h>

static int compare(const void *first, const void *second) {
    double a = *(const double *)first, b = *(const double *)second;
    return isnan(a) || isnan(b) ? !!isnan(a) - !!isnan(b) : (a > b) - (a < b);
}

double lower_median(double *values, size_t count) {
    qsort(values, count, sizeof *values, compare);
    return values[(count - 1) / 2];
}
