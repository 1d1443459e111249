#include "adapt/strays.h"

#include <math.h>
#include <stdlib.h>

static const double NEGLIGIBLE = 12; /* A log ratio, to which a margin for error is added. */
enum { MOST_NAMED = 8 };

/* log mass = E log p + entropy, taking the chain's region to be a product of normals. The gradient
 * tells how wide it is even where the chain has not yet crossed it. */
static double log_mass(const history *past, size_t chain) {
    size_t dim = past->all->dim;
    double sum = history_mean(past, chain, SNAPSHOT_LOG_DENSITY);
    for (size_t i = SNAPSHOT_X; i < SNAPSHOT_X + dim; i++) {
        double variance = fmax(0, history_variance(past, chain, i));
        if (past->with_gradient) {
            double mean = history_mean(past, chain, dim + i);
            double square = history_variance(past, chain, dim + i) + mean * mean;
            variance = fmin(sqrt(variance / square), 100 * variance);
        }
        sum += log(variance) / 2;
    }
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

/* The squared shift over the variance is 3 for a steady drift, and about 2 for a random walk. */
static bool is_at_rest(const history *past, size_t chain) {
    double squares = 0, dim = (double)past->all->dim;
    for (size_t i = SNAPSHOT_X; i < SNAPSHOT_X + past->all->dim; i++)
        squares += pow(shift(past, chain, i), 2) / history_variance(past, chain, i);
    return squares < 0.7 * dim && fabs(shift(past, chain, SNAPSHOT_LOG_DENSITY)) < 2 * sqrt(dim);
}

/* A chain that is still climbing may be bound for a mode of its own, and is left to get there. */
static bool is_stray(const history *past, size_t chain, size_t best, const double *log_masses) {
    double dim = (double)past->all->dim, gap = depth(past, chain, best);
    return gap > NEGLIGIBLE + 3 * sqrt(dim) &&
           shift(past, chain, SNAPSHOT_LOG_DENSITY) < gap / 10 &&
           !(log_masses[best] - log_masses[chain] <= NEGLIGIBLE + dim);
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
        least_depth = fmin(least_depth, depth(past, c, best));
    }
    if (count > MOST_NAMED)
        text_format(notes, " and %zu more,", count - MOST_NAMED);
    text_format(notes,
                " stuck where the mass is negligible (log density %.3g below the best chain's).\n",
                least_depth);
}

/* Sound chains take turns as the source, so that no mode of real mass is favoured. */
static void replace(ensemble *all, history *past, const bool *stray) {
    size_t source = 0;
    for (size_t c = 0; c < all->chains; c++) {
        if (!stray[c])
            continue;
        do
            source = (source + 1) % all->chains;
        while (stray[source]);
        ensemble_copy_chain(all, source, c);
        history_copy_chain(past, source, c);
    }
}

/* Saves working out masses in the usual case. */
static bool densities_agree(const history *past) {
    double least = 0, most = 0;
    for (size_t c = 1; c < past->all->chains; c++) {
        least = fmin(least, depth(past, c, 0));
        most = fmax(most, depth(past, c, 0));
    }
    return most - least <= NEGLIGIBLE;
}

metro_status restart_strays(ensemble *all, history *past, text *notes, bool *any,
                            metro_error *error) {
    *any = false;
    if (densities_agree(past))
        return METRO_OK;
    double *log_masses = calloc(all->chains, sizeof(double) + sizeof(bool));
    if (!log_masses)
        return fail_memory(error);
    bool *stray = (bool *)(log_masses + all->chains);
    size_t best = 0;
    for (size_t c = 0; c < all->chains; c++) {
        log_masses[c] = log_mass(past, c);
        if (log_masses[c] > log_masses[best] || isnan(log_masses[best]))
            best = c;
    }
    bool can_judge = isfinite(log_masses[best]) && is_at_rest(past, best);
    for (size_t c = 0; c < all->chains; c++) {
        stray[c] = can_judge && is_stray(past, c, best, log_masses);
        *any |= stray[c];
    }
    if (*any) {
        note_strays(past, stray, best, notes);
        replace(all, past, stray);
    }
    free(log_masses);
    return METRO_OK;
}
