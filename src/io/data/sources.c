/* Finds for each need its variable or its columns. */
#include <string.h>

#include "base/spelling.h"
#include "io/data/planning.h"

static const column_rule *rule_for(const data_plan *plan, const char *name) {
    const column_rule *rule = plan->data->rules;
    while (rule && strcmp(rule->name, name) != 0)
        rule = rule->next;
    return rule;
}

static match_kind match_table(data_plan *plan, const data_table *table, int k, column_list *found) {
    const column_rule *rule = rule_for(plan, plan->needs[k].name);
    if (!rule || table->variable)
        return match_need(plan, table, k, found);
    for (size_t c = 0; c < rule->count; c++) {
        if (!match_rule_name(plan, table, rule->words[c], found))
            return MATCH_NONE;
    }
    return MATCH_EXACT;
}

/* Whether the table has been found to have one row for each of `size`. */
static bool has_rows_of(const data_plan *plan, const data_table *table, int size) {
    EACH_NEED(k, plan) {
        if (size != NO_NEED && plan->sources[k].table == table && plan->sources[k].rank > 0 &&
            size_of_rows(plan, k) == size)
            return true;
    }
    return false;
}

static void take_columns(data_plan *plan, int k, const data_table *table, column_list found) {
    const data_need *need = &plan->needs[k];
    size_t width = (size_t)found.count, rows = table->rows;
    int rank = need->rank == ANY_RANK ? 1 + (width > 1) : need->rank;
    bool is_transposed = rank == 2 && !has_rows_of(plan, table, need->sizes[0]) &&
                         has_rows_of(plan, table, need->sizes[1]);
    data_source *supply = &plan->sources[k];
    *supply = (data_source){.is_given = true,
                            .origin = table->name,
                            .rank = rank,
                            .count = rows * width,
                            .table = table,
                            .columns = found.at,
                            .width = width,
                            .is_named = rank == 2 &&
                                        (rule_for(plan, need->name) ||
                                         (table->variable && table->has_header && table->marks)),
                            .is_transposed = is_transposed};
    if (rank == 1 && (width == 1 || (rows == 1 && table->variable))) {
        supply->shape[0] = supply->count;
    } else if (rank > 0 || width > 1) {
        supply->rank = 2;
        supply->shape[is_transposed] = rows;
        supply->shape[!is_transposed] = width;
    }
    for (size_t c = 0; c < width; c++) {
        if (found.at[c] && found.at[c]->fault)
            add_fault(plan, k, "%s", found.at[c]->fault);
    }
}

/* Of several tables that have the columns, takes the one whose rows are known to be the need's. In
 * the end it is a fault if that leaves a choice. */
static void find_columns(data_plan *plan, int k, bool is_last_try) {
    const data_table *best = NULL, *rival = NULL;
    column_list best_found = {0};
    int best_score = 0;
    for (const data_table *table = plan->data->tables; table; table = table->next) {
        column_list found = {0};
        int score = 2 * (int)match_table(plan, table, k, &found);
        score += score && has_rows_of(plan, table, plan->needs[k].sizes[0]);
        if (score > best_score) {
            best = table;
            best_found = found;
            best_score = score;
            rival = NULL;
        } else if (score == best_score) {
            rival = table;
        }
    }
    const char *name = plan->needs[k].name;
    data_source *supply = &plan->sources[k];
    if (best && supply->is_given) {
        if (best_score >= 2 * MATCH_EXACT)
            add_fault(plan, k, "'%s' is given twice, in %s and in %s", name, supply->origin,
                      best->name);
    } else if (best && !rival) {
        take_columns(plan, k, best, best_found);
    } else if (best && is_last_try) {
        supply->is_given = true;
        add_fault(plan, k, "'%s' could come from %s or from %s; choose with --columns %s=%s:%s",
                  name, best->name, rival->name, name, best->name,
                  column_label(best_found.at[best_found.count - 1]));
    }
}

static bool is_in_a_table(data_plan *plan, const char *name) {
    for (const data_table *table = plan->data->tables; table; table = table->next) {
        if (match_rule_name(plan, table, name, &(column_list){0}))
            return true;
    }
    return false;
}

static void explain_rule(data_plan *plan, int k, const column_rule *rule) {
    plan->sources[k].is_given = true;
    for (size_t c = 0; c < rule->count; c++) {
        if (!is_in_a_table(plan, rule->words[c]))
            add_fault(plan, k, "the column '%s' is missing from the data%s", rule->words[c],
                      suggest_name(plan, rule->words[c]));
    }
    if (!plan->sources[k].fault)
        add_fault(plan, k, "the columns for '%s' must all be in one table", rule->name);
}

