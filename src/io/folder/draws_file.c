#define _GNU_SOURCE /* sync_file_range */
#include "io/folder/draws_file.h"

#include <fcntl.h>
#include <string.h>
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

void checksum_add_draws(checksum *sum, draws_view draws, size_t first, size_t end) {
    size_t size = draws.chains * draws.columns,
           piece = PIECE_BYTES / (size * sizeof(double) + 1) + 1;
    while (size && first < end) {
        size_t count = end - first < piece ? end - first : piece;
        checksum_add(sum, draws.values + first * size, count * size * sizeof(double));
        while (count--)
            draws_passing(draws, first++);
    }
}

metro_status draws_file_open(draws_file *file, run_folder *folder, const char *name,
                             draws_view shape, checksum *sum, metro_error *error) {
    *file = (draws_file){
        .folder = folder,
        .name = name,
        .shape = {.draws = shape.draws, .chains = shape.chains, .columns = shape.columns},
        .sum = sum,
        .held = shape.draws};
    TRY(run_folder_open(folder, name, &file->descriptor, error));
    return sum ? METRO_OK : fail_memory(error);
}

static void spell_header(const draws_file *file, char header[NPY_HEADER_BYTES]) {
    draws_view counted = file->shape;
    counted.draws = file->held;
    npy_write_header(counted, header);
}

void draws_file_rest(draws_file *file) {
    struct stat facts;
    if (file->folder && fstat(file->descriptor, &facts) == 0) {
        file->inode = facts.st_ino;
        close(file->descriptor);
        file->descriptor = -1;
    }
}

bool draws_file_wake(draws_file *file) {
    struct stat facts;
    if (!file->folder || file->descriptor >= 0)
        return true;
    int found =
        openat(run_folder_descriptor(file->folder), file->name, O_RDWR | O_CLOEXEC | O_NOFOLLOW);
    if (found >= 0 && fstat(found, &facts) == 0 && facts.st_ino == file->inode)
        file->descriptor = found;
    else if (found >= 0)
        close(found);
    return file->descriptor >= 0;
}

bool draws_file_is_as_left(const draws_file *file) {
    char ours[NPY_HEADER_BYTES], found[NPY_HEADER_BYTES];
    struct stat opened, named;
    spell_header(file, ours);
    return fstat(file->descriptor, &opened) == 0 &&
           fstatat(run_folder_descriptor(file->folder), file->name, &named, 0) == 0 &&
           opened.st_ino == named.st_ino &&
           (size_t)opened.st_size >= NPY_HEADER_BYTES + bytes_of(file, file->held) &&
           pread(file->descriptor, found, sizeof found, 0) == sizeof found &&
           memcmp(ours, found, sizeof ours) == 0;
}

metro_status draws_file_begin(draws_file *file, metro_error *error) {
    char header[NPY_HEADER_BYTES];
    spell_header(file, header);
    if (write_at(file->descriptor, header, sizeof header, 0) < sizeof header)
        return run_folder_fail(file->folder, file->name, error);
    return METRO_OK;
}

void draws_file_trim(draws_file *file) {
    off_t end = (off_t)(NPY_HEADER_BYTES + bytes_of(file, file->held));
    if (file->folder && lseek(file->descriptor, 0, SEEK_END) > end)
        (void)!ftruncate(file->descriptor, end);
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
        file->held = file->held > file->shape.draws ? file->held : file->shape.draws;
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

metro_status draws_file_hold(draws_file *file, draws_view all, metro_error *error) {
    if (all.draws <= file->shape.draws)
        return METRO_OK;
    const char *first = (const char *)all.values + bytes_of(file, file->shape.draws);
    size_t size = bytes_of(file, all.draws - file->shape.draws);
    if (write_at(file->descriptor, first, size, end_of(file)) < size)
        return run_folder_fail(file->folder, file->name, error);
    file->held = all.draws;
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
    checksum_free(file->sum);
    *file = (draws_file){0};
}
