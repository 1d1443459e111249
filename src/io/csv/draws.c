#include "io/csv/draws.h"

#include <math.h>
#include <string.h>

#include "io/csv/cmdstan_comments.h"
#include "io/csv/header.h"
#include "io/csv/numbers.h"
#include "io/reals.h"

enum { MOST_CHAINS = 10000 };

typedef struct chain {
    const char *path;
    size_t line;       /* Of its first row. */
    double number;     /* Its label, if that is a number; */
    const char *label; /* or else this. */
    double iteration;  /* Of its latest row. */
    reals values;
} chain;

typedef struct collector {
    csv_draws *result;
    const char *first_path;
    chain *chains;
    size_t chain_count;
} collector;

typedef struct file_reader {
    collector *all;
    csv_file file;
    csv_header header;
    decimal_mark mark;
    cmdstan_comments comments;
    size_t first_chain, chain; /* The file's first, and the latest row's. */
    size_t rows;
    double *row;
    const char *label; /* The latest row's chain, if that is no number. */
} file_reader;

/* Notes the first file's variables, and holds the others' against them. */
static metro_status match_variables(file_reader *r, metro_error *error) {
    csv_draws *result = r->all->result;
    bool first = !result->names;
    if (first && !(result->names = ARENA_ARRAY(&result->memory, const char *, r->header.width)))
        return fail_memory(error);
    size_t count = 0;
    for (size_t j = 0; j < r->header.width; j++) {
        const char *name = r->header.names[j];
        if (r->header.roles[j] == ROLE_REMARK && *name)
            text_format(&result->notes, "%s: the column '%s' holds no numbers and was left out.\n",
                        r->file.text.path, name);
        if (r->header.roles[j] != ROLE_VARIABLE)
            continue;
        if (first)
            result->names[result->draws.columns++] = name;
        if (count < result->draws.columns && strcmp(name, result->names[count]) != 0)
            return fail(error, METRO_ERROR_DATA, "%s has the column '%s' where %s has '%s'",
                        r->file.text.path, name, r->all->first_path, result->names[count]);
        count++;
    }
    if (count != result->draws.columns)
        return fail(error, METRO_ERROR_DATA, "%s has %zu variables, but %s has %zu",
                    r->file.text.path, count, r->all->first_path, result->draws.columns);
    return METRO_OK;
}

static metro_status read_cells(file_reader *r, metro_error *error) {
    const csv_file *file = &r->file;
    if (file->width < r->header.width || file->cell_count > r->header.width)
        return csv_fail(file, error, "this row has %zu cell%s, but line %zu has %zu",
                        file->cell_count, file->cell_count == 1 ? "" : "s",
                        r->header.line ? r->header.line : r->header.first_row_line,
                        r->header.width);
    const char *cell = file->cells.chars;
    metro_status status = METRO_OK;
    for (size_t j = 0; !status && j < r->header.width; j++, cell = csv_next_cell(cell)) {
        column_role role = r->header.roles[j];
        r->row[j] = NAN;
        if (role == ROLE_CHAIN && *cell && !(cell_number(cell, &r->row[j]) && isfinite(r->row[j])))
            r->label = cell;
        else if (role == ROLE_REMARK && !cell_number(cell, &r->row[j]))
            r->row[j] = NAN;
        else if (role != ROLE_ROW_NAME && role != ROLE_REMARK)
            status = csv_read_number(file, &r->mark, cell, r->header.names[j], &r->row[j], error);
    }
    return status;
}

/* The value in the row's first column of a role, or else `otherwise`. */
static double index_value(const file_reader *r, column_role role, double otherwise) {
    for (size_t j = 0; j < r->header.width; j++) {
        if (r->header.roles[j] == role)
            return r->row[j];
    }
    return otherwise;
}

static bool is_chain(const chain *c, double number, const char *label) {
    return label ? c->label && strcmp(c->label, label) == 0 : !c->label && c->number == number;
}

/* Rows come chain by chain or in rotation, so the search starts at the latest row's. */
static metro_status find_chain(file_reader *r, metro_error *error) {
    collector *all = r->all;
    double number = index_value(r, ROLE_CHAIN, 0);
    for (size_t tried = r->first_chain; tried < all->chain_count; tried++) {
        if (is_chain(&all->chains[r->chain], number, r->label))
            return METRO_OK;
        r->chain = r->chain + 1 < all->chain_count ? r->chain + 1 : r->first_chain;
    }
    if (all->chain_count == MOST_CHAINS)
        return csv_fail(&r->file, error, "more than the limit of %d chains", MOST_CHAINS);
    arena *memory = &all->result->memory;
    chain *chains = arena_grow(memory, all->chains, (int)all->chain_count, sizeof *chains);
    const char *label = r->label ? arena_string(memory, r->label, strlen(r->label)) : NULL;
    if (!chains || (r->label && !label))
        return fail_memory(error);
    all->chains = chains;
    r->chain = all->chain_count++;
    chains[r->chain] = (chain){r->file.text.path, r->file.line, number, label, NAN, {0}};
    return METRO_OK;
}

/* A number has turned up among remarks, so it is the column's first cell that is at fault. */
static metro_status refuse_remark(file_reader *r, size_t column, metro_error *error) {
    const char *name = r->header.names[column];
    if (!*name)
        return csv_fail(&r->file, error, "column %zu has values but no name", column + 1);
    r->file.line = r->header.first_row_line;
    return csv_refuse_cell(&r->file, r->header.first_values[column], name, error);
}

