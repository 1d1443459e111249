/* Reads a CSV file into a table. A fault in a row's shape refuses the file; one in a cell is kept
 * with its column, which the model may never use. */
#include "io/csv/table.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/try.h"
#include "io/number.h"

enum { MOST_COLUMNS = 1000000, LONGEST_QUICK_CELL = 256, LISTED_LINES = 10 };

static void take_number(table_reader *r, size_t c, const char *cell, double *value) {
    column_state *state = &r->states[c];
    data_column *column = &r->table->columns[c];
    state->has_numbers = true;
    if (state->fault)
        cell_number(cell, value);
    else if (csv_read_number(&r->file, &state->seen, cell, column->name, value, &r->refusal))
        r->faults.failed |=
            !(state->fault = arena_format(&r->table->pool, "%s", r->refusal.message));
    if (state->seen.certain && state->seen.mark != r->file.delimiter)
        state->quick_mark = state->seen.mark;
}

static void note_missing(missing_cells *seen, const char *cell, size_t row) {
    if (!*seen->word && strlen(cell) < sizeof seen->word)
        format_into(seen->word, sizeof seen->word, "%s", cell);
    if (!seen->other_row && (!*cell || strcmp(seen->word, cell) != 0))
        seen->other_row = row + 1;
}

static void take_cell(table_reader *r, size_t c, char *cell) {
    data_column *column = &r->table->columns[c];
    double *value = &column->values[r->table->rows];
    cell = tidy_cell(cell);
    cell_kind kind = kind_of_cell(cell);
    if (kind == CELL_MISSING) {
        *value = NAN;
        note_missing(&column->missing, cell, r->table->rows);
    } else if (kind == CELL_NUMBER && !column->is_text) {
        take_number(r, c, cell, value);
    } else {
        r->must_repeat |= r->states[c].has_numbers;
        column->is_text = true;
        *value = column_add_word(column, cell, strlen(cell));
    }
}

static bool ends_line(char c) {
    return c == '\n' || c == '\r' || c == '\0';
}

/* Words mostly repeat, and are then neither examined nor stored again. */
static void take_quick_cell(table_reader *r, size_t c, const char *at, size_t length) {
    data_column *column = &r->table->columns[c];
    double *value = &column->values[r->table->rows];
    size_t hash = c;
    for (size_t i = 0; column->is_text && i < length; i++)
        hash = 31 * hash + (unsigned char)at[i];
    recent_word *recent = &r->recent[hash % RECENT_WORDS];
    if (column->is_text && recent->column == column &&
        strncmp(column->words.chars + recent->offset, at, length) == 0 &&
        !column->words.chars[recent->offset + length]) {
        *value = (double)recent->offset;
        return;
    }
    char cell[LONGEST_QUICK_CELL];
    memcpy(cell, at, length);
    cell[length] = '\0';
    take_cell(r, c, cell);
    if (column->is_text && !isnan(*value) && !column->words.failed)
        *recent = (recent_word){column, (size_t)*value};
}

/* Returns the end of the cell, or NULL if it is for libcsv. */
static const char *read_quick_cell(table_reader *r, size_t c, const char *at) {
    data_column *column = &r->table->columns[c];
    const bool is_quoted = *at == '"';
    const char stop = (char)(is_quoted ? '"' : r->file.delimiter), *end;
    at += is_quoted;
    if (!column->is_text &&
        (end = scan_decimal(at, r->states[c].quick_mark, &column->values[r->table->rows])) &&
        (*end == stop || (!is_quoted && ends_line(*end)))) {
        r->states[c].has_numbers = true;
        return end + is_quoted;
    }
    for (end = at; *end != stop && *end != '"' && !ends_line(*end);)
        end++;
    if (is_quoted != (*end == '"') || (is_quoted && end[1] == '"') ||
        end - at >= LONGEST_QUICK_CELL)
        return NULL;
    take_quick_cell(r, c, at, (size_t)(end - at));
    return end + is_quoted;
}

/* The fast way through a line of the right width, with no quotes but those around whole cells. Else
 * the line is left unread. So is one that may be empty. */
static bool read_quick_row(table_reader *r) {
    csv_file *file = &r->file;
    const char *at = file->next.at, first = at[*at == '"'];
    if (file->delimiter == ' ' || first == '#' || first == '\xC2' || first == file->delimiter ||
        first == '"' || (unsigned char)first <= ' ')
        return false;
    file->line = file->next.line;
    for (size_t c = 0, last = r->table->column_count - 1; c <= last; c++) {
        if (!(at = read_quick_cell(r, c, at)) || (c < last && *at++ != file->delimiter))
            return false;
    }
    if (!ends_line(*at))
        return false;
    csv_leave_line(file, at);
    return true;
}

