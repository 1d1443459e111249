#include "monitor/occupancy.h"

#include <math.h>

void occupancy_observe(occupancy *seen, const ensemble *all, const group *chains) {
    if (!ensemble_jumps(all))
        return;
    lanes shares[MOST_REGIONS];
    regions_share(&all->regions, chains->now.x, shares, chains->shift);
    FOR_LANES_IN (k, chains->live) {
        unsigned char own = 0;
        for (size_t r = 1; r < all->regions.count; r++)
            own = shares[r].at[k] > shares[own].at[k] ? (unsigned char)r : own;
        seen->draws[own]++;
        seen->entries[own] += seen->last[k] && seen->last[k] != own + 1;
        seen->last[k] = own + 1;
    }
}

void occupancy_merge(occupancy *sum, const occupancy *more) {
    for (size_t r = 0; r < MOST_REGIONS; r++) {
        sum->draws[r] += more->draws[r];
        sum->entries[r] += more->entries[r];
    }
}

static double all_draws(const occupancy *seen) {
    double count = 0;
    for (size_t r = 0; r < MOST_REGIONS; r++)
        count += (double)seen->draws[r];
    return count;
}

double occupancy_share(const occupancy *seen, size_t index) {
    return (double)seen->draws[index] / all_draws(seen);
}

/* With the chances a and b of entering and of leaving, tau = (2 - a - b) / (a + b). */
double occupancy_ess(const occupancy *seen, size_t index) {
    double count = all_draws(seen), share = occupancy_share(seen, index);
    double rate = (double)seen->entries[index] / (count * share * (1 - share));
    return seen->entries[index] ? count * fmin(1, rate / (2 - fmin(rate, 1))) : 0;
}
