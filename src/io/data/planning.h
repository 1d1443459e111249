/* The steps of a plan. When memory runs out they jump through the plan's arena. */
#ifndef METRO_IO_DATA_PLANNING_H
#define METRO_IO_DATA_PLANNING_H

#include <string.h>

#include "io/data/plan.h"

#define EACH_NEED(k, plan) for (int k = 0; k < (plan)->count; k++)

/* What was worked out for the latest values of one column, which mostly repeat. Starts as {0}. */
enum { MEMO_BITS = 10 };
typedef struct cell_memo {
    uint64_t keys[1 << MEMO_BITS];
    double answers[1 << MEMO_BITS];
} cell_memo;

/* Whether the value, which is not NaN, has been seen. Either way its answer belongs in **answer. */
static inline bool recall(cell_memo *memo, double value, double **answer) {
    uint64_t key;
    memcpy(&key, &value, sizeof key);
    size_t slot = (key ^ key >> 32) * 0x9E3779B97F4A7C15U >> (64 - MEMO_BITS);
    bool is_known = memo->keys[slot] == ~key;
    memo->keys[slot] = ~key;
    *answer = &memo->answers[slot];
    return is_known;
}

/* plan.c */
void add_fault(data_plan *plan, int k, const char *format, ...) PRINTF_LIKE(3, 4);
size_t add_name(data_plan *plan, name_set *set, const char *name);
const char *column_label(const data_column *column);
const char *column_title(data_plan *plan, const data_column *column); /* For a sentence. */

/* Whether the need has sound columns. */
static inline bool has_columns(const data_plan *plan, int k) {
    return plan->sources[k].table && !plan->sources[k].fault;
}

/* The size along the rows of need k's table. */
static inline int size_of_rows(const data_plan *plan, int k) {
    return plan->needs[k].sizes[plan->sources[k].is_transposed];
}

/* Whether a dimension is lined up with the groups by a column that names them. */
static inline bool is_lined_up(const data_source *supply, int dimension) {
    return supply->key && dimension == supply->is_transposed;
}

/* The same, or by the headings of its columns. */
static inline bool is_named_along(const data_source *supply, int dimension) {
    return dimension == supply->is_transposed ? supply->key != NULL : supply->is_headed_by_levels;
}

/* names.c */

/* Whether two names differ only in letter case and in how words are parted. */
bool names_are_alike(const char *a, const char *b);

typedef LIST(const data_column *) column_list;
typedef enum match_kind { MATCH_NONE, MATCH_NUMBERED, MATCH_ALIKE, MATCH_EXACT } match_kind;

/* Appends the columns of the table that a name from a rule, or else a need's own, stands for. */
match_kind match_rule_name(data_plan *plan, const data_table *table, const char *name,
                           column_list *found);
match_kind match_need(data_plan *plan, const data_table *table, int k, column_list *found);

/* NULL unless the user has called the column a factor. */
static inline const column_rule *factor_rule(const data_plan *plan, const data_table *table,
                                             const data_column *column) {
    return rule_on(plan->data->factors, table, column);
}

/* Such as "; the columns are a, b, c", to end a message on a name that was not found; or "". */
const char *suggest_name(data_plan *plan, const char *name);

/* sources.c */
void find_sources(data_plan *plan);
void check_requests(data_plan *plan);

/* For each column of the table, a need that it fills, or NO_NEED. */
const int *users_of_columns(data_plan *plan, const data_table *table);
const char *explain_absence(data_plan *plan, int k);

/* cells.c: refuses missing values and stray text, and marks the columns that are to be coded. */
void check_cells(data_plan *plan, int k);
void check_marks(data_plan *plan, const data_table *table);
void refuse_missing(data_plan *plan, int k, const data_column *column);
double column_sum(const data_column *column, size_t rows); /* NaN if a cell is missing. */
bool is_numeral(const char *word, double *value);

/* Whether no two rows are the same. If so their words are left in the plan's scratch. */
bool tells_rows_apart(data_plan *plan, const data_column *column, size_t rows);

/* Whether each row has a whole number of its own, from `least` to `most`. */
bool numbers_rows(data_plan *plan, const data_column *column, size_t rows, double least,
                  double most);

/* margins.c: refuses a row that sums up the others. */
void check_margins(data_plan *plan, int k);

/* pairing.c */
void check_pairing(data_plan *plan);

/* coding.c */
enum { WORD_CHARS = 32 };

/* The text of a cell, or "". `spare` may come to hold it. */
const char *cell_word(const data_column *column, size_t row, char spare[WORD_CHARS]);

/* Of a cell in a column of numbers or truth values, or in one that `levels` code. */
double cell_value(const level_group *levels, const data_column *column, size_t row);

level_group *group_of(data_plan *plan, int k);
void fix_levels(data_plan *plan); /* Those that come in an order, before any others. */
void gather_words(data_plan *plan, int k, level_group *group, const data_column *column);
void number_levels(data_plan *plan, level_group *group);
void check_order(data_plan *plan, const level_group *group);

/* keys.c */
void find_key(data_plan *plan, int k);
void line_up_columns(data_plan *plan, int k);
void pick_rows(data_plan *plan, int k);

/* sizes.c */
void infer_sizes(data_plan *plan);

/* labels.c */
void label_indexes(data_plan *plan);

#endif
