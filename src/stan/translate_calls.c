#include <string.h>

#include "stan/checker.h"
#include "stan/translator.h"

/* In expression nodes. A larger function is inlined only if it has one caller. */
enum { MAX_INLINED_SIZE = 1500, MAX_SIZE = 2000000 };

void count_size(translator *t, int nodes) {
    int *size = t->instance ? &t->instance->size : &t->size;
    *size += nodes;
    if (*size > MAX_SIZE)
        report_fatal(t->b.c, t->b.where,
                     "with its functions written out, the model is over the limit of %d "
                     "operations; use loops and arrays",
                     MAX_SIZE);
}

static instance *find_instance(const stan_function *source, expr_list args, instance wanted) {
    for (int i = 0; i < source->instances.count; i++) {
        instance *known = source->instances.at[i];
        bool same = known->drops_constants == wanted.drops_constants &&
                    known->is_inlined == wanted.is_inlined;
        for (int k = 0; k < args.count; k++)
            same &= known->function->formals.at[k]->on_parameter == args.at[k]->on_parameter;
        if (same)
            return known;
    }
    return NULL;
}

/* For messages. A private function has none. */
static const char *public_name(arena *pool, const char *name) {
    const char *ending = strstr(name, "_checked__");
    ending = ending ? ending : strstr(name, "_scaled__");
    if (ending)
        return arena_format(pool, "%.*s", (int)(ending - name), name);
    return has_suffix(name, "__") ? NULL : name;
}

static instance *instantiate(translator *caller, stan_function *source, expr_list args,
                             instance wanted) {
    arena *pool = &caller->b.c->pool;
    if (in_library(source->where))
        check_library_function(caller->program, source);
    array_function *function = ARENA_NEW(pool, array_function);
    *function = (array_function){.name = public_name(pool, source->name->text),
                                 .id = caller->b.program->function_count++,
                                 .type = element_type(source->result),
                                 .rank = type_rank(source->result),
                                 .is_library = in_library(source->where)};
    translator t = {.program = caller->program,
                    .b = caller->b,
                    .variables = ARENA_ARRAY(pool, array_variable *, source->variable_count),
                    .instance = ARENA_NEW(pool, instance),
                    .drops_constants = wanted.drops_constants,
                    .inlines = wanted.is_inlined};
    *t.instance = wanted;
    t.instance->function = function;
    LIST_PUSH(pool, source->instances, t.instance);
    for (int k = 0; k < args.count; k++) {
        LIST_PUSH(pool, function->formals, new_variable(&t, source->formals.at[k]));
        function->formals.at[k]->on_parameter = args.at[k]->on_parameter;
        t.locals_on_parameter |= args.at[k]->on_parameter;
    }
    t.b.into = &function->body;
    translate_statements(&t, source->body);
    if (wanted.drops_constants && function->is_library && function->name &&
        is_density_name(function->name))
        drop_constant_terms(&t.b, function);
    t.instance->is_finished = true;
    return t.instance;
}

array_expr *call_function(translator *t, stan_function *source, expr_list args,
                          bool drops_constants) {
    const instance wanted = {.drops_constants = drops_constants, .is_inlined = t->inlines};
    if (!source->has_body)
        return translate_intrinsic(t, source, args);
    instance *callee = find_instance(source, args, wanted);
    if (!callee)
        callee = instantiate(t, source, args, wanted);
    if (!callee->is_finished ||
        (++callee->call_count > 1 && callee->size > MAX_INLINED_SIZE && !wanted.is_inlined))
        callee->function->is_called = true;
    if (!callee->function->is_called)
        count_size(t, callee->size);
    return array_call(&t->b, callee->function, args);
}

array_expr *call_library(translator *t, const char *name, expr_list args) {
    stan_function *source = symbol_named(t->program, name)->functions.at[0];
    args.count = source->formals.count;
    return call_function(t, source, args, false);
}

/* Where the user calls the library's f, f_checked__ stands in for it if there is one. */
static stan_function *callee_of(translator *t, const stan_expr *call) {
    if (in_library(call->where) || call->is_builtin || !in_library(call->function->where))
        return call->function;
    const char *name = arena_format(&t->b.c->pool, "%s_checked__", call->function->name->text);
    const symbol *checked = symbol_named(t->program, name);
    return checked->functions.count ? checked->functions.at[0] : call->function;
}

array_expr *translate_mapped_call(translator *t, const stan_expr *call) {
    expr_list args = {0};
    for (int k = 0; k < call->args.count; k++)
        LIST_PUSH(&t->b.c->pool, args, translate_expr(t, call->args.at[k]));
    bool may_drop =
        call->drops_constants || has_suffix(call->name->text, "_lp") || call->function->callback;
    if (!in_library(call->where)) {
        t->b.c->user_place = call->where;
        t->program->user_call = call;
    }
    return call_function(t, callee_of(t, call), args, may_drop && t->drops_constants);
}

static array_expr *target_so_far(translator *t) {
    array_expr *total = array_node(&t->b, EXPR_TARGET, TYPE_REAL, 0);
    total->on_parameter = t->locals_on_parameter;
    return total;
}

/* Stan counts a vector as N by 1 here, and a row vector as 1 by N. */
static array_expr *translate_dims(translator *t, const stan_expr *container) {
    array_builder *b = &t->b;
    array_expr *x = translate_expr(t, container), *one = array_int(b, 1);
    array_expr *sizes = array_node(b, x->rank ? EXPR_STACK : EXPR_REPEAT, TYPE_INT, 1);
    if (x->rank == 0)
        return array_with(b, array_with(b, sizes, one), array_int(b, 0));
    for (int d = 0; d < x->rank; d++) {
        if (container->type.base == STAN_ROW_VECTOR && d == x->rank - 1)
            array_with(b, sizes, one);
        array_with(b, sizes, array_size(b, x, d));
    }
    return container->type.base == STAN_VECTOR ? array_with(b, sizes, one) : sizes;
}

array_expr *translate_call(translator *t, const stan_expr *call) {
    if (call->computed_as)
        return translate_expr(t, call->computed_as);
    if (!call->function->has_body && strcmp(call->name->text, "dims") == 0)
        return translate_dims(t, call->args.at[0]);
    if (strcmp(call->name->text, "target") == 0)
        return target_so_far(t);
    array_expr *result = translate_mapped_call(t, call);
    if (sums_over_arguments(call->function)) {
        result->kind = EXPR_DENSITY;
        result->rank = 0;
    }
    if (call->known_args.count && result->on_parameter)
        result->computed_as = translate_scaled(t, call->name->text, call->known_args,
                                               call->drops_constants && t->drops_constants);
    return result;
}
