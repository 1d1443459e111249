/* Applies the library's transforms and checks to whole variables. In the unconstrained point,
 * arrays go with the last index fastest and matrices by columns. */
#include <string.h>

#include "stan/translator.h"

static expr_list slice(expr_list list, int first, int end) {
    return (expr_list){first ? list.at + first : list.at, end - first};
}

static expr_list joined(translator *t, expr_list head, expr_list tail) {
    expr_list all = {0};
    for (int k = 0; k < head.count + tail.count; k++)
        LIST_PUSH(&t->b.c->pool, all, k < head.count ? head.at[k] : tail.at[k - head.count]);
    return all;
}

static expr_list preceded(translator *t, array_expr *first, expr_list rest) {
    return joined(t, (expr_list){&first, 1}, rest);
}

array_expr *count_of_sizes(translator *t, expr_list sizes) {
    array_expr *count = array_int(&t->b, 1);
    for (int d = 0; d < sizes.count; d++)
        count = MAP(&t->b, MUL, count, sizes.at[d]);
    return count;
}

static array_expr *call_structure(translator *t, const stan_variable *variable, const char *ending,
                                  expr_list args) {
    return call_library(t, arena_format(&t->b.c->pool, "%s%s", variable->structure, ending), args);
}

static expr_list base_sizes(const stan_variable *variable, expr_list sizes) {
    return slice(sizes, variable->type.dims, sizes.count);
}

/* The shape of a parameter's stretch of the point. */
static expr_list free_sizes(translator *t, const stan_variable *variable, expr_list sizes) {
    expr_list outer = slice(sizes, 0, variable->type.dims), base = base_sizes(variable, sizes);
    if (variable->structure) {
        array_expr *count = call_structure(t, variable, "_free__", base);
        return joined(t, outer, (expr_list){&count, 1});
    }
    return base.count == 2
               ? joined(t, outer, (expr_list){(array_expr *[]){base.at[1], base.at[0]}, 2})
               : sizes;
}

array_expr *count_free(translator *t, const stan_variable *variable, expr_list sizes) {
    return count_of_sizes(t, free_sizes(t, variable, sizes));
}

/* Maps x through the library's transform for the variable's bounds, or offset and multiplier. */
static array_expr *map_elements(translator *t, const stan_variable *variable, const char *ending,
                                array_expr *x) {
    const stan_expr *first = variable->lower ? variable->lower : variable->upper;
    const char *transform = variable->lower && variable->upper ? "lower_upper_bound"
                            : variable->lower                  ? "lower_bound"
                            : variable->upper                  ? "upper_bound"
                                                               : "offset_multiplier";
    array_expr *args[3] = {x};
    if (first) {
        args[1] = translate_expr(t, first);
        args[2] = variable->lower && variable->upper ? translate_expr(t, variable->upper) : NULL;
    } else if (variable->offset || variable->multiplier) {
        args[1] = variable->offset ? translate_expr(t, variable->offset) : array_real(&t->b, 0);
        args[2] =
            variable->multiplier ? translate_expr(t, variable->multiplier) : array_real(&t->b, 1);
    } else {
        return x;
    }
    return call_library(t, arena_format(&t->b.c->pool, "%s%s", transform, ending),
                        (expr_list){args, 3});
}

/* An array of the sizes `to`, filled by a structure's transform of each element of `from`. */
static array_expr *map_structures(translator *t, const stan_variable *variable, const char *ending,
                                  expr_list sizes, array_expr *from, expr_list to) {
    array_builder *b = &t->b;
    stmt_list *outer = b->into;
    array_variable *result = array_new_variable(b, variable->name->text, TYPE_REAL, to.count);
    array_stmt *empty = array_statement(b, STMT_DECLARE, NULL);
    empty->variable = result;
    empty->args = to;
    array_expr *element = array_use(b, result);
    for (int d = 0; d < variable->type.dims; d++) {
        array_expr *index = open_counting_loop(t, sizes.at[d]);
        element = array_element(b, element, index);
        from = array_element(b, from, index);
    }
    array_assign(
        b, STMT_ASSIGN, element,
        call_structure(t, variable, ending, preceded(t, from, base_sizes(variable, sizes))));
    b->into = outer;
    return array_use(b, result);
}

