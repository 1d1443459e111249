#include "adapt/strays.h"

#include <math.h>
#include <stdlib.h>

#include "base/policy.h"

enum { MOST_NAMED = 8 };

/* The gradient tells how wide a chain's region is even where the chain has not yet crossed it. */
static double width_of(const history *past, size_t chain, size_t coordinate) {
    size_t i = SNAPSHOT_X + coordinate, dim = past->all->dim;
    double variance = fmax(0, history_variance(past, chain, i));
    if (past->with_gradient) {
        double mean = history_mean(past, chain, dim + i);
        double square = history_variance(past, chain, dim + i) + mean * mean;
        variance = fmin(sqrt(variance / square), 100 * variance);
    }
    return sqrt(variance);
}

/* log mass = E log p + entropy, taking the region to be a product of normals. */
static double log_mass(const history *past, size_t chain) {
    double sum = history_mean(past, chain, SNAPSHOT_LOG_DENSITY) +
                 (double)past->all->dim / 2 * log(2 * M_PI * M_E);
    for (size_t i = 0; i < past->all->dim; i++)
        sum += log(width_of(past, chain, i));
    return sum;
}

static double depth(const history *past, size_t chain, size_t best) {
    return history_mean(past, best, SNAPSHOT_LOG_DENSITY) -
           history_mean(past, chain, SNAPSHOT_LOG_DENSITY);
}

/* From the first half of the window to the second. */
static double shift(const history *past, size_t chain, size_t index) {
    size_t half = past->length / 2;
    return history_average(past, chain, index, half, past->length) -
           history_average(past, chain, index, 0, half);
}

/* It is far down a slope, or high in a neck. */
static bool is_negligible(const history *past, size_t chain, size_t best,
                          const double *log_masses) {
    double dim = (double)past->all->dim;
    return fabs(depth(past, chain, best)) > NO_MASS + DEPTH_SPREADS * sqrt(dim) &&
           !(log_masses[best] - log_masses[chain] <= NO_MASS + dim);
}

/* A chain that is still climbing may be bound for a mode of its own, and is left to get there. */
static bool is_climbing(const history *past, size_t chain, size_t best) {
    return !(shift(past, chain, SNAPSHOT_LOG_DENSITY) <
             CLIMBING_SHARE * fabs(depth(past, chain, best)));
}

static void note_strays(const history *past, const bool *stray, size_t best, text *notes) {
    size_t count = 0;
    double least_depth = INFINITY;
    text_format(notes, "Restarted in warm-up: chain");
    for (size_t c = 0; c < past->all->chains; c++) {
        if (!stray[c])
            continue;
        if (count++ < MOST_NAMED)
            text_format(notes, " %zu,", c + 1);
        least_depth =
            fabs(depth(past, c, best)) < fabs(least_depth) ? depth(past, c, best) : least_depth;
    }
    if (count > MOST_NAMED)
        text_format(notes, " and %zu more,", count - MOST_NAMED);
    text_format(notes,
                " stuck where the mass is negligible (log density %.3g %s the best chain's).\n",
                fabs(least_depth), least_depth > 0 ? "below" : "above");
}

/* Sound chains take turns as the source, so that no mode of real mass is favoured. */
static void replace(ensemble *all, history *past, const bool *stray, const bool *sound) {
    size_t source = 0;
    for (size_t c = 0; c < all->chains; c++) {
        if (!stray[c])
            continue;
        do
            source = (source + 1) % all->chains;
        while (!sound[source]);
        ensemble_copy_chain(all, source, c);
        history_copy_chain(past, source, c);
    }
}

/* A coordinate's squared shift over its variance is 3 for a steady drift, and about 2 for a random
 * walk. */
static bool mixes_well(const history *past, size_t chain) {
    size_t width = SNAPSHOT_X + past->all->dim;
    double squares = 0;
    for (size_t i = 0; i < width; i++) {
        double square = pow(shift(past, chain, i), 2) / history_variance(past, chain, i);
        squares += square < WALKING_SHIFT ? square : INFINITY;
    }
    return squares < MIXED_SHIFT * (double)width;
}

static bool are_apart(const history *past, size_t a, size_t b) {
    for (size_t i = 0; i < past->all->dim; i++) {
        double gap = history_mean(past, a, SNAPSHOT_X + i) - history_mean(past, b, SNAPSHOT_X + i);
        if (gap * gap > 4 * history_variance(past, a, SNAPSHOT_X + i) &&
            fabs(gap) > WIDTHS_APART * (width_of(past, a, i) + width_of(past, b, i)))
            return true;
    }
    return false;
}

/* One lead stands for all the chains in its mode. */
static void remember(const history *past, const bool *is_elsewhere, size_t chain,
                     region_search *search) {
    for (size_t c = 0; c < chain; c++) {
        if (is_elsewhere[c] && !are_apart(past, c, chain))
            return;
    }
    search_add_lead(search, past->all->groups[chain / LANES].now.x, (int)(chain % LANES));
}

double heaviest_log_mass(const history *past) {
    double heaviest = -INFINITY;
    for (size_t c = 0; c < past->all->chains; c++)
        heaviest = fmax(heaviest, log_mass(past, c));
    return heaviest;
}

/* Saves working out masses in the usual case. */
static bool chains_agree(const history *past) {
    for (size_t c = 1; c < past->all->chains; c++) {
        if (fabs(depth(past, c, 0)) > NO_MASS / 2 || are_apart(past, 0, c))
            return false;
    }
    return true;
}

static size_t heaviest_chain(const double *log_masses, size_t count) {
    size_t best = 0;
    for (size_t c = 1; c < count; c++)
        best = log_masses[c] > log_masses[best] || isnan(log_masses[best]) ? c : best;
    return best;
}

metro_status gather_strays(ensemble *all, history *past, region_search *search, text *notes,
                           bool *any, metro_error *error) {
    *any = false;
    if (chains_agree(past))
        return METRO_OK;
    double *log_masses = calloc(all->chains, sizeof(double) + 3 * sizeof(bool));
    if (!log_masses)
        return fail_memory(error);
    bool *stray = (bool *)(log_masses + all->chains), *sound = stray + all->chains;
    bool *is_elsewhere = sound + all->chains;
    for (size_t c = 0; c < all->chains; c++)
        log_masses[c] = log_mass(past, c);
    size_t best = heaviest_chain(log_masses, all->chains);
    for (size_t c = 0; c < all->chains; c++) {
        sound[c] = !is_negligible(past, c, best, log_masses);
        stray[c] = isfinite(log_masses[best]) && !sound[c] && !is_climbing(past, c, best);
        *any |= stray[c];
    }
    if (*any)
        note_strays(past, stray, best, notes);
    bool sees_modes = search && mixes_well(past, best);
    for (size_t c = 0; sees_modes && c < all->chains; c++) {
        bool is_apart = sound[c] && are_apart(past, best, c);
        sound[c] &= !is_apart;
        if (!is_apart || !mixes_well(past, c))
            continue;
        remember(past, is_elsewhere, c, search);
        *any = stray[c] = is_elsewhere[c] = true;
    }
    if (*any)
        replace(all, past, stray, sound);
    free(log_masses);
    return METRO_OK;
}
