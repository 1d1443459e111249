#include "io/csv/header.h"

#include <math.h>
#include <string.h>

#include "base/names.h"
#include "io/csv/numbers.h"
#include "io/csv/out.h"

typedef struct census {
    size_t filled, numbers, fractions;
    bool counts_from_zero; /* As the header that pandas gives to unnamed columns. */
} census;

static census take_census(const csv_file *file) {
    census found = {.counts_from_zero = file->cell_count > 1};
    const char *cell = file->cells.chars;
    for (size_t i = 0; i < file->cell_count; i++, cell = csv_next_cell(cell)) {
        double value;
        if (!*cell)
            continue;
        bool is_number = cell_number(cell, &value) && isfinite(value);
        found.counts_from_zero &=
            is_number && value == (double)found.filled && !strpbrk(cell, ".,");
        found.numbers += is_number || strcmp(cell, "NA") == 0;
        found.fractions += is_number && value != floor(value);
        found.filled++;
    }
    return found;
}

/* Passes comments and empty records. At the end of the file it leaves no cells. */
static metro_status read_filled(csv_file *file, csv_place *place, metro_error *error) {
    metro_status status = METRO_OK;
    for (file->cell_count = 0; !status && !file->cell_count && !csv_at_end(file);) {
        *place = file->next;
        if (csv_at_comment(file))
            csv_leave_line(file, file->next.at);
        else
            status = csv_read_record(file, error);
    }
    return status;
}

/* The first row is the first record that has a fraction, or is at least half whole numbers. */
static metro_status find_first_row(csv_file *file, csv_place *row, metro_error *error) {
    for (bool first = true;; first = false) {
        metro_status status = read_filled(file, row, error);
        if (status)
            return status;
        if (!file->cell_count)
            return fail(error, METRO_ERROR_DATA,
                        "%s: there are no draws: expected a row of names, then rows of numbers",
                        file->text.path);
        census found = take_census(file);
        bool may_be_header = first && (found.counts_from_zero || found.numbers < found.filled);
        if (found.fractions || (2 * found.numbers >= found.filled && !may_be_header))
            return METRO_OK;
    }
}

/* Of the records above the first row, the first with the most names that is no wider than it. */
static metro_status find_names(csv_file *file, csv_place row, size_t width, csv_place *header,
                               metro_error *error) {
    size_t most = 0;
    for (csv_place place = row;;) {
        metro_status status = read_filled(file, &place, error);
        if (status || place.at == row.at)
            return status;
        census found = take_census(file);
        size_t names = found.filled - (found.counts_from_zero ? 0 : found.numbers);
        names = file->cell_count <= width ? names : 0;
        if (names > most || most == 0)
            *header = place;
        most = names > most ? names : most;
    }
}

static const struct {
    const char *name;
    column_role role;
} known_columns[] = {
    {"chain", ROLE_CHAIN},
    {".chain", ROLE_CHAIN},
    {"chain__", ROLE_CHAIN},
    {"chain_id", ROLE_CHAIN},
    {"draw", ROLE_ITERATION},
    {".draw", ROLE_ITERATION},
    {"draw__", ROLE_ITERATION},
    {"iter", ROLE_ITERATION},
    {"iter__", ROLE_ITERATION},
    {"iteration", ROLE_ITERATION},
    {".iteration", ROLE_ITERATION},
    /* In a long table these name each row's variable, so they must not be left out as remarks. */
    {"variable", ROLE_VARIABLE},
    {".variable", ROLE_VARIABLE},
    {"parameter", ROLE_VARIABLE},
};

static const char *const our_indexes[] = {".chain", ".iteration", ".draw"};

static bool is_our_table(const csv_header *header) {
    for (size_t j = 0; j < COUNT_OF(our_indexes); j++) {
        if (j == header->width || strcmp(header->names[j], our_indexes[j]) != 0)
            return false;
    }
    return true;
}

/* Our table has L[2,1] for the run's L.2.1. */
static void restore_dots(char *name) {
    char *at = strrchr(name, '[');
    if (!at || at == name || strcmp(at + 1 + strspn(at + 1, "0123456789,"), "]") != 0)
        return;
    for (; *at; at++)
        *at = (char)(*at == ']' ? '\0' : *at == '[' || *at == ',' ? '.' : *at);
}

/* The first column that is sure to be no index. CmdStan's layout has none, and ours has three. */
static size_t end_of_indexes(const csv_file *file, const csv_header *header) {
    const char *const openings[] = {"# stan_version", "# metrolane_version"};
    for (size_t i = 0; i < COUNT_OF(openings); i++) {
        if (strncmp(file->text.start, openings[i], strlen(openings[i])) == 0 &&
            strcmp(header->names[0], "lp__") == 0)
            return 0;
    }
    return is_our_table(header) ? COUNT_OF(our_indexes) : header->width;
}

