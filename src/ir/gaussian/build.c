/* From a listing to a map: trace, choose the block, gather its precision, and order that. */
#include <math.h>
#include <stdlib.h>

#include "ir/gaussian/map.h"

/* What an evaluation pays for an entry of Q, of which a pair of monomials makes one at most. */
static const double ENTRY_COST = 7, PAIRS_FOR_COST = 0.5;

/* The same for a node of an entry's weight, with the time to make it. A recursion adds many. */
static const double NODE_COST = 15;

/* A scale of this many rows for each coordinate of the block is too well known to move it. */
static const double ROWS_FOR_KNOWN_SCALE = 10;
enum { ROWS_OF_CURVE = 16 };

typedef struct map_builder {
    gaussian_map *map;
    map_budget budget;
    arena scratch;
    jmp_buf escape;
    graph g;
    gaussian_block block;
    density_forms forms;
    entry_list list;
    elimination plan;
} map_builder;

static void mark_coefficients(linear_form form, bool *is_mover) {
    for (int k = 0; k < form.count && form.at[k].coordinate != OFFSET; k++)
        is_mover[form.at[k].node] = true;
}

static bool has_block(linear_form form) {
    return form.count && form.at->coordinate != OFFSET;
}

/* By node, whether the quadratic part of products [first, end) depends on it. */
static const bool *find_dependence(const map_builder *b, int first, int end) {
    bool *marks = ARENA_ARRAY(b->g.pool, bool, b->g.nodes.count);
    for (const form_product *p = b->forms.products.at + first; p < b->forms.products.at + end;
         p++) {
        if (has_block(p->left) && has_block(p->right)) {
            marks[p->weight.node] = true;
            mark_coefficients(p->left, marks);
            mark_coefficients(p->right, marks);
        }
    }
    graph_mark_arguments(&b->g, marks, b->g.nodes.count, NULL);
    return marks;
}

/* By node, whether the remainder depends on it other than through a predictor. */
static const bool *find_ignored(const map_builder *b) {
    bool *marks = ARENA_ARRAY(b->g.pool, bool, 2 * (size_t)b->g.nodes.count);
    bool *is_predictor = marks + b->g.nodes.count;
    for (int k = 0; k < b->forms.predictors.count; k++)
        is_predictor[b->forms.predictors.at[k]] = true;
    marks[b->forms.remainder.node] = true;
    graph_mark_arguments(&b->g, marks, b->g.nodes.count, is_predictor);
    return marks;
}

/* A coordinate that moves only the stand-in, which ignores some of its effect, is no guide. It
 * gives up unless some other may move far. */
static void find_movers(map_builder *b) {
    const graph *g = &b->g;
    const bool *moves_exact = find_dependence(b, 0, b->forms.exact_count);
    const bool *moves_stand_in = find_dependence(b, b->forms.exact_count, b->forms.products.count);
    const bool *is_ignored = find_ignored(b);
    bool moves_far = false;
    const double *logs = count_logs(g, &b->block);
    int *movers = ARENA_ARRAY(&b->map->kept, int, g->dim - b->block.size);
    b->map->base.movers = movers;
    b->map->base.mover_count = 0;
    for (int i = 0; i < g->dim; i++) {
        const int at = NODE_COORDINATES + i;
        if (moves_exact[at] || (moves_stand_in[at] && !is_ignored[at])) {
            movers[b->map->base.mover_count++] = i;
            moves_far |= logs[i] < ROWS_FOR_KNOWN_SCALE * b->block.size;
        }
    }
    if (!moves_far)
        graph_give_up(g);
}

static void analyse(map_builder *b) {
    if (!b->block.size || b->block.size == b->g.dim)
        graph_give_up(&b->g);
    const int most_nodes = b->g.most_nodes;
    b->g.most_nodes = (int)fmin(most_nodes, b->g.nodes.count + b->budget.any / NODE_COST);
    b->forms = find_forms(&b->g, &b->block, PAIRS_FOR_COST * b->budget.any,
                          PAIRS_FOR_COST * b->budget.exact);
    if (forms_are_exact(&b->forms)) { /* Each entry of a dense Q may have a node. */
        const double dense =
            fmin((double)b->block.size * b->block.size, b->budget.exact / NODE_COST);
        b->g.most_nodes = (int)fmin(most_nodes, fmax(b->g.most_nodes, b->g.nodes.count + dense));
    }
    find_movers(b);
    b->list = gather_entries(&b->g, &b->forms, &b->map->kept);
    b->g.most_nodes = most_nodes;
    b->plan = plan_elimination(&b->g, &b->block, &b->list);
}

