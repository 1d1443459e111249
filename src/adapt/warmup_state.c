/* What a checkpoint holds of the warm-up. Once that is closed, only its findings remain. */
#include "adapt/warmup.h"

static void carry_history(carrier *c, history *past, size_t groups) {
    CARRY_STRUCT(c, past, APART(past->all), APART(past->snapshots), APART(past->times),
                 APART(past->cursors), APART(past->means), APART(past->variances));
    CARRY_ARRAY(c, past->snapshots, past->capacity * groups * past->width);
    CARRY_ARRAY(c, past->times, past->capacity);
    CARRY_ARRAY(c, past->cursors, groups);
    CARRY_ARRAY(c, past->means, groups * past->width);
    CARRY_ARRAY(c, past->variances, groups * past->width);
}

static void carry_lengths(carrier *c, length_tuner *tuner, const ensemble *all) {
    CARRY_STRUCT(c, tuner, APART(tuner->all), APART(tuner->tuned), APART(tuner->centre));
    CARRY_ARRAY(c, tuner->centre, 2 * all->dim);
    if (tuner->tuned && carry_number(c, tuner->tuned->probe_centre != NULL, 1))
        tuner->tuned->probe_centre = tuner->centre;
}

void warmup_carry(carrier *c, warmup *warm, const ensemble *all) {
    CARRY_STRUCT(c, warm, APART(warm->all), APART(warm->plan.divides), APART(warm->past),
                 APART(warm->tamed), APART(warm->window), APART(warm->tuner), APART(warm->lengths),
                 APART(warm->steady_scales));
    CARRY_ARRAY(c, warm->steady_scales, all->dim);
    carry_history(c, &warm->past, all->group_count);
    tuner_carry(c, &warm->tuner, all);
    carry_lengths(c, &warm->lengths, all);
}
