/* The recursion of Hoffman and Gelman (2014) as a binary counter. With the root as leaf 0, a span
 * of 2^j leaves waits at level j for the next of its size, so leaf n closes one span for each
 * trailing 1 of n. The draw is multinomial within a doubling, and favours the new half between
 * doublings (Betancourt 2017, appendix A.3). */
#include "kernels/nuts_tree.h"

#include <string.h>

static size_t momenta_memory(size_t dim, size_t most_depth) {
    return (1 + 3 * most_depth) * blocks_for(dim);
}

size_t tree_memory(size_t dim, size_t most_depth) {
    return momenta_memory(dim, most_depth) + blocks_for(end_size(dim) + 2 * place_size(dim));
}

void tree_open(nuts_tree *tree, lanes *memory) {
    tree->momenta = memory;
    tree->far_end = (double *)(memory + momenta_memory(tree->dim, tree->most_depth));
    tree->chosen = tree->far_end + end_size(tree->dim);
    tree->candidate = tree->chosen + place_size(tree->dim);
}

static span span_at(const nuts_tree *tree, size_t level) {
    size_t blocks = blocks_for(tree->dim);
    lanes *first = tree->momenta + (1 + 3 * level) * blocks;
    return (span){first, first + blocks, first + 2 * blocks};
}

static span newest_leaf(const nuts_tree *tree) {
    lane_get(tree->edge + place_size(tree->dim), tree->lane, tree->dim, (double *)tree->momenta);
    return (span){tree->momenta, tree->momenta, tree->momenta};
}

static void store_span(const nuts_tree *tree, size_t level, span made) {
    span stored = span_at(tree, level);
    for (size_t b = 0; b < blocks_for(tree->dim); b++) {
        stored.first[b] = made.first[b];
        stored.last[b] = made.last[b];
        stored.sum[b] = made.sum[b];
    }
}

static bool toss(nuts_tree *tree) {
    return stream_uniform(&tree->random) < 0.5;
}

void tree_plant(nuts_tree *tree, const lanes *momentum, double energy, stream random) {
    size_t place = place_size(tree->dim);
    memcpy(tree->far_end, tree->chosen, place * sizeof(double));
    lane_get(momentum, tree->lane, tree->dim, tree->far_end + place);
    lane_put(tree->edge, tree->lane, end_size(tree->dim), tree->far_end);
    store_span(tree, 0, newest_leaf(tree));
    tree->random = random;
    tree->leaves = 0;
    tree->chosen_energy = energy;
    tree->weight = 1;
    tree->new_weight = tree->threshold = 0;
    tree->backwards = toss(tree);
}

/* A leaf that is picked when the weights total W is still the pick at W' with probability W / W'.
 * So one uniform says when it will be replaced, and most leaves need none. */
static void offer_leaf(nuts_tree *tree, double weight, double energy) {
    tree->new_weight += weight;
    if (tree->new_weight <= tree->threshold)
        return;
    lane_get(tree->edge, tree->lane, place_size(tree->dim), tree->candidate);
    tree->candidate_energy = energy;
    tree->threshold = tree->new_weight / stream_uniform(&tree->random);
}

static void offer_doubling(nuts_tree *tree) {
    if (stream_uniform(&tree->random) * tree->weight < tree->new_weight) {
        double *spare = tree->chosen;
        tree->chosen = tree->candidate;
        tree->candidate = spare;
        tree->chosen_energy = tree->candidate_energy;
    }
    tree->weight += tree->new_weight;
    tree->new_weight = tree->threshold = 0;
}

static void turn_round(nuts_tree *tree, span *whole) {
    for (size_t i = 0; i < end_size(tree->dim); i++) {
        double near = tree->edge[i].at[tree->lane];
        tree->edge[i].at[tree->lane] = tree->far_end[i];
        tree->far_end[i] = near;
    }
    *whole = (span){whole->last, whole->first, whole->sum};
    tree->backwards = !tree->backwards;
}

bool tree_grow(nuts_tree *tree, double weight, double energy) {
    offer_leaf(tree, weight, energy);
    span made = newest_leaf(tree);
    size_t level = 0, rest = ++tree->leaves;
    for (; rest % 2; rest /= 2, level++) {
        if (rest == 1)
            offer_doubling(tree);
        span earlier = span_at(tree, level);
        if (tree->ops->join(blocks_for(tree->dim), &earlier, &made))
            return false;
        made = (span){earlier.first, made.last, earlier.sum};
    }
    if (level == tree->most_depth)
        return false;
    if (rest == 0 && toss(tree) != tree->backwards)
        turn_round(tree, &made);
    store_span(tree, level, made);
    return true;
}
