/* The loop IR: scalar instructions in structured blocks.
 *
 * An instruction's value is set once, and is visible to the end of its block. What changes lives in
 * slots: cells of one value, and buffers of many. There are no jumps and no `else`. */
#ifndef METRO_IR_LOOP_IR_H
#define METRO_IR_LOOP_IR_H

#include "ir/compilation.h"
#include "ir/ops.h"

typedef struct instr instr;
typedef struct block block;
typedef struct slot slot;
typedef struct ir_function ir_function;
typedef LIST(instr *) instr_list;
typedef LIST(slot *) slot_list;

typedef enum storage_class {
    STORAGE_LOCAL,
    STORAGE_FORMAL,
    STORAGE_GLOBAL, /* Written by set-up, read by the rest. */
    STORAGE_POINT,
    STORAGE_GRADIENT,
    STORAGE_OUTPUT
} storage_class;

/* What is active needs a derivative: it depends smoothly on the point, and the target on it. */
enum { FROM_POINT = 1, TO_TARGET = 2, ACTIVE = FROM_POINT | TO_TARGET };

/* How much of a value must come out as the user's own operations would give it. */
enum { INEXACT, EXACT_SIGN, EXACT_VALUE };

struct slot {
    int id;
    value_type type;
    storage_class storage;
    int global;
    bool is_buffer;
    bool is_read_once;  /* One load reads each element once, as with a tile. */
    bool stored_once;   /* Exactly one of its stores runs, as with a function's result. */
    bool always_varies; /* The ODE solver holds it in lanes. */

    /* From ir_index. */
    block *home;     /* Where it is declared. NULL for what outlives the functions. */
    int declared_at; /* A position. */
    instr *declaration;
    instr *allocation; /* Gives its size, in its home. */
    instr_list writers;
    int reader_count;

    /* For the passes. */
    bool varying, live;
    int version, activity, exactness;
    slot *adjoint, *copy;
    int piece; /* As for an instruction. */
    bool is_shared;
};

typedef enum stage_role {
    STAGE_FIXED,
    STAGE_MOVABLE,
    STAGE_SLOW,
    STAGE_DEPENDENT,
    STAGE_EARLY
} stage_role;

struct instr {
    opcode op;
    value_type type;
    int id;
    block *block; /* NULL for constants. */
    instr *previous, *next;
    instr_list args;
    slot_list reads, writes;
    double number;
    block *body;
    const fault_site *site; /* Of a check or a print, or of a loop or call that may be stopped. */
    ir_function *callee;
    instr *partner;
    bool is_backward;    /* An OP_FOR that counts down. */
    bool is_first_store; /* Nothing was stored to this element before. */

    /* From ir_index. Positions follow the text, and `end` is the last inside the body. */
    int position, end, use_count;

    /* For the passes. */
    instr *replacement;
    bool varying; /* It differs from lane to lane. */
    bool live, at_setup;
    bool surely_counts, is_speculative; /* Whether the target always, or only sometimes, uses it. */
    stage_role stage;
    struct loop_outline *outline; /* Of a loop that the host may run in parts. */
    int activity, exactness;
    instr *in_reverse, *copy;
    slot *adjoint;
    /* For the emitter: the piece of a long function that holds it, or 0; the last instruction of
     * a piece that starts here; and whether another piece uses its value. */
    int piece;
    bool is_shared;
    instr *piece_last;
};

struct block {
    instr *first, *last;
    instr *owner; /* NULL for a function's body. */
    block *parent;
    ir_function *function;
    int depth;
    slot_list formals; /* Of an OP_SYSTEM's body. */

    /* For the passes. */
    int mask_depth; /* The depth of the innermost block that only some lanes enter, or 0. */
    bool is_open, has_fatal_check;
    block *reverse;
    instr *push, *pop, *head_end;
};

/* All arguments go by reference. */
struct ir_function {
    int id;
    block *body;
    slot_list inputs, outputs;
    bool returns_buffer; /* So its scratch memory outlives the call. */
    slot_list request;   /* Of an ODE's system: the formals that the solver gives. */
    bool is_in_system;   /* It is such a system, or serves one. It has no reverse. */
    ir_function *next, *reverse;
};

