/* The signs of an improper target. Floating point cuts one off at overflow, at underflow or at the
 * last number before a bound, and there the chains may mix perfectly. */
#include <math.h>

#include "adapt/tails.h"
#include "run/causes.h"

static const double HUGE_VALUE = 1e13; /* In a run that has failed anyway. */
static const double EDGE = 1e140;      /* Its square nearly overflows. */
static const double ROUNDING = 1e-14; /* Relative: a few dozen steps from one number to the next. */
enum { ROWS_SEARCHED = 400 };

static double value_at(const metro_run *run, size_t row, size_t parameter) {
    const double *draw = store_draw(run, row / run->all.chains);
    return draw[row % run->all.chains * run->store.columns + run->store.own_columns + parameter];
}

/* A suspect run needs only one huge value in its last draw. A bounded parameter runs away only on
 * the unconstrained scale. */
static bool ran_away(const metro_run *run, size_t p, bool is_suspect, double *value) {
    size_t chains = run->all.chains;
    bool one_to_one = run->store.parameters == run->all.dim;
    for (size_t c = 0; c < chains && is_suspect; c++) {
        *value = value_at(run, (run->store.count - 1) * chains + c, p);
        double coordinate = one_to_one ? run->all.groups[c / LANES].now.x[p].at[c % LANES] : 0;
        if (!(fabs(*value) < HUGE_VALUE) || fabs(coordinate) > HUGE_VALUE)
            return true;
    }
    const metro_statistics *row = parameter_row(run, p);
    *value = fabs(row->q5) > fabs(row->q95) ? row->q5 : row->q95;
    return fabs(*value) > EDGE;
}

static bool differ_by_rounding(double a, double b) {
    return a != b && fabs(a - b) < ROUNDING * fabs(a);
}

/* Whether 5% of the draws lie against one end of their range, where `outer` is the 5% or the 95%
 * point. Only a lopsided parameter is searched for that end. */
static bool is_piled_up(const metro_run *run, size_t p, double outer, double opposite) {
    double middle = parameter_row(run, p)->q50, end = outer;
    if ((outer != 0 && fabs(outer) < 1 / EDGE) || differ_by_rounding(outer, middle))
        return true;
    if (!(fabs(outer - middle) < 0.01 * fabs(outer - opposite)))
        return false;
    size_t rows = run->store.count * run->all.chains;
    for (size_t row = 0; row < rows; row += 1 + rows / ROWS_SEARCHED)
        end =
            outer < opposite ? fmin(end, value_at(run, row, p)) : fmax(end, value_at(run, row, p));
    return differ_by_rounding(outer, end);
}

static bool explain_parameter(const metro_run *run, size_t p, bool is_suspect, text *out) {
    const metro_statistics *row = parameter_row(run, p);
    double value;
    if (ran_away(run, p, is_suspect, &value))
        text_format(out, "%s ran away, to %.3g.", row->name, value);
    else if (is_piled_up(run, p, row->q5, row->q95))
        text_format(out, "%s is piled up at %.3g, as closely as numbers allow.", row->name,
                    row->q5);
    else if (is_piled_up(run, p, row->q95, row->q5))
        text_format(out, "%s is piled up at %.3g, as closely as numbers allow.", row->name,
                    row->q95);
    else
        return false;
    return true;
}

static bool explain_swamped(const metro_run *run, text *out) {
    double height = metro_summary_row(run->summary, 0)->q50;
    bool swamped = rounding_noise(height) > 0;
    if (swamped)
        text_format(out,
                    "The log density is %.3g, so large that rounding hides its changes. Leave out "
                    "a large constant, or check the units of the data and the starting point.\n",
                    height);
    return swamped;
}

/* The user's own proposals may stand for anything, such as a state that is discrete. */
bool explain_improper(const metro_run *run, bool looks_sound, text *out) {
    if (looks_sound && run->all.moves->kernel == &mh_kernel)
        return false;
    /* Stretches can carry the chains along a flat ridge until rounding ends it. */
    bool is_suspect = !looks_sound || tails_are_unsounded(&run->all);
    bool found = false;
    for (size_t p = 0; !found && p < run->store.parameters; p++)
        found = explain_parameter(run, p, is_suspect, out);
    if (!found)
        return explain_swamped(run, out);
    text_format(out, " The target is probably improper: %s.\n",
                run->all.target->extras
                    ? "check that the function gives the log of a density, and uses every parameter"
                    : "give it a prior, or check that the data identify it");
    return true;
}
