/* Any coordinate in a square of a linear form, or in the absolute value of one, is a candidate.
 * Where two parts that both depend on candidates multiply one another, one of them must be a scale
 * or a loading, and its candidates leave. But effects that enter rows of data through a function,
 * as discriminations or the spline of a log sd do, stay in the block, and the stand-in takes those
 * rows. */
#include "ir/gaussian/block.h"

#include <math.h>
#include <string.h>

enum { MOST_ROUNDS = 12, MOST_TERMS_OF_PRIOR = 2 };

/* What lies between a node and the log density. */
enum {
    IN_SQUARE = 1,      /* Sums and products, and then a square. */
    IN_FUNCTION = 2,    /* Anything but sums and products. */
    IN_MIXTURE = 4,     /* Sums, products and logs, and then what adds up components. */
    IS_SCALED = 8,      /* Sums, products and squares, one of them a product with a variable. */
    HAS_COORDINATE = 16 /* And below it: sums and products alone lead to some coordinate. */
};

/* For settling conflicts. A coordinate's `count` is of the paths to it from conflicts, and any
 * other node has that of the `rarest` candidate in it. */
typedef struct rivalry {
    float count;
    int rarest;
    int own_count; /* Of the conflicts in which the node itself is one side. */
    bool has_conflict;
} rivalry;

typedef struct block_finder {
    const graph *g;
    gaussian_block block;
    unsigned char *context;
    bool *leaves, *has_left; /* By node, and by coordinate. */
    bool *is_tolerated;      /* By node: a conflict whose sides both stay. */
    rivalry *rivals;
} block_finder;

static bool is_ring(const graph_node *n) {
    return n->op == OP_ADD || n->op == OP_MUL;
}

static int first_operation(const graph *g) {
    return NODE_COORDINATES + g->dim;
}

void block_measure(gaussian_block *block, const graph *g) {
    unsigned char *d = block->degrees;
    block->size = 0;
    for (int i = 0; i < g->dim; i++)
        block->size += d[NODE_COORDINATES + i] = block->is_member[i];
    for (int at = first_operation(g); at < block->node_count; at++) {
        const graph_node *n = &g->nodes.at[at];
        int degree = n->op == OP_ADD      ? (d[n->a] > d[n->b] ? d[n->a] : d[n->b])
                     : n->op == OP_MUL    ? d[n->a] + d[n->b]
                     : n->op == OP_SQUARE ? 2 * d[n->a]
                                          : DEGREE_OTHER * (d[n->a] + d[n->b] + d[n->c]);
        d[at] = (unsigned char)(degree < DEGREE_OTHER ? degree : DEGREE_OTHER);
    }
}

/* A product of two polynomials that only adds to the log density is a quadratic form. */
static void find_contexts(block_finder *f) {
    const graph *g = f->g;
    unsigned char *c = f->context;
    memset(c + NODE_COORDINATES, HAS_COORDINATE, (size_t)g->dim);
    for (int at = first_operation(g); at < f->block.node_count; at++) {
        const graph_node *n = &g->nodes.at[at];
        c[at] = is_ring(n) ? c[n->a] | c[n->b] : 0;
    }
    for (int at = f->block.node_count - 1; at >= first_operation(g); at--) {
        const graph_node *n = &g->nodes.at[at];
        int below = is_ring(n) ? c[at] & ~HAS_COORDINATE : IN_FUNCTION;
        if (n->op == OP_SQUARE || (n->op == OP_ABS && !(c[at] & IN_FUNCTION)) ||
            (n->op == OP_MUL && !(c[at] & IN_FUNCTION) && c[n->a] & c[n->b] & HAS_COORDINATE))
            below |= IN_SQUARE;
        if (n->op == OP_MUL || ((n->op == OP_SQUARE || n->op == OP_ABS) && c[at] & IS_SCALED))
            below |= IS_SCALED;
        if (n->op == OP_LOG_SUM_EXP || n->op == OP_exp)
            below |= IN_MIXTURE;
        if (n->op == OP_log || n->op == OP_log1p || n->op == OP_SELECT)
            below |= c[at] & IN_MIXTURE;
        c[n->a] |= below;
        c[n->b] |= below;
        c[n->c] |= below;
    }
}

static void remove_leavers(block_finder *f) {
    const graph *g = f->g;
    graph_mark_arguments(g, f->leaves, f->block.node_count, NULL);
    for (int i = 0; i < g->dim; i++) {
        f->has_left[i] |= f->leaves[NODE_COORDINATES + i];
        f->block.is_member[i] &= !f->has_left[i];
    }
    memset(f->leaves, 0, (size_t)f->block.node_count);
    block_measure(&f->block, g);
}

/* One normal cannot stand in for a mixture, or for a periodic function. */
static void remove_multimodal(block_finder *f) {
    for (int at = first_operation(f->g); at < f->block.node_count; at++) {
        const graph_node *n = &f->g->nodes.at[at];
        bool is_peak = n->op == OP_SQUARE || n->op == OP_ABS;
        bool is_periodic = n->op == OP_sin || n->op == OP_cos || n->op == OP_fmod;
        f->leaves[at] = is_periodic || (is_peak && f->context[at] & IN_MIXTURE);
    }
    remove_leavers(f);
}

