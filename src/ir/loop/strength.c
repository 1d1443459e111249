#include <math.h>

#include "ir/loop/passes.h"

/* After differentiation, so that a value and its derivative share one exp. */
void expand_logistic(module *m) {
    EACH_INSTR_SAFE(i, m) {
        if (i->op != OP_LOG_SUM_EXP && i->op != OP_INV_LOGIT)
            continue;
        builder b = ir_before(m, i);
        logistic_parts parts = logistic_parts_of(&b, i);
        if (i->op == OP_INV_LOGIT) {
            ir_replace(i, IR(&b, SELECT, parts.positive, parts.larger, parts.smaller));
        } else {
            instr *larger = ir_apply(&b, OP_GREATER, i->args.at);
            ir_replace(i, IR(&b, ADD, larger, IR(&b, LOG1P_UNIT, parts.decay)));
        }
    }
}

/* The steps of sloped_log_Phi. As instructions they can go to different stages of a loop, and the
 * log into a product. */
static instr *log_normal_tail(builder *b, instr *z, bool wants_slope) {
    instr *one = ir_real(b, 1), *is_lower = IR(b, LT, z, ir_real(b, 0));
    instr *exponent = IR(b, MUL, IR(b, MUL, z, ir_real(b, -0.5)), z),
          *decay = IR(b, DECAY, exponent);
    instr *scaled = IR(b, scaled_normal_tail, IR(b, ABS, z)), *tail = IR(b, MUL, decay, scaled);
    instr *argument = IR(b, SELECT, is_lower, scaled, IR(b, SUB, one, tail));
    instr *inverse = IR(b, INV, argument);
    if (wants_slope)
        return IR(b, MUL, IR(b, SELECT, is_lower, inverse, IR(b, MUL, decay, inverse)),
                  ir_real(b, M_2_SQRTPI * M_SQRT1_2 / 2));
    instr *lost = IR(b, MUL, IR(b, SUB, IR(b, SUB, one, argument), tail), inverse);
    return IR(b, ADD, IR(b, log, argument), IR(b, SELECT, is_lower, exponent, lost));
}

void expand_log_Phi(module *m) {
    find_varying(m, false);
    EACH_INSTR_SAFE(i, m) {
        builder b = ir_before(m, i);
        if ((i->op == OP_log_Phi || i->op == OP_log_Phi_slope_0) && i->varying &&
            ir_loop_depth(i->block))
            ir_replace(i, log_normal_tail(&b, i->args.at[0], i->op != OP_log_Phi));
    }
}

/* After differentiation. What fed a tangent was there for its reverse sweep, and is now dead. */
void remove_tangents(module *m) {
    EACH_INSTR_SAFE(i, m) {
        if (i->op == OP_TANGENT)
            ir_replace(i, ir_constant(m, TYPE_REAL, 0));
    }
}

static bool is_lone_log(const instr *value, const block *user) {
    return (value->op == OP_log || value->op == OP_log1p || value->op == OP_LOG1P_UNIT) &&
           value->varying && value->use_count == 1 && value->block == user;
}

/* The outermost loop around `target` that all lanes run and in which the factor is fixed. */
static instr *loop_to_leave(const instr *target, const instr *factor) {
    instr *loop = NULL;
    for (const block *b = target->block; b->depth > ir_depth(factor); b = b->parent) {
        if (b->owner->varying)
            break;
        if (ir_is_loop(b))
            loop = b->owner;
    }
    return loop;
}

/* log(1 + x) with a small x is not taken so: rounding 1 + x would lose what a large factor keeps.
 */
static void move_log_out(module *m, instr *target, const instr *logarithm, instr *factor) {
    instr *loop = loop_to_leave(target, factor);
    if (!loop ||
        (logarithm->op != OP_log && !(ir_equals(factor, 1) && fabs(target->number) <= 100)))
        return;
    builder b = ir_before(m, loop);
    slot *product = ir_declare(&b, TYPE_PRODUCT, false);
    b = ir_following(m, loop);
    instr *sum = ir_load(&b, product, NULL), *zero = ir_real(&b, 0);
    instr *term = IR(&b, SELECT, IR(&b, NE, sum, zero), IR(&b, MUL, sum, factor), zero);
    ir_target(&b, term, target->number); /* With no terms, even a NaN factor adds nothing. */
    b = ir_before(m, target);
    instr *x = logarithm->args.at[0];
    ir_write(&b, logarithm->op == OP_LOG1P_UNIT ? OP_TIMES_1P : OP_TIMES, product,
             logarithm->op == OP_log1p ? IR(&b, ADD, x, ir_real(&b, 1)) : x, NULL);
    ir_unlink(target);
}

/* A loop's terms c log(x) become c log(the product of the x). */
void multiply_before_log(module *m) {
    find_varying(m, false);
    EACH_INSTR_SAFE(i, m) {
        if (i->op != OP_TARGET)
            continue;
        instr *term = i->args.at[0];
        if (is_lone_log(term, i->block)) {
            move_log_out(m, i, term, ir_constant(m, TYPE_REAL, 1));
        } else if (term->op == OP_MUL && term->use_count == 1) {
            int k = is_lone_log(term->args.at[1], i->block);
            if (is_lone_log(term->args.at[k], i->block))
                move_log_out(m, i, term->args.at[k], term->args.at[1 - k]);
        }
    }
}
