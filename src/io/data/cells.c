/* What the cells of a need's columns must be. */
#include <math.h>
#include <string.h>

#include "io/data/planning.h"
#include "io/number.h"
#include "io/source.h"

enum { LISTED_ROWS = 5 };

/* The rows in which something was found. */
typedef struct row_list {
    size_t count, at[LISTED_ROWS];
} row_list;

static void add_row(row_list *rows, size_t row) {
    if (rows->count < LISTED_ROWS)
        rows->at[rows->count] = row;
    rows->count++;
}

/* "PLACE: row 4 of column 'y' WHAT (also rows 7, 9)ADVICE" */
static void refuse_rows(data_plan *plan, int k, const data_column *column, const row_list *rows,
                        const char *what, const char *advice) {
    arena *pool = &plan->pool;
    const char *also = rows->count > 2 ? " (also rows" : rows->count > 1 ? " (also row" : "";
    for (size_t i = 1; i < rows->count && i < LISTED_ROWS; i++)
        also = arena_format(pool, "%s%s %zu", also, i > 1 ? "," : "", rows->at[i] + 1);
    if (rows->count > LISTED_ROWS)
        also = arena_format(pool, "%s and %zu more", also, rows->count - LISTED_ROWS);
    add_fault(plan, k, "%s: row %zu of column '%s' %s%s%s%s",
              table_place(pool, plan->sources[k].table, rows->at[0]), rows->at[0] + 1, column->name,
              what, also, *also ? ")" : "", advice);
}

double column_sum(const data_column *column, size_t rows) {
    double sums[4] = {0};
    for (size_t r = 0; r < rows % 4; r++)
        sums[r] = column->values[r];
    for (size_t r = rows % 4; r < rows; r += 4) {
        for (size_t i = 0; i < 4; i++)
            sums[i] += column->values[r + i];
    }
    return sums[0] + sums[1] + sums[2] + sums[3];
}

/* A word such as NA is a level if the user lists it. */
void refuse_missing(data_plan *plan, int k, const data_column *column) {
    if (!isnan(column_sum(column, plan->sources[k].table->rows)))
        return;
    const char *word = column->missing_word, *advice = "";
    const column_rule *rule = factor_rule(plan, plan->sources[k].table, column);
    bool is_level = false, is_one_word = *word && *word != '#';
    for (size_t i = 0; *word && rule && i < rule->count; i++)
        is_level |= strcmp(rule->words[i], word) == 0;
    row_list rows = {0};
    for (size_t r = 0, count = plan->sources[k].table->rows; r < count; r++) {
        if (isnan(column->values[r]) && (!is_level || signbit(column->values[r]))) {
            add_row(&rows, r);
            is_one_word &= !signbit(column->values[r]);
        }
    }
    if (column->is_text && is_one_word)
        advice = arena_format(&plan->pool, "; if %s is a level, say --factor %s=%s,...", word,
                              column->name, word);
    if (rows.count)
        refuse_rows(plan, k, column, &rows, "is missing", advice);
}

/* The columns that the model uses must agree on the decimal mark, and one of them must show it. */
void check_marks(data_plan *plan, const data_table *table) {
    const int *users = users_of_columns(plan, table);
    bool is_shown[2] = {false}; /* Point and comma. */
    for (size_t c = 0; c < table->column_count; c++) {
        const decimal_mark *seen = &table->columns[c].decimals;
        is_shown[seen->mark == ','] |= users[c] != NO_NEED && seen->certain;
    }
    for (size_t c = 0; c < table->column_count; c++) {
        const decimal_mark *seen = &table->columns[c].decimals;
        bool is_comma = seen->mark == ',';
        if (users[c] != NO_NEED && seen->mark && (!is_shown[is_comma] || is_shown[!is_comma]))
            add_fault(plan, users[c],
                      "%s:%zu: in '%s' of column '%s' the '%c' may be a decimal mark or part "
                      "thousands%s; save the file with decimal points and no thousands separators",
                      table->name, seen->line, seen->example, table->columns[c].name, seen->mark,
                      is_shown[!is_comma] ? ", and other columns have the other mark" : "");
    }
}

static bool is_truth(const char *word, bool is_loose) {
    static const char *const words[] = {"true", "false", "yes", "no", "t", "f", "y", "n"};
    for (size_t i = 0, length = strlen(word); i < (is_loose ? COUNT_OF(words) : 2); i++) {
        if (is_word(word, length, words[i]))
            return true;
    }
    return false;
}

static bool holds_truths(const data_column *column, size_t rows, bool is_loose) {
    cell_memo memo = {0};
    for (size_t r = 0; r < rows; r++) {
        double *unused;
        if (!isnan(column->values[r]) && !recall(&memo, column->values[r], &unused) &&
            !is_truth(column_word(column, r), is_loose))
            return false;
    }
    return true;
}

bool is_numeral(const char *word, double *value) {
    const char *end = scan_decimal(word, '.', value);
    if (end && *end == ',')
        end = scan_decimal(word, ',', value);
    return end && !*end;
}

bool tells_rows_apart(data_plan *plan, const data_column *column, size_t rows) {
    name_set_free(&plan->scratch);
    for (size_t r = 0; r < rows && plan->scratch.count == r; r++) {
        char spare[WORD_CHARS];
        const char *word = cell_word(column, r, spare);
        add_name(plan, &plan->scratch, arena_string(&plan->pool, word, strlen(word)));
    }
    return plan->scratch.count == rows;
}

