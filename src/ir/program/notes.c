/* Members are carried one by one, since a struct's padding holds whatever was there before. */
#include "ir/program/notes.h"

#include <limits.h>
#include <string.h>

/* Lists the members that are carried, so that the compiler warns of one that is added. */
#define ALL_MEMBERS(type, ...) ((void)(type){__VA_ARGS__})

static int serialise_count(notes *n, int count) {
    return (int)serialise_number(&n->bytes, (size_t)count, INT_MAX);
}

static void serialise_string(notes *n, const char **string) {
    size_t length = serialise_number(&n->bytes, n->bytes.from ? 0 : strlen(*string), INT_MAX);
    if (n->bytes.from)
        *string = arena_alloc(&n->c->pool, length + 1, 1);
    serialise(&n->bytes, (char *)*string, length);
}

/* Sources are numbered from 1. */
static void serialise_place(notes *n, place *where) {
    size_t count = (size_t)n->c->sources.count, number = where->file != NULL;
    while (number && number <= count && n->c->sources.at[number - 1] != where->file)
        number++;
    number = serialise_number(&n->bytes, number, count);
    if (n->bytes.from && number)
        where->file = n->c->sources.at[number - 1];
    SERIALISE(&n->bytes, where->offset);
    ALL_MEMBERS(place, where->file, where->offset);
}

static void serialise_need(serialiser *c, data_need *x) {
    SERIALISE(c, x->is_data);
    SERIALISE(c, x->is_integer);
    SERIALISE(c, x->rank);
    SERIALISE(c, x->sizes);
    SERIALISE(c, x->is_size);
    SERIALISE(c, x->counter);
    SERIALISE(c, x->is_code);
    SERIALISE(c, x->is_from_one);
    SERIALISE(c, x->is_binary);
    SERIALISE(c, x->index_set);
    SERIALISE(c, x->order_line);
    ALL_MEMBERS(data_need, NULL, x->is_data, x->is_integer, x->rank, {0}, x->is_size, x->counter,
                x->is_code, x->is_from_one, x->is_binary, x->index_set, x->order_line);
}

static void serialise_declaration(notes *n, declaration *x) {
    serialise_string(n, &x->name);
    serialise_place(n, &x->where);
    SERIALISE(&n->bytes, x->role);
    SERIALISE(&n->bytes, x->type);
    SERIALISE(&n->bytes, x->rank);
    serialise_need(&n->bytes, &x->need);
    ALL_MEMBERS(declaration, x->name, x->where, x->role, x->type, x->rank, x->need);
}

static void serialise_site(notes *n, fault_site *x) {
    serialise_place(n, &x->where);
    serialise_string(n, &x->message);
    SERIALISE(&n->bytes, x->can_wait);
    SERIALISE(&n->bytes, x->is_fatal);
    SERIALISE(&n->bytes, x->meaning);
    SERIALISE(&n->bytes, x->compared);
    ALL_MEMBERS(fault_site, x->where, x->message, x->can_wait, x->is_fatal, x->meaning,
                x->compared);
}

void serialise_outline(notes *n, array_program *outline) {
    int count = serialise_count(n, outline->declarations.count);
    if (n->bytes.from) {
        outline->declarations.at = ARENA_ARRAY(&n->c->pool, declaration, count);
        outline->declarations.count = count;
    }
    SERIALISE(&n->bytes, outline->global_count);
    SERIALISE(&n->bytes, outline->prints);
    for (int k = 0; k < count; k++)
        serialise_declaration(n, &outline->declarations.at[k]);
}

/* For items with no pointers and no padding. */
static void *serialise_items(notes *n, void *items, int *count, size_t size) {
    *count = serialise_count(n, *count);
    if (n->bytes.from)
        items = arena_alloc(&n->c->pool, (size_t)*count, size);
    serialise(&n->bytes, items, (size_t)*count * size);
    return items;
}

#define SERIALISE_LIST(n, list)                                                                    \
    ((list).at = serialise_items(n, (list).at, &(list).count, sizeof *(list).at))

static void serialise_listing(notes *n, listing *x) {
    SERIALISE_LIST(n, x->steps);
    SERIALISE_LIST(n, x->operands);
    SERIALISE_LIST(n, x->slots);
    SERIALISE_LIST(n, x->registers);
    SERIALISE(&n->bytes, x->has_products);
    SERIALISE(&n->bytes, x->may_mix);
    ALL_MEMBERS(listing, x->steps, x->operands, x->slots, x->registers, x->has_products,
                x->may_mix);
}

void serialise_unit(notes *n, c_unit *unit) {
    SERIALISE(&n->bytes, unit->width);
    SERIALISE(&n->bytes, unit->stack_bytes);
    SERIALISE(&n->bytes, unit->length);
    for (int k = 0, count = serialise_count(n, unit->sites.count); k < count; k++) {
        if (n->bytes.from)
            LIST_PUSH(&n->c->pool, unit->sites, ARENA_NEW(&n->c->pool, fault_site));
        serialise_site(n, (fault_site *)unit->sites.at[k]);
    }
    serialise_listing(n, &unit->density);
    ALL_MEMBERS(c_unit, unit->source, unit->width, unit->in_parts, unit->stack_bytes, unit->length,
                unit->definitions, unit->most_objects, unit->sites, unit->density);
}
