/* What a checkpoint holds of the warm-up. Once that is closed, only its findings remain. */
#include "adapt/warmup.h"

static void serialise_history(serialiser *c, history *past, size_t groups) {
    SERIALISE_STRUCT(c, past, EXCEPT(past->all), EXCEPT(past->snapshots), EXCEPT(past->times),
                     EXCEPT(past->cursors), EXCEPT(past->means), EXCEPT(past->variances));
    SERIALISE_ARRAY(c, past->snapshots, past->capacity * groups * past->width);
    SERIALISE_ARRAY(c, past->times, past->capacity);
    SERIALISE_ARRAY(c, past->cursors, groups);
    SERIALISE_ARRAY(c, past->means, groups * past->width);
    SERIALISE_ARRAY(c, past->variances, groups * past->width);
}

void warmup_serialise(serialiser *c, warmup *warm, const ensemble *all) {
    SERIALISE_STRUCT(c, warm, EXCEPT(warm->all), EXCEPT(warm->tour), EXCEPT(warm->past),
                     EXCEPT(warm->winsorised), EXCEPT(warm->window), EXCEPT(warm->tuner),
                     EXCEPT(warm->lengths), EXCEPT(warm->steady_scales));
    SERIALISE_ARRAY(c, warm->steady_scales, all->dim);
    serialise_history(c, &warm->past, all->group_count);
    visits_serialise(c, &warm->tour);
    tuner_serialise(c, &warm->tuner, all);
    length_serialise(c, &warm->lengths, all);
}
