#include "io/folder/checksum.h"

#include <stdlib.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { BUFFER_BYTES = 1 << 14 };

struct checksum {
    XXH3_state_t state;
};

static void start(checksum *sum) {
    XXH3_INITSTATE(&sum->state);
    XXH3_64bits_reset(&sum->state);
}

checksum *checksum_new(void) {
    checksum *sum = aligned_alloc(_Alignof(checksum), sizeof *sum);
    if (sum)
        start(sum);
    return sum;
}

checksum *checksum_copy(const checksum *sum) {
    checksum *copy = aligned_alloc(_Alignof(checksum), sizeof *copy);
    if (copy)
        XXH3_copyState(&copy->state, &sum->state);
    return copy;
}

void checksum_free(checksum *sum) {
    free(sum);
}

void checksum_add(checksum *sum, const void *bytes, size_t size) {
    SIMD_PICK(checksum_ops, simd_best())->add(&sum->state, bytes, size);
}

uint64_t checksum_so_far(const checksum *sum) {
    return XXH3_64bits_digest(&sum->state);
}

uint64_t checksum_of(const void *bytes, size_t size) {
    return SIMD_PICK(checksum_ops, simd_best())->of(bytes, size);
}

uint64_t checksum_of_file(int file, size_t offset) {
    checksum sum;
    char buffer[BUFFER_BYTES];
    start(&sum);
    for (ssize_t got; (got = pread(file, buffer, sizeof buffer, (off_t)offset)) > 0;
         offset += (size_t)got)
        checksum_add(&sum, buffer, (size_t)got);
    return checksum_so_far(&sum);
}
