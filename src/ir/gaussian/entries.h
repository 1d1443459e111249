/* The block's log density as r'u - u'Qu/2, with each entry of r and Q a sum of constants times
 * nodes. */
#ifndef METRO_IR_GAUSSIAN_ENTRIES_H
#define METRO_IR_GAUSSIAN_ENTRIES_H

#include "ir/gaussian/forms.h"

/* Coordinates, with column <= row. The row of an entry of r is OFFSET. */
typedef struct matrix_entry {
    int row, column, node;
    double exact; /* Its constant, before the stand-in adds to it. */
} matrix_entry;

/* A coefficient of the stand-in adds this multiple of itself to an entry's constant. */
typedef struct entry_share {
    int coefficient, entry;
    double factor;
} entry_share;

typedef struct entry_list {
    LIST(matrix_entry) entries;
    entry_share *shares;
    size_t share_count;
    int border_size; /* Coordinates from dim on: the long sums and their multipliers. */
} entry_list;

/* The shares go to `kept`. */
entry_list gather_entries(graph *g, const density_forms *forms, arena *kept);

#endif