/* An entry point, and after it the functions that are called rather than inlined. */
typedef struct module {
    compilation *c;
    arena *pool;
    ir_function *entry, *last;
    slot_list slots;
    int next_id;
    bool guards_every_slope; /* See reverse.c. */
} module;

/* Inserts into `block` before `before`, or at its end. With no block, instructions float. */
typedef struct builder {
    module *m;
    block *block;
    instr *before;
} builder;

/* Structure: ir.c */

ir_function *ir_new_function(module *m);
slot *ir_new_slot(module *m, value_type type, storage_class where, bool is_buffer);
slot *ir_new_formal(module *m, block *home, value_type type, bool is_buffer);
void ir_link(instr *i, block *into, instr *before);
void ir_unlink(instr *i);

/* Unlinks `old`. Its users see `fresh` after the next ir_index. */
void ir_replace(instr *old, instr *fresh);

/* Renews the fields marked "From ir_index", and the depths of blocks. */
void ir_index(module *m);

/* In the order of the text, on through later functions. */
instr *ir_first(const module *m);
instr *ir_next(const instr *i);
instr *ir_after(const instr *i); /* Passes over i's body. */

instr_list ir_all(module *m);

#define EACH_INSTR(i, m) for (instr *i = ir_first(m); i; i = ir_next(i))
#define EACH_INSIDE(i, outer)                                                                      \
    for (instr *i = (outer)->body->first; i && i->position <= (outer)->end; i = ir_next(i))

/* The loop's body may unlink `i` if it has no body, and may insert before it. */
#define EACH_INSTR_SAFE(i, m)                                                                      \
    for (instr *i = ir_first(m), *next_; i && (next_ = ir_next(i), true); i = next_)

static inline bool ir_is_loop(const block *b) {
    return b->owner && b->owner->op != OP_IF;
}

/* The block in which a value is visible. NULL for a constant. */
static inline block *ir_scope(const instr *value) {
    return value->op == OP_FOR ? value->body : value->block;
}

static inline int ir_depth(const instr *value) {
    return ir_scope(value) ? ir_scope(value)->depth : 0;
}

static inline bool ir_equals(const instr *value, double number) {
    return value->op == OP_CONSTANT && value->number == number;
}

static inline bool ir_is_access(const instr *i) {
    return i->op == OP_LOAD || i->op == OP_STORE || i->op == OP_ADD_TO;
}

/* Whether it calls the ODE solver on a system. */
static inline bool ir_is_solve(const instr *i) {
    return i->op == OP_CALL && i->callee->request.count;
}

/* The one slot of a simple storage instruction. */
static inline slot *ir_slot(const instr *i) {
    return i->writes.count ? i->writes.at[0] : i->reads.at[0];
}

static inline bool ir_lists(slot_list slots, const slot *s) {
    for (int k = 0; k < slots.count; k++) {
        if (slots.at[k] == s)
            return true;
    }
    return false;
}

static inline bool ir_is_among(instr_list list, const instr *value) {
    for (int k = 0; k < list.count; k++) {
        if (list.at[k] == value)
            return true;
    }
    return false;
}

/* Counts through the slots that it reads, and then those that it writes. */
static inline slot *ir_slot_at(const instr *i, int k) {
    return k < i->reads.count ? i->reads.at[k] : i->writes.at[k - i->reads.count];
}

/* The index of a load or a store, or NULL for a cell. */
static inline instr *ir_subscript(const instr *i) {
    return ir_slot(i)->is_buffer ? i->args.at[i->args.count - 1] : NULL;
}

/* After find_varying. */
static inline bool ir_index_varies(const instr *i) {
    return ir_is_access(i) && ir_subscript(i) && ir_subscript(i)->varying;
}

/* Whether some lanes that can see the slot do not run `i`. */
static inline bool ir_is_masked_write(const instr *i, const slot *to) {
    return i->block->mask_depth > (to->home ? to->home->depth : 0);
}

/* What must keep its order, or what an earlier rejection must spare. After find_varying. */
static inline bool ir_is_barrier(const instr *i) {
    return i->op == OP_PRINT || i->op == OP_CALL || i->op == OP_WHILE ||
           (i->op == OP_CHECK && i->site->is_fatal && (i->varying || i->block->mask_depth));
}

