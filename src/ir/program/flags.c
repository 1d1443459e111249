#include "ir/program/flags.h"

#define DENSITY " -fno-strict-aliasing -fno-builtin"
#define SCALAR " -fno-strict-aliasing -ffp-contract=off"

/* The loop IR has already shared, folded and hoisted, so most of GCC's passes find nothing, and
 * they take a third of its time. Without -fcaller-saves, one call of a function puts the sums of
 * every loop in memory. */
#define GCC_ANY                                                                                    \
    "-O1 -fcaller-saves -fno-tree-pta -fno-tree-dominator-opts -fno-thread-jumps "                 \
    "-fno-tree-bit-ccp -fno-ipa-pure-const -fno-ipa-reference -fno-ipa-profile -fno-tree-sink "    \
    "-fno-tree-slsr -fno-tree-reassoc -fno-tree-ch -fno-tree-dse -fno-dse -fno-if-conversion2 "    \
    "-fno-shrink-wrap -fno-tree-loop-ivcanon -fno-tree-copy-prop -fno-tree-phiprop "               \
    "-fno-ssa-backprop -fno-ssa-phiopt -fno-compare-elim -fno-cprop-registers "                    \
    "-fno-split-wide-types -fno-branch-count-reg -fno-tree-scev-cprop "                            \
    "-fno-combine-stack-adjustments"

/* The first of these fuses products with sums. */
#define GCC_DENSITY GCC_ANY " -fexpensive-optimizations -fpeephole2"

/* Little more than the allocation of registers. */
#define GCC_SCALAR                                                                                 \
    GCC_ANY " -fno-tree-fre -fno-tree-ccp -fno-tree-loop-optimize -fira-region=one "               \
            "-fno-forward-propagate -fno-move-loop-invariants -fno-tree-sra"

void choose_flags(build_unit *unit, bool is_density) {
    unit->flags = is_density ? "-O2" DENSITY : "-O1" SCALAR;
    unit->gcc_flags = is_density ? GCC_DENSITY DENSITY : GCC_SCALAR SCALAR;
}
