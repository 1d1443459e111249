#include "stats/histogram.h"

#include <limits.h>
#include <math.h>

enum { BINS = METRO_HISTOGRAM_BINS, PROBES = 16 };

size_t count_at_most(const double *sorted, size_t count, double limit) {
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (sorted[middle] <= limit)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool seem_whole(const double *sorted, size_t count) {
    for (size_t i = 0; i < PROBES; i++) {
        double value = sorted[i * (count - 1) / (PROBES - 1)];
        if (value != floor(value))
            return false;
    }
    return true;
}

/* Bins of whole numbers each hold equally many of them, or the bars would alternate. */
void fill_histogram(const double *sorted, size_t count, unsigned char bars[BINS]) {
    size_t tail = count / 200, counts[BINS], most = 1;
    if (sorted[tail] == sorted[count - 1 - tail])
        tail = 0;
    sorted += tail;
    count -= 2 * tail;
    double low = sorted[0], step = sorted[count - 1] / BINS - low / BINS;
    if (seem_whole(sorted, count)) {
        step = ceil(fmin(sorted[count - 1] - low + 1, 0x1p1023) / BINS);
        low -= 0.5;
    }
    for (size_t i = 0, below = 0; i < BINS; below += counts[i++]) {
        double top = i + 1 < BINS ? low + step * (double)(i + 1) : INFINITY;
        counts[i] = count_at_most(sorted, count, top) - below;
        most = counts[i] > most ? counts[i] : most;
    }
    for (size_t i = 0; i < BINS; i++)
        bars[i] = (unsigned char)((counts[i] * UCHAR_MAX + most - 1) / most);
}
