/* Where floating point, and not the target, shaped the draws. It cuts off an improper target at
 * overflow, at underflow or at the last number before a bound, and there chains may mix perfectly.
 */
#include <limits.h>
#include <math.h>

#include "diagnose/checks.h"

enum { ROWS_SEARCHED = 2000, PAIRS_COMPARED = 64 };

/* The same rows are read for one parameter after another, so their pages are not let go. */
static double value_at(const evidence *seen, size_t row, size_t parameter) {
    return seen->draws.values[row * seen->draws.columns + seen->goal.first + parameter];
}

/* The value of greatest size in the last draw. NaN counts as that. */
static double furthest_value(const evidence *seen, size_t p) {
    double furthest = 0;
    for (size_t c = 1; c <= seen->draws.chains && !isnan(furthest); c++) {
        double value = value_at(seen, row_count(seen) - c, p);
        furthest = fabs(value) <= fabs(furthest) ? furthest : value;
    }
    return furthest;
}

/* Warm-up knows only of coordinates. One that is bounded runs away on the unconstrained scale. */
static size_t widest_parameter(const evidence *seen) {
    size_t found = 0;
    double widest = 0;
    for (size_t p = 0; p < seen->goal.count; p++) {
        double size = fabs(furthest_value(seen, p));
        for (size_t c = 0; seen->chains && is_one_to_one(seen) && c < seen->draws.chains; c++)
            size = fmax(size, fabs(seen->chains->groups[c / LANES].now.x[p].at[c % LANES]));
        found = size > widest ? p : found;
        widest = fmax(widest, size);
    }
    return found;
}

/* A failed run needs only one huge value, if the chains are far from agreeing on it. */
static bool ran_away(const evidence *seen, size_t p, bool looks_sound) {
    const metro_statistics *row = parameter_row(seen, p);
    if (fmax(fabs(row->q5), fabs(row->q95)) > EDGE_OF_RANGE)
        return true;
    double size = looks_sound || row->rhat < 1.1 ? 0 : fabs(furthest_value(seen, p));
    return !(size < HUGE_VALUE || row->sd < size / 30);
}

static bool add_runaway(const evidence *seen, size_t p, findings *found) {
    return findings_add(found, seen,
                        (finding){FINDING_RUNAWAY,
                                  {parameter_row(seen, p)->name},
                                  VALUES(furthest_value(seen, p))});
}

/* The diagonal of a correlation matrix, say, which may vary in its last digit. */
static bool is_fixed_by_type(const evidence *seen, size_t p) {
    const metro_statistics *row = parameter_row(seen, p);
    return !is_one_to_one(seen) && row->q95 - row->q5 <= ROUNDING * fabs(row->q50);
}

/* The share of the draws within rounding of the least one, or of the greatest. It counts as 0 if
 * they are ties alone, which are only rejections; or if the density there is finite, so that a zone
 * ten times as wide holds several times as many. */
static double share_at_end(const evidence *seen, size_t p, bool is_upper, double *end) {
    size_t rows = row_count(seen), stride = rows / ROWS_SEARCHED | 1, tied = 0, close = 0,
           wider = 0;
    *end = value_at(seen, 0, p);
    for (size_t row = 0; row < rows; row += stride)
        *end = (is_upper ? fmax : fmin)(*end, value_at(seen, row, p));
    for (size_t row = 0; row < rows; row += stride) {
        double gap = fabs(value_at(seen, row, p) / *end - 1);
        tied += gap == 0;
        close += gap < ROUNDING;
        wider += gap < 10 * ROUNDING;
    }
    return close > tied && wider < 3 * close ? (double)(close * stride) / (double)rows : 0;
}

/* About as much mass is lost beyond the end as lies against it, which must not move the mean by
 * much of its error. */
static bool is_piled_up(const evidence *seen, size_t p, bool is_upper, double *end) {
    const metro_statistics *row = parameter_row(seen, p);
    *end = is_upper ? row->q95 : row->q5;
    if (*end != 0 && (fabs(*end) < 1 / (EDGE_OF_RANGE * EDGE_OF_RANGE) ||
                      fmax(fabs(*end), fabs(row->q50)) < 1 / EDGE_OF_RANGE))
        return true;
    if (row->histogram[is_upper ? METRO_HISTOGRAM_BINS - 1 : 0] < UCHAR_MAX / 4)
        return false;
    double share = share_at_end(seen, p, is_upper, end);
    return share > MOST_PILED ||
           share * fabs(*end - row->mean) > 0.4 * row->sd / sqrt(seen->goal.ess);
}

static bool check_pile(const evidence *seen, size_t p, findings *found) {
    double end;
    bool is_piled = is_piled_up(seen, p, false, &end) || is_piled_up(seen, p, true, &end);
    return is_piled &&
           findings_add(found, seen,
                        (finding){FINDING_PILED_UP, {parameter_row(seen, p)->name}, VALUES(end)});
}

/* Draws of a real number that are half a run apart are never equal, unless it is rounded. */
static bool check_coarse(const evidence *seen, size_t p, findings *found) {
    size_t half = row_count(seen) / 2, ties = 0;
    for (size_t n = 0; n < PAIRS_COMPARED; n++) {
        size_t row = n * half / PAIRS_COMPARED;
        ties += value_at(seen, row, p) == value_at(seen, row + half, p);
    }
    return (double)ties > MOST_TIES * PAIRS_COMPARED &&
           findings_add(found, seen,
                        (finding){FINDING_FEW_VALUES, .names = {parameter_row(seen, p)->name}});
}

/* A run that looks sound needs stronger signs. */
bool check_rounding(const evidence *seen, findings *found) {
    bool looks_sound = seen->standing.met;
    if (seen->warmup.ran_away || seen->warmup.scales_ran_away)
        return add_runaway(seen, widest_parameter(seen), found);
    if (looks_sound && seen->sampler.has_own_moves)
        return false;
    for (size_t p = 0; p < seen->goal.count; p++) {
        if (is_fixed_by_type(seen, p))
            continue;
        if (ran_away(seen, p, looks_sound))
            return add_runaway(seen, p, found);
        if (check_pile(seen, p, found) || (looks_sound && check_coarse(seen, p, found)))
            return true;
    }
    double log_density = metro_summary_row(seen->summary, 0)->q50;
    return fabs(log_density) > HUGE_LOG_DENSITY &&
           findings_add(found, seen, (finding){FINDING_HUGE_LOG_DENSITY, VALUES(log_density)});
}
