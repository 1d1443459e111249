#define _GNU_SOURCE /* renameat2 */
#include "io/whole_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static metro_status open_partial(whole_file *file, metro_error *error) {
    for (size_t number = 1; !file->stream; number++) {
        file->partial.length = 0;
        text_format(&file->partial, "%s.partial-%zu", file->path, number);
        if (file->partial.failed)
            return fail_memory(error);
        file->stream = fopen(file->partial.chars, "wbxe");
        if (!file->stream && errno != EEXIST)
            return fail_file(error, "write", file->path);
    }
    return METRO_OK;
}

static metro_status fail_exists(const char *path, metro_error *error) {
    return fail(error, METRO_ERROR_FILE,
                "the file '%s' exists, and is never overwritten; name another or remove it", path);
}

metro_status whole_file_open(whole_file *file, const char *path, bool replace, metro_error *error) {
    *file = (whole_file){.path = path, .replaces = replace};
    struct stat facts;
    if (replace || stat(path, &facts) != 0)
        return open_partial(file, error);
    if (S_ISREG(facts.st_mode) && facts.st_size > 0)
        return fail_exists(path, error);
    file->stream = fopen(path, "abe");
    return file->stream ? METRO_OK : fail_file(error, "write", path);
}

metro_status whole_file_write(whole_file *file, text *chars, metro_error *error) {
    if (chars->failed)
        return fail_memory(error);
    if (chars->length && fwrite(chars->chars, 1, chars->length, file->stream) < chars->length)
        return fail_file(error, "write", file->path);
    chars->length = 0;
    return METRO_OK;
}

/* Another file may have taken the name meanwhile. Not every file system can refuse to replace. */
static metro_status give_name(const whole_file *file, metro_error *error) {
    const char *partial = file->partial.chars;
#ifdef RENAME_NOREPLACE
    if (!file->replaces &&
        renameat2(AT_FDCWD, partial, AT_FDCWD, file->path, RENAME_NOREPLACE) == 0)
        return METRO_OK;
#endif
    if (!file->replaces && lstat(file->path, &(struct stat){0}) == 0)
        return fail_exists(file->path, error);
    return rename(partial, file->path) == 0 ? METRO_OK : fail_file(error, "write", file->path);
}

metro_status whole_file_close(whole_file *file, metro_status status, metro_error *error) {
    const char *partial = file->partial.chars;
    if (file->stream) {
        if (fclose(file->stream) != 0 && !status)
            status = fail_file(error, "write", file->path);
        if (!status && partial)
            status = give_name(file, error);
        if (status)
            (void)!(partial ? unlink(partial) : truncate(file->path, 0));
    }
    text_free(&file->partial);
    return status;
}
