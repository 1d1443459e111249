/* A row of totals or of means is no observation. It is known by its arithmetic in the columns of
 * numbers that the model uses: in half of them if it is unlike any observation, and else in all. */
#include <math.h>

#include "io/data/planning.h"

static const double MOST_CHANCE = 1e-4, LEAST_TOTAL_OF_TWO = 20;
static const double SPREAD_OF_TOTALS = 50; /* A mean lies where observations do; a total seldom. */
static const double ROUNDING_OF_TOTALS = 0.002; /* Shares that add up to 99.9 have the total 100. */

/* A row that may sum up the rows first..end - 1. */
typedef struct margin {
    size_t row, first, end;
    int copies; /* Of each value among those rows: 2 if they include subtotals. */
    size_t least_terms, matches;
    double chance; /* It starts above 1 where margins are rare. */
} margin;

/* The place value of the last decimal, at most 1. */
static double last_place(double value) {
    double scale = 1;
    while (scale < 1e15 && fabs(value * scale - round(value * scale)) > 1e-12 * fabs(value * scale))
        scale *= 10;
    return 1 / scale;
}

/* The chance that an observation would equal the others' total, or their mean: none for a total
 * beyond them all, or a mean with more decimals. */
static double chance_of_match(const double *values, const margin *m, bool is_total) {
    double value = values[m->row], unit = last_place(value), low = INFINITY, high = -INFINITY;
    bool is_finer = unit < 1 && !is_total;
    size_t terms = 0;
    for (size_t r = m->first; r < m->end; r++) {
        if (values[r] == value)
            return 1;
        is_finer = is_finer && last_place(values[r]) > unit;
        low = fmin(low, values[r]);
        high = fmax(high, values[r]);
        terms += values[r] != 0;
    }
    if (terms == 2 && m->least_terms == 3 && is_total) /* Not 1, 2, 3, nor 10, 20, 30. */
        return m->end > 2 || value < LEAST_TOTAL_OF_TWO || fmod(high, low) == 0;
    if (terms < m->least_terms)
        return 1;
    if (is_finer || (is_total && (value > high || value < low)))
        return 0;
    return fmin(unit / (high - low) / (is_total ? SPREAD_OF_TOTALS : 1), 1);
}

/* A series that doubles has each value near the sum of those before it. */
static void weigh(margin *m, const double *values, size_t rows, double sum) {
    if (m->end < m->first + 2)
        return;
    sum -= m->first ? values[0] : 0;
    for (size_t r = m->end; r < rows; r++)
        sum -= values[r];
    const double *at = values + m->row, mean = sum / (double)(m->end - m->first);
    ptrdiff_t inward = m->row ? -1 : 1;
    bool is_total = fabs(sum - m->copies * *at) <= ROUNDING_OF_TOTALS * fabs(*at) &&
                    (*at != 2 * at[inward] || *at != 4 * at[2 * inward]);
    if (is_total || (m->copies == 1 && fabs(mean - *at) <= 0.501 * last_place(*at))) {
        m->matches++;
        m->chance *= chance_of_match(values, m, is_total);
    }
}

void check_margins(data_plan *plan, const data_table *table) {
    size_t n = table->rows, count = 0;
    margin margins[] = {{n - 1, 0, n - 1, 1, 3, 0, 1},
                        {n - 1, 0, n - 1, 2, 6, 0, 20},
                        {n - 2, 0, n - 2, 1, 4, 0, 20},
                        {n - 3, 0, n - 3, 1, 5, 0, 20},
                        {0, 1, n, 1, 4, 0, 20}};
    const int *users = users_of_columns(plan, table);
    int user = NO_NEED;
    for (size_t c = 0; n > 2 && c < table->column_count; c++) {
        const data_column *column = &table->columns[c];
        int k = users[c];
        if (k == NO_NEED || column->is_text || plan->sources[k].levels || plan->needs[k].is_code)
            continue;
        double sum = column_sum(column, n);
        for (margin *m = margins; m < margins + COUNT_OF(margins); m++)
            weigh(m, column->values, n, sum);
        user = k;
        count++;
    }
    for (const margin *m = margins; m < margins + COUNT_OF(margins); m++) {
        if (m->chance < MOST_CHANCE && (m->chance == 0 ? 2 : 1) * m->matches >= count) {
            add_fault(plan, user,
                      "%s: row %zu may sum up the others, since it holds their total or mean; "
                      "remove it, or if it is an observation move it among them",
                      table_place(&plan->pool, table, m->row), m->row + 1);
            return;
        }
    }
}
