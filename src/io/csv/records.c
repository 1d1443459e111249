#include "io/csv/records.h"

#include <string.h>

enum { SAMPLED_LINES = 64, PARSER_BLOCK_BYTES = 1 << 16 };

/* The rarer ones come first, since a comma may be a decimal mark and a space mere padding. */
static const char DELIMITERS[] = "\t;|, ";

static const char *line_end(const char *from) {
    return from + strcspn(from, "\r\n");
}

/* A spreadsheet's error value, such as #DIV/0! or #N/A, is a cell and no comment. */
bool csv_at_comment(const csv_file *file) {
    const char *at = file->next.at;
    return *at == '#' && strspn(at + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ/") < 2;
}

void csv_leave_line(csv_file *file, const char *from) {
    const char *end = *from == '\n' ? from : line_end(from);
    file->next.at = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
    file->next.line++;
}

/* Outside quotes, and not as padding at the line's ends or after a comma. */
static bool parts_line(char delimiter, const char *at) {
    bool quoted = false, blank = delimiter == ' ' || delimiter == '\t';
    const char *end = line_end(at), *start = at + (blank ? strspn(at, " \t") : 0);
    while (blank && end > start && (end[-1] == ' ' || end[-1] == '\t'))
        end--;
    if (!memchr(start, delimiter, (size_t)(end - start)))
        return false;
    for (at = start; at < end; at++) {
        quoted ^= *at == '"';
        if (!quoted && *at == delimiter && !(blank && at[-1] == ','))
            return true;
    }
    return false;
}

/* The first of DELIMITERS that most of the first lines have. One that starts below a line with
 * another, and never comes without that, is only text within the cells. */
static char find_delimiter(csv_file *file) {
    csv_place start = file->next;
    int lines = 0;
    uint64_t parted[sizeof DELIMITERS] = {0};
    for (; !csv_at_end(file) && lines < SAMPLED_LINES; csv_leave_line(file, file->next.at)) {
        const char *at = file->next.at + strspn(file->next.at, " \t");
        if (csv_at_comment(file) || at == line_end(at))
            continue;
        for (size_t d = 0; DELIMITERS[d]; d++)
            parted[d] |= (uint64_t)parts_line(DELIMITERS[d], file->next.at) << lines;
        lines++;
    }
    file->next = start;
    for (size_t d = 0; DELIMITERS[d]; d++) {
        bool is_text = false;
        for (size_t e = d + 1; DELIMITERS[e] > ' ' && !(parted[d] & 1); e++)
            is_text |= !((parted[d] | parted[d] >> 1) & ~parted[e]);
        if (2 * __builtin_popcountll(parted[d]) > lines && !is_text)
            return DELIMITERS[d];
    }
    size_t d = 0; /* Empty cells and line breaks in cells may hide it in all but the header. */
    while (DELIMITERS[d] != ',' && !(parted[d] & 1))
        d++;
    return DELIMITERS[d];
}

void csv_restart(csv_file *file, csv_place place, char delimiter) {
    csv_free(&file->parser);
    csv_init(&file->parser, CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL);
    csv_set_delim(&file->parser, (unsigned char)delimiter);
    csv_set_blk_size(&file->parser, PARSER_BLOCK_BYTES);
    file->delimiter = delimiter;
    file->next = place;
}

void csv_file_start(csv_file *file) {
    file->next = (csv_place){file->text.start, 1};
    char delimiter = find_delimiter(file);
    csv_restart(file, file->next, delimiter);
}

metro_status csv_file_open(csv_file *file, const char *path, metro_error *error) {
    *file = (csv_file){0};
    metro_status status = source_read(&file->text, path, error);
    if (!status)
        csv_file_start(file);
    return status;
}

void csv_file_close(csv_file *file) {
    csv_free(&file->parser);
    text_free(&file->cells);
    text_free(&file->text.bytes);
}

/* libcsv trims only cells that are not quoted. */
static void on_cell(void *bytes, size_t length, void *context) {
    csv_file *file = context;
    const char *chars = bytes;
    for (; length > 0 && *chars == ' '; length--)
        chars++;
    while (length > 0 && chars[length - 1] == ' ')
        length--;
    if (length == 0 && file->delimiter == ' ')
        return;
    text_append(&file->cells, chars, length);
    text_append(&file->cells, "", 1);
    file->width++;
    if (length)
        file->cell_count = file->width;
}

static void on_record(int terminator, void *context) {
    (void)terminator;
    ((csv_file *)context)->complete = true;
}

static bool parse(csv_file *file, const char *chars, size_t length) {
    return csv_parse(&file->parser, chars, length, on_cell, on_record, file) == length;
}

/* A line at a time, which keeps count of lines and leaves comments to the caller. */
metro_status csv_read_record(csv_file *file, metro_error *error) {
    file->line = file->next.line;
    file->cells.length = file->cell_count = file->width = 0;
    for (file->complete = false; !file->complete;) {
        if (csv_at_end(file))
            return csv_fail(file, error, "a quotation mark opens here and is never closed");
        const char *end = line_end(file->next.at);
        if (!parse(file, file->next.at, (size_t)(end - file->next.at)) || !parse(file, "\n", 1))
            return csv_error(&file->parser) != CSV_EPARSE
                       ? fail_memory(error)
                       : csv_fail(file, error, "a quotation mark stands inside a cell");
        csv_leave_line(file, end);
    }
    return file->cells.failed ? fail_memory(error) : METRO_OK;
}

const char *csv_next_cell(const char *cell) {
    return cell + strlen(cell) + 1;
}

metro_status csv_fail(const csv_file *file, metro_error *error, const char *format, ...) {
    char cause[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    format_list(cause, sizeof cause, format, arguments);
    va_end(arguments);
    return fail(error, METRO_ERROR_DATA, "%s:%zu: %s", file->text.path, file->line, cause);
}