static bool is_conflict(const block_finder *f, int at) {
    const graph_node *n = &f->g->nodes.at[at];
    int left = f->block.degrees[n->a], right = f->block.degrees[n->b];
    if (!left || !right || !is_ring(n) || f->is_tolerated[at])
        return false;
    if (left == DEGREE_AFFINE && right == DEGREE_AFFINE)
        return n->op == OP_MUL && f->context[at] & IN_FUNCTION;
    if (left == DEGREE_OTHER && right == DEGREE_OTHER) /* Each can have its stand-in. */
        return n->op == OP_MUL && f->context[at] & IN_SQUARE;
    return n->op == OP_MUL || (f->context[at] & IN_SQUARE && left * right == DEGREE_OTHER);
}

static bool count_conflicts(block_finder *f) {
    int last = f->block.node_count - 1;
    while (last >= first_operation(f->g) && !is_conflict(f, last))
        last--;
    if (last < first_operation(f->g))
        return false;
    if (!f->rivals)
        f->rivals = ARENA_ARRAY(f->g->pool, rivalry, f->block.node_count);
    rivalry *r = memset(f->rivals, 0, (size_t)f->block.node_count * sizeof *r);
    for (int at = last; at >= first_operation(f->g); at--) {
        const graph_node *n = &f->g->nodes.at[at];
        bool is_one = is_conflict(f, at);
        float count = r[at].count + (float)is_one;
        r[n->a].own_count += is_one;
        r[n->b].own_count += is_one;
        r[n->a].count += count;
        r[n->b].count += count;
        r[n->c].count += count;
    }
    return true;
}

static rivalry rarer(rivalry x, rivalry y) {
    bool is_first =
        !y.rarest || (x.rarest && (x.count != y.count ? x.count < y.count : x.rarest < y.rarest));
    rivalry chosen = is_first ? x : y;
    chosen.has_conflict = x.has_conflict || y.has_conflict;
    return chosen;
}

/* The less linear part loses. Of two alike, that which more conflicts share does. */
static int loser(const block_finder *f, const graph_node *n) {
    const unsigned char *d = f->block.degrees;
    const rivalry *r = f->rivals;
    if (d[n->a] != d[n->b])
        return d[n->a] > d[n->b] ? n->a : n->b;
    if (r[n->a].own_count != r[n->b].own_count)
        return r[n->a].own_count > r[n->b].own_count ? n->a : n->b;
    return r[n->a].count > r[n->b].count ? n->a : n->b;
}

typedef struct conflict {
    int node, loser, winner;
} conflict;

typedef LIST(conflict) conflict_list;

/* Two functions of one predictor are not in conflict. */
static conflict_list find_innermost(block_finder *f) {
    conflict_list found = {0};
    if (!count_conflicts(f))
        return found;
    rivalry *r = f->rivals;
    r[NODE_ZERO] = r[NODE_ONE] = (rivalry){0};
    for (int at = NODE_COORDINATES; at < first_operation(f->g); at++)
        r[at].rarest = f->block.degrees[at] ? at : 0;
    for (int at = first_operation(f->g); at < f->block.node_count; at++) {
        const graph_node *n = &f->g->nodes.at[at];
        int own_count = r[at].own_count;
        r[at] = rarer(rarer(r[n->a], r[n->b]), r[n->c]);
        r[at].own_count = own_count;
        if (!r[at].has_conflict && is_conflict(f, at) && r[n->a].rarest != r[n->b].rarest) {
            const int lost = loser(f, n);
            r[at].has_conflict = true;
            LIST_PUSH(f->g->pool, found, ((conflict){at, lost, n->a + n->b - lost}));
        }
    }
    return found;
}

/* By node, whether it is of a row of data, as a winner: it has a constant in it, or each of its
 * coordinates is in more winners than a prior would account for. */
static const bool *find_rows(const block_finder *f, conflict_list conflicts) {
    const int count = f->block.node_count;
    float *wins = ARENA_ARRAY(f->g->pool, float, count);
    bool *is_row = ARENA_ARRAY(f->g->pool, bool, 2 * (size_t)count), *has_datum = is_row + count;
    for (int k = 0; k < conflicts.count; k++)
        wins[conflicts.at[k].winner]++;
    for (int at = count - 1; at >= first_operation(f->g); at--) {
        const graph_node *n = &f->g->nodes.at[at];
        wins[n->a] += wins[at];
        wins[n->b] += wins[at];
    }
    for (int at = 0; at < count; at++) {
        const graph_node *n = &f->g->nodes.at[at];
        has_datum[at] = at == NODE_ONE || (n->op == OP_ADD && (has_datum[n->a] || has_datum[n->b]));
        is_row[at] =
            !f->block.degrees[at] || (at < first_operation(f->g) ? wins[at] > MOST_TERMS_OF_PRIOR
                                                                 : is_row[n->a] && is_row[n->b]);
    }
    for (int at = 0; at < count; at++)
        is_row[at] |= has_datum[at];
    return is_row;
}