static metro_status keep_row(file_reader *r, metro_error *error) {
    metro_status status = find_chain(r, error);
    if (status)
        return status;
    chain *c = &r->all->chains[r->chain];
    double iteration = index_value(r, ROLE_ITERATION, NAN);
    if (iteration <= c->iteration)
        return csv_fail(&r->file, error,
                        "iteration %.15g follows %.15g in one chain; put the rows in order, and "
                        "tell chains apart in a column named 'chain'",
                        iteration, c->iteration);
    c->iteration = iteration;
    double *place = reals_extend(&c->values, r->all->result->draws.columns);
    if (!place)
        return fail_memory(error);
    for (size_t j = 0; j < r->header.width; j++) {
        if (r->header.roles[j] == ROLE_VARIABLE)
            *place++ = r->row[j];
        else if (r->header.roles[j] == ROLE_REMARK && !isnan(r->row[j]))
            return refuse_remark(r, j, error);
    }
    r->rows++;
    return METRO_OK;
}

static metro_status read_line(file_reader *r, metro_error *error) {
    csv_file *file = &r->file;
    if (csv_at_comment(file)) {
        cmdstan_note_comment(&r->comments, file->next.at, r->rows);
        csv_leave_line(file, file->next.at);
        return METRO_OK;
    }
    r->label = NULL;
    if (csv_read_plain_numbers(file, &r->mark, r->header.width, r->row))
        return keep_row(r, error);
    metro_status status = csv_read_record(file, error);
    if (status || file->cell_count == 0 || file->line == r->header.line)
        return status;
    if (file->line < r->header.line) {
        text_format(&r->all->result->notes, "%s: line %zu was taken for a title and left out.\n",
                    file->text.path, file->line);
        return METRO_OK;
    }
    status = read_cells(r, error);
    return status ? status : keep_row(r, error);
}

static metro_status drop_warmup(file_reader *r, metro_error *error) {
    size_t rows = cmdstan_warmup_rows(&r->comments, r->rows);
    if (rows == 0)
        return METRO_OK;
    if (rows == r->rows || r->all->chain_count != r->first_chain + 1)
        return fail(error, METRO_ERROR_DATA, "%s: %s", r->file.text.path,
                    rows == r->rows
                        ? "there are no draws after the warm-up"
                        : "it has saved warm-up and several chains; give each its file");
    reals *values = &r->all->chains[r->first_chain].values;
    size_t dropped = rows * r->all->result->draws.columns;
    values->count -= dropped;
    memmove(values->at, values->at + dropped, values->count * sizeof *values->at);
    text_format(&r->all->result->notes, "%s: %zu rows of warm-up were left out.\n",
                r->file.text.path, rows);
    return METRO_OK;
}

static metro_status read_rows(file_reader *r, metro_error *error) {
    csv_draws *result = r->all->result;
    metro_status status = csv_find_header(&r->file, &result->memory, &r->header, error);
    if (status || (status = match_variables(r, error)))
        return status;
    if (!r->header.line)
        text_format(&result->notes, "%s: there is no header, so columns are named by position.\n",
                    r->file.text.path);
    if (!(r->row = ARENA_ARRAY(&result->memory, double, r->header.width)))
        return fail_memory(error);
    while (!status && !csv_at_end(&r->file))
        status = read_line(r, error);
    if (status || (status = csv_check_mark(&r->file, &r->mark, error)))
        return status;
    return drop_warmup(r, error);
}

static metro_status read_file(collector *all, const char *path, metro_error *error) {
    file_reader r = {.all = all, .first_chain = all->chain_count, .chain = all->chain_count};
    metro_status status = csv_file_open(&r.file, path, error);
    if (!status)
        status = read_rows(&r, error);
    csv_file_close(&r.file);
    return status;
}

static metro_status interleave(collector *all, metro_error *error) {
    draws_view *draws = &all->result->draws;
    const chain *first = all->chains;
    size_t columns = draws->columns;
    for (const chain *c = first; c < first + all->chain_count; c++) {
        if (c->values.count != first->values.count)
            return fail(error, METRO_ERROR_DATA,
                        "chains must be equally long, but the one that starts at %s:%zu has %zu "
                        "draws and the one at %s:%zu has %zu",
                        first->path, first->line, first->values.count / columns, c->path, c->line,
                        c->values.count / columns);
    }
    draws->chains = all->chain_count;
    draws->draws = first->values.count / columns;
    double *values = ARENA_ARRAY(&all->result->memory, double, first->values.count * draws->chains);
    if (!values || all->result->notes.failed)
        return fail_memory(error);
    draws->values = values;
    for (size_t t = 0; t < draws->draws; t++) {
        for (size_t c = 0; c < draws->chains; c++, values += columns)
            memcpy(values, all->chains[c].values.at + t * columns, columns * sizeof *values);
    }
    return METRO_OK;
}

metro_status csv_draws_read(csv_draws *result, const char *const *paths, size_t count,
                            metro_error *error) {
    *result = (csv_draws){0};
    if (count == 0)
        return fail(error, METRO_ERROR_USAGE, "a summary needs at least one file");
    collector all = {.result = result, .first_path = paths[0]};
    metro_status status = METRO_OK;
    for (size_t i = 0; !status && i < count; i++)
        status = read_file(&all, paths[i], error);
    if (!status)
        status = interleave(&all, error);
    for (size_t c = 0; c < all.chain_count; c++)
        free(all.chains[c].values.at);
    return status;
}

void csv_draws_free(csv_draws *result) {
    text_free(&result->notes);
    arena_free(&result->memory);
}
