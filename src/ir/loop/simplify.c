/* Value numbering. Each block is emptied and refilled, and an instruction goes into the outermost
 * open block where it is valid. An instruction with a body is appended only after that body, so
 * appending to an outer block hoists. */
#include <string.h>

#include "ir/loop/passes.h"

/* What a value is made from. For a load, `version` counts the writes to its slot so far. */
typedef struct recipe {
    const void *parts[3];
    double number;
    int kind, version;
} recipe;

typedef struct known {
    recipe key;
    instr *value;
    block *scope; /* Valid while this is open. NULL for always. */
    struct known *next;
} known;

typedef struct simplifier {
    module *m;
    block *block;
    known **table;
    size_t table_size;
} simplifier;

static known **bucket(const simplifier *s, const recipe *key) {
    uint64_t hash;
    memcpy(&hash, &key->number, sizeof hash);
    hash ^= (hash >> 32) + (uint64_t)key->kind + ((uint64_t)key->version << 12);
    for (int k = 0; k < 3; k++)
        hash = (hash ^ (uintptr_t)key->parts[k]) * 0x9E3779B97F4A7C15U;
    return &s->table[(hash >> 32) & (s->table_size - 1)];
}

static bool same_recipe(const recipe *a, const recipe *b) {
    uint64_t a_bits, b_bits; /* By bits, so that NaN equals NaN and 0 differs from -0. */
    memcpy(&a_bits, &a->number, sizeof a_bits);
    memcpy(&b_bits, &b->number, sizeof b_bits);
    return a->kind == b->kind && a->version == b->version && a_bits == b_bits &&
           memcmp(a->parts, b->parts, sizeof a->parts) == 0;
}

/* Drops the entries of closed blocks as it goes. */
static known *look_up(simplifier *s, const recipe *key) {
    for (known **link = bucket(s, key); *link;) {
        known *entry = *link;
        if (entry->scope && !entry->scope->is_open)
            *link = entry->next;
        else if (same_recipe(&entry->key, key))
            return entry;
        else
            link = &entry->next;
    }
    return NULL;
}

static void remember(simplifier *s, const recipe *key, instr *value, block *scope) {
    known *entry = ARENA_NEW(s->m->pool, known), **first = bucket(s, key);
    *entry = (known){.key = *key, .value = value, .scope = scope, .next = *first};
    *first = entry;
}

static recipe recipe_of(const instr *i) {
    recipe key = {.kind = (int)i->op * 8 + (int)i->type, .number = i->number};
    for (int k = 0; k < i->args.count && k < 3; k++)
        key.parts[k] = i->args.at[k];
    return key;
}

static recipe recipe_of_load(const slot *from, const instr *index) {
    return (recipe){.kind = OP_LOAD * 8, .parts = {from, index}, .version = from->version};
}

/* What can trap may leave only loops, which run at least once, and a load must stay behind the
 * checks of its loop. */
static bool may_leave(const instr *i, const block *b) {
    if (i->op == OP_LOAD) {
        const slot *from = ir_slot(i);
        if (from->home == b || ir_writes_inside(b->owner, from))
            return false;
        if (from->is_buffer)
            return ir_is_loop(b) && !b->has_fatal_check;
    }
    return ir_is_loop(b) || i->op != OP_CHECK;
}

/* Work leaves a branch only on its way out of a loop. */
static void append_hoisted(simplifier *s, instr *i) {
    int depth = 0;
    for (int k = 0; k < i->args.count; k++)
        depth = ir_depth(i->args.at[k]) > depth ? ir_depth(i->args.at[k]) : depth;
    block *into = s->block;
    for (block *b = into; b->depth > depth && may_leave(i, b); b = b->parent)
        into = ir_is_loop(b) ? b->parent : into;
    ir_link(i, into, NULL);
}

static instr *admit(simplifier *s, instr *value);

static void admit_arguments(simplifier *s, instr *i) {
    for (int k = 0; k < i->args.count; k++)
        i->args.at[k] = admit(s, i->args.at[k]);
}

/* The value that stands for `value` from now on. Places it if it floats. */
static instr *admit(simplifier *s, instr *value) {
    if (value->replacement)
        return value->replacement;
    if (value->block || !(op_is_pure(value->op) || value->op == OP_CONSTANT))
        return value;
    admit_arguments(s, value);
    instr *folded = op_is_pure(value->op) ? fold(s->m, value) : NULL;
    if (folded)
        return value->replacement = admit(s, folded);
    recipe key = recipe_of(value);
    const known *entry = look_up(s, &key);
    if (entry)
        return entry->value == value ? value : (value->replacement = entry->value);
    if (value->op != OP_CONSTANT)
        append_hoisted(s, value);
    remember(s, &key, value, value->block);
    return value;
}

