#include "run/causes.h"

#include <math.h>
#include <stdlib.h>

static const double LEAST_PEAK = 0.05;   /* Of the mass. */
static const double LEAST_SHARE = 0.003; /* Of the draws, in a mode that is not missed. */

const metro_statistics *parameter_row(const metro_run *run, size_t parameter) {
    return metro_summary_row(run->summary, 1 + parameter); /* Row 0 is lp__. */
}

static const char *advice_on_modes(const metro_run *run) {
    return run->temper ? "Sample each mode by itself, with bounds or --init."
                       : "Try --temper, which moves chains between modes.";
}

bool explain_lost_mode(const metro_run *run, text *out) {
    for (size_t n = 0; n < run->divides.count; n++) {
        double below = 0;
        for (size_t g = 0; g < run->all.group_count; g++)
            below += (double)run->store.keepers[g].below[n];
        below /= (double)(run->store.count * run->all.chains);
        if (below > LEAST_SHARE && below < 1 - LEAST_SHARE)
            continue;
        size_t coordinate = run->divides.each[n].coordinate;
        text_format(out, "Warm-up found separate modes of comparable mass, but the draws miss one");
        if (is_one_to_one(run))
            text_format(out, ", in which %s is far from its value here",
                        parameter_row(run, coordinate)->name);
        text_format(out, ". %s\n", advice_on_modes(run));
        return true;
    }
    return false;
}

double log_density_at(const metro_run *run, size_t row) {
    const double *draw = store_draw(run, row / run->all.chains);
    return draw[row % run->all.chains * run->store.columns + COLUMN_LOG_DENSITY];
}

/* Most of a normal peak's mass is within dim / 2 + 1 of its top. Its share is a rough guess, so
 * the draws may fall well short of it. */
bool explain_missed_peak(const metro_run *run, text *out) {
    const summit *top = &run->divides.top;
    if (top->share < LEAST_PEAK)
        return false;
    size_t rows = run->store.count * run->all.chains, high = 0;
    for (size_t row = 0; row < rows; row++)
        high += log_density_at(run, row) > top->height - (double)run->all.dim / 2 - 1;
    bool missed = (double)high < top->share / 8 * (double)rows;
    if (missed)
        text_format(
            out,
            "The density has a narrow peak, where lp__ is %.4g, that may hold %.0f%% of the "
            "mass, but the draws miss it. Widen the spike, sample it by itself, or try "
            "--sampler nuts with a higher --accept.\n",
            top->height, 100 * top->share);
    return missed;
}

typedef struct chain_place {
    double mean, sd, drift; /* The last is from the first half of the draws to the second. */
} chain_place;

static chain_place place_of(const metro_run *run, size_t chain, size_t column) {
    size_t count = run->store.count / 2 * 2, offset = chain * run->store.columns + column;
    double origin = store_draw(run, 0)[offset], halves[2] = {0}, square = 0;
    for (size_t n = 0; n < count; n++) {
        double x = store_draw(run, n)[offset] - origin;
        halves[2 * n / count] += x / (double)count;
        square += x * x / (double)count;
    }
    double mean = halves[0] + halves[1];
    return (chain_place){origin + mean, sqrt(square - mean * mean), 2 * (halves[1] - halves[0])};
}

/* Each chain mixes well where it is, but some are far from others. */
bool explain_modes(const metro_run *run, size_t column, text *out) {
    chain_place lowest = place_of(run, 0, column), highest = lowest;
    for (size_t c = 0; c < run->all.chains; c++) {
        chain_place own = place_of(run, c, column);
        if (!(fabs(own.drift) < own.sd / 2))
            return false;
        lowest = own.mean < lowest.mean ? own : lowest;
        highest = own.mean > highest.mean ? own : highest;
    }
    bool separate = highest.mean - lowest.mean > 2 * (lowest.sd + highest.sd);
    if (separate)
        text_format(
            out,
            "The chains are in separate modes: %s is near %.3g in some and near %.3g in "
            "others. Their numbers say nothing of the modes' weights. %s If the modes mirror "
            "one another, order or bound the parameters.\n",
            run->store.names[column], lowest.mean, highest.mean, advice_on_modes(run));
    return separate;
}

/* For each parameter, the marked draws above its median less those below. Returns their number. */
static double count_sides(const metro_run *run, size_t marker, double value, double *sides) {
    double marked = 0;
    for (size_t n = 0; n < run->store.count; n++) {
        const double *row = store_draw(run, n);
        for (size_t c = 0; c < run->all.chains; c++, row += run->store.columns) {
            marked += row[marker] == value;
            for (size_t p = 0; row[marker] == value && p < run->store.parameters; p++)
                sides[p] +=
                    copysign(1, row[run->store.own_columns + p] - parameter_row(run, p)->q50);
        }
    }
    return marked;
}

void locate_trouble(const metro_run *run, size_t marker, double value, text *out) {
    const char *name = NULL;
    double strongest = 0.5, *sides = calloc(run->store.parameters, sizeof *sides);
    out->failed |= !sides;
    if (!sides)
        return;
    double marked = count_sides(run, marker, value, sides) + 5; /* A handful shows nothing. */
    for (size_t p = 0; p < run->store.parameters; p++) {
        double own = parameter_row(run, p)->sd > 0 ? sides[p] / marked : 0;
        if (fabs(own) > fabs(strongest)) {
            strongest = own;
            name = parameter_row(run, p)->name;
        }
    }
    free(sides);
    if (name)
        text_format(out, ", mostly where %s is %s", name, strongest < 0 ? "low" : "high");
}
