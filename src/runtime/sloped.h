/* A special function gives its partial derivatives with its value, since they share most work. */
#ifndef METRO_RUNTIME_SLOPED_H
#define METRO_RUNTIME_SLOPED_H

#include "lanes/vec.h"

enum { MAX_SLOPES = 3 };

typedef struct sloped {
    vec value, slope[MAX_SLOPES];
} sloped;

typedef struct scalar_sloped {
    double value, slope[MAX_SLOPES];
} scalar_sloped;

#define WHERE(condition, yes, no) vec_select((vec_mask)(condition), yes, no)

static inline sloped sloped_select(vec_mask mask, sloped yes, sloped no) {
    no.value = vec_select(mask, yes.value, no.value);
    for (int k = 0; k < MAX_SLOPES; k++)
        no.slope[k] = vec_select(mask, yes.slope[k], no.slope[k]);
    return no;
}

static inline sloped lane_by_lane(scalar_sloped (*function)(double, double), vec x, vec y) {
    sloped result = {0};
    for (int lane = 0; lane < METRO_WIDTH; lane++) {
        if (lane && x[lane] == x[0] && y[lane] == y[0]) {
            result.value[lane] = result.value[0];
            for (int k = 0; k < MAX_SLOPES; k++)
                result.slope[k][lane] = result.slope[k][0];
            continue;
        }
        scalar_sloped one = function(x[lane], y[lane]);
        result.value[lane] = one.value;
        for (int k = 0; k < MAX_SLOPES; k++)
            result.slope[k][lane] = one.slope[k];
    }
    return result;
}

#endif
