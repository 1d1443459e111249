#include <stdlib.h>
#include <string.h>

#include "io/data/planning.h"
#include "io/source.h"
#include "target/target.h"

enum { SHOWN_NAMES = 4, TILE_ROWS = 64 };

void add_fault(data_plan *plan, int k, const char *format, ...) {
    char line[1024];
    va_list arguments;
    va_start(arguments, format);
    format_list(line, sizeof line, format, arguments);
    va_end(arguments);
    if (k == NO_NEED) {
        text_format(&plan->faults, "%s%s", plan->faults.length ? "\n" : "", line);
        return;
    }
    const char *earlier = plan->sources[k].fault;
    if (!earlier || strlen(earlier) < sizeof line)
        plan->sources[k].fault =
            arena_format(&plan->pool, "%s%s%s", earlier ? earlier : "", earlier ? "\n" : "", line);
}

size_t add_name(data_plan *plan, name_set *set, const char *name) {
    size_t number = name_add(set, name);
    if (number == NO_NAME)
        longjmp(*plan->pool.escape, METRO_ERROR_MEMORY);
    return number;
}

const char *column_label(const data_column *column) {
    return column ? column->name : "intercept";
}

const char *column_title(data_plan *plan, const data_column *column) {
    return *column->name ? arena_format(&plan->pool, "the column '%s'", column->name) : "the index";
}

static void note_item(text *notes, size_t index, size_t count, const char *name) {
    if (index < SHOWN_NAMES)
        text_format(notes, "%s %zu = %.*s", index ? "," : "", index + 1,
                    quoted_length(name, strlen(name)), name);
    if (index + 1 == count)
        text_format(notes, "%s\n", count > SHOWN_NAMES ? ", ..." : "");
}

static void note_source(data_plan *plan, int k) {
    const data_source *supply = &plan->sources[k];
    const data_need *need = &plan->needs[k];
    if (has_columns(plan, k) && !supply->table->variable && supply->rank == 2) {
        text_format(&plan->notes, "%s has %zu column%s:", need->name, supply->width,
                    supply->width == 1 ? "" : "s");
        for (size_t c = 0; c < supply->width; c++)
            note_item(&plan->notes, c, supply->width, column_label(supply->columns[c]));
    }
    if (has_columns(plan, k) && !supply->table->variable && supply->rank == 1 &&
        strcmp(column_label(supply->columns[0]), need->name) != 0)
        text_format(&plan->notes, "%s is the column '%s'\n", need->name,
                    column_label(supply->columns[0]));
    if (supply->key && plan->sources[size_of_rows(plan, k)].levels)
        text_format(&plan->notes, "%s is lined up with the levels by %s\n", need->name,
                    column_title(plan, supply->key));
    for (int d = 0; supply->is_given && d < need->rank; d++) {
        const level_group *group =
            need->sizes[d] == NO_NEED ? NULL : plan->sources[need->sizes[d]].levels;
        if (group && !is_named_along(supply, d))
            text_format(&plan->notes, "%s is taken to be in the order of the levels of %s\n",
                        need->name, plan->needs[group->first].name);
    }
}

static void write_notes(data_plan *plan) {
    for (const data_table *table = plan->data->tables; table; table = table->next) {
        if (table->note && !plan->is_partial)
            text_format(&plan->notes, "%s\n", table->note);
    }
    if (plan->inferred)
        text_format(&plan->notes, "%s\n", plan->inferred);
    for (const level_group *group = plan->groups; group; group = group->next) {
        size_t count = group->words.count;
        if (count)
            text_format(&plan->notes, "%s has %zu level%s:", plan->needs[group->first].name, count,
                        count == 1 ? "" : "s");
        for (size_t i = 0; i < count; i++)
            note_item(&plan->notes, i, count, group->labels[i]);
    }
    EACH_NEED(k, plan) {
        note_source(plan, k);
    }
}

static void fit_sources(data_plan *plan) {
    for (const data_table *table = plan->data->tables; table; table = table->next)
        check_marks(plan, table);
    EACH_NEED(k, plan) {
        if (has_columns(plan, k))
            check_cells(plan, k);
    }
    fix_levels(plan);
    EACH_NEED(k, plan) {
        const data_source *supply = &plan->sources[k];
        if (supply->table && !plan->data->has_no_margins)
            check_margins(plan, k);
        if (supply->levels && supply->table)
            gather_words(plan, k, supply->levels, supply->columns[0]);
    }
    EACH_NEED(k, plan) {
        find_key(plan, k);
    }
    for (level_group *group = plan->groups; group; group = group->next)
        number_levels(plan, group);
    EACH_NEED(k, plan) {
        if (has_columns(plan, k) && plan->sources[k].rank == 2)
            line_up_columns(plan, k);
    }
    for (const level_group *group = plan->groups; group; group = group->next)
        check_order(plan, group);
    check_pairing(plan);
    infer_sizes(plan);
    EACH_NEED(k, plan) {
        if (plan->sources[k].key && has_columns(plan, k))
            pick_rows(plan, k);
    }
    write_notes(plan);
    if (plan->data->tables)
        label_indexes(plan);
}

