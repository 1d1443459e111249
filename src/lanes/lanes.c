#include "lanes/lanes.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/error.h"

#define SIMD_INFO(name, width, flags, ...) {#name, width, flags},
const simd_info simd_levels[SIMD_LEVEL_COUNT] = {SIMD_LEVELS(SIMD_INFO, )};

lanes *lanes_alloc(size_t count) {
    if (count > PTRDIFF_MAX / sizeof(lanes))
        return NULL;
    size_t bytes = (count ? count : 1) * sizeof(lanes);
    lanes *values = aligned_alloc(_Alignof(lanes), bytes);
    return values ? memset(values, 0, bytes) : NULL;
}

simd_level simd_best(void) {
#if defined(__x86_64__)
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma"))
        return SIMD_sse2;
    if (!__builtin_cpu_supports("avx512f") || !__builtin_cpu_supports("avx512dq") ||
        !__builtin_cpu_supports("avx512vl"))
        return SIMD_avx2;
#endif
    return SIMD_LEVEL_COUNT - 1;
}

metro_status simd_choose(simd_level *level, metro_error *error) {
    const char *wanted = getenv("METROLANE_SIMD");
    *level = simd_best();
    if (!wanted || !*wanted)
        return METRO_OK;
    for (simd_level named = 0; named < SIMD_LEVEL_COUNT; named++) {
        if (strcasecmp(wanted, simd_levels[named].name) == 0) {
            *level = named < *level ? named : *level;
            return METRO_OK;
        }
    }
#define SIMD_LISTED(name, ...) " " #name
    return fail(error, METRO_ERROR_USAGE,
                "METROLANE_SIMD is '%s', but must be one of:" SIMD_LEVELS(SIMD_LISTED, ), wanted);
}
