#include "io/run_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "io/claim.h"
#include "io/json_out.h"
#include "io/npy.h"
#include "io/summary_out.h"

enum { FILE_MODE = 0666, NEW_FILE = O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC };
static const char UNFINISHED_FILE[] = "unfinished.tmp";

struct run_folder {
    claim place;
    int draws_file;
    draws_view shape;
    const char *const *names;
};

static metro_status fail_to_write(const run_folder *folder, const char *name, metro_error *error) {
    int cause = errno;
    char path[PATH_MAX];
    format_into(path, sizeof path, "%s/%s", folder->place.path.chars, name);
    errno = cause;
    return fail_file(error, "write", path);
}

/* Returns how much was written. If that is less than `size`, errno says why. */
static size_t write_at(int file, const void *bytes, size_t size, size_t offset) {
    size_t done = 0;
    while (done < size) {
        ssize_t got = pwrite(file, (const char *)bytes + done, size - done, (off_t)(offset + done));
        if (got > 0)
            done += (size_t)got;
        else if (got == 0 || errno != EINTR)
            break;
    }
    return done;
}

static metro_status write_header(const run_folder *folder, metro_error *error) {
    char header[NPY_HEADER_BYTES];
    npy_write_header(folder->shape, header);
    if (write_at(folder->draws_file, header, sizeof header, 0) < sizeof header)
        return fail_to_write(folder, DRAWS_FILE, error);
    return METRO_OK;
}

/* Of two runs that find one folder empty, only one can make this file. */
static metro_status start_draws(run_folder *folder, metro_error *error) {
    folder->draws_file = openat(folder->place.descriptor, DRAWS_FILE, NEW_FILE, FILE_MODE);
    if (folder->draws_file >= 0)
        return write_header(folder, error);
    return errno == EEXIST ? fail_occupied(&folder->place, error)
                           : fail_to_write(folder, DRAWS_FILE, error);
}

run_folder *run_folder_create(const char *path, const char *stem, const char *const *names,
                              size_t columns, size_t chains, metro_error *error) {
    run_folder *folder = malloc(sizeof *folder);
    if (!folder) {
        fail_memory(error);
        return NULL;
    }
    *folder = (run_folder){.place = {.descriptor = -1},
                           .draws_file = -1,
                           .shape = {.chains = chains, .columns = columns},
                           .names = names};
    if (claim_folder(&folder->place, path, stem, error) || start_draws(folder, error)) {
        run_folder_abandon(folder);
        return NULL;
    }
    return folder;
}

const char *run_folder_path(const run_folder *folder) {
    return folder->place.path.chars;
}

/* The draws go first and the header that counts them second. Readers ignore what lies beyond. */
metro_status run_folder_append(run_folder *folder, const double *values, size_t draws,
                               metro_error *error) {
    size_t draw_bytes = folder->shape.chains * folder->shape.columns * sizeof *values;
    size_t end = NPY_HEADER_BYTES + folder->shape.draws * draw_bytes;
    size_t whole = write_at(folder->draws_file, values, draws * draw_bytes, end) / draw_bytes;
    folder->shape.draws += whole;
    if (whole == draws)
        return write_header(folder, error);
    metro_status status = fail_to_write(folder, DRAWS_FILE, error);
    (void)!ftruncate(folder->draws_file, (off_t)(end + whole * draw_bytes));
    (void)write_header(folder, NULL);
    return status;
}

static metro_status replace_file(const run_folder *folder, const char *name, const char *chars,
                                 metro_error *error) {
    int place = folder->place.descriptor,
        file = openat(place, UNFINISHED_FILE, NEW_FILE, FILE_MODE);
    if (file < 0)
        return fail_to_write(folder, name, error);
    size_t length = strlen(chars);
    metro_status status = METRO_OK;
    if (write_at(file, chars, length, 0) < length)
        status = fail_to_write(folder, name, error);
    if (close(file) != 0 && !status)
        status = fail_to_write(folder, name, error);
    if (!status && renameat(place, UNFINISHED_FILE, place, name) != 0)
        status = fail_to_write(folder, name, error);
    if (status)
        (void)unlinkat(place, UNFINISHED_FILE, 0);
    return status;
}

static void write_fields(json_out *out, const run_field *fields, size_t count) {
    for (size_t f = 0; f < count; f++) {
        const run_field *field = &fields[f];
        json_text(out, field->key);
        switch (field->kind) {
        case FIELD_TEXT: json_text(out, field->text); break;
        case FIELD_INTEGER: json_integer(out, field->integer); break;
        case FIELD_REAL: json_real(out, field->real); break;
        case FIELD_REALS:
            json_bracket(out, '[');
            for (uint64_t i = 0; i < field->integer; i++)
                json_real(out, field->reals[i]);
            json_bracket(out, ']');
        }
    }
}

metro_status run_folder_describe(run_folder *folder, const run_field *fields, size_t count,
                                 metro_error *error) {
    const run_field own[] = {
        INTEGER_FIELD("format", RUN_FORMAT),
        TEXT_FIELD("version", METRO_VERSION),
        INTEGER_FIELD("chains", folder->shape.chains),
        INTEGER_FIELD("draws", folder->shape.draws),
    };
    json_out out;
    json_start(&out, true);
    json_bracket(&out, '{');
    write_fields(&out, own, sizeof own / sizeof *own);
    write_fields(&out, fields, count);
    json_text(&out, "columns");
    json_bracket(&out, '[');
    for (size_t j = 0; j < folder->shape.columns; j++)
        json_text(&out, folder->names[j]);
    json_bracket(&out, ']');
    json_bracket(&out, '}');
    char *json = json_finish(&out, error);
    metro_status status =
        json ? replace_file(folder, RECORD_FILE, json, error) : METRO_ERROR_MEMORY;
    free(json);
    return status;
}

metro_status run_folder_summarise(run_folder *folder, const metro_summary *summary,
                                  metro_error *error) {
    text csv = {0};
    summary_to_csv(summary, &csv);
    metro_status status =
        csv.failed ? fail_memory(error) : replace_file(folder, SUMMARY_FILE, csv.chars, error);
    text_free(&csv);
    return status;
}

void run_folder_close(run_folder *folder) {
    if (!folder)
        return;
    if (folder->draws_file >= 0)
        close(folder->draws_file);
    claim_release(&folder->place);
    free(folder);
}

void run_folder_abandon(run_folder *folder) {
    if (folder && folder->shape.draws == 0) {
        const char *const files[] = {SUMMARY_FILE, RECORD_FILE, DRAWS_FILE};
        for (size_t i = 0; folder->draws_file >= 0 && i < sizeof files / sizeof *files; i++)
            (void)unlinkat(folder->place.descriptor, files[i], 0);
        claim_undo(&folder->place);
    }
    run_folder_close(folder);
}
