/* Remembers which builds an input led to, so that their C need not be generated again. */
#ifndef METRO_TOOLCHAIN_MEMO_H
#define METRO_TOOLCHAIN_MEMO_H

#include "toolchain/build.h"

/* `input` must stand for all that the units depend on, but for this library's own code, the
 * compiler and the level. `notes` are the caller's. A memo only saves time, so nothing fails. */
void memo_write(cache_key input, simd_level level, const build_unit *units, size_t count,
                const text *notes);

/* Loads all the units and fills `notes`, which starts empty. Or else does neither. */
bool memo_read(cache_key input, simd_level level, build_unit *units, size_t count, text *notes);

#endif
