#include "stan/ast.h"

int base_rank(stan_base base) {
    return base == STAN_MATRIX
               ? 2
               : base == STAN_VECTOR || base == STAN_ROW_VECTOR || base == STAN_SEQUENCE;
}

int type_rank(stan_type type) {
    return type.dims + base_rank(type.base);
}

bool same_type(stan_type a, stan_type b) {
    return a.base == b.base && a.dims == b.dims;
}

bool is_numeric(stan_type type) {
    return type.base >= STAN_INT;
}

bool is_scalar(stan_type type) {
    return is_numeric(type) && type_rank(type) == 0;
}

const char *type_text(compilation *c, stan_type type) {
    static const char *const bases[] = {"unknown", "void",     "string", "function",
                                        "int",     "real",     "vector", "row_vector",
                                        "matrix",  "sequence", "any"};
    if (type.dims == 0)
        return bases[type.base];
    return arena_format(&c->pool, "array[%.*s] %s", type.dims - 1, ",,,,,,,,,,,,",
                        bases[type.base]);
}

bool can_assign(stan_type to, stan_type from) {
    if (!to.base || !from.base)
        return true;
    return same_type(to, from) ||
           (to.dims == from.dims && to.base == STAN_REAL && from.base == STAN_INT);
}

stan_type common_type(stan_type a, stan_type b) {
    if (!is_numeric(a) || !is_numeric(b))
        return (stan_type){0};
    return can_assign(a, b) ? a : can_assign(b, a) ? b : (stan_type){0};
}

static stan_type elementwise_type(stan_type left, stan_type right) {
    if (is_scalar(left) != is_scalar(right))
        return is_scalar(left) ? right : left;
    return common_type(left, right);
}

static stan_type product_type(stan_base left, stan_base right) {
    if (left == STAN_VECTOR)
        return (stan_type){right == STAN_ROW_VECTOR ? STAN_MATRIX : STAN_UNKNOWN, 0};
    if (right == STAN_VECTOR)
        return (stan_type){left == STAN_MATRIX ? STAN_VECTOR : STAN_REAL, 0};
    return (stan_type){right == STAN_MATRIX ? left : STAN_UNKNOWN, 0};
}

/* As in Stan, ^ works element by element, as .^ does, even on a matrix. */
static stan_type power_type(stan_type left, stan_type right) {
    stan_type result = elementwise_type(left, right);
    return result.base == STAN_INT ? (stan_type){STAN_REAL, result.dims} : result;
}

/* `along` is the kind of vector that may stand on that side of the matrix. */
static stan_type solution_type(stan_type matrix, stan_type side, stan_base along) {
    bool fits = matrix.base == STAN_MATRIX && (side.base == along || side.base == STAN_MATRIX);
    return fits ? side : (stan_type){0};
}

stan_type binary_type(stan_operator op, stan_type left, stan_type right) {
    const stan_type none = {0}, integer = {STAN_INT, 0};
    if (!is_numeric(left) || !is_numeric(right))
        return none;
    if (op == STAN_POWER || op == STAN_EACH_POWER)
        return power_type(left, right);
    if (left.dims || right.dims)
        return none;
    if (op <= STAN_GE)
        return is_scalar(left) && is_scalar(right) ? integer : none;
    if (op == STAN_MODULO || op == STAN_QUOTIENT)
        return left.base == STAN_INT && right.base == STAN_INT ? integer : none;
    if (op == STAN_TIMES && !is_scalar(left) && !is_scalar(right))
        return product_type(left.base, right.base);
    if (op == STAN_LEFT_DIVIDE)
        return solution_type(left, right, STAN_VECTOR);
    if (op == STAN_DIVIDE && !is_scalar(left) && !is_scalar(right))
        return solution_type(right, left, STAN_ROW_VECTOR);
    return elementwise_type(left, right);
}
