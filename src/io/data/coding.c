/* Codes text 1..J. Columns with one counter share their levels, as home and away teams do. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#include "io/data/planning.h"
#include "io/number.h"
#include "io/source.h"

static const double LEAST_INEXACT = 0x1p53;

const char *cell_word(const data_column *column, size_t row, char spare[WORD_CHARS]) {
    double value = column->values[row];
    if (isnan(value))
        return signbit(value) ? "" : column->missing_word;
    if (column->is_text)
        return column_word(column, row);
    if (value < 0 || value >= LEAST_INEXACT || value != floor(value)) {
        spell_real(value, spare);
        return spare;
    }
    char *at = spare + WORD_CHARS - 1; /* printf would take most of the time. */
    *at = '\0';
    for (uint64_t rest = (uint64_t)value; rest || !*at; rest /= 10)
        *--at = (char)('0' + rest % 10);
    return at;
}

double cell_value(const level_group *levels, const data_column *column, size_t row) {
    char spare[WORD_CHARS];
    if (!column)
        return 1;
    if (!levels && (!column->is_text || isnan(column->values[row])))
        return column->values[row];
    const char *word = cell_word(column, row, spare);
    if (!levels)
        return lower_case(*word) == 't' || lower_case(*word) == 'y';
    size_t number = name_find(&levels->words, word);
    return number == NO_NAME ? NAN : (double)levels->codes[number];
}

level_group *group_of(data_plan *plan, int k) {
    int counter = plan->needs[k].counter;
    if (counter != NO_NEED && plan->sources[counter].levels)
        return plan->sources[counter].levels;
    level_group **last = &plan->groups;
    while (*last)
        last = &(*last)->next;
    *last = ARENA_NEW(&plan->pool, level_group);
    (*last)->first = k;
    if (counter != NO_NEED)
        plan->sources[counter].levels = *last;
    return *last;
}

/* Without letter case, spacing, variant forms such as full-width letters, or a final stop. */
static const char *folded(arena *pool, const char *word) {
    const char *at = word;
    while (*at && (unsigned char)*at < 0x80)
        at++;
    bool is_ascii = !*at;
    char *plain = !is_ascii ? (char *)utf8proc_NFKC_Casefold((const utf8proc_uint8_t *)word) : NULL;
    jmp_buf *escape = pool->escape;
    pool->escape = NULL;
    at = plain ? plain : word;
    char *start = arena_string(pool, at, strlen(at)), *to = start;
    pool->escape = escape;
    bool has_memory = start && (plain || is_ascii || !is_utf8(word));
    free(plain);
    if (!has_memory)
        longjmp(*escape, METRO_ERROR_MEMORY);
    for (at = start; *at; at++) {
        if ((unsigned char)*at > ' ')
            *to++ = (char)lower_case(*at);
    }
    while (to > start + 1 && strchr(".,;:", to[-1]))
        to--;
    *to = '\0';
    return start;
}

/* A list of levels that ends in "..." leaves the rest to be sorted. */
static bool is_open_ended(const column_rule *rule) {
    return rule->count && strcmp(rule->words[rule->count - 1], "...") == 0;
}

/* Whether the user has answered for words that might be slips. */
static bool waives_doubts(const column_rule *rule) {
    return rule && !is_open_ended(rule);
}

/* What keeps a new word from being a level, or NULL. */
static const char *doubt_word(data_plan *plan, const data_table *table, const data_column *column,
                              size_t row, const char *word) {
    if (!is_utf8(word))
        return "is not UTF-8 text; save the file as UTF-8";
    const column_rule *rule = factor_rule(plan, table, column);
    if (rule && rule->count && !is_open_ended(rule))
        return arena_format(&plan->pool, "is '%.*s', which is not among its levels",
                            quoted_length(word, strlen(word)), word);
    if (!column->is_text)
        return fabs(column->values[row]) < LEAST_INEXACT ? NULL
                                                         : "has too many digits to be told apart";
    bool is_heading = row > 0 && strcmp(word, column->name) == 0 && strlen(word) > 1;
    if (waives_doubts(rule) || column->level_count || (word[strspn(word, "-.?* ")] && !is_heading))
        return NULL;
    return arena_format(&plan->pool, "is '%.40s', which may %s; if it is a level, %s --factor %s",
                        word, is_heading ? "repeat the header" : "mark a missing value",
                        rule ? "list it in" : "say", column->name);
}

