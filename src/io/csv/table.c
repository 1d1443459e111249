/* Reads a CSV file into a table. A fault in a row's shape refuses the file; one in a cell is kept
 * with its column, which the model may never use. */
#include "io/csv/table.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/try.h"
#include "io/csv/layout.h"
#include "io/csv/numbers.h"
#include "io/data/plan.h"
#include "io/number.h"

enum { MOST_COLUMNS = 1000000, LONGEST_QUICK_CELL = 256, LISTED_LINES = 10 };
enum { RECENT_WORDS = 2048 };

typedef struct recent_word {
    const data_column *column;
    size_t offset;
} recent_word;

typedef struct column_state {
    char quick_mark; /* With which a number needs no more thought; at first none. */
    bool has_numbers;
    bool is_quick; /* It holds no text so far, and is no factor. */
    const char *fault;
    const column_rule *factor;
    name_set spellings, numbers; /* Of a factor. */
} column_state;

typedef struct table_reader {
    csv_file file;
    csv_layout layout;
    data_table *table;
    column_state *states;
    size_t header_width;
    size_t empty_rows, comments, blank_line; /* The last is pending, in a file of one column. */
    size_t mark_capacity;
    bool must_repeat; /* Text turned up below numbers, whose spelling is gone. */
    recent_word recent[RECENT_WORDS];
    text faults;
    size_t fault_count;
    metro_error refusal;
} table_reader;

/* In a factor, 1.1 and 1.10 may be two levels or one. If the levels are listed, they are text. */
static void check_spelling(table_reader *r, size_t c, const char *cell, double value) {
    column_state *state = &r->states[c];
    data_column *column = &r->table->columns[c];
    if (name_find(&state->spellings, cell) != NO_NAME)
        return;
    const char *kept = arena_format(&r->table->pool, "%s", cell);
    const char *key = arena_format(&r->table->pool, "%a", value);
    size_t number = kept && key ? name_add(&state->numbers, key) : NO_NAME;
    r->faults.failed |= number == NO_NAME || name_add(&state->spellings, kept) == NO_NAME;
    if (r->faults.failed || number + 1 == state->spellings.count || fabs(value) >= 0x1p53)
        return;
    column->is_text = state->factor->count;
    r->must_repeat |= column->is_text;
    r->faults.failed |=
        !(state->fault = arena_format(&r->table->pool,
                                      "%s:%zu: '%.40s' and '%.40s' in column '%s' are one number; "
                                      "spell them alike, or list the levels in --factor %s=A,B",
                                      r->table->name, r->file.line, state->spellings.at[number],
                                      cell, column->name, column->name));
}

static void take_number(table_reader *r, size_t c, const char *cell, double *value) {
    column_state *state = &r->states[c];
    data_column *column = &r->table->columns[c];
    state->has_numbers = true;
    if (state->fault)
        cell_number(cell, value);
    else if (csv_read_number(&r->file, &column->decimals, cell, column->name, value, &r->refusal))
        r->faults.failed |=
            !(state->fault = arena_format(&r->table->pool, "%s", r->refusal.message));
    else if (state->factor)
        check_spelling(r, c, cell, *value);
    if (column->decimals.certain && column->decimals.mark != r->file.delimiter)
        state->quick_mark = column->decimals.mark;
}

