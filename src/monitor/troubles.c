#include "monitor/troubles.h"

troubles troubles_so_far(const ensemble *all) {
    troubles sum = {0};
    for (const group *chains = all->groups; chains < all->groups + all->group_count; chains++) {
        sum.hopeless += chains->count.hopeless;
        sum.walls += chains->count.walls;
        sum.jumps += chains->count.jumps;
        FOR_LANES_IN (k, chains->live) {
            sum.tests += chains->count.tests;
            sum.diverged += chains->count.diverged[k];
        }
    }
    return sum;
}

troubles troubles_since(const ensemble *all, troubles before) {
    troubles now = troubles_so_far(all);
    return (troubles){now.tests - before.tests, now.hopeless - before.hopeless,
                      now.diverged - before.diverged, now.walls - before.walls,
                      now.jumps - before.jumps};
}
