/* What the indexes of variables stand for. */
#ifndef METRO_TARGET_LEVELS_H
#define METRO_TARGET_LEVELS_H

#include "base/arena.h"

/* In place of a dimension: the values of a variable that was coded from text. */
enum { CODED_VALUES = -1 };

typedef struct labelled_index {
    const char *variable;
    int dimension, list;
} labelled_index;

struct metro_levels {
    arena pool;
    metro_labels *lists;
    labelled_index *indexes;
    int list_count, index_count;
};

/* These copy what they are given, and return false if memory runs out. */
bool levels_add_list(metro_levels *levels, metro_labels list);
bool levels_add_index(metro_levels *levels, labelled_index index);

#endif
