/* NumPy's file format. Draws are little-endian doubles in three dimensions, last index fastest. */
#ifndef METRO_IO_NPY_H
#define METRO_IO_NPY_H

#include "stats/draws.h"
#include "target/data.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "doubles are saved as they lie in memory");

/* Ours has room for any shape, so that it can be rewritten in place. */
enum { NPY_HEADER_BYTES = 128, NPY_MOST_HEADER_BYTES = 1024 };

typedef struct npy_header {
    char type[16];
    bool first_index_fastest;
    int rank;
    size_t shape[MAX_RANK];
    size_t start; /* The offset of the values. */
} npy_header;

/* From the first bytes of a file of `size`, padded with zeros. Returns NULL, or else what is wrong.
 */
const char *npy_parse_header(const char head[NPY_MOST_HEADER_BYTES], size_t size,
                             npy_header *header);

/* npy_array.c: adds the file's array to `data`. */
metro_status npy_read_array(metro_data *data, const char *name, const char *path,
                            metro_error *error);

void npy_write_header(draws_view shape, char header[NPY_HEADER_BYTES]);

/* From the first bytes of a file of `size` bytes, padded with zeros, finds the array's shape and
 * the offset of its values, which is aligned for doubles. Returns NULL, or else what is wrong. */
const char *npy_read_header(const char head[NPY_MOST_HEADER_BYTES], size_t size, draws_view *shape,
                            size_t *start);

#endif
