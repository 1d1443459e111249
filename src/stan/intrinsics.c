/* The library declares these without a body. Each is one node of the array IR. */
#include <math.h>
#include <string.h>

#include "runtime/draws.h"
#include "stan/translator.h"

typedef struct intrinsic intrinsic;
struct intrinsic {
    const char *name;
    array_expr *(*make)(array_builder *b, const intrinsic *self, expr_list args);
    double number;
};

static array_expr *operation(array_builder *b, const intrinsic *self, expr_list args) {
    return array_map(b, (opcode)self->number, args.at);
}

static array_expr *constant(array_builder *b, const intrinsic *self, expr_list args) {
    (void)args;
    return array_real(b, self->number);
}

/* Whether a parameter may enter the argument. A check that is skipped then costs nothing. */
static array_expr *varies(array_builder *b, const intrinsic *self, expr_list args) {
    (void)self;
    return array_int(b, args.at[0]->on_parameter);
}

static array_expr *draw(array_builder *b, const intrinsic *self, expr_list args) {
    array_expr *node = array_node(b, EXPR_DRAW, TYPE_REAL, 0);
    node->number = self->number;
    for (int k = 0; k < 2; k++)
        array_with(b, node, k < args.count ? array_as(b, TYPE_REAL, args.at[k]) : array_real(b, 0));
    return node;
}

static array_expr *leading_size(array_builder *b, const intrinsic *self, expr_list args) {
    (void)self;
    return args.at[0]->rank ? array_size(b, args.at[0], 0) : array_int(b, 1);
}

static array_expr *element_count(array_builder *b, const intrinsic *self, expr_list args) {
    (void)self;
    return array_size(b, args.at[0], ALL_DIMENSIONS);
}

static array_expr *sum(array_builder *b, const intrinsic *self, expr_list args) {
    (void)self;
    return array_sum(b, args.at[0]);
}

static array_expr *cholesky(array_builder *b, const intrinsic *self, expr_list args) {
    (void)self;
    return array_with_all(b, array_node(b, EXPR_CHOLESKY, TYPE_REAL, 2), args);
}

static array_expr *ode(array_builder *b, const intrinsic *self, expr_list args) {
    (void)self;
    array_expr *node = array_node(b, EXPR_ODE, TYPE_REAL, 2);
    for (int k = 0; k < args.count; k++)
        array_with(b, node, array_as(b, TYPE_REAL, args.at[k]));
    return node;
}

/* With no sizes given, a reshape makes one dimension. */
static array_expr *reshape(array_builder *b, const intrinsic *self, expr_list args) {
    (void)self;
    int rank = args.count > 1 ? args.count - 1 : 1;
    return array_with_all(b, array_node(b, EXPR_RESHAPE, args.at[0]->type, rank), args);
}

static array_expr *repeat(array_builder *b, const intrinsic *self, expr_list args) {
    (void)self;
    int rank = args.at[0]->rank + args.count - 1;
    return array_with_all(b, array_node(b, EXPR_REPEAT, args.at[0]->type, rank), args);
}

#define MATHS_ROW(name, arity, accuracy) {#name, operation, OP_##name},

static const intrinsic intrinsics[] = {{"abs", operation, OP_ABS},
                                       {"square", operation, OP_SQUARE},
                                       {"inv", operation, OP_INV},
                                       {"sqrt", operation, OP_SQRT},
                                       {"inv_logit", operation, OP_INV_LOGIT},
                                       {"log_sum_exp", operation, OP_LOG_SUM_EXP},
                                       {"varies__", varies, 0},
                                       {"detach__", operation, OP_DETACH},
                                       {"once__", operation, OP_ONCE},
                                       {"tangent__", operation, OP_TANGENT},
                                       {"greater__", operation, OP_GREATER},
                                       {"whole__", operation, OP_TO_INT},
                                       {"not_a_number", constant, NAN},
                                       {"positive_infinity", constant, INFINITY},
                                       {"uniform__", draw, DRAW_UNIFORM},
                                       {"normal__", draw, DRAW_NORMAL},
                                       {"log_gamma__", draw, DRAW_LOG_GAMMA},
                                       {"poisson__", draw, DRAW_POISSON},
                                       {"binomial__", draw, DRAW_BINOMIAL},
                                       {"neg_binomial__", draw, DRAW_NEG_BINOMIAL},
                                       {"size", leading_size, 0},
                                       {"leading_size__", leading_size, 0},
                                       {"num_elements", element_count, 0},
                                       {"sum", sum, 0},
                                       {"cholesky__", cholesky, 0},
                                       {"solve_ode__", ode, 0},
                                       {"to_array_1d", reshape, 0},
                                       {"flatten__", reshape, 0},
                                       {"reshape__", reshape, 0},
                                       {"rep_array", repeat, 0},
                                       MATHS_FUNCTIONS(MATHS_ROW)};

/* The library makes a function of the runtime private by adding __ to its name. */
static bool is_named(const intrinsic *row, const char *name) {
    size_t length = strlen(row->name);
    return strncmp(row->name, name, length) == 0 &&
           (!name[length] || strcmp(name + length, "__") == 0);
}

array_expr *translate_intrinsic(translator *t, const stan_function *function, expr_list args) {
    const char *name = function->name->text;
    for (size_t k = 0; k < COUNT_OF(intrinsics); k++) {
        if (is_named(&intrinsics[k], name))
            return intrinsics[k].make(&t->b, &intrinsics[k], args);
    }
    report_and_stop(t->b.c, function->where, "this function of the library has no definition");
}
