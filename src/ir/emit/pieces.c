/* A C compiler's time and memory grow faster than a function's length, and Clang refuses deep
 * nesting. So a long or deep function is cut into pieces: runs of instructions, each a function of
 * its own. What one piece leaves for another lives in a struct in scratch memory. */
#include <limits.h>

#include "ir/emit/emitter.h"
#include "ir/loop/independent.h"

enum { PIECE_LENGTH = 500 };
enum { PIECE_MASK = INT_MAX }; /* An id that no instruction has. */

static int cut_block(block *body, int *levels);

/* What an instruction adds to the piece that holds it. `levels` counts the pieces nested in it. */
static int cut_inside(instr *i, int *levels) {
    *levels = 0;
    if (i->outline)
        return 1 + i->end - i->position;
    return 1 + (i->body ? cut_block(i->body, levels) : i->args.count / 2);
}

/* Returns the length that is left of the block, in which a piece counts as 1. */
static int cut_block(block *body, int *levels) {
    int length = 0, pieces = 0;
    instr *first = body->first;
    for (instr *i = first; i; i = i->next) {
        int inner, own = cut_inside(i, &inner);
        *levels = inner > *levels ? inner : *levels;
        if (length && length + own > PIECE_LENGTH) {
            first->piece_last = i->previous;
            first = i;
            length = 0;
            pieces++;
        }
        length += own;
    }
    if (!first || (!pieces && length <= PIECE_LENGTH && body->depth % DEEPEST_C_BLOCK))
        return length;
    first->piece_last = body->last;
    ++*levels;
    return pieces + 1;
}

static void note_use(instr *value, const instr *user) {
    value->is_shared |= value->piece != user->piece;
}

static void note_uses(const instr *i) {
    for (int k = 0; k < i->args.count; k++)
        note_use(i->args.at[k], i);
    for (int k = 0; i->outline && k < i->outline->sums.count; k++) {
        if (i->outline->sums.at[k]->allocation)
            note_use(i->outline->sums.at[k]->allocation->args.at[0], i);
    }
    for (int k = 0; k < i->reads.count + i->writes.count; k++) {
        slot *s = ir_slot_at(i, k);
        s->piece = i->op == OP_DECLARE ? i->piece : s->piece;
        s->is_shared |= s->piece != i->piece;
    }
}

/* A piece is known by the id of its first instruction. */
static void find_shared(const block *body, int piece) {
    for (instr *i = body->first; i; i = i->next) {
        i->piece = piece = i->piece_last ? i->id : piece;
        note_uses(i);
        if (i->body)
            find_shared(i->body, piece);
    }
}

static int length_of(const ir_function *function) {
    const block *body = function->body;
    return body->first ? 1 + body->last->end - body->first->position : 0;
}

#define EACH_IN_FUNCTION(i, f)                                                                     \
    for (instr *i = (f)->body->first; i && i->block->function == (f); i = ir_next(i))

int plan_pieces(const ir_function *function) {
    bool must_cut = length_of(function) > LONGEST_C_FUNCTION;
    EACH_IN_FUNCTION(i, function) {
        must_cut |= i->block->depth > DEEPEST_C_BLOCK;
    }
    if (!must_cut)
        return length_of(function);
    int levels = 0;
    cut_block(function->body, &levels);
    find_shared(function->body, 0);
    return LONGEST_C_FUNCTION + 2 * levels * PIECE_LENGTH;
}

bool is_in_pieces(const ir_function *function) {
    return function->body->first && function->body->first->piece_last;
}

static void put_piece_signature(emitter *e, const instr *first) {
    put(e, "%s __attribute__((noinline)) model_outcome %s_piece%d(model_frame *frame, ", linkage(e),
        e->symbol, first->id);
    put(e, "%s_shared%d *restrict shared", e->symbol, first->block->function->id);
    put(e, e->unit->width > 1 ? ", vec_mask m%d)" : ")", PIECE_MASK);
}

static bool is_from_outside(const slot *s, const emitter *e, const ir_function *function) {
    if (s->storage == STORAGE_FORMAL)
        return s->home == function->body;
    return s->storage != STORAGE_LOCAL && s->is_buffer &&
           (function == e->m->entry || function->request.count);
}

static void put_slot_field(emitter *e, const slot *s) {
    put(e, " %T %s%ss%d;\n", s, s->is_buffer ? "*" : "", s->storage == STORAGE_FORMAL ? "*" : "",
        s->id);
}

void put_pieces_declared(emitter *e, const ir_function *function) {
    put(e, "typedef struct __attribute__((aligned(64))) { char unused;\n");
    for (int k = 0; k < e->m->slots.count; k++) {
        if (e->m->slots.at[k]->is_shared && is_from_outside(e->m->slots.at[k], e, function))
            put_slot_field(e, e->m->slots.at[k]);
    }
    EACH_IN_FUNCTION(i, function) {
        if (i->op == OP_DECLARE && ir_slot(i)->is_shared)
            put_slot_field(e, ir_slot(i));
        else if (i->op == OP_POP && i->is_shared)
            put(e, " const %s_record%d *%v;\n", e->symbol, i->partner->id, i);
        else if (i->is_shared)
            put(e, " %t %v;\n", i, i);
    }
    put(e, "} %s_shared%d;\n", e->symbol, function->id);
    EACH_IN_FUNCTION(i, function) {
        if (i->piece_last) {
            put_piece_signature(e, i);
            put(e, ";\n");
        }
    }
}

void put_shared_opened(emitter *e, const ir_function *function) {
    put(e, "%s_shared%d *const shared = (void *)top;\n", e->symbol, function->id);
    put(e, "if (top_end - top < (long)sizeof *shared) return MODEL_NEEDS_SCRATCH;\n"
           "top += sizeof *shared;\n");
    for (int k = 0; k < e->m->slots.count; k++) {
        const slot *s = e->m->slots.at[k];
        if (s->is_shared && is_from_outside(s, e, function))
            put(e, "shared->s%d = s%d;\n", s->id, s->id);
    }
}

/* Only an entry reads the recorded constants. */
static bool is_of_entry(const emitter *e, const instr *i) {
    return i->block->function == e->m->entry;
}

void put_piece_call(emitter *e, const instr *first) {
    LIST_PUSH(e->m->pool, e->pieces, ((pending_piece){first, e->mask != 0}));
    put_state_into_frame(e);
    put(e, is_of_entry(e, first) ? "frame->constants = constants;\n" : "");
    put(e, "{ const model_outcome outcome = %s_piece%d(frame, shared", e->symbol, first->id);
    put(e, e->unit->width > 1 ? ", %m" : "");
    put(e, "); if (outcome) return outcome; }\n");
    put(e, is_of_entry(e, first) ? "constants = frame->constants;\n" : "");
    put_state_from_frame(e, true);
}

void put_pending_pieces(emitter *e) {
    while (e->pieces.count) {
        const pending_piece piece = e->pieces.at[--e->pieces.count];
        e->mask = piece.is_masked ? PIECE_MASK : 0;
        open_definition(e);
        put_piece_signature(e, piece.first);
        put(e, " {\n");
        if (is_of_entry(e, piece.first))
            put_entry_locals(e);
        put_state(e);
        for (const instr *i = piece.first; i != piece.first->piece_last->next; i = i->next)
            put_instruction(e, i);
        put(e, is_of_entry(e, piece.first) ? "frame->constants = constants;\n" : "");
        put_return(e);
        close_definition(e);
    }
}
