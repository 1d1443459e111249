/* The passes over the loop IR, in the order that pipeline.c runs them. */
#ifndef METRO_IR_LOOP_PASSES_H
#define METRO_IR_LOOP_PASSES_H

#include "ir/loop/ir.h"

/* fold.c: a simpler value equal to a pure instruction's, or NULL. New instructions float. */
instr *fold(module *m, instr *i);

/* simplify.c: folds, shares equal values, forwards stores to loads, hoists out of loops, and then
 * removes dead code. */
void simplify(module *m);

/* dead_code.c. An instruction marked `at_setup` is no root, and keeps nothing else alive. */
void mark_live(module *m);
void remove_dead_code(module *m);

/* variability.c: marks the values, slots and blocks that differ between lanes. With `calls_vary`
 * it marks all that set-up cannot compute. */
void find_varying(module *m, bool calls_vary);
bool can_run_in_lock_step(const module *m, bool indexes_may_vary);

/* constant_terms.c: settles each OP_DROPPABLE, before any other pass. The second is for code that
 * is not the log density. */
void drop_true_constants(module *m);
void drop_all_droppable(module *m);

/* nan_checks.c. After simplify. */
void remove_needless_nan_checks(module *m);

/* activity.c: fills in `activity`. */
void find_active(module *m);

/* target_terms.c: gives each additive term of the log density its own OP_TARGET, where it is
 * computed; and joins those of a block again. */
void split_target(module *m);
void join_target(module *m);

/* unroll.c: turns arrays of a small, fixed size into cells. After simplify. */
void unroll_small_arrays(module *m);

/* tabulate.c: computes before a loop the costly values that change only with the loops inside it.
 */
void tabulate_inner_values(module *m);

/* rounding.c: divides by multiplying, and lets products fuse with sums, where no rounding matters.
 */
void choose_roundings(module *m);

/* fuse.c: joins the loops that hand a buffer on element by element, and does without the buffer. */
void fuse_loops(module *m);

/* dots.c: makes an OP_DOT of each loop that is one; and replaces them all, where it can by products
 * for a tile of rows at a time. */
void find_dots(module *m);
void tile_dots(module *m);

/* strength.c: cheaper forms of costly operations. */
void expand_logistic(module *m);
void expand_log_Phi(module *m); /* On lanes, after differentiation. */
void remove_tangents(module *m);
void multiply_before_log(module *m);

/* stages.c: cuts loops after their slow functions, so that iterations overlap. */
void cut_into_stages(module *m);

/* Whether they are too many for cuts, or copies inline, to repay the time to compile them. */
bool has_many_slow_functions(const module *m);

/* work.c. The first counts into a slot, for set-up to run. The second is for a program of width 1
 * that has no other use for its target. */
void count_parameter_work(module *m, slot *total);
void count_work_as_target(module *m);

/* hoist_data.c: splits a density into the part that the data decide and the rest. Both calls must
 * be given the same program. The data part also counts the other's operations, into a global. */
bool data_decide(const instr *i); /* After find_varying(m, true). */
void keep_data_part(module *m, int cost_global);
void keep_parameter_part(module *m);

/* both_sides.c: moves what both sides of a branch compute to before it. After simplify. */
void share_between_sides(module *m);

/* carry.c: keeps in a cell the element that one pass of a loop hands to the next. */
void carry_elements(module *m);

/* masks.c: makes control that differs between lanes safe to run in lock step. */
void prepare_masks(module *m);

/* wide_integers.c: adds a check, of FAULT_OF_WIDTH, wherever an integer may outgrow a lane. False
 * if that cannot be done, and the module needs width 1. */
bool check_wide_integers(module *m);

/* masks.c: copies the data that go by reference to a function that holds that argument in lanes. */
void spread_data_arguments(module *m);

/* derivatives.c: the derivative of `i` in its argument k, or NULL if it is 0. A boolean stands for
 * 1 where it is true, and for no dependence at all where it is false. */
instr *partial_derivative(builder *b, instr *i, int k);

/* With e = exp(-|x|): inv_logit(|x|) = 1 / (1 + e), and inv_logit(-|x|) is e times that. */
typedef struct logistic_parts {
    instr *positive, *decay, *larger, *smaller;
} logistic_parts;

/* x is the argument of an OP_INV_LOGIT, or the difference of those of an OP_LOG_SUM_EXP. */
logistic_parts logistic_parts_of(builder *b, const instr *i);

/* reverse.c: adds the code that computes the gradient. */
void differentiate(module *m);

#endif