bool numbers_rows(data_plan *plan, const data_column *column, size_t rows, double least,
                  double most) {
    bool rises = true;
    for (size_t r = 0; r < rows; r++) {
        double value = column->values[r];
        if (column->is_text || !(value >= least && value <= most) || value != floor(value))
            return false;
        rises &= r == 0 || value > column->values[r - 1];
    }
    return rises || tells_rows_apart(plan, column, rows);
}

/* Such as 1,234,567 or $5 or 12 kg: a digit comes before any letter. */
static bool is_like_a_number(const char *word) {
    while (*word && !is_letter(*word) && !is_digit(*word))
        word++;
    return is_digit(*word);
}

typedef struct word_census {
    row_list numerals, others, numberlike;
} word_census;

static word_census count_words(const data_column *column, size_t rows) {
    enum { NUMERAL = 1, NUMBERLIKE = 2 };
    word_census census = {0};
    cell_memo memo = {0};
    for (size_t r = 0; r < rows; r++) {
        double value, *kinds;
        if (isnan(column->values[r]))
            continue;
        const char *word = column_word(column, r);
        if (!recall(&memo, column->values[r], &kinds))
            *kinds = NUMERAL * is_numeral(word, &value) + NUMBERLIKE * is_like_a_number(word);
        add_row((int)*kinds & NUMERAL ? &census.numerals : &census.others, r);
        if ((int)*kinds & NUMBERLIKE)
            add_row(&census.numberlike, r);
    }
    return census;
}

static void refuse_words(data_plan *plan, int k, const data_column *column, const row_list *rows,
                         const char *cause, const char *advice) {
    const char *word = column_word(column, rows->at[0]);
    refuse_rows(
        plan, k, column, rows,
        arena_format(&plan->pool, "is '%.*s', %s", quoted_length(word, strlen(word)), word, cause),
        advice);
}

/* A slip in a column of counts must not turn it into levels. */
static bool can_be_coded(data_plan *plan, int k, const data_column *column) {
    const data_need *need = &plan->needs[k];
    const data_source *supply = &plan->sources[k];
    bool could = need->is_integer && !need->is_binary && supply->rank == 1 && supply->width == 1;
    bool is_label = need->is_code || need->counter != NO_NEED;
    if (could && ((column->level_count && is_label) || factor_rule(plan, supply->table, column)))
        return true;
    word_census census = count_words(column, supply->table->rows);
    if (could && column->level_count && census.others.count)
        return true;
    const char *advice =
        could ? arena_format(&plan->pool, "; if the column holds labels, say --factor %s",
                             column->name)
        : need->is_binary ? "; give 0 and 1, true and false, or yes and no"
                          : "";
    if (census.others.count && (!could || census.numerals.count))
        refuse_words(plan, k, column, &census.others, "not a number", advice);
    else if (census.numberlike.count && (!could || !is_label))
        refuse_words(plan, k, column, &census.numberlike, "which is text and no plain number",
                     advice);
    else
        return could;
    return false;
}

static void refuse_zeros(data_plan *plan, int k, const data_column *column) {
    row_list rows = {0};
    for (size_t r = 0, count = plan->sources[k].table->rows; r < count; r++) {
        if (column->values[r] == 0)
            add_row(&rows, r);
    }
    if (rows.count)
        refuse_rows(plan, k, column, &rows, "is 0",
                    arena_format(&plan->pool,
                                 ", but codes count from 1; recode it with --factor %s",
                                 column->name));
}

static void check_column(data_plan *plan, int k, const data_column *column) {
    const data_need *need = &plan->needs[k];
    data_source *supply = &plan->sources[k];
    bool is_label = need->is_integer && !need->is_binary && supply->rank == 1 && supply->width == 1;
    bool is_coded = factor_rule(plan, supply->table, column);
    if (is_coded && !is_label) {
        add_fault(plan, k, "the factor '%s' is coded from 1, so it cannot fill '%s'", column->name,
                  need->name);
        return;
    }
    if (column->is_text && ((is_label && (need->is_code || is_coded)) ||
                            !holds_truths(column, supply->table->rows, need->is_binary)))
        is_coded = can_be_coded(plan, k, column);
    if (is_coded)
        supply->levels = group_of(plan, k);
    else if (is_label && need->is_code && need->is_from_one && !column->is_text)
        refuse_zeros(plan, k, column);
}

/* A column gives a single number if it has no other, in every row or in just one. */
static void take_scalar(data_plan *plan, int k) {
    data_source *supply = &plan->sources[k];
    const data_column *column = supply->columns[0];
    double *number = ARENA_NEW(&plan->pool, double);
    *number = NAN;
    for (size_t r = 0; r < supply->table->rows; r++) {
        double value = cell_value(NULL, column, r);
        if (!isnan(value) && !isnan(*number) && value != *number) {
            add_fault(plan, k, "%s: '%s' must be a single number, but its column has %g and %g",
                      table_place(&plan->pool, supply->table, r), plan->needs[k].name, *number,
                      value);
            return;
        }
        *number = isnan(value) ? *number : value;
    }
    if (isnan(*number))
        add_fault(plan, k, "%s: the column '%s' has no value", supply->origin,
                  column_label(column));
    else
        *supply =
            (data_source){.is_given = true, .origin = supply->origin, .count = 1, .values = number};
}

void check_cells(data_plan *plan, int k) {
    data_source *supply = &plan->sources[k];
    for (size_t c = 0; c < supply->width; c++) {
        if (supply->columns[c] && supply->rank > 0)
            refuse_missing(plan, k, supply->columns[c]);
        if (supply->columns[c])
            check_column(plan, k, supply->columns[c]);
    }
    if (supply->rank == 0 && !supply->fault)
        take_scalar(plan, k);
}
