#include "stats/median.h"

#include <math.h>
#include <stdbool.h>

/* NaN comes last. */
static bool precedes(double a, double b) {
    return a < b || (isnan(b) && !isnan(a));
}

/* Hoare's selection. */
double lower_median(double *values, size_t count) {
    ptrdiff_t low = 0, high = (ptrdiff_t)count - 1, middle = high / 2;
    while (low < high) {
        double pivot = values[middle];
        ptrdiff_t i = low, j = high;
        while (i <= j) {
            while (precedes(values[i], pivot))
                i++;
            while (precedes(pivot, values[j]))
                j--;
            if (i > j)
                break;
            double kept = values[i];
            values[i++] = values[j];
            values[j--] = kept;
        }
        low = j < middle ? i : low;
        high = middle < i ? j : high;
    }
    return values[middle];
}
