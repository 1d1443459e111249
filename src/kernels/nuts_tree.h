/* One chain's no-U-turn tree, grown a leaf at a time. Someone else takes the leapfrog steps. */
#ifndef METRO_KERNELS_NUTS_TREE_H
#define METRO_KERNELS_NUTS_TREE_H

#include "lanes/ops.h"
#include "lanes/stream.h"

/* The whitened momenta of some consecutive leaves. Each array runs along the coordinates, and is
 * padded with zeros to a whole number of `lanes`. */
typedef struct span {
    lanes *first, *last, *sum;
} span;

typedef struct span_ops {
    /* Adds the sum of `later` to that of `earlier`, and says whether the two together make a
     * U-turn. */
    bool (*join)(size_t blocks, const span *earlier, const span *later);
} span_ops;

SIMD_DECLARE(span_ops, span_op_table);

/* A place is the numbers of a `point`, in order. An end is a place, and then its momentum. */
static inline size_t place_size(size_t dim) {
    return 1 + 3 * dim;
}

static inline size_t end_size(size_t dim) {
    return place_size(dim) + dim;
}

static inline size_t blocks_for(size_t numbers) {
    return (numbers + LANES - 1) / LANES;
}

typedef struct nuts_tree {
    const span_ops *ops;
    size_t dim, most_depth;
    lanes *edge; /* The end that grows is lane `lane` of this. */
    int lane;
    double *far_end;
    lanes *momenta; /* The newest leaf's, and then a span for each level. */

    stream random;
    size_t leaves; /* Besides the root. */
    bool backwards;
    double *chosen, weight;        /* The place drawn from the finished doublings... */
    double *candidate, new_weight; /* ...and from the one in progress. */
    double chosen_energy, candidate_energy;
    double threshold; /* The `new_weight` at which the candidate is replaced. */
} nuts_tree;

/* The `lanes` that tree_open needs, which must have been zeros at first. */
size_t tree_memory(size_t dim, size_t most_depth);

/* For a tree whose first five fields are set. */
void tree_open(nuts_tree *tree, lanes *memory);

/* Starts again from the place `chosen`, with the tree's own lane of `momentum`. */
void tree_plant(nuts_tree *tree, const lanes *momentum, double energy, stream random);

/* Takes in the leaf at the edge, whose weight is exp(the root's energy - its own). Returns false if
 * the tree is finished, and otherwise leaves the edge at the end that grows next. */
bool tree_grow(nuts_tree *tree, double weight, double energy);

#endif
