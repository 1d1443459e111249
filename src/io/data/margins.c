/* A row of totals or of means is no observation. It is known by the chance that an observation
 * would have matched as well, in the columns of numbers that the model uses. */
#include <math.h>

#include "io/data/planning.h"

static const double REFUSED_CHANCE = 0.01, NOTED_CHANCE = 0.1;
static const double ROUNDING_OF_TOTALS = 0.002, ROUNDING_OF_PERCENTAGES = 1;
static const double ODDS_OF_NO_TOTAL = 5; /* A row of totals may hold a rate too. */

/* A row that may sum up the rows first..end - 1. Its chances start above 1 where that is rare. */
typedef struct margin {
    size_t row, first, end;
    size_t copies;  /* Of each value among those rows: 2 if they include subtotals. */
    double of_some; /* Of its totals; */
    double of_all;  /* and of a total or a mean in every column. */
} margin;

/* The place value of the last decimal, at most 1. */
static double last_place(double value) {
    double scale = 1;
    while (scale < 1e15 && fabs(value * scale - round(value * scale)) > 1e-12 * fabs(value * scale))
        scale *= 10;
    return 1 / scale;
}

/* Whether a row has a word or an empty cell that none before it has, as a row of totals does. */
static bool is_set_apart(const data_table *table, size_t row) {
    for (const data_column *c = table->columns; c < table->columns + table->column_count; c++) {
        bool is_missing = isnan(c->values[row]), is_apart = c->is_text || is_missing;
        for (size_t r = 0; is_apart && r < row; r++)
            is_apart = isnan(c->values[r])
                           ? !is_missing
                           : is_missing || strcmp(column_word(c, r), column_word(c, row)) != 0;
        if (is_apart)
            return true;
    }
    return false;
}

/* If four or more values rise as times and doses do, their greatest common divisor; or else 0. */
static double grid_of_rise(const double *values, size_t count, double unit) {
    double grid = 0;
    for (size_t r = 0; r < count && count >= 4; r++) {
        double rest = round(fabs(values[r]) / unit);
        if (!isfinite(rest) || (r && values[r] <= values[r - 1]))
            return 0;
        while (rest != 0) {
            double next = fmod(grid, rest);
            grid = rest;
            rest = next;
        }
    }
    return grid * unit;
}

/* That an observation comes within `error` of the value v. Among the n others, the density is about
 * 3 / range at most. Beyond the largest, m, even Cauchy's tail has only m / (n v^2). To be alone in
 * having more decimals has the chance 1 / n^2, by Laplace's rule. A column that rises goes beyond m
 * for certain, not once in n times, and keeps to its grid. */
static double chance_of_match(const data_table *table, const double *values, const margin *m,
                              double error) {
    double v = values[m->row], unit = 1, low = INFINITY, high = -INFINITY, n = 1;
    for (size_t r = m->first; r < m->end; r++) {
        if (values[r] == v)
            return 1;
        unit = fmin(unit, last_place(values[r]));
        low = fmin(low, values[r]);
        high = fmax(high, values[r]);
        n += values[r] != 0;
    }
    double largest = fmax(high, -low), width = fmax(fmin(unit, last_place(v)), 2 * error);
    double grid = grid_of_rise(values, table->rows, fmin(unit, last_place(v)));
    if (grid > 0 && v > largest && !is_set_apart(table, m->row))
        return fmin(fmax(width, grid) * largest / (v * v), 1);
    double density = fabs(v) > largest ? largest / (n * v * v) : 3 / (high - low);
    return fmin(width * density / (last_place(v) < unit ? n * n : 1), 1);
}

/* The next term of a series, such as 10, 20, 30 or 1, 1, 2, 4, is no total. */
static void weigh(margin *m, const data_table *table, const double *values, double sum) {
    sum -= m->first ? values[0] : 0;
    for (size_t r = m->end; r < table->rows; r++)
        sum -= values[r];
    const double *at = values + m->row, v = *at, b = at[m->row ? -1 : 1], a = at[m->row ? -2 : 2];
    double off_total = fabs(sum / (double)m->copies - v);
    double off_mean = fabs(sum / (double)(m->end - m->first) - v);
    double rounding = v == 100 ? ROUNDING_OF_PERCENTAGES : ROUNDING_OF_TOTALS * fabs(v);
    bool is_total = off_total <= rounding && v - b != b - a && v * a != b * b;
    bool is_mean = m->copies == 1 && off_mean <= 0.501 * last_place(v) + 1e-7 * fabs(v);
    double chance = is_total || is_mean
                        ? chance_of_match(table, values, m, is_total ? off_total : off_mean)
                        : INFINITY;
    m->of_some *= is_total ? chance : ODDS_OF_NO_TOTAL;
    m->of_all *= chance;
}

static bool share_rows(const data_plan *plan, int k, int m) {
    const data_table *own = plan->sources[k].table, *other = plan->sources[m].table;
    return other && own->rows == other->rows && size_of_rows(plan, k) == size_of_rows(plan, m);
}

/* Of the rows of need k, unless an earlier need has them too. */
void check_margins(data_plan *plan, int k) {
    const data_table *table = plan->sources[k].table;
    size_t n = table->rows;
    margin all[] = {{n - 1, 0, n - 1, 1, 1, 1},
                    {n - 1, 0, n - 1, 2, 2, 2},
                    {n - 2, 0, n - 2, 1, 4, 20},
                    {n - 3, 0, n - 3, 1, 4, 20},
                    {0, 1, n, 1, 4, 20}};
    static const size_t least_rows[COUNT_OF(all)] = {3, 7, 5, 6, 4};
    EACH_NEED(m, plan) {
        const data_source *supply = &plan->sources[m];
        if (!share_rows(plan, k, m))
            continue;
        if (m < k)
            return;
        const int *users = users_of_columns(plan, supply->table);
        for (size_t c = 0; c < supply->table->column_count; c++) {
            const data_column *column = &supply->table->columns[c];
            if (users[c] != m || column->is_text || supply->levels || plan->needs[m].is_code)
                continue;
            double sum = column_sum(column, n);
            for (size_t i = 0; i < COUNT_OF(all); i++) {
                if (n >= least_rows[i])
                    weigh(&all[i], supply->table, column->values, sum);
            }
        }
    }
    const margin *best = all;
    for (const margin *m = all; m < all + COUNT_OF(all); m++)
        best = fmin(m->of_some, m->of_all) < fmin(best->of_some, best->of_all) ? m : best;
    double chance = fmin(best->of_some, best->of_all);
    const char *place = table_place(&plan->pool, table, best->row);
    if (chance < REFUSED_CHANCE)
        add_fault(
            plan, k,
            "%s: row %zu may sum up the others, since it holds their total or mean; "
            "remove it, or if it is an observation say --every-row (in Python, every_row=True)",
            place, best->row + 1);
    else if (chance < NOTED_CHANCE)
        text_format(&plan->notes,
                    "%s: row %zu holds the others' total or mean, and is read as an observation\n",
                    place, best->row + 1);
}
