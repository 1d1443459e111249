/* A lane group, and the instruction sets that can run one. */
#ifndef METRO_LANES_LANES_H
#define METRO_LANES_LANES_H

#include "metrolane.h"

enum { LANES = 8, ALL_LANES = (1 << LANES) - 1 };

/* One number for each chain of a group. A point of dimension d is an array of d of these. */
typedef struct lanes {
    _Alignas(64) double at[LANES];
} lanes;

/* Bit k stands for lane k. */
typedef unsigned lane_set;

/* Zeroed and aligned; release with free(). NULL if memory runs out. */
lanes *lanes_alloc(size_t count);

/* X(name, doubles in a native vector, compiler flags), lowest first. CMake reads these lines, and
 * builds each file named *_simd.c once per level. */
#if defined(__x86_64__)
#define SIMD_LEVELS(X, ...)                                                                        \
    X(scalar, 1, "", __VA_ARGS__)                                                                  \
    X(sse2, 2, "", __VA_ARGS__)                                                                    \
    X(avx2, 4, "-mavx2 -mfma", __VA_ARGS__)                                                        \
    X(avx512, 8, "-mavx512f -mavx512dq -mavx512vl -mfma", __VA_ARGS__)
#elif defined(__aarch64__)
#define SIMD_LEVELS(X, ...)                                                                        \
    X(scalar, 1, "", __VA_ARGS__)                                                                  \
    X(neon, 2, "", __VA_ARGS__)
#else
#define SIMD_LEVELS(X, ...) X(scalar, 1, "", __VA_ARGS__)
#endif

#define SIMD_ENUMERATOR(name, width, flags, prefix) prefix##name,
typedef enum simd_level { SIMD_LEVELS(SIMD_ENUMERATOR, SIMD_) SIMD_LEVEL_COUNT } simd_level;

typedef struct simd_info {
    const char *name;
    int width;
    const char *flags; /* Separated by single spaces. */
} simd_info;

extern const simd_info simd_levels[SIMD_LEVEL_COUNT];

/* The highest level that this processor runs. It runs all lower ones too. */
simd_level simd_best(void);

/* simd_best(), or the lower level that METROLANE_SIMD names. */
metro_status simd_choose(simd_level *level, metro_error *error);

/* A *_simd.c file exports one table of functions, `const T PER_LEVEL(table) = {...}`. Its header
 * says SIMD_DECLARE(T, table), and callers get a pointer by SIMD_PICK(table, level). */
#define SIMD_JOIN(table, name) table##_##name
#define SIMD_JOIN_EXPANDED(table, name) SIMD_JOIN(table, name)
#define PER_LEVEL(table) SIMD_JOIN_EXPANDED(table, METRO_LEVEL)
#define SIMD_EXTERN(name, width, flags, type, table) extern const type table##_##name;
#define SIMD_ADDRESS(name, width, flags, table) &table##_##name,
#define SIMD_DECLARE(type, table)                                                                  \
    SIMD_LEVELS(SIMD_EXTERN, type, table)                                                          \
    static inline const type *table##_at(simd_level level) {                                       \
        static const type *const tables[] = {SIMD_LEVELS(SIMD_ADDRESS, table)};                    \
        return tables[level];                                                                      \
    }                                                                                              \
    struct table##_takes_a_semicolon
#define SIMD_PICK(table, level) table##_at(level)

#endif