static double factor_cost(const elimination *plan) {
    double cost = 0;
    for (int k = 0; k < plan->block_size; k++)
        cost += column_cost(plan->counts[k]);
    return cost;
}

/* The longest columns leave the block, with all that they update. What stays is then mapped given
 * them, as one factor of a crossed design is given the other. */
static void shrink_block(map_builder *b, double most_cost) {
    const elimination *plan = &b->plan;
    int longest = 1;
    while (column_cost(2 * longest) * plan->size < most_cost)
        longest *= 2;
    bool *leaves = ARENA_ARRAY(&b->scratch, bool, plan->size);
    for (int k = 0; k < plan->block_size; k++) {
        leaves[k] |= plan->counts[k] > 2 * longest;
        if (leaves[k] && plan->parents[k])
            leaves[plan->parents[k]] = true;
        b->block.is_member[plan->coordinates[k]] = !leaves[k];
    }
    block_measure(&b->block, &b->g);
}

/* The two nodes whose product a node is. */
static void split_node(const graph *g, int node, int factors[2]) {
    const graph_node *n = &g->nodes.at[node];
    factors[0] = n->op == OP_MUL || n->op == OP_SQUARE ? n->a : node;
    factors[1] = n->op == OP_MUL ? n->b : n->op == OP_SQUARE ? n->a : NODE_ONE;
}

/* Sorts the entries by node. Returns where each has gone. */
static const int *lay_out_entries(map_builder *b) {
    gaussian_map *map = b->map;
    const matrix_entry *entries = b->list.entries.at;
    const int count = b->list.entries.count, nodes = b->g.nodes.count;
    const int *positions = b->plan.positions;
    bool *is_output = ARENA_ARRAY(&b->scratch, bool, nodes);
    int *next = ARENA_ARRAY(&b->scratch, int, nodes + 1), runs = 0, factors[2];
    for (int e = 0; e < count; e++) {
        split_node(&b->g, entries[e].node, factors);
        is_output[factors[0]] = is_output[factors[1]] = true;
        runs += !next[entries[e].node + 1]++;
    }
    const int *gate_of = circuit_build(&map->weights, &map->kept, &b->g, is_output, NULL);
    assembly *a = &map->entries;
    *a = (assembly){0, ARENA_ARRAY(&map->kept, entry_run, runs),
                    ARENA_ARRAY(&map->kept, int, count), ARENA_ARRAY(&map->kept, double, count)};
    for (int node = 0; node < nodes; node++) {
        split_node(&b->g, node, factors);
        if ((next[node + 1] += next[node]) > next[node])
            a->runs[a->run_count++] =
                (entry_run){gate_of[factors[0]], gate_of[factors[1]], next[node + 1]};
    }
    int *moved_to = ARENA_ARRAY(&b->scratch, int, count);
    map->quadratic.exact = ARENA_ARRAY(&map->kept, double, count);
    for (int e = 0; e < count; e++) {
        int at = moved_to[e] = next[entries[e].node]++;
        int column = positions[entries[e].column];
        map->quadratic.exact[at] = entries[e].exact;
        a->places[at] = entries[e].row == OFFSET
                            ? map->pattern.size + column
                            : pattern_place(&map->pattern, positions[entries[e].row], column);
    }
    return moved_to;
}

static void lay_out_stand_in(map_builder *b, const int *moved_to) {
    stand_in *s = &b->map->quadratic;
    s->entry_count = (size_t)b->list.entries.count;
    s->shares = b->list.shares;
    s->share_count = b->list.share_count;
    for (size_t k = 0; k < s->share_count; k++)
        s->shares[k].entry = moved_to[s->shares[k].entry];
    b->map->base.has_stand_in = !forms_are_exact(&b->forms);
    if (!b->map->base.has_stand_in)
        return;
    b->map->aside_entries = b->map->entries;
    b->map->aside_entries.constants = ARENA_ARRAY(&b->map->kept, double, s->entry_count);
    stand_in_build(s, &b->map->kept, &b->g, &b->block, &b->forms);
}

