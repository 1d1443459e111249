/* How the reverse sweep gets at the values of the forward one.
 *
 * Each forward block has a `reverse` block. A *fused* block is its own: its reverse code follows
 * its forward code, and sees its values. Any other value is computed again if that is cheap and
 * needs nothing more, and is put on the tape if not. */
#ifndef METRO_IR_LOOP_TAPE_H
#define METRO_IR_LOOP_TAPE_H

#include "ir/loop/ir.h"

static inline bool is_fused(const block *forward) {
    return forward->reverse == forward;
}

void pair_blocks(module *m, block *forward, block *reverse);
void finish_pair(block *forward);

/* Builds at the start of the reverse block, after whatever was built there before. */
builder at_reverse_head(module *m, const block *forward);

/* A value equal to `forward`, visible throughout the reverse of its block. */
instr *in_reverse(module *m, instr *forward);

#endif
