#include "io/json/stan_data.h"

#include <math.h>
#include <string.h>

#include "base/arguments.h"
#include "base/try.h"
#include "io/json/array.h"
#include "io/number.h"
#include "target/table.h"

enum { MOST_VARIABLES = 10000 };

typedef struct data_reader {
    metro_data *data;
    const char *path;
    bool overrides;
    size_t variable_count;
    char *name;
    json_array array;

    /* While the value may be a list of words: */
    bool is_wordy;
    data_column words;
    reals offsets;
} data_reader;

static metro_status start_variable(data_reader *reader, const char *name, size_t length,
                                   metro_error *error) {
    if (memchr(name, '\0', length))
        return fail(error, METRO_ERROR_DATA, "a variable's name contains \\u0000");
    if (reader->variable_count++ >= MOST_VARIABLES)
        return fail(error, METRO_ERROR_DATA, "more than the limit of %d variables", MOST_VARIABLES);
    reader->array.name = reader->name = strndup(name, length);
    if (!reader->name)
        return fail_memory(error);
    reader->is_wordy = true;
    reader->offsets.count = reader->words.words.length = 0;
    return reader->overrides ? METRO_OK
                             : data_check_new(reader->data, reader->name, reader->path, error);
}

/* `depth` is 0 for the value itself. */
static bool follow_words(data_reader *reader, const json_event *event, size_t depth) {
    if (depth == 0)
        reader->is_wordy &= event->kind == JSON_ARRAY || event->kind == JSON_ARRAY_END;
    else
        reader->is_wordy &=
            event->kind == JSON_NULL ||
            (event->kind == JSON_TEXT && !memchr(event->chars, '\0', event->length));
    if (!reader->is_wordy || depth == 0)
        return true;
    size_t start = 0, end = event->length; /* Padding is no part of a word, as in a CSV file. */
    while (end > 0 && event->chars[end - 1] == ' ')
        end--;
    while (start < end && event->chars[start] == ' ')
        start++;
    return reals_push(&reader->offsets,
                      end ? column_add_word(&reader->words, event->chars + start, end - start)
                          : NAN) &&
           !reader->words.words.failed;
}

/* A list of words is a table of one column, so that it can be coded. */
static metro_status finish_words(data_reader *reader, metro_error *error) {
    data_table *table = table_new(reader->data, reader->path, 1);
    if (!table)
        return fail_memory(error);
    if (!table_start_column(table, 0, reader->name, reader->offsets.count)) {
        table_withdraw(reader->data);
        return fail_memory(error);
    }
    table->variable = table->columns->name;
    table->rows = reader->offsets.count;
    memcpy(table->columns->values, reader->offsets.at, table->rows * sizeof(double));
    table->columns->is_text = true;
    table->columns->words = reader->words.words;
    reader->words.words = (text){0};
    free(reader->name);
    reader->name = NULL;
    json_array_free(&reader->array);
    return METRO_OK;
}

static metro_status finish_variable(data_reader *reader, metro_error *error) {
    json_array *array = &reader->array;
    if (reader->is_wordy && reader->words.words.length && array->fault.length && !reader->overrides)
        return finish_words(reader, error);
    data_variable variable = {.name = reader->name, .overrides = reader->overrides};
    if (!array->fault.length) {
        variable.rank = array->rank;
        variable.count = array->values.count;
        memcpy(variable.shape, array->shape, sizeof variable.shape);
    }
    double *values = realloc(array->values.at, (variable.count + 1) * sizeof *values);
    if (!values)
        return fail_memory(error);
    variable.values = array->values.at = values;
    variable.origin = strdup(reader->path);
    if (!variable.origin)
        return fail_memory(error);
    variable.fault = array->fault.chars;
    reader->name = NULL;
    *array = (json_array){0};
    return data_adopt(reader->data, variable, error);
}

static metro_status take_value(data_reader *reader, const json_event *event, size_t depth,
                               metro_error *error) {
    if (reader->is_wordy && !follow_words(reader, event, depth))
        return fail_memory(error);
    TRY(json_array_take(&reader->array, event, error));
    return depth == 0 && json_ends_value(event) ? finish_variable(reader, error) : METRO_OK;
}

static metro_status take_member(void *context, const json_event *event, metro_error *error) {
    if (event->depth == 0) {
        if (event->kind == JSON_OBJECT || event->kind == JSON_OBJECT_END)
            return METRO_OK;
        return fail(error, METRO_ERROR_DATA,
                    "expected an object that names each variable, such as {\"y\": [1, 2]}");
    }
    if (event->depth == 1 && event->kind == JSON_KEY)
        return start_variable(context, event->chars, event->length, error);
    return take_value(context, event, event->depth - 1, error);
}

static metro_status take_lone_value(void *context, const json_event *event, metro_error *error) {
    return take_value(context, event, event->depth, error);
}

static metro_status read_all(data_reader reader, const char *name, const source *file,
                             metro_error *error) {
    reader.path = file->path;
    metro_status status = name ? start_variable(&reader, name, strlen(name), error) : METRO_OK;
    if (!status)
        status = json_parse(file, true, name ? take_lone_value : take_member, &reader, error);
    free(reader.name);
    json_array_free(&reader.array);
    text_free(&reader.words.words);
    free(reader.offsets.at);
    return status;
}

metro_status json_read_data(metro_data *data, const char *name, const source *file,
                            metro_error *error) {
    return read_all((data_reader){.data = data}, name, file, error);
}

/* People also type numbers that JSON forbids, such as .5 and +1. */
metro_status metro_data_assign(metro_data *data, const char *name, const char *json,
                               metro_error *error) {
    TRY(CHECK_GIVEN(error, data, name, json));
    char number[REAL_CHARS];
    double value;
    const char *end = scan_decimal(json, '.', &value);
    if (end && !*end)
        spell_real(value, number);
    source file = {.path = "the value that was set", .start = end && !*end ? number : json};
    file.end = file.start + strlen(file.start);
    metro_status status =
        read_all((data_reader){.data = data, .overrides = true}, name, &file, error);
    if (status == METRO_ERROR_DATA)
        return fail(error, METRO_ERROR_USAGE,
                    "'%s' takes a number such as 2.5 or an array such as [1, 2], not '%.60s'", name,
                    json);
    return status;
}
