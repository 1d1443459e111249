#include <math.h>

#include "base/policy.h"
#include "diagnose/checks.h"

static size_t jumped_regions(const evidence *seen) {
    return seen->regions.list ? seen->regions.list->count : 0;
}

/* To chains that had yet to climb in warm-up, their own peak looked like a spike. The draws tell.
 */
static bool misses_a_mode(const evidence *seen) {
    const region_report *report = &seen->regions.report;
    size_t reached = 0;
    for (size_t n = 0; report->is_missing && isfinite(report->level) && n < row_count(seen); n++) {
        draws_passing(seen->draws, n / seen->draws.chains);
        reached += sampled_log_density(seen, n) > report->level;
    }
    return report->is_missing && reached <= row_count(seen) / 10;
}

/* The least share that the bounds on the masses allow. */
static double least_share(const region_list *list, size_t index) {
    double total = 0;
    for (size_t r = 0; r < list->count; r++)
        total += r == index
                     ? 1
                     : exp(list->at[r].facts.most_log_mass - list->at[index].facts.least_log_mass);
    return 1 / total;
}

/* A chain began in the region. If it soon left and few came, there is next to no mass. */
static bool is_light(const evidence *seen, size_t index) {
    const region_list *list = seen->regions.list;
    double share = occupancy_share(&seen->regions.draws, index);
    double slight = SLIGHT_SHARE / sqrt(seen->goal.ess);
    bool had_chain = index < seen->draws.chains;
    return share < slight && (had_chain ? least_share(list, index) < 5 * slight
                                        : list->at[index].facts.weight < slight);
}

/* Of the weights that matter. That of the first follows from the rest. */
static double least_ess(const evidence *seen) {
    double least = INFINITY;
    for (size_t r = 0; r < jumped_regions(seen); r++) {
        double share = occupancy_share(&seen->regions.draws, r);
        if (!is_light(seen, r) && (r || share < 0.5))
            least = fmin(least, occupancy_ess(&seen->regions.draws, r));
    }
    return least;
}

static const char *column_name(const evidence *seen, size_t column) {
    return seen->chains->target->column_names[column];
}

static bool add_with_contrast(const evidence *seen, findings *found, finding_kind kind,
                              double value) {
    const region_report *report = &seen->regions.report;
    const contrast *other = &report->other;
    return findings_add(found, seen,
                        (finding){kind,
                                  {column_name(seen, other->column)},
                                  VALUES((double)report->modes, other->here, other->there,
                                         other->sd_here, other->sd_there, value)});
}

static void note_mirror(const evidence *seen, findings *found, finding_kind kind,
                        const contrast *other) {
    const char *partner = other->kind == CONTRAST_SWAP ? column_name(seen, other->partner) : NULL;
    if (other->kind != CONTRAST_PLAIN)
        findings_add(found, seen,
                     (finding){kind, .names = {column_name(seen, other->column), partner}});
}

bool check_regions(const evidence *seen, findings *found) {
    const region_report *report = &seen->regions.report;
    double ess = least_ess(seen);
    bool fails = true;
    if (misses_a_mode(seen))
        add_with_contrast(seen, found,
                          report->modes > MOST_REGIONS ? FINDING_MANY_MODES : FINDING_MISSED_MODE,
                          0);
    else if (report->is_endless)
        add_with_contrast(seen, found, FINDING_MANY_MODES, 0);
    else if ((fails = ess < seen->goal.ess &&
                      (seen->standing.met || ess < 3 * seen->standing.ess + 20)))
        add_with_contrast(seen, found, FINDING_UNWEIGHED_MODES, ess);
    else if (isfinite(ess))
        add_with_contrast(seen, found, FINDING_SEVERAL_MODES,
                          occupancy_share(&seen->regions.draws, 0));
    else if (report->is_partial)
        findings_add(found, seen, (finding){.kind = FINDING_PARTIAL_SEARCH});
    else if (seen->warmup.skipped_search)
        findings_add(found, seen, (finding){.kind = FINDING_NO_SEARCH});
    note_mirror(seen, found, FINDING_MIRRORED, &report->other);
    note_mirror(seen, found, FINDING_MIRRORS_LEFT_OUT, &seen->regions.passed_over);
    return fails;
}

bool regions_are_normal(const evidence *seen) {
    bool are_normal = jumped_regions(seen);
    for (size_t r = 0; r < jumped_regions(seen); r++)
        are_normal &= region_is_normal(&seen->regions.list->at[r]);
    return are_normal;
}

double regions_shortfall(const evidence *seen) {
    return seen->goal.ess / fmax(least_ess(seen), 1);
}

bool regions_are_hopeless(const evidence *seen) {
    const region_report *report = &seen->regions.report;
    return misses_a_mode(seen) || report->is_endless ||
           (seen->sampled >= FAIR_JUMPS && least_ess(seen) < LEAST_WEIGHT_ESS);
}
