#include "io/folder/records.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/try.h"

enum { WORD = 8, HEAD = 2 * WORD, BUFFER_BYTES = 1 << 16 };
static const char MAGIC[WORD] = {'m', 'e', 't', 'r', 'o', 'r', 'e', 'c'};

static size_t padded(size_t size) {
    return (size + WORD - 1) / WORD * WORD;
}

static void send(record_writer *out, const void *bytes, size_t size) {
    if (!out->cause && write_at(out->file, bytes, size, out->flushed) < size)
        out->cause = errno;
    checksum_add(out->sum, bytes, size);
    out->flushed += size;
}

void record_put(void *writer, const void *bytes, size_t size) {
    record_writer *out = writer;
    if (out->sum && out->buffer.length + size > BUFFER_BYTES) {
        send(out, out->buffer.chars, out->buffer.length);
        out->buffer.length = 0;
    }
    if (out->sum && size > BUFFER_BYTES)
        send(out, bytes, size);
    else
        text_append(&out->buffer, bytes, size);
}

static void pad(record_writer *out) {
    size_t size = out->flushed + out->buffer.length;
    record_put(out, &(uint64_t){0}, padded(size) - size);
}

void records_start(record_writer *out, int file) {
    *out = (record_writer){.sum = checksum_new(), .file = file};
    out->buffer.failed = !out->sum;
    record_put(out, MAGIC, sizeof MAGIC);
}

bool records_finish(record_writer *out, uint64_t *sum) {
    pad(out);
    text *rest = &out->buffer;
    if (!rest->failed) {
        checksum_add(out->sum, rest->chars, rest->length);
        *sum = checksum_so_far(out->sum);
        text_append(rest, (const char *)sum, WORD);
    }
    if (rest->failed)
        out->cause = ENOMEM;
    if (!out->cause && write_at(out->file, rest->chars, rest->length, out->flushed) < rest->length)
        out->cause = errno;
    text_free(rest);
    checksum_free(out->sum);
    errno = out->cause;
    return !out->cause;
}

void record_begin(record_writer *out, const char *prefix, const char *name, size_t size) {
    uint64_t head[2] = {strlen(prefix) + strlen(name) + 1, size};
    pad(out);
    record_put(out, head, sizeof head);
    record_put(out, prefix, strlen(prefix));
    record_put(out, name, strlen(name) + 1);
    pad(out);
}

void record_write(record_writer *out, const char *name, const void *bytes, size_t size) {
    record_begin(out, "", name, size);
    record_put(out, bytes, size);
}

void record_write_text(record_writer *out, const char *name, const char *chars) {
    if (chars)
        record_write(out, name, chars, strlen(chars) + 1);
}

void record_write_word(record_writer *out, const char *name, uint64_t word) {
    record_write(out, name, &word, sizeof word);
}

void records_end_head(record_writer *out) {
    pad(out);
    if (!out->sum)
        return;
    send(out, out->buffer.chars, out->buffer.length);
    out->buffer.length = 0;
    record_write_word(out, "head_checksum", checksum_so_far(out->sum));
}

void records_append(record_writer *out, const text *gathered) {
    pad(out);
    record_put(out, gathered->chars, gathered->length);
    out->buffer.failed |= gathered->failed;
}

uint64_t field_word(const word_field *field, const void *object) {
    uint64_t word = 0;
    memcpy(&word, (const char *)object + field->offset, field->size);
    return word;
}

void set_field_word(const word_field *field, void *object, uint64_t word) {
    word = field->size == sizeof(bool) ? word != 0 : word;
    memcpy((char *)object + field->offset, &word, field->size);
}

void record_write_fields(record_writer *out, const word_field *fields, size_t count,
                         const void *object) {
    for (size_t f = 0; f < count; f++)
        record_write_word(out, fields[f].name, field_word(&fields[f], object));
}

/* False if no whole record starts at `offset`. */
static bool record_at(const mapped_file *file, size_t offset, record *found) {
    size_t room = file->size - WORD - offset;
    if (room < HEAD)
        return false;
    const uint64_t *head = (const void *)(file->bytes + offset);
    const char *name = file->bytes + offset + HEAD;
    room -= HEAD;
    if (!head[0] || head[0] > room || name[head[0] - 1] || head[1] > room - padded(head[0]))
        return false;
    *found = (record){name, name + padded(head[0]), head[1]};
    return true;
}

static size_t offset_after(const mapped_file *file, const record *at) {
    return at->name ? (size_t)((const char *)at->bytes - file->bytes) + padded(at->size) : WORD;
}

static bool is_well_formed(const mapped_file *file) {
    if (file->size < HEAD || file->size % WORD || memcmp(file->bytes, MAGIC, WORD) != 0)
        return false;
    record at = {0};
    while (record_at(file, offset_after(file, &at), &at))
        continue;
    return offset_after(file, &at) == file->size - WORD;
}

metro_status records_open(mapped_file *file, const char *path, metro_error *error) {
    TRY(map_file(file, path, error));
    if (is_well_formed(file))
        return METRO_OK;
    unmap_file(file);
    return fail(error, METRO_ERROR_DATA, "%s is damaged: it is cut short or malformed", path);
}

uint64_t records_checksum(const mapped_file *file) {
    return *(const uint64_t *)(file->bytes + file->size - WORD);
}

bool records_are_whole(const mapped_file *file) {
    return checksum_of(file->bytes, file->size - WORD) == records_checksum(file);
}

bool records_head_is_whole(const mapped_file *file) {
    record sum = record_find(file, "head_checksum");
    return sum.name
               ? checksum_of(file->bytes, (size_t)(sum.name - HEAD - file->bytes)) == word_of(sum)
               : records_are_whole(file);
}

const char *records_next(const mapped_file *file, const char *prefix, record *at) {
    while (file->bytes && record_at(file, offset_after(file, at), at)) {
        if (strncmp(at->name, prefix, strlen(prefix)) == 0)
            return at->name + strlen(prefix);
    }
    return NULL;
}

record record_find(const mapped_file *file, const char *name) {
    record at = {0};
    for (const char *rest; (rest = records_next(file, name, &at));) {
        if (!*rest)
            return at;
    }
    return (record){0};
}

const void *record_of_size(const mapped_file *file, const char *name, size_t size) {
    record found = record_find(file, name);
    return found.size == size ? found.bytes : NULL;
}

const char *record_text(record found) {
    const char *chars = found.bytes;
    return found.size && !chars[found.size - 1] ? chars : NULL;
}

uint64_t word_of(record found) {
    return found.size == WORD ? *(const uint64_t *)found.bytes : 0;
}

uint64_t record_word(const mapped_file *file, const char *name) {
    return word_of(record_find(file, name));
}

void record_read_fields(const mapped_file *file, const word_field *fields, size_t count,
                        void *object) {
    for (size_t f = 0; f < count; f++)
        set_field_word(&fields[f], object, record_word(file, fields[f].name));
}