static void take_steps(data_plan *plan) {
    plan->sources = ARENA_ARRAY(&plan->pool, data_source, plan->count);
    if (plan->data) {
        find_sources(plan);
        fit_sources(plan);
    }
    EACH_NEED(k, plan) {
        if (plan->needs[k].is_data && !plan->sources[k].is_given)
            plan->sources[k].absence = explain_absence(plan, k);
    }
}

static metro_status attempt(data_plan *plan, void (*steps)(data_plan *), metro_error *error) {
    jmp_buf escape;
    plan->pool.escape = &escape;
    if (setjmp(escape)) {
        plan->pool.escape = NULL;
        return fail_memory(error);
    }
    steps(plan);
    plan->pool.escape = NULL;
    return plan->faults.failed || plan->notes.failed ? fail_memory(error) : METRO_OK;
}

metro_status plan_make(data_plan *plan, metro_error *error) {
    return attempt(plan, take_steps, error);
}

static void review_requests(data_plan *plan) {
    plan->sources = ARENA_ARRAY(&plan->pool, data_source, plan->count);
    find_sources(plan);
    check_requests(plan);
    check_pairing(plan);
}

metro_status plan_check_requests(data_plan *plan, metro_error *error) {
    return attempt(plan, review_requests, error);
}

bool tell_target(metro_target *target, metro_levels **levels, text *notes) {
    if (notes->length)
        notes->chars[notes->length - 1] = '\0';
    target->levels = *levels;
    *levels = NULL;
    return origin_set_data_notes(&target->origin, notes->length ? notes->chars : NULL);
}

void plan_free(data_plan *plan) {
    for (level_group *group = plan->groups; group; group = group->next)
        name_set_free(&group->words);
    name_set_free(&plan->scratch);
    text_free(&plan->faults);
    text_free(&plan->notes);
    arena_free(&plan->pool);
}

data_source source_of_variable(const data_variable *variable) {
    if (!variable)
        return (data_source){0};
    data_source supply = {.is_given = true,
                          .fault = variable->fault,
                          .origin = variable->origin ? variable->origin : "the values given",
                          .rank = variable->rank,
                          .count = variable->count,
                          .values = variable->values};
    memcpy(supply.shape, variable->shape, sizeof supply.shape);
    return supply;
}

static size_t table_row(const data_source *supply, size_t index) {
    return supply->rows ? supply->rows[index] : index;
}

static void copy_codes(const data_source *supply, double *values) {
    const data_column *column = supply->columns[0];
    cell_memo memo = {0};
    for (size_t i = 0; i < supply->count; i++) {
        size_t row = table_row(supply, i);
        double *code;
        if (!recall(&memo, column->values[row], &code))
            *code = cell_value(supply->levels, column, row);
        values[i] = *code;
    }
}

/* A tile of rows at a time, so that a wide matrix is written while it is in the cache. */
void source_copy(const data_source *supply, double *values) {
    if (supply->values) {
        memcpy(values, supply->values, supply->count * sizeof *values);
        return;
    }
    if (supply->levels) {
        copy_codes(supply, values);
        return;
    }
    size_t height = supply->count / supply->width;
    size_t down = supply->is_transposed ? 1 : supply->width;
    size_t across = supply->is_transposed ? height : 1;
    for (size_t top = 0; top < height; top += TILE_ROWS) {
        size_t end = top + TILE_ROWS < height ? top + TILE_ROWS : height;
        for (size_t c = 0; c < supply->width; c++) {
            const data_column *column = supply->columns[c];
            double *to = values + top * down + c * across;
            if (column && !column->is_text && !supply->rows)
                for (size_t r = top; r < end; r++, to += down)
                    *to = column->values[r];
            else
                for (size_t r = top; r < end; r++, to += down)
                    *to = cell_value(NULL, column, table_row(supply, r));
        }
    }
}

const char *source_place(arena *pool, const data_source *supply, size_t element) {
    if (supply->values)
        return supply->origin;
    size_t row =
        supply->is_transposed ? element % (supply->count / supply->width) : element / supply->width;
    const char *place = table_place(pool, supply->table, table_row(supply, row));
    return place ? place : supply->origin;
}