/* Holds the column's new words, those from number `first`, against all the others. */
static void refuse_lookalikes(data_plan *plan, int k, const level_group *group,
                              const data_column *column, size_t first) {
    const name_set *words = &group->words;
    bool is_factor = factor_rule(plan, plan->sources[k].table, column);
    size_t *owners = ARENA_ARRAY(&plan->pool, size_t, words->count);
    name_set_free(&plan->scratch);
    for (size_t i = 0; i < words->count; i++) {
        size_t before = plan->scratch.count;
        size_t number = add_name(plan, &plan->scratch, folded(&plan->pool, words->at[i]));
        if (number == before) {
            owners[number] = i;
        } else if (i >= first) {
            add_fault(plan, k,
                      "%s: the levels '%.60s' and '%.60s' of column '%s' differ only in case, "
                      "spacing or form; make them the same, or %s --factor %s",
                      plan->sources[k].origin, words->at[owners[number]], words->at[i],
                      column->name, is_factor ? "list both in" : "keep them apart with",
                      column->name);
            return;
        }
    }
}

/* Adds the levels that the user listed for need k, or else those that its column came with. */
static void take_list(data_plan *plan, int k, const column_rule *rule, bool is_ordered) {
    level_group *group = plan->sources[k].levels;
    const data_column *column = plan->sources[k].columns[0];
    size_t count = rule ? rule->count - is_open_ended(rule) : column->level_count, next = 0;
    const char *word = column->words.chars;
    for (size_t i = 0; i < count; i++, word += strlen(word) + 1) {
        word = rule ? rule->words[i] : word;
        size_t number = is_utf8(word) ? add_name(plan, &group->words, word) : next;
        group->is_disputed |= is_ordered && number < next;
        next = number;
    }
    group->fixed_count = group->words.count;
    count = rule && is_open_ended(rule) ? SIZE_MAX : count;
    if (is_ordered && count > group->ordered_count)
        group->ordered_count = count;
}

void fix_levels(data_plan *plan) {
    enum { LISTED, ORDERED, UNORDERED };
    for (int round = LISTED; round <= UNORDERED; round++) {
        EACH_NEED(k, plan) {
            const data_source *supply = &plan->sources[k];
            if (!supply->levels || !supply->table)
                continue;
            const column_rule *rule = factor_rule(plan, supply->table, supply->columns[0]);
            if (round ==
                (rule && rule->count ? LISTED : ORDERED + supply->columns[0]->is_unordered))
                take_list(plan, k, round == LISTED ? rule : NULL, round != UNORDERED);
        }
    }
}

void gather_words(data_plan *plan, int k, level_group *group, const data_column *column) {
    const data_table *table = plan->sources[k].table;
    const char *word;
    size_t first = group->words.count;
    cell_memo memo = {0};
    for (size_t r = 0; r < table->rows; r++) {
        char spare[WORD_CHARS];
        double *unused;
        if (isnan(column->values[r]) || recall(&memo, column->values[r], &unused) ||
            name_find(&group->words, word = cell_word(column, r, spare)) != NO_NAME)
            continue;
        const char *doubt = doubt_word(plan, table, column, r, word);
        if (doubt)
            add_fault(plan, k, "%s: row %zu of column '%s' %s", table_place(&plan->pool, table, r),
                      r + 1, column->name, doubt);
        add_name(plan, &group->words,
                 column->is_text ? word : arena_string(&plan->pool, word, strlen(word)));
    }
    if (group->words.count > first && !waives_doubts(factor_rule(plan, table, column)))
        refuse_lookalikes(plan, k, group, column, first);
}