static void take_cell(table_reader *r, size_t c, char *cell) {
    data_column *column = &r->table->columns[c];
    double *value = &column->values[r->table->rows];
    cell = tidy_cell(cell);
    cell_kind kind = kind_of_cell(cell);
    if (kind == CELL_MISSING) {
        if (!*column->missing_word)
            format_into(column->missing_word, sizeof column->missing_word, "%s", cell);
        *value = *cell && strcmp(cell, column->missing_word) == 0 ? NAN : -NAN;
    } else if (kind == CELL_NUMBER && !column->is_text) {
        take_number(r, c, cell, value);
    } else {
        r->must_repeat |= r->states[c].has_numbers;
        column->is_text = true;
        r->states[c].is_quick = false;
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
    if (r->states[c].is_quick &&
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

/* Quotation marks on two lines that each have the cells of a row may be ditto marks, or slips,
 * which would make one cell of the rows between them. */
static bool joins_rows(const table_reader *r, const char *start) {
    const char *lines[2] = {start, r->file.next.at};
    while (lines[1] > start && ends_line(lines[1][-1]))
        lines[1]--;
    while (lines[1] > start && !ends_line(lines[1][-1]))
        lines[1]--;
    double value;
    bool is_row = lines[1] > start &&
                  (!scan_decimal(start, '.', &value) || scan_decimal(lines[1], '.', &value));
    for (int i = 0; is_row && i < 2; i++) {
        size_t cells = 1;
        for (const char *at = lines[i]; !ends_line(*at); at++)
            cells += *at == r->file.delimiter;
        is_row = cells >= r->table->column_count;
    }
    return is_row;
}

static bool has_a_number(const csv_file *file) {
    const char *cell = file->cells.chars;
    size_t c = 0;
    for (; c < file->cell_count && kind_of_cell(cell) != CELL_NUMBER; c++)
        cell = csv_next_cell(cell);
    return c < file->cell_count;
}

/* A line that starts with # is a comment unless it has the cells of a row. Then "# 7" below numbers
 * is a row that was struck out, "#7" among text is a name, and the other two could be either. */
static metro_status read_slow_row(table_reader *r, metro_error *error) {
    csv_file *file = &r->file;
    csv_place place = file->next;
    bool is_comment = csv_at_comment(file);
    metro_status status = csv_read_record(file, &r->refusal);
    if (status == METRO_ERROR_MEMORY)
        return fail_memory(error);
    if (is_comment && !status && has_right_width(r) && has_a_number(file) &&
        (place.at[1] == ' ') != r->states[0].has_numbers)
        return csv_fail(
            file, error,
            "this line may be a comment or a row; remove it, or put its first cell in quotes");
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
    } else if (joins_rows(r, place.at)) {
        csv_fail(file, &r->refusal,
                 "the quotation marks here and on line %zu may enclose one cell, or each stand in "
                 "a row of its own; remove them, or the line breaks between them",
                 file->next.line - 1);
        add_refusal(r);
    } else if (has_right_width(r)) {
        take_record(r);
    } else {
        refuse_width(r);
    }
    return METRO_OK;
}

static void clear_states(table_reader *r) {
    for (size_t c = 0; r->states && r->table && c < r->table->column_count; c++) {
        name_set_free(&r->states[c].spellings);
        name_set_free(&r->states[c].numbers);
        r->states[c] =
            (column_state){.quick_mark = NO_DELIMITER - 1, .factor = r->states[c].factor};
    }
}

static metro_status read_rows(table_reader *r, csv_place start, metro_error *error) {
    csv_file *file = &r->file;
    data_table *table = r->table;
    file->next = start;
    table->rows = table->mark_count = r->empty_rows = r->comments = r->blank_line = 0;
    r->must_repeat = false;
    memset(r->recent, 0, sizeof r->recent);
    clear_states(r);
    for (size_t c = 0; c < table->column_count; c++) {
        r->states[c].is_quick = !table->columns[c].is_text && !r->states[c].factor;
        table->columns[c].words.length = 0;
        table->columns[c].decimals = (decimal_mark){0};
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
        r->states[c].factor = rule_on(data->factors, r->table, &r->table->columns[c]);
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

/* Whether the first row counts up from 0, or the whole parts of the first column from 0 or 1. */
static bool counts_up(const data_table *table, bool along_row) {
    size_t count = along_row ? table->column_count : table->rows;
    double first = floor(table->columns[0].values[0]);
    for (size_t i = 0; i < count; i++) {
        const data_column *column = &table->columns[along_row ? i : 0];
        double value = column->values[along_row ? 0 : i];
        if (column->is_text || (along_row ? value : floor(value)) != first + (double)i)
            return false;
    }
    return count > 1 && (first == 0 || (first == 1 && !along_row));
}

/* What only the whole of a table shows to have two readings. */
static metro_status refuse_doubts(const table_reader *r, metro_error *error) {
    const data_table *table = r->table;
    const decimal_mark *seen = &table->columns[0].decimals;
    if (r->file.delimiter == NO_DELIMITER && seen->mark == ',' && counts_up(table, false))
        return fail(error, METRO_ERROR_DATA,
                    "%s:%zu: in '%s' the ',' may be a decimal mark or follow a row's number; use "
                    "decimal points, or give each column a heading",
                    table->name, seen->line, seen->example);
    if (table->variable && (table->has_header ? r->layout.has_numbers : counts_up(table, true)))
        return fail(error, METRO_ERROR_DATA,
                    "%s:%zu: this row may be data or a header; put names above the data",
                    table->name, r->layout.start.line);
    return METRO_OK;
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
    for (size_t c = 0; c < r->table->column_count; c++) {
        data_column *column = &r->table->columns[c];
        column->fault = column->fault ? column->fault : r->states[c].fault;
        r->faults.failed |= column->words.failed;
    }
    return !r->faults.failed && write_note(r) ? refuse_doubts(r, error) : fail_memory(error);
}

metro_status csv_read_table(metro_data *data, const char *variable, const source *file,
                            metro_error *error) {
    table_reader r = {.file.text = {.path = file->path, .start = file->start, .end = file->end}};
    csv_file_start(&r.file);
    metro_status status = read_table(&r, data, variable, error);
    clear_states(&r);
    if (status && r.table)
        table_withdraw(data);
    csv_file_close(&r.file);
    text_free(&r.faults);
    free(r.states);
    return status;
}
