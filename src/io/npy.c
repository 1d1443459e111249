#include "io/npy.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"

enum { MAGIC_BYTES = 8, PREFIX_BYTES = 10 };

static const char MAGIC[MAGIC_BYTES] = {'\x93', 'N', 'U', 'M', 'P', 'Y', 1, 0};

/* As NumPy writes it, so that a file which it has saved again is read too. */
#define DESCRIPTION "{'descr': '<f8', 'fortran_order': False, 'shape': ("

void npy_write_header(draws_view shape, char header[NPY_HEADER_BYTES]) {
    enum { ROOM = NPY_HEADER_BYTES - PREFIX_BYTES };
    memcpy(header, MAGIC, MAGIC_BYTES);
    header[MAGIC_BYTES] = ROOM;
    header[MAGIC_BYTES + 1] = 0;
    char *body = header + PREFIX_BYTES;
    size_t length = format_into(body, ROOM, DESCRIPTION "%zu, %zu, %zu), }", shape.draws,
                                shape.chains, shape.columns);
    memset(body + length, ' ', ROOM - length);
    body[ROOM - 1] = '\n';
}

/* Reads a size and the text that must follow it. */
static bool read_size(const char **at, const char *follower, size_t *size) {
    char *end;
    if (**at < '0' || **at > '9')
        return false;
    *size = strtoull(*at, &end, 10);
    if (strncmp(end, follower, strlen(follower)) != 0)
        return false;
    *at = end + strlen(follower);
    return true;
}

static bool read_shape(const char *body, size_t length, draws_view *draws) {
    char copy[NPY_MOST_HEADER_BYTES] = {0};
    memcpy(copy, body, length);
    const char *at = copy + strlen(DESCRIPTION);
    return strncmp(copy, DESCRIPTION, strlen(DESCRIPTION)) == 0 &&
           read_size(&at, ", ", &draws->draws) && read_size(&at, ", ", &draws->chains) &&
           read_size(&at, ")", &draws->columns);
}

const char *npy_read_header(const char head[NPY_MOST_HEADER_BYTES], size_t size, draws_view *shape,
                            size_t *start) {
    if (memcmp(head, MAGIC, MAGIC_BYTES) != 0)
        return "it is not a NumPy file of version 1.0";
    const unsigned char *field = (const unsigned char *)head + MAGIC_BYTES;
    size_t length = field[0] + 256 * (size_t)field[1], count;
    *start = PREFIX_BYTES + length;
    if (*start > NPY_MOST_HEADER_BYTES || *start > size || *start % sizeof(double) != 0)
        return "its header is cut short or malformed";
    if (!read_shape(head + PREFIX_BYTES, length, shape))
        return "it does not hold a three-dimensional array of float64 in C order";
    if (__builtin_mul_overflow(shape->chains, shape->columns, &count) ||
        __builtin_mul_overflow(count, shape->draws, &count) ||
        count > (size - *start) / sizeof(double))
        return "it is shorter than its header says";
    return NULL;
}
