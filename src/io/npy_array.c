/* A user's .npy file, read a piece at a time into the only copy that is made of it. */
#include <float.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/try.h"
#include "io/disk.h"
#include "io/npy.h"
#include "target/view.h"

enum { PIECE_NUMBERS = 1 << 15, TILE_COLUMNS = 17 };

typedef struct npy_file {
    FILE *stream;
    const char *path;
    npy_header header;
    number_type type;
    size_t size, count; /* Its bytes, and its numbers. */
} npy_file;

static metro_status refuse(const npy_file *file, const char *cause, metro_error *error) {
    return ferror(file->stream) ? fail_file(error, "read", file->path)
                                : fail(error, METRO_ERROR_DATA, "%s: %s", file->path, cause);
}

static metro_status read_header(npy_file *file, metro_error *error) {
    char head[NPY_MOST_HEADER_BYTES] = {0};
    if (fread(head, 1, sizeof head, file->stream) == 0)
        return refuse(file, "the file is empty", error);
    size_t size = file->size, bytes;
    const char *fault = npy_parse_header(head, size, &file->header);
    if (fault)
        return refuse(file, fault, error);
    TRY(number_type_of(file->header.type, file->path, &file->type, error));
    if (fseek(file->stream, (long)file->header.start, SEEK_SET))
        return fail_file(error, "read", file->path);
    if (!count_elements(file->header.rank, file->header.shape, &file->count) ||
        __builtin_mul_overflow(file->count, file->type.size, &bytes) ||
        size - file->header.start < bytes)
        return refuse(file, "it is shorter than its header says", error);
    return size - file->header.start > bytes
               ? refuse(file, "more follows its array; save each array in a file of its own", error)
               : METRO_OK;
}

static bool read_in_order(const npy_file *file, char *piece, double *values) {
    size_t size = file->type.size, most = PIECE_NUMBERS;
    if (is_native_double(&file->type))
        return fread(values, size, file->count, file->stream) == file->count;
    for (size_t done = 0; done < file->count; done += most) {
        size_t count = file->count - done < most ? file->count - done : most;
        if (fread(piece, size, count, file->stream) != count)
            return false;
        convert_numbers(&file->type, piece, (ptrdiff_t)size, values + done, count);
    }
    return true;
}

/* In Fortran's order the file holds the columns one after another, where a column is what the
 * first index runs along. Returns where in that order a column of the result comes. */
static size_t run_of(const npy_header *header, size_t column) {
    size_t run = 0;
    for (int d = header->rank - 1; d > 0; column /= header->shape[d--])
        run = run * header->shape[d] + column % header->shape[d];
    return run;
}

/* Reads a tile of `height` rows and `width` columns, and writes it row by row. */
static bool read_tile(const npy_file *file, const size_t corner[2], size_t height, size_t width,
                      char *piece, double *values) {
    size_t size = file->type.size, rows = file->header.shape[0], columns = file->count / rows;
    for (size_t c = 0, next = SIZE_MAX; c < width; c++) {
        size_t first = run_of(&file->header, corner[1] + c) * rows + corner[0];
        if ((first != next &&
             fseek(file->stream, (long)(file->header.start + first * size), SEEK_SET)) ||
            fread(piece + c * height * size, size, height, file->stream) != height)
            return false;
        next = first + height;
    }
    for (size_t r = 0; r < height; r++)
        convert_numbers(&file->type, piece + r * size, (ptrdiff_t)(height * size),
                        values + (corner[0] + r) * columns + corner[1], width);
    return true;
}

static size_t least(size_t a, size_t b) {
    return a < b ? a : b;
}

static bool read_transposed(const npy_file *file, char *piece, double *values) {
    size_t rows = file->header.shape[0], columns = file->count / rows;
    size_t height = least(rows, PIECE_NUMBERS / least(columns, TILE_COLUMNS));
    size_t width = PIECE_NUMBERS / height;
    for (size_t r = 0; r < rows; r += height) {
        for (size_t c = 0; c < columns; c += width) {
            if (!read_tile(file, (size_t[]){r, c}, least(height, rows - r),
                           least(width, columns - c), piece, values))
                return false;
        }
    }
    return true;
}

/* Whether the top byte of a 15-bit exponent is that of a double other than 0. */
static bool is_exponent(unsigned char top) {
    top &= 0x7F;
    return (top >= 0x3B && top <= 0x44) || top == 0x7F;
}

/* "f16" is x86's 80-bit format or IEEE binary128, and the file does not say which. The first has
 * six bytes of padding that may hold anything, so a file that fits both is taken as native. */
static bool has_foreign_layout(const npy_file *file) {
    static const unsigned char zeros[15];
    unsigned char bytes[16];
    bool fits_x86 = true, fits_quad = true, has_x86 = false, has_quad = false;
    if (file->type.size != sizeof bytes || fseek(file->stream, (long)file->header.start, SEEK_SET))
        return false;
    for (bool is_big = *file->header.type == '>'; fread(bytes, sizeof bytes, 1, file->stream);) {
        bool is_x86 = is_exponent(bytes[is_big ? 6 : 9]) && bytes[is_big ? 8 : 7] >= 0x80;
        has_x86 |= is_x86;
        fits_x86 &= is_x86 || !memcmp(bytes + (is_big ? 7 : 0), zeros, 9);
        fits_quad &= is_exponent(bytes[is_big ? 0 : 15]) || !memcmp(bytes + is_big, zeros, 15);
        has_quad |= is_exponent(bytes[is_big ? 0 : 15]);
    }
    fits_x86 &= has_x86;
    fits_quad &= has_quad;
    return LDBL_MANT_DIG == 64 ? fits_quad && !fits_x86 : fits_x86 && !fits_quad;
}

static metro_status read_values(const npy_file *file, double *values, metro_error *error) {
    char *piece = values ? malloc(PIECE_NUMBERS * sizeof(long double)) : NULL;
    if (!piece)
        return fail_memory(error);
    bool done = file->header.first_index_fastest && file->header.rank > 1 && file->count
                    ? read_transposed(file, piece, values)
                    : read_in_order(file, piece, values);
    free(piece);
    if (done && has_foreign_layout(file))
        return refuse(
            file, "its longdouble may be that of another architecture; save it as float64", error);
    return done ? METRO_OK : refuse(file, "it grew shorter while it was read", error);
}

static metro_status read_variable(npy_file *file, const char *name, data_variable *variable,
                                  metro_error *error) {
    TRY(read_header(file, error));
    TRY(data_variable_start(variable, name, file->path, file->header.rank, file->header.shape,
                            error));
    variable->values = new_doubles(variable->count);
    return read_values(file, variable->values, error);
}

metro_status npy_read_array(metro_data *data, const char *name, const char *path,
                            metro_error *error) {
    struct stat facts;
    if (stat(path, &facts))
        return fail_file(error, "read", path);
    TRY(check_is_file(&facts, path, error));
    npy_file file = {.stream = fopen(path, "rbe"), .path = path, .size = (size_t)facts.st_size};
    if (!file.stream)
        return fail_file(error, "read", path);
    data_variable variable = {0};
    metro_status status = read_variable(&file, name, &variable, error);
    (void)fclose(file.stream);
    if (!status)
        return data_adopt(data, variable, error);
    data_variable_free(&variable);
    return status;
}
