/* XXH3, of 64 bits, over bytes that come in pieces. */
#ifndef METRO_IO_FOLDER_CHECKSUM_H
#define METRO_IO_FOLDER_CHECKSUM_H

#include <stddef.h>
#include <stdint.h>

typedef struct checksum checksum;

/* Release it with free(). NULL if memory runs out. */
checksum *checksum_new(void);
void checksum_add(checksum *sum, const void *bytes, size_t size);
uint64_t checksum_so_far(const checksum *sum);

uint64_t checksum_of(const void *bytes, size_t size);

#endif
