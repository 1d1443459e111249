#include "io/folder/checksum.h"

#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

struct checksum {
    XXH3_state_t state;
};

checksum *checksum_new(void) {
    checksum *sum = aligned_alloc(_Alignof(checksum), sizeof *sum);
    if (sum) {
        XXH3_INITSTATE(&sum->state);
        XXH3_64bits_reset(&sum->state);
    }
    return sum;
}

void checksum_add(checksum *sum, const void *bytes, size_t size) {
    XXH3_64bits_update(&sum->state, bytes, size);
}

uint64_t checksum_so_far(const checksum *sum) {
    return XXH3_64bits_digest(&sum->state);
}

uint64_t checksum_of(const void *bytes, size_t size) {
    return XXH3_64bits(bytes, size);
}
