/* Where floating point, and not the target, shaped the draws. It cuts off an improper target at
 * overflow, at underflow or at the last number before a bound, and there chains may mix perfectly.
 */
#include <limits.h>
#include <math.h>

#include "monitor/runaway.h"
#include "run/causes.h"

static const double HUGE_VALUE = 1e13; /* In a run that has failed anyway. */
static const double EDGE = 1e140;      /* Its square nearly overflows. */
static const double ROUNDING = 1e-14; /* Relative: a few dozen steps from one number to the next. */
enum { ROWS_SEARCHED = 2000, PAIRS_COMPARED = 64 };

static size_t row_count(const metro_run *run) {
    return run->store.count * run->all.chains;
}

/* The same rows are read for one parameter after another, so their pages are not let go. */
static double value_at(const metro_run *run, size_t row, size_t parameter) {
    draws_view draws = store_view(run);
    return draws.values[row * draws.columns + run->store.own_columns + parameter];
}

/* The value of greatest size in the last draw. NaN counts as that. */
static double furthest_value(const metro_run *run, size_t p) {
    double furthest = 0;
    for (size_t c = 1; c <= run->all.chains && !isnan(furthest); c++) {
        double value = value_at(run, row_count(run) - c, p);
        furthest = fabs(value) <= fabs(furthest) ? furthest : value;
    }
    return furthest;
}

/* Warm-up knows only of coordinates. One that is bounded runs away on the unconstrained scale. */
static size_t widest_parameter(const metro_run *run) {
    size_t found = 0;
    double widest = 0;
    for (size_t p = 0; p < run->store.parameters; p++) {
        double size = fabs(furthest_value(run, p));
        for (size_t c = 0; is_one_to_one(run) && c < run->all.chains; c++)
            size = fmax(size, fabs(run->all.groups[c / LANES].now.x[p].at[c % LANES]));
        found = size > widest ? p : found;
        widest = fmax(widest, size);
    }
    return found;
}

/* A failed run needs only one huge value, if the chains are far from agreeing on it. */
static bool ran_away(const metro_run *run, size_t p, bool looks_sound) {
    const metro_statistics *row = parameter_row(run, p);
    if (fmax(fabs(row->q5), fabs(row->q95)) > EDGE)
        return true;
    double size = looks_sound || row->rhat < 1.1 ? 0 : fabs(furthest_value(run, p));
    return !(size < HUGE_VALUE || row->sd < size / 30);
}

static bool explain_runaway(const metro_run *run, size_t p, text *out) {
    text_format(out, "%s ran away, to %.3g. The target is probably improper: %s.\n",
                parameter_row(run, p)->name, furthest_value(run, p),
                run->all.target->extras
                    ? "check that the function gives the log of a density, and uses every parameter"
                    : "give it a prior, or check that the data identify it");
    return true;
}

/* The diagonal of a correlation matrix, say, which may vary in its last digit. */
static bool is_fixed_by_type(const metro_run *run, size_t p) {
    const metro_statistics *row = parameter_row(run, p);
    return !is_one_to_one(run) && row->q95 - row->q5 <= ROUNDING * fabs(row->q50);
}

/* The share of the draws within rounding of the least one, or of the greatest. It counts as 0 if
 * they are ties alone, which are only rejections; or if the density there is finite, so that a zone
 * ten times as wide holds several times as many. */
static double share_at_end(const metro_run *run, size_t p, bool is_upper, double *end) {
    size_t rows = row_count(run), stride = rows / ROWS_SEARCHED | 1, tied = 0, close = 0, wider = 0;
    *end = value_at(run, 0, p);
    for (size_t row = 0; row < rows; row += stride)
        *end = (is_upper ? fmax : fmin)(*end, value_at(run, row, p));
    for (size_t row = 0; row < rows; row += stride) {
        double gap = fabs(value_at(run, row, p) / *end - 1);
        tied += gap == 0;
        close += gap < ROUNDING;
        wider += gap < 10 * ROUNDING;
    }
    return close > tied && wider < 3 * close ? (double)(close * stride) / (double)rows : 0;
}

/* About as much mass is lost beyond the end as lies against it, which must not move the mean by
 * much of its error. */
static bool is_piled_up(const metro_run *run, size_t p, bool is_upper, double *end) {
    const metro_statistics *row = parameter_row(run, p);
    *end = is_upper ? row->q95 : row->q5;
    if (*end != 0 &&
        (fabs(*end) < 1 / (EDGE * EDGE) || fmax(fabs(*end), fabs(row->q50)) < 1 / EDGE))
        return true;
    if (row->histogram[is_upper ? METRO_HISTOGRAM_BINS - 1 : 0] < UCHAR_MAX / 4)
        return false;
    double share = share_at_end(run, p, is_upper, end);
    return share > 0.1 || share * fabs(*end - row->mean) > 0.4 * row->sd / sqrt(run->options.ess);
}

static bool explain_pile(const metro_run *run, size_t p, text *out) {
    double end;
    bool is_piled = is_piled_up(run, p, false, &end) || is_piled_up(run, p, true, &end);
    if (is_piled)
        text_format(
            out,
            "%s is piled up at %.3g, as closely as numbers allow. The target is improper "
            "there, or too steep: use a prior that is less so, or sample the log or the logit.\n",
            parameter_row(run, p)->name, end);
    return is_piled;
}

/* Draws of a real number that are half a run apart are never equal, unless it is rounded. */
static bool explain_coarse(const metro_run *run, size_t p, text *out) {
    size_t half = row_count(run) / 2, ties = 0;
    for (size_t n = 0; n < PAIRS_COMPARED; n++) {
        size_t row = n * half / PAIRS_COMPARED;
        ties += value_at(run, row, p) == value_at(run, row + half, p);
    }
    bool is_coarse = ties > PAIRS_COMPARED / 8;
    if (is_coarse)
        text_format(
            out,
            "Rounding leaves %s only a few values. Bring its bounds nearer or drop them, or "
            "subtract a large offset from it.\n",
            parameter_row(run, p)->name);
    return is_coarse;
}

static bool explain_swamped(const metro_run *run, text *out) {
    double height = metro_summary_row(run->summary, 0)->q50;
    bool swamped = fabs(height) > 1e15;
    if (swamped)
        text_format(out,
                    "The log density is %.3g, so large that rounding hides its changes. Leave out "
                    "a large constant, or check the units of the data and the starting point.\n",
                    height);
    return swamped;
}

/* The user's own proposals may stand for anything, such as a state that is discrete. */
bool explain_rounding(const metro_run *run, bool looks_sound, text *out) {
    bool is_fitted = !run->shape_given && run->all.preconditioned;
    if (run->warm.ran_away || (is_fitted && has_run_away(&run->all, false)))
        return explain_runaway(run, widest_parameter(run), out);
    for (size_t m = 0; looks_sound && m < run->all.move_count; m++) {
        if (run->all.moves[m].kernel == &mh_kernel)
            return false;
    }
    for (size_t p = 0; p < run->store.parameters; p++) {
        if (is_fixed_by_type(run, p))
            continue;
        if (ran_away(run, p, looks_sound))
            return explain_runaway(run, p, out);
        if (explain_pile(run, p, out) || (looks_sound && explain_coarse(run, p, out)))
            return true;
    }
    return explain_swamped(run, out);
}