array_expr *constrain(translator *t, const stan_variable *variable, expr_list sizes,
                      array_expr *offset) {
    array_builder *b = &t->b;
    expr_list shape = free_sizes(t, variable, sizes);
    array_expr *free = array_node(b, EXPR_POINT, TYPE_REAL, shape.count);
    array_with_all(b, free, preceded(t, offset, shape))->on_parameter = t->locals_on_parameter;
    if (variable->structure)
        return map_structures(t, variable, "_jacobian", sizes, free, sizes);
    return map_elements(t, variable, "_jacobian",
                        array_reverse_axes(b, free, base_rank(variable->type.base)));
}

array_expr *unconstrain(translator *t, const stan_variable *variable, expr_list sizes,
                        array_expr *value) {
    if (variable->structure)
        return map_structures(t, variable, "_unconstrain", sizes, value,
                              free_sizes(t, variable, sizes));
    return array_reverse_axes(&t->b, map_elements(t, variable, "_unconstrain", value),
                              base_rank(variable->type.base));
}

static array_expr *add_excess(array_builder *b, array_expr *sum, array_expr *low,
                              array_expr *high) {
    if (!low || !high)
        return sum;
    return MAP(b, ADD, sum,
               array_sum(b, MAP(b, GREATER, array_real(b, 0), MAP(b, SUB, low, high))));
}

array_expr *bounds_excess(translator *t, const stan_variable *variable, array_expr *value) {
    array_builder *b = &t->b;
    array_expr *lower = variable->lower ? translate_expr(t, variable->lower) : NULL;
    array_expr *upper = variable->upper ? translate_expr(t, variable->upper) : NULL;
    array_expr *scale = variable->multiplier ? translate_expr(t, variable->multiplier) : NULL;
    array_expr *zero = array_real(b, 0), *sum = add_excess(b, zero, zero, scale);
    if (!value)
        return add_excess(b, sum, lower, upper);
    return add_excess(b, add_excess(b, sum, lower, value), value, upper);
}

static void check_bound(translator *t, const stan_variable *variable, array_expr *value,
                        bool is_lower) {
    array_builder *b = &t->b;
    arena *pool = &b->c->pool;
    stmt_list *outer = b->into;
    array_expr *bound =
        array_let(b, "the bound", translate_expr(t, is_lower ? variable->lower : variable->upper));
    const char *element = variable->name->text;
    expr_list shown = {0};
    while (value->rank) {
        array_expr *index = open_counting_loop(t, array_size(b, value, 0));
        element = arena_format(pool, "%s%s" HOLE "%s", element, shown.count ? "," : "[",
                               value->rank > 1 ? "" : "]");
        LIST_PUSH(pool, shown, index);
        value = array_element(b, value, index);
        bound = bound->rank ? array_element(b, bound, index) : bound;
    }
    array_stmt *check = array_statement(
        b, STMT_REQUIRE, is_lower ? MAP(b, LE, bound, value) : MAP(b, LE, value, bound));
    check->args = joined(t, shown, (expr_list){(array_expr *[]){value, bound}, 2});
    check->site.can_wait =
        variable->block == BLOCK_DATA && !same_type(variable->type, (stan_type){STAN_INT, 0});
    check->site.message = arena_format(pool, "%s is " HOLE ", but must be at %s " HOLE, element,
                                       is_lower ? "least" : "most");
    b->into = outer;
}

void translate_checks(translator *t, const stan_variable *variable, array_expr *value) {
    stmt_list *outer = t->b.into;
    t->b.where = variable->where;
    if (variable->lower)
        check_bound(t, variable, value, true);
    if (variable->upper)
        check_bound(t, variable, value, false);
    if (!variable->structure)
        return;
    for (int d = 0; d < variable->type.dims; d++)
        value = array_element(&t->b, value, open_counting_loop(t, array_size(&t->b, value, 0)));
    array_expr *check = call_structure(t, variable, "_check__", (expr_list){&value, 1});
    stan_expr *known = variable->final_value;
    if (known && strcmp(variable->structure, "cov_matrix") == 0)
        check->computed_as =
            translate_scaled(t, "cholesky_decompose", (stan_exprs){&known, 1}, false);
    array_statement(&t->b, STMT_EVALUATE, check);
    t->b.into = outer;
}
