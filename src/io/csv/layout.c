#include "io/csv/layout.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "base/try.h"
#include "io/number.h"

enum { SAMPLED_RECORDS = 64 };

/* A spreadsheet's errors, such as #DIV/0! and #NAME?, count too. */
static bool is_missing(const char *cell, size_t length) {
    static const char *const words[] = {"na", "n/a", "null", "<na>", "#n/a", "#na", "\\n"};
    for (size_t i = 0; length <= 4 && i < COUNT_OF(words); i++) {
        if (is_word(cell, length, words[i]))
            return true;
    }
    return length == 0 || (*cell == '#' && (cell[length - 1] == '!' || cell[length - 1] == '?'));
}

cell_kind kind_of_cell(const char *cell) {
    size_t length = strlen(cell);
    double value;
    if (scan_decimal(cell, memchr(cell, ',', length) ? ',' : '.', &value) == cell + length)
        return CELL_NUMBER;
    if (length <= strlen("-infinity") && read_special(cell, length, &value))
        return isnan(value) ? CELL_MISSING : CELL_NUMBER;
    return is_missing(cell, length) ? CELL_MISSING : CELL_TEXT;
}

char *tidy_cell(char *cell) {
    static const char NO_BREAK[] = "\xC2\xA0", MINUS[] = "\xE2\x88\x92";
    while (*cell == ' ' || *cell == '\t' || strncmp(cell, NO_BREAK, 2) == 0)
        cell += *cell == *NO_BREAK ? 2 : 1;
    char *end = cell + strlen(cell);
    while (end > cell &&
           (end[-1] == ' ' || end[-1] == '\t' || (end > cell + 1 && !memcmp(end - 2, NO_BREAK, 2))))
        end -= end[-1] == NO_BREAK[1] ? 2 : 1;
    *end = '\0';
    if (strncmp(cell, MINUS, 3) == 0)
        *(cell += 2) = '-';
    return cell;
}

typedef struct record_shape {
    csv_place place;
    size_t hashes;
    size_t width, cells;   /* With and without the empty ones at its end. */
    size_t numbers, words; /* Cells of each kind. */
    bool has_name;         /* Its first cell is in quotes or is text, as R's row names are. */
    bool is_prose;         /* It has a space, a colon or an equals sign. */
} record_shape;

typedef struct sample {
    record_shape at[SAMPLED_RECORDS];
    size_t count, width;
} sample;

static record_shape measure(const csv_file *file, csv_place place) {
    record_shape shape = {.place = place,
                          .hashes = *place.at == '#' ? strspn(place.at, "# ") : 0,
                          .width = file->width,
                          .cells = file->cell_count,
                          .has_name = *place.at == '"',
                          .is_prose = strcspn(place.at, " :=\r\n") < strcspn(place.at, "\r\n")};
    char *cell = file->cells.chars;
    for (size_t c = 0; c < file->cell_count; c++) {
        char *next = cell + strlen(cell) + 1;
        cell_kind kind = kind_of_cell(tidy_cell(cell));
        shape.numbers += kind == CELL_NUMBER;
        shape.words += kind == CELL_TEXT;
        shape.has_name |= c == 0 && kind == CELL_TEXT;
        cell = next;
    }
    return shape;
}

/* A title need not be valid CSV, and a fault further down is reported when the rows are read. Of a
 * run of comments only the last, which may be the header, is kept. */
static metro_status take_sample(csv_file *file, sample *s, metro_error *error) {
    while (!csv_at_end(file) && s->count < SAMPLED_RECORDS) {
        csv_place place = file->next;
        metro_status status = csv_read_record(file, NULL);
        if (status == METRO_ERROR_MEMORY)
            return fail_memory(error);
        if (status) {
            csv_restart(file, place, file->delimiter);
            csv_leave_line(file, place.at);
            continue;
        }
        record_shape shape = measure(file, place);
        s->count -= shape.hashes && s->count == 1 && s->at[0].hashes;
        if (shape.cells)
            s->at[s->count++] = shape;
    }
    return METRO_OK;
}