/* By node, whether it holds a member whose prior moves with some other coordinate. */
static const bool *find_effects(const block_finder *f) {
    bool *has_effect = ARENA_ARRAY(f->g->pool, bool, f->block.node_count);
    for (int at = NODE_COORDINATES; at < f->block.node_count; at++) {
        const graph_node *n = &f->g->nodes.at[at];
        has_effect[at] = at < first_operation(f->g)
                             ? f->block.degrees[at] && f->context[at] & IS_SCALED
                             : has_effect[n->a] || has_effect[n->b] || has_effect[n->c];
    }
    return has_effect;
}

static bool settle_conflicts(block_finder *f) {
    const conflict_list conflicts = find_innermost(f);
    if (!conflicts.count)
        return false;
    const bool *is_row = find_rows(f, conflicts), *has_effect = find_effects(f);
    const unsigned char *d = f->block.degrees;
    for (int n = 0; n < conflicts.count; n++) {
        const conflict *c = &conflicts.at[n];
        f->is_tolerated[c->node] = d[c->loser] == DEGREE_OTHER && has_effect[c->loser] &&
                                   (is_row[c->winner] || d[c->winner] == DEGREE_OTHER);
        f->leaves[c->loser] |= !f->is_tolerated[c->node];
    }
    remove_leavers(f);
    return true;
}

static void settle(block_finder *f) {
    block_measure(&f->block, f->g);
    remove_multimodal(f);
    for (int round = 0; round < MOST_ROUNDS && settle_conflicts(f); round++) {
    }
}

/* Coefficients that are added to the block in a linear predictor join it, whatever their prior.
 * The log of a bounded parameter is no coefficient. */
static bool add_coefficients(block_finder *f) {
    const graph *g = f->g;
    const unsigned char *d = f->block.degrees;
    bool *is_added = ARENA_ARRAY(g->pool, bool, f->block.node_count), has_grown = false;
    for (int at = f->block.node_count - 1; at >= first_operation(g); at--) {
        const graph_node *n = &g->nodes.at[at];
        if (n->op == OP_ADD &&
            (is_added[at] || (d[at] == DEGREE_AFFINE && f->context[at] & IN_FUNCTION)))
            is_added[n->a] = is_added[n->b] = true;
        if ((n->op == OP_exp || n->op == OP_INV_LOGIT) && graph_is_coordinate(g, n->a) && !d[n->a])
            f->has_left[n->a - NODE_COORDINATES] = true;
    }
    for (int i = 0; i < g->dim; i++) {
        bool joins = is_added[NODE_COORDINATES + i] && !f->has_left[i] && !f->block.is_member[i];
        f->block.is_member[i] |= joins;
        has_grown |= joins;
    }
    return has_grown;
}

gaussian_block find_block(graph *g) {
    const int count = g->nodes.count;
    block_finder f = {g,
                      {count, ARENA_ARRAY(g->pool, bool, g->dim),
                       .degrees = ARENA_ARRAY(g->pool, unsigned char, count)},
                      ARENA_ARRAY(g->pool, unsigned char, count),
                      ARENA_ARRAY(g->pool, bool, count),
                      ARENA_ARRAY(g->pool, bool, g->dim),
                      .is_tolerated = ARENA_ARRAY(g->pool, bool, count)};
    find_contexts(&f);
    for (int i = 0; i < g->dim; i++)
        f.block.is_member[i] = f.context[NODE_COORDINATES + i] & IN_SQUARE;
    settle(&f);
    if (f.block.size && add_coefficients(&f))
        settle(&f);
    for (int at = first_operation(g); at < count; at++) {
        const unsigned char *d = f.block.degrees;
        f.block.has_products |= f.is_tolerated[at] && d[g->nodes.at[at].a] && d[g->nodes.at[at].b];
    }
    return f.block;
}

double *count_logs(const graph *g, const gaussian_block *block) {
    double *weights = ARENA_ARRAY(g->pool, double, block->node_count);
    bool *is_logged = ARENA_ARRAY(g->pool, bool, block->node_count);
    for (int k = 0; k < g->terms.count; k++)
        weights[g->terms.at[k].node] += g->terms.at[k].factor;
    for (int at = block->node_count - 1; at >= first_operation(g); at--) {
        const graph_node *n = &g->nodes.at[at];
        bool is_log = is_logged[at] || n->op == OP_log;
        if (weights[at] == 0 || (!is_log && n->op != OP_ADD))
            continue;
        /* A log of several coordinates is counted for one only if the rest are constants. */
        if (is_log && n->a > NODE_ONE && n->b > NODE_ONE)
            continue;
        weights[n->a] += is_log ? weights[at] : n->p * weights[at];
        weights[n->b] += is_log ? weights[at] : n->q * weights[at];
        is_logged[n->a] |= is_log;
        is_logged[n->b] |= is_log;
    }
    for (int i = 0; i < g->dim; i++)
        weights[i] = fabs(weights[NODE_COORDINATES + i]);
    return weights;
}
