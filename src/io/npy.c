#include "io/npy.h"

#include <stdlib.h>
#include <string.h>

#include "base/ascii.h"
#include "base/text.h"

enum { MAGIC_BYTES = 8, PREFIX_BYTES = 10 };

static const char MAGIC[MAGIC_BYTES] = {'\x93', 'N', 'U', 'M', 'P', 'Y', 1, 0};
static const char MALFORMED[] = "its header is cut short or malformed";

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

/* The header is a Python dictionary. Returns the start of a key's value, or "". */
static const char *value_of(const char *dictionary, const char *key) {
    const char *at = strstr(dictionary, key);
    return at ? at + strlen(key) + strspn(at + strlen(key), "'\": ") : "";
}

static bool read_shape(const char *at, npy_header *header) {
    if (*at++ != '(')
        return false;
    for (header->rank = 0; *(at += strspn(at, "L, ")) != ')'; header->rank++) {
        char *end;
        if (!is_digit(*at) || header->rank == MAX_RANK)
            return false;
        header->shape[header->rank] = strtoull(at, &end, 10);
        at = end;
    }
    return true;
}

static const char *read_dictionary(const char *dictionary, npy_header *header) {
    const char *type = value_of(dictionary, "descr"),
               *order = value_of(dictionary, "fortran_order");
    if (*type == '[')
        return "it holds records, not a plain array of numbers";
    format_into(header->type, sizeof header->type, "%.*s", (int)strcspn(type, "'\""), type);
    header->first_index_fastest = *order == 'T';
    if (!*type || (*order != 'T' && *order != 'F'))
        return MALFORMED;
    return read_shape(value_of(dictionary, "shape"), header)
               ? NULL
               : "its shape is malformed, or has more than 12 dimensions";
}

const char *npy_parse_header(const char head[NPY_MOST_HEADER_BYTES], size_t size,
                             npy_header *header) {
    const unsigned char *bytes = (const unsigned char *)head;
    int version = bytes[MAGIC_BYTES - 2];
    if (memcmp(head, MAGIC, MAGIC_BYTES - 2) != 0 || version < 1 || version > 3)
        return "it is not a NumPy file";
    size_t prefix = version == 1 ? PREFIX_BYTES : PREFIX_BYTES + 2, length = 0;
    for (size_t i = prefix; i-- > MAGIC_BYTES;)
        length = 256 * length + bytes[i];
    *header = (npy_header){.start = prefix + length};
    if (header->start > size)
        return MALFORMED;
    char dictionary[NPY_MOST_HEADER_BYTES] = {0};
    bool fits = header->start <= NPY_MOST_HEADER_BYTES;
    memcpy(dictionary, head + prefix, fits ? length : NPY_MOST_HEADER_BYTES - prefix);
    const char *fault = read_dictionary(dictionary, header);
    return fault || fits ? fault : MALFORMED;
}

const char *npy_read_header(const char head[NPY_MOST_HEADER_BYTES], size_t size, draws_view *shape,
                            size_t *start) {
    npy_header header;
    const char *fault = npy_parse_header(head, size, &header);
    if (fault)
        return fault;
    if (header.start % sizeof(double) != 0)
        return MALFORMED;
    if (strcmp(header.type, "<f8") != 0 || header.first_index_fastest || header.rank != 3)
        return "it does not hold a three-dimensional array of float64 in C order";
    size_t count;
    if (!count_elements(header.rank, header.shape, &count) ||
        count > (size - header.start) / sizeof(double))
        return "it is shorter than its header says";
    shape->draws = header.shape[0];
    shape->chains = header.shape[1];
    shape->columns = header.shape[2];
    *start = header.start;
    return NULL;
}
