/* A log density with its data put in: scalar operations on the coordinates, each made once. */
#ifndef METRO_IR_GRAPH_GRAPH_H
#define METRO_IR_GRAPH_GRAPH_H

#include <stdint.h>

#include "base/arena.h"
#include "ir/ops.h"

/* A node's arguments come before it, and those that it lacks are NODE_ZERO. An OP_ADD is
 * p a + q b, and is the only linear node. Coordinate i is the OP_LOAD at NODE_COORDINATES + i. */
typedef struct graph_node {
    int op, a, b, c;
    double p, q;
} graph_node;

enum { NODE_ZERO, NODE_ONE, NODE_COORDINATES };

/* A number times a node. A constant is a multiple of NODE_ONE. */
typedef struct multiple {
    double factor;
    int node;
} multiple;

/* Open addressing. A place holds an item's number plus 1, and half of its hash. */
typedef struct index_table {
    struct index_place {
        uint32_t hash;
        int item;
    } * places;
    size_t size, count;
} index_table;

typedef struct graph {
    arena *pool; /* It has an `escape`. */
    int dim;
    LIST(graph_node) nodes;
    LIST(multiple) terms; /* Their sum is the log density, but for a constant. */
    index_table known;
    int most_nodes; /* It gives up beyond these. */
    long work;      /* See graph_spend. */
} graph;

/* What graph_give_up leaves by the arena's escape with. */
enum { GRAPH_GIVEN_UP = -1 };

void graph_open(graph *g, arena *pool, int dim);
_Noreturn void graph_give_up(const graph *g);

/* Counts steps of work on the graph. Gives up after very many, or at the thread's cutoff. */
void graph_spend(graph *g, long steps);

static inline multiple graph_constant(double number) {
    return (multiple){number, NODE_ONE};
}

static inline multiple graph_whole(int node) {
    return node == NODE_ZERO ? graph_constant(0) : (multiple){1, node};
}

static inline multiple graph_scaled(multiple x, double factor) {
    return factor == 0 ? graph_constant(0) : (multiple){x.factor * factor, x.node};
}

static inline bool graph_is_coordinate(const graph *g, int node) {
    return node >= NODE_COORDINATES && node < NODE_COORDINATES + g->dim;
}

multiple graph_add(graph *g, multiple x, multiple y);
multiple graph_multiply(graph *g, multiple x, multiple y);

/* For the parts of a long sum, which nothing else will ask for. */
multiple graph_add_unshared(graph *g, multiple x, multiple y);

/* Any pure operation. */
multiple graph_apply(graph *g, opcode op, const multiple *arguments);

/* Marks what the marked nodes among the first `count` are computed from. It does not go behind
 * those in `ends`, which may be NULL. */
void graph_mark_arguments(const graph *g, bool *marks, int count, const bool *ends);

/* Turns the nodes that no term uses into constants. */
void graph_prune(graph *g);

/* The place of the first item with this hash after `previous`, which may be NULL; or else an empty
 * place, for index_fill. */
struct index_place *index_next(arena *pool, index_table *table, uint32_t hash,
                               struct index_place *previous);

static inline void index_fill(index_table *table, struct index_place *empty, uint32_t hash,
                              int item) {
    *empty = (struct index_place){hash, item + 1};
    table->count++;
}

static inline uint32_t index_hash(uint64_t x, uint64_t y) {
    uint64_t mixed = (x ^ x >> 29) * 0x9e3779b97f4a7c15 + y;
    mixed = (mixed ^ mixed >> 32) * 0xd6e8feb86659fd93;
    return (uint32_t)(mixed >> 32);
}

#endif
