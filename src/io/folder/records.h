/* A file of named binary records that ends in a checksum, as docs/run-folder.md specifies it. */
#ifndef METRO_IO_FOLDER_RECORDS_H
#define METRO_IO_FOLDER_RECORDS_H

#include "base/text.h"
#include "io/disk.h"
#include "io/folder/checksum.h"

/* Starts as {0} to gather records in `buffer`, or by records_start to write a file. After a failure
 * the calls do nothing, so a writer checks once, at the end. */
typedef struct record_writer {
    text buffer;
    checksum *sum;
    int file, cause;
    size_t flushed;
} record_writer;

void records_start(record_writer *out, int file);

/* Releases the writer. False on failure, and errno says why. */
bool records_finish(record_writer *out, uint64_t *sum);

/* Begins the record called `prefix` and `name`, for which record_put must then give `size` bytes.
 */
void record_begin(record_writer *out, const char *prefix, const char *name, size_t size);
void record_put(void *writer, const void *bytes, size_t size);

void record_write(record_writer *out, const char *name, const void *bytes, size_t size);
void record_write_text(record_writer *out, const char *name, const char *chars); /* Unless NULL. */
void record_write_word(record_writer *out, const char *name, uint64_t word);

/* Ends the file's head, which is what readers of the draws use, with a checksum of its own. */
void records_end_head(record_writer *out);

/* Records that another writer has gathered. */
void records_append(record_writer *out, const text *gathered);

/* A member of a struct, of at most 8 bytes, that is saved as one word. */
typedef struct word_field {
    const char *name;
    size_t offset, size;
} word_field;

#define WORD_FIELD(name, type, member)                                                             \
    { name, offsetof(type, member), sizeof((type *)0)->member }

uint64_t field_word(const word_field *field, const void *object);
void set_field_word(const word_field *field, void *object, uint64_t word);

void record_write_fields(record_writer *out, const word_field *fields, size_t count,
                         const void *object);

/* Reading. What is absent has the name NULL and the size 0. */
typedef struct record {
    const char *name;
    const void *bytes; /* Aligned to 8. */
    size_t size;
} record;

/* Checks the structure alone. Release `file` with unmap_file, even on failure. */
metro_status records_open(mapped_file *file, const char *path, metro_error *error);

/* The checksum at the end of an open file, and whether the rest has it. */
uint64_t records_checksum(const mapped_file *file);
bool records_are_whole(const mapped_file *file);
bool records_head_is_whole(const mapped_file *file); /* A file with no head is checked whole. */

/* Moves `at`, which starts as {0}, to the next record whose name begins with `prefix`, and gives
 * the rest of that name; or NULL after the last. */
const char *records_next(const mapped_file *file, const char *prefix, record *at);

record record_find(const mapped_file *file, const char *name);
const void *record_of_size(const mapped_file *file, const char *name, size_t size); /* Or NULL. */
const char *record_text(record found);                                              /* Or NULL. */
uint64_t word_of(record found);                                                     /* Or 0. */
uint64_t record_word(const mapped_file *file, const char *name);                    /* Or 0. */

void record_read_fields(const mapped_file *file, const word_field *fields, size_t count,
                        void *object);

#endif
