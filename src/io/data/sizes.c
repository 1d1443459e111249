/* Infers the sizes that were not given: from levels, then from shapes, then from the largest code.
 */
#include <math.h>

#include "io/data/planning.h"

static void infer(data_plan *plan, int size, double value) {
    data_source *supply = &plan->sources[size];
    double *number = ARENA_NEW(&plan->pool, double);
    *number = value;
    supply->is_given = true;
    supply->origin = "the other data";
    supply->count = 1;
    supply->values = number;
}

static void note_inferred(data_plan *plan, int size, const char *how, int from) {
    plan->inferred = arena_format(&plan->pool, "%s%s %s = %.15g (%s %s)",
                                  plan->inferred ? plan->inferred : "inferred",
                                  plan->inferred ? "," : "", plan->needs[size].name,
                                  *plan->sources[size].values, how, plan->needs[from].name);
}

static void count_levels(data_plan *plan, int size) {
    const data_source *supply = &plan->sources[size];
    const level_group *group = supply->levels;
    double count = (double)group->words.count;
    if (!supply->is_given) {
        infer(plan, size, count);
        note_inferred(plan, size, "levels of", group->first);
    } else if (!supply->fault && supply->count == 1 && *supply->values != count) {
        add_fault(plan, size, "%s is %.15g in %s, but '%s' has %.0f levels", plan->needs[size].name,
                  *supply->values, supply->origin, plan->needs[group->first].name, count);
    }
}

/* An empty array shows no dimension after its first zero. */
static void measure(data_plan *plan, int k) {
    const data_source *supply = &plan->sources[k];
    const data_need *need = &plan->needs[k];
    if (supply->rank != need->rank && (supply->count || supply->rank > need->rank))
        return;
    for (int d = 0; d < supply->rank; d++) {
        if (!is_lined_up(supply, d) && need->sizes[d] != NO_NEED &&
            !plan->sources[need->sizes[d]].is_given) {
            infer(plan, need->sizes[d], (double)supply->shape[d]);
            note_inferred(plan, need->sizes[d], "size of", k);
        }
    }
}

typedef struct code_range {
    double least, most, count;
    bool *seen; /* If set, by code; `count` then takes each code once. */
} code_range;

static void take_codes(code_range *range, const double *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        range->least = values[i] < range->least ? values[i] : range->least;
        range->most = values[i] > range->most ? values[i] : range->most;
        bool *seen = range->seen && values[i] >= 0 ? &range->seen[(size_t)values[i]] : NULL;
        range->count += !seen || !*seen;
        if (seen)
            *seen = true;
    }
}

static void take_codes_of(code_range *range, const data_source *supply) {
    take_codes(range, supply->values, supply->values ? supply->count : 0);
    for (size_t c = 0; c < supply->width; c++) {
        const data_column *column = supply->columns[c];
        if (column && !column->is_text)
            take_codes(range, column->values, supply->table->rows);
    }
}

/* Returns the first need whose codes the size bounds, or NO_NEED. */
static int survey_codes(const data_plan *plan, int size, code_range *range) {
    int from = NO_NEED;
    EACH_NEED(k, plan) {
        const data_need *need = &plan->needs[k];
        const data_source *supply = &plan->sources[k];
        if (supply->key && size_of_rows(plan, k) == size)
            take_codes(range, supply->key->values, supply->table->rows);
        if (need->counter == size && need->is_code && need->rank > 0 && supply->is_given) {
            take_codes_of(range, supply);
            from = from == NO_NEED ? k : from;
        }
    }
    return from;
}

/* Such as years or postcodes, which would make thousands of empty groups. */
static bool are_labels(data_plan *plan, int size, code_range range) {
    if (range.most <= 20)
        return false;
    if (range.least > range.most / 2 || range.most > 4 * range.count)
        return true;
    code_range used = {.seen = ARENA_ARRAY(&plan->pool, bool, (size_t)range.most + 1)};
    survey_codes(plan, size, &used);
    return range.most > 4 * used.count;
}

/* A bound on counts, such as the number of trials, is not to be guessed from them. */
static void take_largest_code(data_plan *plan, int size) {
    code_range range = {.least = INFINITY};
    int from = survey_codes(plan, size, &range);
    if (from == NO_NEED)
        return;
    infer(plan, size, ceil(range.most));
    note_inferred(plan, size, "largest", from);
    const data_source *codes = &plan->sources[from];
    if (are_labels(plan, size, range))
        add_fault(
            plan, size,
            "'%s' runs from %.15g to %.15g, so most of 1..%s would be unused; %s%s, or give %s",
            plan->needs[from].name, range.least, range.most, plan->needs[size].name,
            codes->table ? "code it with --factor " : "number the groups from 1",
            codes->table ? column_label(codes->columns[0]) : "", plan->needs[size].name);
}

void infer_sizes(data_plan *plan) {
    EACH_NEED(k, plan) {
        if (plan->needs[k].rank == 0 && plan->sources[k].levels)
            count_levels(plan, k);
    }
    EACH_NEED(k, plan) {
        if (plan->sources[k].is_given)
            measure(plan, k);
    }
    EACH_NEED(k, plan) {
        if (plan->needs[k].is_size && !plan->sources[k].is_given)
            take_largest_code(plan, k);
    }
}
