#define _GNU_SOURCE /* sync_file_range */
#include "io/folder/draws_file.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/try.h"
#include "io/npy.h"

/* A piece is still in the cache when its checksum is taken. */
enum { PIECE_BYTES = 1 << 18, STRIDE_BYTES = 8 << 20 };

static size_t bytes_of(const draws_file *file, size_t draws) {
    return draws * file->shape.chains * file->shape.columns * sizeof(double);
}

static size_t end_of(const draws_file *file) {
    return NPY_HEADER_BYTES + bytes_of(file, file->shape.draws);
}

checksum *draws_checksum(draws_view draws) {
    checksum *sum = checksum_new();
    size_t size = draws.chains * draws.columns;
    for (size_t n = 0; sum && n < draws.draws; n++) {
        draws_passing(draws, n);
        checksum_add(sum, draws.values + n * size, size * sizeof(double));
    }
    return sum;
}

metro_status draws_file_open(draws_file *file, run_folder *folder, const char *name,
                             draws_view shape, checksum *sum, metro_error *error) {
    *file = (draws_file){
        .folder = folder,
        .name = name,
        .shape = {.draws = shape.draws, .chains = shape.chains, .columns = shape.columns},
        .sum = sum};
    TRY(run_folder_open(folder, name, &file->descriptor, error));
    return sum ? METRO_OK : fail_memory(error);
}

metro_status draws_file_begin(draws_file *file, metro_error *error) {
    char header[NPY_HEADER_BYTES];
    npy_write_header(file->shape, header);
    if (write_at(file->descriptor, header, sizeof header, 0) < sizeof header)
        return run_folder_fail(file->folder, file->name, error);
    return METRO_OK;
}

void draws_file_trim(draws_file *file) {
    if (file->folder && lseek(file->descriptor, 0, SEEK_END) > (off_t)end_of(file))
        (void)!ftruncate(file->descriptor, (off_t)end_of(file));
}

/* Then there is little left to wait for at the next checkpoint. */
static void start_writing_out(const draws_file *file, size_t from) {
#ifdef SYNC_FILE_RANGE_WRITE
    size_t first = from / STRIDE_BYTES * STRIDE_BYTES,
           end = end_of(file) / STRIDE_BYTES * STRIDE_BYTES;
    if (first < end && run_folder_is_lasting(file->folder))
        (void)sync_file_range(file->descriptor, (off_t)first, (off_t)(end - first),
                              SYNC_FILE_RANGE_WRITE);
#else
    (void)file, (void)from;
#endif
}

/* The draws go first and the header that counts them second. Readers ignore what lies beyond. */
metro_status draws_file_append(draws_file *file, const double *values, size_t draws,
                               metro_error *error) {
    size_t draw_bytes = bytes_of(file, 1), piece = PIECE_BYTES / draw_bytes + 1,
           from = end_of(file);
    for (const char *at = (const char *)values; draws;) {
        size_t wanted = draws < piece ? draws : piece;
        size_t whole =
            write_at(file->descriptor, at, wanted * draw_bytes, end_of(file)) / draw_bytes;
        checksum_add(file->sum, at, whole * draw_bytes);
        file->shape.draws += whole;
        if (whole < wanted) {
            metro_status status = run_folder_fail(file->folder, file->name, error);
            draws_file_trim(file);
            (void)draws_file_begin(file, NULL);
            return status;
        }
        at += whole * draw_bytes;
        draws -= whole;
    }
    start_writing_out(file, from);
    return draws_file_begin(file, error);
}

metro_status draws_file_sync(draws_file *file, metro_error *error) {
    if (file->folder && run_folder_is_lasting(file->folder) && fdatasync(file->descriptor) != 0)
        return run_folder_fail(file->folder, file->name, error);
    return METRO_OK;
}

metro_status draws_file_map(draws_file *file, metro_error *error) {
    size_t end = end_of(file);
    if (file->mapping.size < end &&
        !map_descriptor(&file->mapping, file->descriptor, end + end / 4))
        return fail_file(error, "map into memory", file->name);
    file->shape.values = (const void *)(file->mapping.bytes + NPY_HEADER_BYTES);
    return METRO_OK;
}

void draws_file_close(draws_file *file) {
    if (file->folder && file->descriptor >= 0)
        close(file->descriptor);
    unmap_file(&file->mapping);
    free(file->sum);
    *file = (draws_file){0};
}