static void count_row(table_reader *r) {
    data_table *table = r->table;
    const line_mark *last = table->mark_count ? &table->marks[table->mark_count - 1] : NULL;
    if (!last || last->line + table->rows - last->row != r->file.line) {
        if (!table->marks || table->mark_count == r->mark_capacity) {
            line_mark *marks = realloc(table->marks, (2 * r->mark_capacity + 4) * sizeof *marks);
            r->faults.failed |= !marks;
            if (!marks)
                return;
            table->marks = marks;
            r->mark_capacity = 2 * r->mark_capacity + 4;
        }
        table->marks[table->mark_count++] = (line_mark){table->rows, r->file.line};
    }
    table->rows++;
}

static void add_refusal(table_reader *r) {
    if (r->fault_count++ < LISTED_LINES)
        text_format(&r->faults, "%s%s", r->faults.length ? "\n" : "", r->refusal.message);
}

static bool has_right_width(const table_reader *r) {
    const csv_file *file = &r->file;
    size_t named = r->table->column_count;
    return file->width >= named && (file->cell_count <= named || file->width == r->header_width);
}

static void refuse_width(table_reader *r) {
    const csv_file *file = &r->file;
    size_t named = r->table->column_count,
           cells = file->width < named ? file->width : file->cell_count;
    csv_fail(file, &r->refusal, "this row has %zu cell%s, but the table has %zu columns%s%s", cells,
             cells == 1 ? "" : "s", named,
             cells < named            ? "; fill it in, or remove it if it is a note"
             : file->delimiter == ',' ? "; a cell with a comma in it needs quotes"
                                      : "",
             cells == named + 1 && !r->fault_count && !r->table->rows && r->layout.has_header
                 ? "; if the first cells are row names, give them a heading"
                 : "");
    add_refusal(r);
}

static void take_record(table_reader *r) {
    char *cell = r->file.cells.chars;
    for (size_t c = 0; c < r->table->column_count; c++) {
        char *next = cell + strlen(cell) + 1;
        take_cell(r, c, cell);
        cell = next;
    }
    count_row(r);
}

/* A line that starts with # is a comment unless it has the cells of a row. */
static metro_status read_slow_row(table_reader *r, metro_error *error) {
    csv_file *file = &r->file;
    csv_place place = file->next;
    bool is_comment = csv_at_comment(file);
    metro_status status = csv_read_record(file, &r->refusal);
    if (status == METRO_ERROR_MEMORY)
        return fail_memory(error);
    if (is_comment && (status || !has_right_width(r) || place.at[1] == ' ')) {
        csv_restart(file, place, file->delimiter);
        csv_leave_line(file, place.at);
        r->comments++;
        return METRO_OK;
    }
    if (status)
        return fail(error, status, "%s%s%s", r->faults.length ? r->faults.chars : "",
                    r->faults.length ? "\n" : "", r->refusal.message);
    bool is_quoted = *place.at == '"';
    if (file->cell_count == 0 && !(file->delimiter == NO_DELIMITER && is_quoted)) {
        r->blank_line = r->blank_line ? r->blank_line : file->line;
        r->empty_rows += file->width > 1 || !csv_at_end(file);
    } else if (has_right_width(r)) {
        take_record(r);
    } else {
        refuse_width(r);
    }
    return METRO_OK;
}

static metro_status read_rows(table_reader *r, csv_place start, metro_error *error) {
    csv_file *file = &r->file;
    data_table *table = r->table;
    file->next = start;
    table->rows = table->mark_count = r->empty_rows = r->comments = r->blank_line = 0;
    r->must_repeat = false;
    memset(r->recent, 0, sizeof r->recent);
    for (size_t c = 0; c < table->column_count; c++) {
        r->states[c] = (column_state){.quick_mark = NO_DELIMITER - 1};
        table->columns[c].words.length = 0;
        table->columns[c].missing = (missing_cells){0};
    }
    while (!csv_at_end(file)) {
        size_t rows = table->rows;
        if (read_quick_row(r))
            count_row(r);
        else
            TRY(read_slow_row(r, error));
        if (r->blank_line && table->rows > rows && file->delimiter == NO_DELIMITER)
            return fail(error, METRO_ERROR_DATA,
                        "%s:%zu: this line is empty, so row %zu of column '%s' may be missing; "
                        "fill it in or remove it",
                        table->name, r->blank_line, table->rows, table->columns[0].name);
    }
    if (r->fault_count > LISTED_LINES)
        text_format(&r->faults, "\nand %zu more such rows", r->fault_count - LISTED_LINES);
    if (r->faults.failed)
        return fail_memory(error);
    return r->fault_count ? fail(error, METRO_ERROR_DATA, "%s", r->faults.chars) : METRO_OK;
}

