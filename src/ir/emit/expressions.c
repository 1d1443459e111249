/* The C spelling of values, types and pure operations. */
#include <math.h>
#include <string.h>

#include "ir/emit/emitter.h"

/* $k is argument k, and $f the runtime's function. On lanes, integers are held as doubles. With no
 * scalar spelling an operation is a call, and is inline only on lanes in a loop, where that pays
 * for the time that it takes to compile. */
static const struct {
    const char *scalar, *lanes;
} spellings[OP_CONSTANT] = {
    [OP_NEG] = {"-$0", NULL},
    [OP_ADD] = {"$0 + $1", NULL},
    [OP_SUB] = {"$0 - $1", NULL},
    [OP_MUL] = {"$0 * $1", NULL},
    [OP_DETACH] = {"$0", NULL},
    [OP_ROUNDED] = {"ROUNDED($0)", NULL},
    [OP_SQUARE] = {"$0 * $0", NULL},
    [OP_ABS] = {"$0 < 0 ? -$0 : $0 + 0", "vec_abs($0)"},
    [OP_GREATER] = {"$0 > $1 ? $0 : $1", "vec_greater($0, $1)"},
    [OP_LESSER] = {"$0 < $1 ? $0 : $1", "vec_lesser($0, $1)"},
    [OP_LT] = {"$0 < $1", "(vec_mask)($0 < $1)"},
    [OP_LE] = {"$0 <= $1", "(vec_mask)($0 <= $1)"},
    [OP_EQ] = {"$0 == $1", "(vec_mask)($0 == $1)"},
    [OP_NE] = {"$0 != $1", "(vec_mask)($0 != $1)"},
    [OP_AND] = {"$0 & $1", NULL},
    [OP_OR] = {"$0 | $1", NULL},
    [OP_NOT] = {"!$0", "~$0"},
    [OP_SELECT] = {"$0 ? $1 : $2", "vec_select($0, $1, $2)"},
    [OP_FROM_BOOL] = {"$0", "vec_keep($0, vec_splat(1))"},
    [OP_TO_REAL] = {"(double)$0", "$0 + 0.0"},
    [OP_TO_INT] = {"(long)$0", "$0"},
    [OP_QUOTIENT] = {"model_divide($0, $1)", "$f($0 / $1)"},
    [OP_DIV] = {"$0 / $1", NULL},
    [OP_INV] = {"1.0 / $0", NULL},
    [OP_SQRT] = {"__builtin_sqrt($0)", "vec_sqrt($0)"},
    [OP_DECAY] = {"$f(-__builtin_fabs($0))", "vec_decay($0)"},
    [OP_LOG1P_UNIT] = {NULL, "vec_log1p_unit($0)"},
    [OP_exp] = {NULL, "vec_exp($0)"},
    [OP_log] = {NULL, "vec_log($0)"},
    [OP_log1p] = {NULL, "vec_log1p($0)"},
    [OP_expm1] = {NULL, "vec_expm1($0)"},
    [OP_tanh] = {NULL, "vec_tanh($0)"},
    [OP_pow_by_log] = {NULL, "VEC_MENDED(vec_quick_power($0, $1, $2), "
                             "needs_true_power($0, $1, $2), $f($0, $1, $2))"},
    [OP_sin] = {NULL, "VEC_MENDED(sin_series($0), is_many_turns($0), $f($0))"},
    [OP_cos] = {NULL, "VEC_MENDED(cos_series($0), is_many_turns($0), $f($0))"},
    [OP_lgamma] = {NULL, "VEC_MENDED(lgamma_series($0), not_ordinary($0), $f($0))"},
    [OP_digamma] = {NULL, "VEC_MENDED(digamma_series($0), not_ordinary($0), $f($0))"},
    [OP_erf] = {NULL, "vec_erf($0)"},
    [OP_erfc] = {NULL, "vec_erfc($0)"},
    [OP_Phi] = {NULL, "Phi_series($0)"},
    [OP_Phi_slope_0] = {NULL, "Phi_slope($0)"},
    [OP_scaled_normal_tail] = {NULL, "vec_scaled_normal_tail($0)"},
};

static const char *type_name(const emitter *e, value_type type, bool varying) {
    if (type == TYPE_PRODUCT)
        return "log_product";
    if (on_lanes(e, varying))
        return type == TYPE_BOOL ? "vec_mask" : "vec";
    return type == TYPE_REAL ? "double" : "long";
}

static void put_real(text *out, double number) {
    if (isnan(number))
        text_format(out, "__builtin_nan(\"\")");
    else if (isinf(number))
        text_format(out, "(%s__builtin_inf())", number < 0 ? "-" : "");
    else
        text_format(out, "(%a)", number);
}

static void put_integer(text *out, const char *prefix, long number) {
    char digits[24], *start = digits + sizeof digits;
    unsigned long size = number < 0 ? -(unsigned long)number : (unsigned long)number;
    do
        *--start = (char)('0' + size % 10);
    while (size /= 10);
    if (number < 0)
        *--start = '-';
    text_append(out, prefix, strlen(prefix));
    text_append(out, start, (size_t)(digits + sizeof digits - start));
}

static void put_value(emitter *e, const instr *value) {
    text *out = &e->unit->source;
    if (value->op != OP_CONSTANT) {
        put_integer(out, e->shares && value->is_shared ? "shared->v" : "v", value->id);
    } else if (value->type == TYPE_REAL) {
        put_real(out, value->number);
    } else {
        put_integer(out, "(", (long)value->number);
        text_append(out, "L)", 2);
    }
}

