/* The header of a NumPy file of little-endian doubles in three dimensions, last index fastest. */
#ifndef METRO_IO_NPY_H
#define METRO_IO_NPY_H

#include "stats/draws.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "doubles are saved as they lie in memory");

/* Ours has room for any shape, so that it can be rewritten in place. */
enum { NPY_HEADER_BYTES = 128, NPY_MOST_HEADER_BYTES = 1024 };

void npy_write_header(draws_view shape, char header[NPY_HEADER_BYTES]);

/* From the first bytes of a file of `size` bytes, padded with zeros, finds the array's shape and
 * the offset of its values, which is aligned for doubles. Returns NULL, or else what is wrong. */
const char *npy_read_header(const char head[NPY_MOST_HEADER_BYTES], size_t size, draws_view *shape,
                            size_t *start);

#endif
