/* A vector as pairs of neighbouring lanes, for widths above 1. */
#ifndef METRO_LANES_PAIRS_H
#define METRO_LANES_PAIRS_H

#include "lanes/vec.h"

#if METRO_WIDTH == 8
#define LIST_PAIRS(X) X(0), X(2), X(4), X(6)
#define PAIR_SPLAT "vbroadcastf64x2"
#elif METRO_WIDTH == 4
#define LIST_PAIRS(X) X(0), X(2)
#define PAIR_SPLAT "vbroadcastf128"
#else
#define LIST_PAIRS(X) X(0)
#endif

/* p[0] and p[1] in every pair, by a single load. */
VEC_INLINE vec vec_pair_splat(const double *p) {
#ifdef PAIR_SPLAT
    vec pairs;
    __asm__(PAIR_SPLAT " %1, %0" : "=v"(pairs) : "m"(*(const double(*)[2])p));
    return pairs;
#else
    return (vec){p[0], p[1]};
#endif
}

/* In each pair, the first lane of a's and that of b's. */
VEC_INLINE vec vec_firsts(vec a, vec b) {
#define FIRSTS(k) a[k], b[k]
    return (vec){LIST_PAIRS(FIRSTS)};
}

VEC_INLINE vec vec_seconds(vec a, vec b) {
#define SECONDS(k) a[(k) + 1], b[(k) + 1]
    return (vec){LIST_PAIRS(SECONDS)};
}

#endif
