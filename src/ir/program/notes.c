/* Members are carried one by one, since a struct's padding holds whatever was there before. */
#include "ir/program/notes.h"

#include <limits.h>
#include <string.h>

/* Lists the members that are carried, so that the compiler warns of one that is added. */
#define ALL_MEMBERS(type, ...) ((void)(type){__VA_ARGS__})

static int carry_count(notes *n, int count) {
    return (int)carry_number(&n->bytes, (size_t)count, INT_MAX);
}

static void carry_string(notes *n, const char **string) {
    size_t length = carry_number(&n->bytes, n->bytes.from ? 0 : strlen(*string), INT_MAX);
    if (n->bytes.from)
        *string = arena_alloc(&n->c->pool, length + 1, 1);
    carry(&n->bytes, (char *)*string, length);
}

/* Sources are numbered from 1. */
static void carry_place(notes *n, place *where) {
    size_t count = (size_t)n->c->sources.count, number = where->file != NULL;
    while (number && number <= count && n->c->sources.at[number - 1] != where->file)
        number++;
    number = carry_number(&n->bytes, number, count);
    if (n->bytes.from && number)
        where->file = n->c->sources.at[number - 1];
    CARRY(&n->bytes, where->offset);
    ALL_MEMBERS(place, where->file, where->offset);
}

static void carry_need(carrier *c, data_need *x) {
    CARRY(c, x->is_data);
    CARRY(c, x->is_integer);
    CARRY(c, x->rank);
    CARRY(c, x->sizes);
    CARRY(c, x->is_size);
    CARRY(c, x->counter);
    CARRY(c, x->is_code);
    CARRY(c, x->is_from_one);
    CARRY(c, x->is_binary);
    CARRY(c, x->index_set);
    CARRY(c, x->order_line);
    ALL_MEMBERS(data_need, NULL, x->is_data, x->is_integer, x->rank, {0}, x->is_size, x->counter,
                x->is_code, x->is_from_one, x->is_binary, x->index_set, x->order_line);
}

static void carry_declaration(notes *n, declaration *x) {
    carry_string(n, &x->name);
    carry_place(n, &x->where);
    CARRY(&n->bytes, x->role);
    CARRY(&n->bytes, x->type);
    CARRY(&n->bytes, x->rank);
    carry_need(&n->bytes, &x->need);
    ALL_MEMBERS(declaration, x->name, x->where, x->role, x->type, x->rank, x->need);
}

static void carry_site(notes *n, fault_site *x) {
    carry_place(n, &x->where);
    carry_string(n, &x->message);
    CARRY(&n->bytes, x->can_wait);
    CARRY(&n->bytes, x->is_fatal);
    ALL_MEMBERS(fault_site, x->where, x->message, x->can_wait, x->is_fatal);
}

void carry_outline(notes *n, array_program *outline) {
    int count = carry_count(n, outline->declarations.count);
    if (n->bytes.from) {
        outline->declarations.at = ARENA_ARRAY(&n->c->pool, declaration, count);
        outline->declarations.count = count;
    }
    CARRY(&n->bytes, outline->global_count);
    for (int k = 0; k < count; k++)
        carry_declaration(n, &outline->declarations.at[k]);
}

void carry_unit(notes *n, c_unit *unit) {
    CARRY(&n->bytes, unit->width);
    CARRY(&n->bytes, unit->stack_bytes);
    for (int k = 0, count = carry_count(n, unit->sites.count); k < count; k++) {
        if (n->bytes.from)
            LIST_PUSH(&n->c->pool, unit->sites, ARENA_NEW(&n->c->pool, fault_site));
        carry_site(n, (fault_site *)unit->sites.at[k]);
    }
    ALL_MEMBERS(c_unit, unit->source, unit->width, unit->in_parts, unit->stack_bytes, unit->sites);
}