static void put_as_vector(emitter *e, const instr *value) {
    if (value->varying)
        put_value(e, value);
    else
        put(e, value->type == TYPE_BOOL ? "vec_mask_splat(%v)" : "vec_splat(%v)", value);
}

static void put_slot(emitter *e, const slot *s) {
    if (s->storage == STORAGE_GLOBAL && !s->is_buffer)
        put(e, "globals[%d].%s", s->global, s->type == TYPE_REAL ? "real" : "integer");
    else
        put(e, s->storage == STORAGE_FORMAL ? "(*%ss%d)" : "%ss%d",
            e->shares && s->is_shared ? "shared->" : "", s->id);
}

int element_step(const emitter *e, const slot *buffer) {
    bool is_shared = buffer->storage == STORAGE_POINT || buffer->storage == STORAGE_GRADIENT;
    return on_lanes(e, is_shared) ? MODEL_GROUP / e->unit->width : 1;
}

static void put_element(emitter *e, const instr *access) {
    const slot *s = ir_slot(access);
    if (!s->is_buffer)
        put_slot(e, s);
    else if (element_step(e, s) == 1)
        put(e, "%n[%v]", s, ir_subscript(access));
    else
        put(e, "%n[%v * %d]", s, ir_subscript(access), element_step(e, s));
}

static void put_defined(emitter *e, const instr *value) {
    if (!e->shares || !value->is_shared)
        put(e, value->op == OP_FOR ? "%t " : "const %t ", value);
    put(e, "%v =", value);
}

static void put_argument(emitter *e, char code, va_list *arguments) {
    text *out = &e->unit->source;
    if (code == 'd') {
        put_integer(out, "", va_arg(*arguments, int));
    } else if (code == 'r') {
        put_real(out, va_arg(*arguments, double));
    } else if (code == 's') {
        const char *chars = va_arg(*arguments, const char *);
        text_append(out, chars, strlen(chars));
    } else if (code == 'm') {
        put(e, e->mask ? "m%d" : "vec_mask_splat(1)", e->mask);
    } else if (code == 'n' || code == 'T') {
        const slot *s = va_arg(*arguments, const slot *);
        code == 'n' ? put_slot(e, s) : put(e, "%s", type_name(e, s->type, s->varying));
    } else {
        const instr *i = va_arg(*arguments, const instr *);
        if (code == 't')
            put(e, "%s", type_name(e, i->type, i->varying));
        else if (code == '=')
            put_defined(e, i);
        else
            (code == 'v' ? put_value : code == 'l' ? put_as_vector : put_element)(e, i);
    }
}

void put(emitter *e, const char *pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    for (const char *mark; (mark = strchr(pattern, '%')); pattern = mark + 2) {
        text_append(&e->unit->source, pattern, (size_t)(mark - pattern));
        put_argument(e, mark[1], &arguments);
    }
    text_append(&e->unit->source, pattern, strlen(pattern));
    va_end(arguments);
}

static opcode function_behind(opcode op) {
    switch (op) {
    case OP_DECAY: return OP_exp;
    case OP_LOG1P_UNIT: return OP_log1p;
    case OP_QUOTIENT: return OP_trunc;
    default: return op;
    }
}

static void put_function_pointer(emitter *e, opcode function, bool lanes_used) {
    const char *type = lanes_used ? "vec" : "double";
    put(e, "((%s (*)(%s", type, type);
    for (int k = 1; k < op_arity(function); k++)
        put(e, ", %s", type);
    put(e, "))");
    put(e, "maths->%s[%d])", lanes_used ? "lanes" : "scalar", (int)(function - OP_FIRST_MATHS));
}

static void put_spelling(emitter *e, const instr *i, const char *spelling) {
    bool lanes_used = on_lanes(e, i->varying);
    for (const char *mark; (mark = strchr(spelling, '$')); spelling = mark + 2) {
        text_append(&e->unit->source, spelling, (size_t)(mark - spelling));
        if (mark[1] == 'f')
            put_function_pointer(e, function_behind(i->op), lanes_used);
        else
            put(e, lanes_used ? "%l" : "%v", i->args.at[mark[1] - '0']);
    }
    put(e, "%s", spelling);
}

bool is_inline_on_lanes(const emitter *e, const instr *i) {
    return on_lanes(e, i->varying) && spellings[i->op].lanes &&
           (spellings[i->op].scalar || ir_loop_depth(i->block));
}

static const char *spelling_of(const emitter *e, const instr *i) {
    if (on_lanes(e, i->varying) && i->op == OP_SELECT && ir_equals(i->args.at[2], 0))
        return "vec_keep($0, $1)";
    if (is_inline_on_lanes(e, i))
        return spellings[i->op].lanes;
    if (i->op == OP_QUOTIENT && i->args.at[1]->op == OP_CONSTANT && i->args.at[1]->number > 0)
        return "$0 / $1";
    if (spellings[i->op].scalar)
        return spellings[i->op].scalar;
    return i->args.count == 1 ? "$f($0)" : i->args.count == 2 ? "$f($0, $1)" : "$f($0, $1, $2)";
}

void put_pure(emitter *e, const instr *i) {
    put_spelling(e, i, spelling_of(e, i));
}
