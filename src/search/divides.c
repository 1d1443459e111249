#include "search/divides.h"

#include <math.h>

static const double LEAST_APART = 2.5; /* In sums of the two widths. */

void divide_modes(divide_list *list, size_t dim, const mode_extent *a, const mode_extent *b,
                  double log_mass) {
    for (const struct divide *old = list->each; old < list->each + list->count; old++) {
        if ((a[old->coordinate].centre < old->at) != (b[old->coordinate].centre < old->at))
            return;
    }
    struct divide clearest = {0};
    double furthest = 0;
    for (size_t i = 0; i < dim; i++) {
        double widths = a[i].width + b[i].width, gap = b[i].centre - a[i].centre;
        if (fabs(gap) / widths > furthest) {
            furthest = fabs(gap) / widths;
            clearest = (struct divide){i, a[i].centre + gap * a[i].width / widths, log_mass};
        }
    }
    if (furthest > LEAST_APART && list->count < MOST_DIVIDES)
        list->each[list->count++] = clearest;
}

void forget_divides(divide_list *list, double least_log_mass) {
    size_t kept = 0;
    for (size_t n = 0; n < list->count; n++) {
        if (list->each[n].log_mass >= least_log_mass)
            list->each[kept++] = list->each[n];
    }
    list->count = kept;
}
