#include "io/data/demand.h"

#include <stdlib.h>
#include <string.h>

#include "base/arguments.h"
#include "base/try.h"
#include "io/data/plan.h"

metro_status demand_open(data_demand *demand, metro_error *error) {
    demand->asked = metro_data_new(error);
    if (!demand->asked)
        return METRO_ERROR_MEMORY;
    demand->asked->demand = demand;
    for (data_table *table = demand->given ? demand->given->tables : NULL; table;
         table = table->next) {
        if (table->note)
            text_format(&demand->notes, "%s\n", table->note);
    }
    return METRO_OK;
}

void demand_close(data_demand *demand) {
    metro_data_free(demand->asked);
    metro_levels_free(demand->levels);
    text_free(&demand->notes);
    name_set_free(&demand->names);
    arena_free(&demand->pool);
}

static data_need need_of(const char *name) {
    return (data_need){.name = name,
                       .is_data = true,
                       .is_integer = true,
                       .rank = ANY_RANK,
                       .sizes = {NO_NEED, NO_NEED},
                       .counter = NO_NEED};
}

metro_status demand_check(const data_demand *demand, metro_error *error) {
    if (demand->notes.failed)
        return fail_memory(error);
    if (!demand->given)
        return METRO_OK;
    data_plan plan = {.data = demand->given, .count = (int)demand->names.count, .is_partial = true};
    data_need *needs = ARENA_ARRAY(&plan.pool, data_need, plan.count);
    for (int k = 0; needs && k < plan.count; k++)
        needs[k] = need_of(demand->names.at[k]);
    plan.needs = needs;
    metro_status status = needs ? plan_check_requests(&plan, error) : fail_memory(error);
    if (!status && plan.faults.length)
        status = fail(error, METRO_ERROR_DATA, "%s", plan.faults.chars);
    plan_free(&plan);
    return status;
}

static metro_status keep_source(data_demand *demand, const char *name, const data_source *supply,
                                metro_error *error) {
    data_variable variable;
    TRY(data_variable_start(&variable, name, supply->origin, supply->rank, supply->shape, error));
    variable.is_borrowed = supply->values;
    variable.values = supply->values ? (double *)supply->values : new_doubles(supply->count);
    if (variable.values && !variable.is_borrowed)
        source_copy(supply, variable.values);
    return data_adopt(demand->asked, variable, error);
}

static metro_status fetch(data_demand *demand, const char *name, metro_error *error) {
    const char *kept = arena_string(&demand->pool, name, strlen(name));
    if (!kept || name_add(&demand->names, kept) == NO_NAME)
        return fail_memory(error);
    data_need need = need_of(name);
    data_plan plan = {.data = demand->given,
                      .needs = &need,
                      .count = 1,
                      .is_partial = true,
                      .levels = &demand->levels};
    metro_status status = plan_make(&plan, error);
    if (!status && (plan.sources->fault || !plan.sources->is_given))
        status = fail(error, METRO_ERROR_DATA, "%s",
                      plan.sources->fault ? plan.sources->fault : plan.sources->absence);
    if (!status)
        status = keep_source(demand, name, plan.sources, error);
    text_append(&demand->notes, plan.notes.chars, plan.notes.length);
    plan_free(&plan);
    return status;
}

/* A model may take any failure to mean that an optional variable is absent. */
static metro_status note_outcome(data_demand *demand, metro_status status) {
    demand->notes.failed |= status == METRO_ERROR_MEMORY;
    return status;
}

/* With no model to say what is wanted, a column is given as it is. */
static metro_status get_column(const metro_data *data, const char *name, metro_array *array,
                               metro_error *error) {
    for (const data_table *table = data ? data->tables : NULL; table; table = table->next) {
        size_t number = name_find(&table->names, name);
        if (number == NO_NAME)
            continue;
        const data_column *column = table->by_name[number];
        if (column->fault)
            return fail(error, METRO_ERROR_DATA, "%s", column->fault);
        if (column->is_text)
            return fail(error, METRO_ERROR_DATA, "%s: the column '%s' holds text", table->name,
                        name);
        if (column->decimals.mark && !column->decimals.certain)
            return fail(error, METRO_ERROR_DATA, "%s:%zu: in '%s' the '%c' may part thousands",
                        table->name, column->decimals.line, column->decimals.example,
                        column->decimals.mark);
        *array = (metro_array){column->values, table->rows, 1, &table->rows};
        return METRO_OK;
    }
    return fail(error, METRO_ERROR_DATA, "the data have no variable '%s'", name);
}

metro_status metro_data_get(const metro_data *data, const char *name, metro_array *array,
                            metro_error *error) {
    TRY(CHECK_GIVEN(error, name, array));
    if (data && data->demand && !data_find(data, name))
        TRY(note_outcome(data->demand, fetch(data->demand, name, error)));
    const data_variable *variable = data_find(data, name);
    if (!variable)
        return get_column(data, name, array, error);
    if (variable->fault)
        return fail(error, METRO_ERROR_DATA, "%s", variable->fault);
    *array = (metro_array){variable->values, variable->count, variable->rank, variable->shape};
    return METRO_OK;
}