typedef struct level {
    const char *word;
    double value;
    size_t number;
} level;

static int compare_levels(const void *first, const void *second) {
    const level *a = first, *b = second;
    return a->value < b->value ? -1 : a->value > b->value ? 1 : strcmp(a->word, b->word);
}

/* Numerals go by value, and other words by code point, as NumPy and pandas sort them. */
void number_levels(data_plan *plan, level_group *group) {
    size_t count = group->words.count;
    level *levels = ARENA_ARRAY(&plan->pool, level, count);
    bool are_numerals = true;
    for (size_t i = 0; i < count; i++) {
        levels[i] = (level){.word = group->words.at[i], .number = i};
        are_numerals = are_numerals && is_numeral(levels[i].word, &levels[i].value);
    }
    for (size_t i = 0; !are_numerals && i < count; i++)
        levels[i].value = 0;
    qsort(levels + group->fixed_count, count - group->fixed_count, sizeof *levels, compare_levels);
    group->codes = ARENA_ARRAY(&plan->pool, size_t, count);
    group->labels = ARENA_ARRAY(&plan->pool, const char *, count);
    for (size_t i = 0; i < count; i++) {
        group->codes[levels[i].number] = i + 1;
        group->labels[i] = levels[i].word;
        are_numerals &= i == 0 || levels[i].value > levels[i - 1].value;
    }
    group->is_ordered =
        count < 2 || (!group->is_disputed && (are_numerals || group->ordered_count >= count));
}

/* Whether all the values are the same, so that no order is wrong. */
static bool is_uniform(const data_source *supply) {
    for (size_t i = 1; supply->values && i < supply->count; i++) {
        if (supply->values[i] != supply->values[0])
            return false;
    }
    return supply->values;
}

static bool have_same_labels(const level_group *a, const level_group *b) {
    bool are_same = a && a->words.count == b->words.count;
    for (size_t i = 0; are_same && i < a->words.count; i++)
        are_same = strcmp(a->labels[i], b->labels[i]) == 0;
    return are_same;
}

/* Why the answer would change with the order of the levels, or NULL. */
static const char *use_of_order(data_plan *plan, const level_group *group) {
    const data_need *codes = &plan->needs[group->first];
    if (codes->order_line)
        return arena_format(&plan->pool, "line %d of the model depends on it", codes->order_line);
    EACH_NEED(m, plan) {
        const data_need *need = &plan->needs[m];
        const data_source *supply = &plan->sources[m];
        for (int d = 0; supply->count && d < need->rank; d++) {
            if (codes->counter != NO_NEED && need->sizes[d] == codes->counter &&
                !is_named_along(supply, d) && !is_uniform(supply))
                return arena_format(
                    &plan->pool, "'%s' has a value for each, and no column names them", need->name);
        }
        if (supply->count && !supply->fault && need->rank && need->is_integer &&
            need->index_set == codes->index_set && !have_same_labels(supply->levels, group))
            return arena_format(&plan->pool, "'%s' refers to them by number", need->name);
    }
    return NULL;
}

void check_order(data_plan *plan, const level_group *group) {
    const data_source *supply = &plan->sources[group->first];
    const char *use = group->is_ordered || supply->fault ? NULL : use_of_order(plan, group);
    const char *name = supply->columns[0]->name, *const *at = group->labels;
    if (use)
        add_fault(plan, group->first,
                  "%s: the levels of '%s' (%.40s, %.40s%s%.40s%s) have %s, and %s; list them in "
                  "order with --factor %s=A,B,C (in Python, factors={'%s': [...]} or a "
                  "Categorical with ordered=True), or say "
                  "--factor %s=... if sorted order is right",
                  supply->origin, name, at[0], at[1], group->words.count > 2 ? ", " : "",
                  group->words.count > 2 ? at[2] : "", group->words.count > 3 ? ", ..." : "",
                  group->is_disputed ? "two orders" : "no order", use, name, name, name);
}