/* What the slot holds, unless a loop that we have since entered may have changed it. */
static const known *contents(simplifier *s, const slot *from, const instr *index) {
    recipe key = recipe_of_load(from, index);
    const known *entry = look_up(s, &key);
    for (const block *b = s->block; entry && b != entry->scope; b = b->parent) {
        if (ir_is_loop(b) && ir_writes_inside(b->owner, from))
            return NULL;
    }
    return entry;
}

static void simplify_load(simplifier *s, instr *i) {
    const known *entry = contents(s, ir_slot(i), ir_subscript(i));
    if (entry) {
        i->replacement = entry->value;
        return;
    }
    append_hoisted(s, i);
    recipe key = recipe_of_load(ir_slot(i), ir_subscript(i));
    remember(s, &key, i, i->block);
}

static void simplify_write(simplifier *s, instr *i) {
    slot *to = ir_slot(i);
    if (i->op == OP_ADD_TO && ir_equals(i->args.at[0], 0))
        return;
    const known *entry = i->op == OP_ADD_TO ? contents(s, to, ir_subscript(i)) : NULL;
    if (entry && entry->scope == s->block && !to->is_buffer &&
        (to->home == s->block || ir_equals(entry->value, 0))) {
        i->op = OP_STORE;
        i->args.at[0] = admit(s, IR(&(builder){.m = s->m}, ADD, entry->value, i->args.at[0]));
    }
    ir_link(i, s->block, NULL);
    to->version++;
    if (i->op == OP_STORE) {
        recipe key = recipe_of_load(to, ir_subscript(i));
        remember(s, &key, i->args.at[0], s->block);
    }
}

static void simplify_check(simplifier *s, instr *i) {
    recipe key = {.kind = OP_CHECK * 8 + i->site->is_fatal, .parts = {i->args.at[0]}};
    if (ir_equals(i->args.at[0], 1) || look_up(s, &key))
        return;
    append_hoisted(s, i);
    remember(s, &key, i, i->block);
    for (block *b = i->block; b && i->site->is_fatal; b = b->parent)
        b->has_fatal_check = true;
}

/* A term that is the same in each of n iterations is added once, n times as large. */
static void simplify_target(simplifier *s, instr *i) {
    if (ir_equals(i->args.at[0], 0))
        return;
    block *into = s->block;
    builder *b = &(builder){.m = s->m};
    while (into->parent && into->owner->op == OP_FOR && ir_depth(i->args.at[0]) < into->depth) {
        i->args.at[0] =
            admit(s, IR(b, MUL, i->args.at[0], IR(b, TO_REAL, into->owner->args.at[0])));
        into = into->parent;
    }
    ir_link(i, into, NULL);
}

static void simplify_instructions(simplifier *s, instr *first);

static void simplify_body(simplifier *s, block *body) {
    block *outer = s->block;
    instr *first = body->first;
    body->first = body->last = NULL;
    body->parent = outer;
    body->depth = outer ? outer->depth + 1 : 0;
    body->is_open = true;
    body->has_fatal_check = false;
    s->block = body;
    simplify_instructions(s, first);
    s->block = outer;
    body->is_open = false;
}

static void simplify_control(simplifier *s, instr *i) {
    if (i->op == OP_IF && i->args.at[0]->op == OP_CONSTANT) {
        if (i->args.at[0]->number)
            simplify_instructions(s, i->body->first);
        return;
    }
    simplify_body(s, i->body);
    ir_link(i, s->block, NULL);
}

static void simplify_other(simplifier *s, instr *i) {
    ir_link(i, s->block, NULL);
    if (i->op == OP_DECLARE)
        ir_slot(i)->home = s->block;
    for (int k = 0; k < i->writes.count; k++)
        i->writes.at[k]->version++;
}

static void simplify_instructions(simplifier *s, instr *first) {
    for (instr *i = first, *next; i; i = next) {
        next = i->next;
        i->block = NULL;
        if (op_is_pure(i->op)) {
            admit(s, i);
            continue;
        }
        admit_arguments(s, i);
        switch (i->op) {
        case OP_LOAD: simplify_load(s, i); break;
        case OP_STORE:
        case OP_ADD_TO: simplify_write(s, i); break;
        case OP_CHECK: simplify_check(s, i); break;
        case OP_TARGET: simplify_target(s, i); break;
        case OP_IF:
        case OP_FOR:
        case OP_SYSTEM:
        case OP_WHILE: simplify_control(s, i); break;
        default: simplify_other(s, i);
        }
    }
}

void simplify(module *m) {
    ir_index(m);
    simplifier s = {.m = m, .table_size = 256};
    while (4 * s.table_size < (size_t)m->next_id)
        s.table_size *= 2;
    s.table = ARENA_ARRAY(m->pool, known *, s.table_size);
    for (ir_function *function = m->entry; function; function = function->next)
        simplify_body(&s, function->body);
    remove_dead_code(m);
}