/* A scale passes through one or two functions. A curve's parameter has one for each row. */
static const bool *find_curves(map_builder *b) {
    const graph *g = &b->g;
    float *functions = ARENA_ARRAY(&b->scratch, float, b->block.node_count);
    for (int at = b->block.node_count - 1; at >= NODE_COORDINATES; at--) {
        const graph_node *n = &g->nodes.at[at];
        bool is_curve = !b->block.degrees[at] &&
                        (n->op == OP_exp || n->op == OP_sin || n->op == OP_cos || n->op == OP_INV);
        functions[n->a] += functions[at] + (float)is_curve;
        functions[n->b] += functions[at];
    }
    bool *is_in_curve = ARENA_ARRAY(&b->map->kept, bool, g->dim);
    for (int i = 0; i < g->dim; i++)
        is_in_curve[i] = functions[NODE_COORDINATES + i] >= ROWS_OF_CURVE;
    return is_in_curve;
}

static void describe_block(map_builder *b) {
    gaussian_map *map = b->map;
    map->base.is_mapped = arena_copy(&map->kept, b->block.is_member, (size_t)b->g.dim);
    map->base.is_in_curve = find_curves(b);
    map->base.needs_draws = b->block.has_products && b->forms.predictors.count;
    map->base.block_size = (size_t)b->block.size;
    int *other = map->others = ARENA_ARRAY(&map->kept, int, b->g.dim - b->block.size);
    for (int i = 0; i < b->g.dim; i++) {
        if (!b->block.is_member[i])
            *other++ = i;
    }
}

static void build(map_builder *b, const listing *code, trace_input input) {
    gaussian_map *map = b->map;
    graph_open(&b->g, &b->scratch, (int)map->base.model->dim);
    trace_density(&b->g, code, input);
    b->block = find_block(&b->g);
    analyse(b);
    const double most_cost = b->budget.any, whole = factor_cost(&b->plan);
    map->base.is_partial = whole > (forms_are_exact(&b->forms) ? b->budget.exact : most_cost);
    map->base.is_dear = !map->base.is_partial && whole > most_cost;
    if (map->base.is_partial) {
        shrink_block(b, most_cost);
        analyse(b);
    }
    if (map->base.is_partial && factor_cost(&b->plan) > 4 * most_cost)
        graph_give_up(&b->g);
    map->pattern = fill_pattern(&b->plan, &b->scratch, &map->kept);
    border_build(&map->border, &map->kept, &b->scratch, &map->pattern);
    lay_out_stand_in(b, lay_out_entries(b));
    stand_in_apply(map);
    states_build(&map->states, &map->kept, &b->g, &b->forms);
    describe_block(b);
    mapped_target_open(map, factor_cost(&b->plan) + map->weights.cost +
                                map->border.from_noise.cost + map->states.to_innovations.cost +
                                ENTRY_COST * (b->list.entries.count + map->entries.run_count));
}

static int try_building(map_builder *b, const listing *code, trace_input input) {
    b->scratch.escape = b->map->kept.escape = &b->escape;
    switch (setjmp(b->escape)) {
    case 0: build(b, code, input); return METRO_OK;
    case GRAPH_GIVEN_UP: return GRAPH_GIVEN_UP;
    default: return METRO_ERROR_MEMORY;
    }
}

metro_status gaussian_map_new(const metro_target *model, const listing *code, trace_input input,
                              map_budget budget, coordinate_map **map, metro_error *error) {
    *map = NULL;
    if (!code->has_products)
        return METRO_OK;
    map_builder b = {calloc(1, sizeof *b.map), .budget = budget};
    if (!b.map)
        return fail_memory(error);
    b.map->base.model = model;
    int outcome = try_building(&b, code, input);
    arena_free(&b.scratch);
    b.map->kept.escape = NULL;
    if (!outcome) {
        *map = &b.map->base;
        return METRO_OK;
    }
    arena_free(&b.map->kept);
    free(b.map);
    return outcome == GRAPH_GIVEN_UP ? METRO_OK : fail_memory(error);
}
