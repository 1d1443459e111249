/* Notes where set-up has put each variable of the data, so that saving them needs no copy. */
#include <string.h>

#include "ir/program/host.h"

/* An array is read into its lasting place, but a single number into scratch memory. */
void remember_datum(workspace *w, const declaration *wanted, const size_t *shape, size_t count,
                    const void *values) {
    model_origin *origin = &w->being_built->base.origin;
    model_datum datum = {.name = wanted->name, .rank = wanted->rank, .count = count};
    memcpy(datum.shape, shape, (size_t)wanted->rank * sizeof *shape);
    if (!wanted->rank)
        values = arena_copy(&origin->memory, values, sizeof(double));
    if (wanted->type == TYPE_INT)
        datum.integers = values;
    else
        datum.reals = values;
    w->complaints.failed |= (count && !values) || !origin_lend_datum(origin, datum);
}
