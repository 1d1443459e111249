/* Chains that each mix well where they are, but far from one another. */
#include <math.h>

#include "diagnose/checks.h"

typedef struct chain_place {
    double mean, sd, drift; /* The last is from the first half of the draws to the second. */
} chain_place;

static chain_place place_of(const evidence *seen, size_t chain, size_t column) {
    size_t count = seen->draws.draws / 2 * 2;
    double origin = row_in_passing(seen, chain)[column], halves[2] = {0}, square = 0;
    for (size_t n = 0; n < count; n++) {
        double x = row_in_passing(seen, n * seen->draws.chains + chain)[column] - origin;
        halves[2 * n / count] += x / (double)count;
        square += x * x / (double)count;
    }
    double mean = halves[0] + halves[1];
    return (chain_place){origin + mean, sqrt(square - mean * mean), 2 * (halves[1] - halves[0])};
}

bool check_modes(const evidence *seen, findings *found) {
    if (seen->standing.met || seen->warmup.ran_away)
        return false;
    size_t column = seen->standing.rhat_column;
    chain_place lowest = place_of(seen, 0, column), highest = lowest;
    for (size_t c = 0; c < seen->draws.chains; c++) {
        chain_place own = place_of(seen, c, column);
        if (!(fabs(own.drift) < own.sd / 2))
            return false;
        lowest = own.mean < lowest.mean ? own : lowest;
        highest = own.mean > highest.mean ? own : highest;
    }
    const char *name = parameter_row(seen, column - seen->goal.first)->name;
    return highest.mean - lowest.mean > MODES_APART * (lowest.sd + highest.sd) &&
           findings_add(found, seen,
                        (finding){FINDING_SEPARATE_MODES,
                                  {name},
                                  VALUES(lowest.mean, highest.mean, lowest.sd, highest.sd)});
}
