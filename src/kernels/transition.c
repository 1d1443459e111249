#include "kernels/transition.h"

#include "base/policy.h"

void transition_note_divergences(transition *made, lane_set suspects) {
    FOR_LANES_IN (k, suspects) {
        made->met.hopeless += made->log_ratio.at[k] < HOPELESS_RATIO;
        made->met.diverged |= (lane_set)(made->log_ratio.at[k] < -DIVERGENT_ENERGY) << k;
    }
}

void tally_add(tally *sum, const transition *made) {
    const struct transition_events *met = &made->met;
    sum->tests++;
    FOR_LANES (k)
        sum->accepted[k] += lane_in(met->accepted, k);
    if (!(met->diverged | met->nans | met->walls | met->jumps | met->hopeless))
        return;
    FOR_LANES (k) {
        sum->diverged[k] += lane_in(met->diverged, k);
        sum->infinities[k] += lane_in(met->infinite, k);
    }
    sum->nans += met->nans;
    sum->walls += met->walls;
    sum->jumps += met->jumps;
    sum->hopeless += met->hopeless;
    sum->deep += met->deep;
}
