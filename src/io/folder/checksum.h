/* XXH3, of 64 bits, over bytes that come in pieces. */
#ifndef METRO_IO_FOLDER_CHECKSUM_H
#define METRO_IO_FOLDER_CHECKSUM_H

#include "lanes/lanes.h"

typedef struct checksum checksum;

/* Both give NULL if memory runs out. */
checksum *checksum_new(void);
checksum *checksum_copy(const checksum *sum);
void checksum_free(checksum *sum);

void checksum_add(checksum *sum, const void *bytes, size_t size);
uint64_t checksum_so_far(const checksum *sum);

uint64_t checksum_of(const void *bytes, size_t size);

/* Of a file from `offset` on, as far as it can be read. It needs no memory. */
uint64_t checksum_of_file(int file, size_t offset);

/* checksum_simd.c */
typedef struct checksum_ops {
    void (*add)(void *state, const void *bytes, size_t size);
    uint64_t (*of)(const void *bytes, size_t size);
} checksum_ops;
SIMD_DECLARE(checksum_ops, checksum_ops);

#endif
