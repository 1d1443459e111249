/* Chooses the block u of coordinates whose density is Gaussian, or nearly so, given the rest. */
#ifndef METRO_IR_GAUSSIAN_BLOCK_H
#define METRO_IR_GAUSSIAN_BLOCK_H

#include "ir/graph/graph.h"

/* How a node depends on the block. */
typedef enum node_degree { DEGREE_NONE, DEGREE_AFFINE, DEGREE_SQUARE, DEGREE_OTHER } node_degree;

typedef struct gaussian_block {
    int node_count;  /* The nodes of the log density. Later ones have DEGREE_NONE. */
    bool *is_member; /* By coordinate. */
    unsigned char *degrees;
    int size;
    bool has_products; /* Of its own members, in rows of data. */
} gaussian_block;

gaussian_block find_block(graph *g);

/* Call this after changing the members. */
void block_measure(gaussian_block *block, const graph *g);

/* For each coordinate, how many logs of it the log density holds: N for the scale of N rows. */
double *count_logs(const graph *g, const gaussian_block *block);

#endif
