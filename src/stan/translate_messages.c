/* Statements that show text and values. */
#include "stan/translator.h"

/* Containers, and scalars past the first few, are shown as "...". */
void translate_fault(translator *t, const stan_stmt *statement) {
    arena *pool = &t->b.c->pool;
    int first = statement->kind == STAN_REQUIRE || statement->kind == STAN_RELY;
    array_stmt *fault =
        array_statement(&t->b, STMT_REQUIRE,
                        first ? translate_expr(t, statement->args.at[0]) : array_int(&t->b, 0));
    fault->site = (fault_site){.message = "", .is_fatal = statement->kind == STAN_FATAL_ERROR};
    if (statement->kind != STAN_REQUIRE)
        fault->site.meaning = statement->kind == STAN_RELY ? FAULT_OF_ARITHMETIC : FAULT_BY_CHOICE;
    for (int i = first; i < statement->args.count; i++) {
        const stan_expr *part = statement->args.at[i];
        bool is_shown = is_scalar(part->type) && fault->args.count < MODEL_FAULT_VALUES;
        if (is_shown)
            LIST_PUSH(pool, fault->args, translate_expr(t, part));
        fault->site.message = arena_format(pool, "%.1000s%s", fault->site.message,
                                           is_shown       ? HOLE
                                           : part->string ? part->string
                                                          : "...");
    }
}

static void print_text(translator *t, const char *words, array_expr *value) {
    array_statement(&t->b, STMT_PRINT, value)->site.message = words;
}

static void print_value(translator *t, array_expr *value) {
    array_builder *b = &t->b;
    if (value->rank == 0) {
        print_text(t, HOLE, array_as(b, TYPE_REAL, value));
        return;
    }
    stmt_list *outer = b->into;
    print_text(t, "[", NULL);
    array_expr *index = open_counting_loop(t, array_size(b, value, 0));
    stmt_list *loop = b->into;
    b->into = &array_statement(b, STMT_IF, MAP(b, LT, array_int(b, 1), index))->body;
    print_text(t, ",", NULL);
    b->into = loop;
    print_value(t, array_element(b, value, index));
    b->into = outer;
    print_text(t, "]", NULL);
}

void translate_print(translator *t, const stan_stmt *statement) {
    t->b.program->prints = true;
    for (int i = 0; i < statement->args.count; i++) {
        const stan_expr *part = statement->args.at[i];
        if (part->string)
            print_text(t, part->string, NULL);
        else
            print_value(t, array_let(&t->b, "the value", translate_expr(t, part)));
    }
    print_text(t, "\n", NULL);
}