/* A variable may well be called `draw`; a fraction as its first value gives it away. */
static column_role role_of(const csv_header *header, size_t column, bool may_be_index) {
    const char *name = header->names[column], *first_value = header->first_values[column];
    if (column == 0 && heads_row_names(name))
        return ROLE_ROW_NAME;
    if (!*name)
        return ROLE_REMARK;
    double value;
    if (cell_number(first_value, &value) && value != floor(value))
        return ROLE_VARIABLE;
    for (size_t i = 0; i < COUNT_OF(known_columns); i++) {
        if (is_word(name, strlen(name), known_columns[i].name))
            return may_be_index ? known_columns[i].role : ROLE_VARIABLE;
    }
    bool is_words = !strpbrk(first_value, "0123456789") && !cell_number(first_value, &value);
    return is_words ? ROLE_REMARK : ROLE_VARIABLE;
}

static metro_status check_names(const csv_file *file, const csv_header *header,
                                metro_error *error) {
    for (size_t j = 0; j < header->width; j++) {
        if (!is_utf8(header->names[j]))
            return csv_fail(file, error,
                            "the name of column %zu is not UTF-8; save the file as UTF-8", j + 1);
    }
    const char *repeated;
    if (!find_repeated_name(header->names, header->width, &repeated))
        return fail_memory(error);
    return repeated ? csv_fail(file, error, "two columns are named '%s'", repeated) : METRO_OK;
}

static metro_status copy_names(const csv_file *file, arena *memory, csv_header *header,
                               metro_error *error) {
    header->width = file->cell_count;
    header->names = ARENA_ARRAY(memory, const char *, header->width);
    header->first_values = ARENA_ARRAY(memory, const char *, header->width);
    header->roles = ARENA_ARRAY(memory, column_role, header->width);
    if (!header->names || !header->first_values || !header->roles)
        return fail_memory(error);
    const char *cell = file->cells.chars;
    for (size_t j = 0; j < header->width; j++, cell = csv_next_cell(cell)) {
        const char *name = cell + (*cell == '\'' && csv_is_formula(cell));
        char *copy = header->line ? arena_string(memory, name, strlen(name))
                                  : arena_format(memory, "column_%zu", j + 1);
        if (!(header->names[j] = copy))
            return fail_memory(error);
        size_t length = strlen(copy); /* The sampler's own columns are known in lower case. */
        for (size_t i = 0; length > 2 && i < length && strcmp(copy + length - 2, "__") == 0; i++)
            copy[i] = (char)lower_case(copy[i]);
    }
    for (size_t j = 0; is_our_table(header) && j < header->width; j++)
        restore_dots((char *)header->names[j]);
    return check_names(file, header, error);
}

static metro_status assign_roles(const csv_file *file, arena *memory, csv_header *header,
                                 metro_error *error) {
    const char *cell = arena_copy(memory, file->cells.chars, file->cells.length);
    if (!cell)
        return fail_memory(error);
    size_t variables = 0, chain_columns = 0, indexes_end = end_of_indexes(file, header);
    for (size_t j = 0; j < header->width; j++) {
        header->first_values[j] = j < file->cell_count ? cell : "";
        header->roles[j] = role_of(header, j, j < indexes_end);
        cell = j < file->cell_count ? csv_next_cell(cell) : cell;
        variables += header->roles[j] == ROLE_VARIABLE;
        chain_columns += header->roles[j] == ROLE_CHAIN;
    }
    if (variables > 0 && chain_columns <= 1)
        return METRO_OK;
    return fail(error, METRO_ERROR_DATA, "%s:%zu: %s", file->text.path, header->line,
                variables ? "two columns both name the chain" : "no column holds a variable");
}

static metro_status read_at(csv_file *file, csv_place place, metro_error *error) {
    file->next = place;
    return csv_read_record(file, error);
}

metro_status csv_find_header(csv_file *file, arena *memory, csv_header *header,
                             metro_error *error) {
    csv_place start = file->next, row = {0}, names = {0};
    metro_status status = find_first_row(file, &row, error);
    file->next = start;
    if (status || (status = find_names(file, row, file->width, &names, error)))
        return status;
    *header = (csv_header){.line = names.line, .first_row_line = row.line};
    if ((status = read_at(file, names.at ? names : row, error)) ||
        (status = copy_names(file, memory, header, error)) || (status = read_at(file, row, error)))
        return status;
    file->next = start;
    return assign_roles(file, memory, header, error);
}
