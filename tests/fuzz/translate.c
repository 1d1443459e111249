#include "translate.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "harness.h"
#include "ir/program/needs.h"

typedef struct trial {
    front_end *translate;
    const void *input;
    array_program ir;
    entry_kind kind;
    c_unit unit;
} trial;

static bool surrounds(const block *outer, const block *inner) {
    while (inner && inner != outer)
        inner = inner->parent;
    return inner;
}

/* The C compiler would say the same, but a thousand times more slowly. */
static void check_scopes(module *m) {
    ir_index(m);
    EACH_INSTR(i, m) {
        i->live = true;
        for (int k = 0; k < i->args.count; k++) {
            const instr *used = i->args.at[k];
            REQUIRE(used->op == OP_CONSTANT || (used->live && used->position < i->position &&
                                                surrounds(ir_scope(used), i->block)));
        }
        for (int k = 0; k < i->reads.count + i->writes.count; k++) {
            const slot *s = ir_slot_at(i, k);
            REQUIRE(s->storage != STORAGE_LOCAL ||
                    (s->declared_at <= i->position && surrounds(s->home, i->block)));
        }
    }
}

static void run_front_end(compilation *c, void *argument) {
    trial *t = argument;
    t->translate(&(array_builder){.c = c, .program = &t->ir}, t->input);
    stop_if_reported(c);
    survey_needs(&c->pool, &t->ir);
}

static void run_back_end(compilation *c, void *argument) {
    trial *t = argument;
    module m = {.c = c, .pool = &c->pool};
    generate_entry(&t->unit, &m, &t->ir, t->kind);
    check_scopes(&m);
}

static metro_status generate(compilation *c, trial *t, metro_error *error) {
    bool is_density = is_density_entry(t->kind);
    t->unit = (c_unit){.width = is_density ? 2 : 1, .in_parts = t->kind == ENTRY_GRADIENT};
    metro_status status = compilation_run(c, run_back_end, t, error);
    if (!status && getenv("METRO_FUZZ_PRINT"))
        printf("\f%s", t->unit.source.chars);
    text_free(&t->unit.source);
    return status;
}

bool fuzz_translate(front_end *translate, const void *input) {
    compilation c = {0};
    trial t = {.translate = translate, .input = input, .ir.global_count = HOST_GLOBAL_COUNT};
    metro_error error;
    metro_status status = compilation_run(&c, run_front_end, &t, &error);
    for (; !status && t.kind < ENTRY_COUNT; t.kind++)
        status = generate(&c, &t, &error);
    if (status) {
        fuzz_check_refusal(&error);
        REQUIRE(status == METRO_ERROR_MODEL && strncmp(error.message, "library:", 8) != 0);
    }
    arena_free(&c.pool);
    return !status;
}