static void find_usual_width(sample *s) {
    size_t most = 0;
    for (size_t i = 0; i < s->count; i++) {
        size_t votes = 0;
        for (size_t j = 0; j < s->count; j++)
            votes += s->at[j].cells == s->at[i].cells;
        if (votes > most || (votes == most && s->at[i].cells > s->width)) {
            most = votes;
            s->width = s->at[i].cells;
        }
    }
}

/* Row names may have no heading. */
static bool is_wide_enough(const sample *s, const record_shape *shape) {
    size_t filled = shape->words + shape->numbers;
    return filled + 1 >= s->width || (shape->cells >= s->width && 2 * filled > s->width);
}

/* Whether a line of words gives way as the header to a later one. */
static bool is_title(const sample *s, const record_shape *first, const record_shape *later) {
    if (first->hashes || first->cells > s->width || first->words < later->words)
        return true;
    return later->words == first->words && later->cells >= first->cells &&
           (first->is_prose || first[1].place.line > first->place.line + 1);
}

/* The header is a record of words that stands before the first numbers. Among rows of text, or if
 * it has numbers itself, it is the first record of full width. A wrong choice only loses the names,
 * since the model looks its columns up by them. */
static const record_shape *choose_header(const sample *s, bool is_spaced) {
    const record_shape *full = NULL, *wordy = NULL;
    size_t with_numbers = 0;
    for (const record_shape *at = s->at; at < s->at + s->count && with_numbers < 2; at++) {
        if (!full && at->numbers && !at->words)
            full = at;
        if (!is_wide_enough(s, at))
            continue;
        if (!full && !at->hashes && (at->cells >= s->width || is_spaced))
            full = at;
        if (at->numbers && wordy)
            return wordy;
        if (!at->numbers && at->words && !(at->hashes && full) &&
            (!wordy || is_title(s, wordy, at)))
            wordy = at;
        with_numbers += at->numbers > 0;
    }
    return full ? full : s->at;
}

/* ",0,1,2", above its row numbers and columns. */
static bool is_numbered_by_pandas(const record_shape *shape, char delimiter) {
    const char start[] = {delimiter, '0', delimiter, '1'};
    return strncmp(shape->place.at, start, shape->cells > 2 ? 4 : 2) == 0;
}

static bool are_numbered(const record_shape *row, const record_shape *end, char delimiter) {
    for (unsigned long long before = 0; row < end; row++) {
        char *rest;
        unsigned long long number = strtoull(row->place.at, &rest, 10);
        if (number <= before || *rest != delimiter)
            return false;
        before = number;
    }
    return true;
}

/* R's write.table gives row names no cell in the header. Without its quotes, a cell too many among
 * commas may instead come of a decimal comma, unless the row shows a point. */
static bool starts_with_name(const sample *s, const record_shape *row, char delimiter) {
    const char *line = row->place.at;
    if (delimiter == ',')
        return *line == '"' || (row->has_name && line[strcspn(line, ".\r\n")] == '.');
    return row->has_name || are_numbered(row, s->at + s->count, delimiter);
}

metro_status csv_find_layout(csv_file *file, csv_layout *layout, metro_error *error) {
    sample s = {0};
    TRY(take_sample(file, &s, error));
    find_usual_width(&s);
    if (s.count == 0)
        return fail(error, METRO_ERROR_DATA, "%s: the file holds no table", file->text.path);
    const record_shape *header = choose_header(&s, file->delimiter == ' ');
    const record_shape *row = header + (header + 1 < s.at + s.count);
    *layout = (csv_layout){
        .start = header->place,
        .width = s.width > header->cells ? s.width : header->cells,
        .has_header = header->words > 0 || is_numbered_by_pandas(header, file->delimiter),
        .has_numbers = header->words > 0 && header->numbers > 0,
        .has_row_names = row->width == header->width + 1 &&
                         starts_with_name(&s, row, file->delimiter) && row->cells > header->cells,
        .title_lines = header > s.at ? header->place.line - 1 : 0};
    if (header->hashes && header->place.at[header->hashes] != file->delimiter)
        layout->hashes = header->hashes;
    layout->has_row_names &= header->width > 1 || *row->place.at == '"';
    bool is_single =
        header->width == 1 && (layout->has_header || layout->width == 1) && !layout->has_row_names;
    csv_restart(file, layout->start, is_single ? NO_DELIMITER : file->delimiter);
    return METRO_OK;
}