/* Whether `i` lay in the body of `outer` at the last ir_index. */
static inline bool ir_is_inside(const instr *outer, const instr *i) {
    return outer->position < i->position && i->position <= outer->end;
}

/* The same, or the loop's own index. */
static inline bool ir_changes_in(const instr *loop, const instr *value) {
    return value == loop || ir_is_inside(loop, value);
}

/* The solver's loop around a system counts. */
int ir_loop_depth(const block *b);
/* The first `most` of them. */
instr_list ir_writers_inside(const instr *outer, const slot *s, int most);

static inline bool ir_writes_inside(const instr *outer, const slot *s) {
    return ir_writers_inside(outer, s, 1).count;
}

/* Whether the slot is declared before `outer`, and keeps its contents throughout it. */
static inline bool ir_is_steady(const instr *outer, const slot *s) {
    return s->declared_at < outer->position && !ir_writes_inside(outer, s);
}

/* Whether the slot is declared before `outer`, which does nothing with it but add to it. */
bool ir_only_adds_to(const instr *outer, const slot *s);

/* Past these, in instructions and in blocks, a function goes to the C compiler in pieces. */
enum { LONGEST_C_FUNCTION = 6000, DEEPEST_C_BLOCK = 64 };

/* Building: build.c */

builder ir_before(module *m, instr *i);
builder ir_following(module *m, instr *i);
builder ir_at_end(module *m, block *b);

instr *ir_add(builder *b, opcode op, value_type type);
void ir_add_argument(module *m, instr *i, instr *argument);
instr *ir_constant(module *m, value_type type, double number);
instr *ir_real(builder *b, double number);
instr *ir_int(builder *b, long number);
instr *ir_bool(builder *b, bool truth);

instr *ir_apply(builder *b, opcode pure, instr *const *args);
#define IR(b, name, ...) ir_apply(b, OP_##name, (instr *const[]){__VA_ARGS__})

slot *ir_declare(builder *b, value_type type, bool is_buffer);
slot *ir_cell(builder *b, instr *initial);
slot *ir_buffer(builder *b, value_type type, instr *count, instr *fill);
instr *ir_load(builder *b, slot *from, instr *index);

enum { DOT_ROW, DOT_COLUMNS, DOT_COLUMN_STRIDE, DOT_VECTOR, DOT_VECTOR_STRIDE, DOT_ARGUMENTS };
instr *ir_dot(builder *b, slot *matrix, slot *vector, instr *const *args);

/* Loads element k of an OP_DOT's row. */
instr *ir_dot_datum(builder *b, const instr *dot, instr *k);

/* An instruction that writes one slot. Either argument may be NULL. */
instr *ir_write(builder *b, opcode op, slot *to, instr *first, instr *second);
instr *ir_effect(builder *b, opcode op, instr *argument);
void ir_target(builder *b, instr *value, double weight);

/* These move the builder into the new body, and ir_close moves it back. */
instr *ir_open(builder *b, opcode op, instr *argument);
instr *ir_open_while(builder *b, slot *go_on);
void ir_close(builder *b);

/* A loop that may run no times. Returns the index. */
instr *ir_open_range(builder *b, instr *count);
void ir_close_range(builder *b);

/* The OP_IF that ir_open_range put around a loop; or, if that is gone, the loop. */
instr *ir_range_around(instr *loop);

/* A few buffers of this many vectors stay in the L1 cache. */
enum { TILE_SIZE = 128 };

/* Puts an OP_FOR inside a range over tiles. Returns the tile's first item. Call ir_index before and
 * after. */
instr *ir_tile_loop(module *m, instr *loop);

/* Copying: copy.c. A value or a slot with a `copy` is replaced by it wherever a copy uses it. */

static inline instr *ir_copied(instr *value) {
    return value->copy ? value->copy : value;
}

/* If `i` has a body, the copy's is empty and the builder moves into it. */
instr *ir_copy(builder *b, instr *i);

/* Unsets the copies of what `outer` holds and uses. */
void ir_forget_copies(instr *outer);

#endif
