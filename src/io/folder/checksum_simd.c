/* XXH3 gives the same sum on every instruction set, and is quicker on wider vectors. */
#include "io/folder/checksum.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

static void add(void *state, const void *bytes, size_t size) {
    XXH3_64bits_update(state, bytes, size);
}

static uint64_t of(const void *bytes, size_t size) {
    return XXH3_64bits(bytes, size);
}

const checksum_ops PER_LEVEL(checksum_ops) = {add, of};
