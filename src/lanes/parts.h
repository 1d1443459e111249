/* For *_simd.c files: a `lanes` as the native vectors that make it up. */
#ifndef METRO_LANES_PARTS_H
#define METRO_LANES_PARTS_H

#include "lanes/lanes.h"
#include "lanes/vec.h"

enum { PARTS = LANES / METRO_WIDTH };

#define UNROLLED _Pragma("GCC unroll 8")
#define FOR_PARTS(p) UNROLLED for (int p = 0; p < PARTS; p++) /* NOLINT: p is a name. */
#define PART(value, p) (((vec *)(value).at)[p])

#endif