static metro_status start_table(table_reader *r, metro_data *data, metro_error *error) {
    csv_file *file = &r->file;
    const csv_layout *layout = &r->layout;
    file->next.at += layout->hashes;
    TRY(csv_read_record(file, error));
    size_t count = layout->has_header ? file->cell_count + layout->has_row_names : layout->width;
    if (count == 0 || count > MOST_COLUMNS)
        return csv_fail(file, error, "a table has from 1 to %d columns, not %zu", MOST_COLUMNS,
                        count);
    r->header_width = layout->has_header ? file->width + layout->has_row_names : count;
    r->table = table_new(data, file->text.path, count);
    r->states = calloc(count, sizeof *r->states);
    if (!r->table || !r->states)
        return fail_memory(error);
    r->table->has_header = layout->has_header;
    /* A row takes a byte for each cell at least, and pages that are never touched cost nothing. */
    size_t most_rows = (size_t)(file->text.end - layout->start.at) / count + 2;
    char *cell = file->cells.chars, number[32];
    for (size_t c = 0; c < count; c++) {
        const char *name = "";
        if (layout->has_header && (c > 0 || !layout->has_row_names)) {
            char *next = cell + strlen(cell) + 1;
            name = tidy_cell(cell);
            cell = next;
        }
        if (!layout->has_header)
            format_into(number, sizeof number, "%zu", c + 1);
        if (!table_start_column(r->table, c, layout->has_header ? name : number, most_rows))
            return fail_memory(error);
    }
    return METRO_OK;
}

static void note_count(text *note, size_t count, const char *thing, const char *where) {
    if (count)
        text_format(note, "%s %zu %s%s%s", note->length ? "," : "", count, thing,
                    count == 1 ? "" : "s", where);
}

static bool write_note(table_reader *r) {
    text note = {0};
    note_count(&note, r->layout.title_lines, "line", " above the table");
    if (r->table->variable && r->table->has_header)
        text_format(&note, "%s the header on line %zu", note.length ? "," : "",
                    r->layout.start.line);
    note_count(&note, r->empty_rows, "empty row", "");
    note_count(&note, r->comments, "comment", "");
    note_count(&note, r->layout.has_row_names, "column", " of row names");
    if (note.length)
        r->table->note =
            arena_format(&r->table->pool, "passed over in %s:%s", r->table->name, note.chars);
    bool has_memory = !note.failed && (!note.length || r->table->note);
    text_free(&note);
    return has_memory;
}

static metro_status read_table(table_reader *r, metro_data *data, const char *variable,
                               metro_error *error) {
    TRY(csv_find_layout(&r->file, &r->layout, error));
    if (!r->layout.has_header && !variable)
        return fail(error, METRO_ERROR_DATA,
                    "%s:%zu: the columns have no names; add a header, or fill one variable with "
                    "NAME=%s",
                    r->file.text.path, r->layout.start.line, r->file.text.path);
    TRY(start_table(r, data, error));
    csv_place start = r->layout.has_header ? r->file.next : r->layout.start;
    do {
        TRY(read_rows(r, start, error));
    } while (r->must_repeat);
    if (r->table->rows == 0)
        return fail(error, METRO_ERROR_DATA, "%s: the table has a header but no rows",
                    r->table->name);
    if (variable && !(r->table->variable = arena_format(&r->table->pool, "%s", variable)))
        return fail_memory(error);
    return csv_settle_marks(r) && write_note(r) ? csv_refuse_doubts(r, error) : fail_memory(error);
}

metro_status csv_read_table(metro_data *data, const char *variable, const source *file,
                            metro_error *error) {
    table_reader r = {.file.text = {.path = file->path, .start = file->start, .end = file->end}};
    csv_file_start(&r.file);
    metro_status status = read_table(&r, data, variable, error);
    if (status && r.table)
        table_withdraw(data);
    csv_file_close(&r.file);
    text_free(&r.faults);
    free(r.states);
    return status;
}