/* A value that was given by name, and would have no effect, is most likely misspelt. */
static void check_is_wanted(data_plan *plan, const char *name) {
    nearest_word nearest = {.typed = name};
    EACH_NEED(k, plan) {
        if (plan->needs[k].is_data && strcmp(plan->needs[k].name, name) == 0)
            return;
        if (plan->needs[k].is_data)
            consider_word(&nearest, plan->needs[k].name);
    }
    add_fault(plan, NO_NEED, "'%s' is given, but %s%s%s%s", name,
              plan->is_partial ? "the model does not ask for it"
                               : "is not in the model's data block",
              nearest.best ? "; did you mean '" : "", nearest.best ? nearest.best : "",
              nearest.best ? "'?" : "");
}

void check_requests(data_plan *plan) {
    for (size_t i = 0; i < data_count(plan->data); i++) {
        if (data_at(plan->data, i)->overrides)
            check_is_wanted(plan, data_at(plan->data, i)->name);
    }
    for (const column_rule *rule = plan->data->rules; rule; rule = rule->next)
        check_is_wanted(plan, rule->name);
    for (const column_rule *rule = plan->data->labels; rule; rule = rule->next) {
        if (!is_in_a_table(plan, rule->name))
            add_fault(plan, NO_NEED, "the column of labels '%s' is missing from the data%s",
                      rule->name, suggest_name(plan, rule->name));
    }
    for (const column_rule *rule = plan->data->factors; rule; rule = rule->next) {
        if (is_in_a_table(plan, rule->name))
            continue;
        if (data_find(plan->data, rule->name))
            add_fault(plan, NO_NEED, "the factor '%s' must be text, or a column of a table",
                      rule->name);
        else
            add_fault(plan, NO_NEED, "the factor '%s' is missing from the data%s", rule->name,
                      suggest_name(plan, rule->name));
    }
}

/* Vectors go first, since they show which way round a matrix lies. */
static void search_tables(data_plan *plan) {
    enum { VECTORS, ALL, LAST };
    for (int round = VECTORS; round <= LAST; round++) {
        EACH_NEED(k, plan) {
            const data_need *need = &plan->needs[k];
            const data_variable *variable = data_find(plan->data, need->name);
            bool is_open =
                variable ? round == LAST && !variable->overrides : !plan->sources[k].is_given;
            if (need->is_data && is_open && (round > VECTORS || need->rank == 1))
                find_columns(plan, k, round == LAST);
        }
    }
}

void find_sources(data_plan *plan) {
    EACH_NEED(k, plan) {
        if (plan->needs[k].is_data)
            plan->sources[k] = source_of_variable(data_find(plan->data, plan->needs[k].name));
    }
    if (plan->data->tables)
        search_tables(plan);
    EACH_NEED(k, plan) {
        const column_rule *rule = rule_for(plan, plan->needs[k].name);
        if (rule && plan->needs[k].is_data && !plan->sources[k].is_given)
            explain_rule(plan, k, rule);
    }
    if (!plan->is_partial)
        check_requests(plan);
}

const int *users_of_columns(data_plan *plan, const data_table *table) {
    int *users = ARENA_ARRAY(&plan->pool, int, table->column_count);
    for (size_t c = 0; c < table->column_count; c++)
        users[c] = NO_NEED;
    EACH_NEED(k, plan) {
        const data_source *supply = &plan->sources[k];
        for (size_t c = 0; supply->table == table && c < supply->width; c++) {
            if (supply->columns[c] && !supply->columns[c]->fault)
                users[supply->columns[c] - table->columns] = k;
        }
    }
    return users;
}

const char *explain_absence(data_plan *plan, int k) {
    const data_need *need = &plan->needs[k];
    if (plan->is_partial)
        return arena_format(&plan->pool, "the data have no variable '%s'%s", need->name,
                            plan->data ? suggest_name(plan, need->name) : "");
    if (!plan->data || (!data_count(plan->data) && !plan->data->tables))
        return arena_format(&plan->pool, "'%s' is missing: no data were given", need->name);
    EACH_NEED(m, plan) {
        const data_need *user = &plan->needs[m];
        const data_source *supply = &plan->sources[m];
        bool shows_it =
            user->sizes[0] == k || user->sizes[1] == k || (user->counter == k && user->is_code);
        if (user->is_data && shows_it && (!supply->is_given || supply->fault))
            return arena_format(
                &plan->pool, "'%s' is missing from the data, and cannot be inferred without '%s'",
                need->name, user->name);
    }
    const char *advice = "";
    if (plan->data->tables && (need->rank == 0 || need->rank == 2))
        advice = arena_format(&plan->pool,
                              need->rank ? "; name its columns with --columns %s=A,B,..."
                                         : "; give it with --set %s=VALUE",
                              need->name);
    const char *suggestion = suggest_name(plan, need->name);
    return arena_format(&plan->pool, "'%s' is missing from the data%s%s", need->name,
                        *advice && need->rank == 0 && *suggestion == ';' ? "" : suggestion, advice);
}
