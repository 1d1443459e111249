#include "io/folder/plan_json.h"

#include <limits.h>
#include <math.h>
#include <string.h>

#include "base/error.h"

/* A table of these ends with one that has no key. The items of a list hold no lists. */
typedef struct plan_field {
    const char *key;
    enum { TEXT, COUNT, REAL, ITEMS } kind;
    size_t offset, item_size;
    const struct plan_field *item;
} plan_field;

#define FIELD(type, name, how)                                                                     \
    { .key = #name, .kind = (how), .offset = offsetof(type, name) }
#define ITEMS_FIELD(name, type, fields)                                                            \
    { #name, ITEMS, offsetof(plan_outline, name), sizeof(type), fields }

static const plan_field move_fields[] = {
    FIELD(planned_move, name, TEXT),   FIELD(planned_move, step, REAL),
    FIELD(planned_move, length, REAL), FIELD(planned_move, accept, REAL),
    FIELD(planned_move, weight, REAL), {0}};

static const plan_field side_move_fields[] = {
    FIELD(planned_side_move, name, TEXT), FIELD(planned_side_move, share, REAL), {0}};

static const plan_field plan_fields[] = {
    ITEMS_FIELD(moves, planned_move, move_fields),
    ITEMS_FIELD(side_moves, planned_side_move, side_move_fields),
    FIELD(plan_outline, precondition, TEXT),
    FIELD(plan_outline, rank, COUNT),
    FIELD(plan_outline, thin, COUNT),
    {0}};

static void write_object(json_out *out, const plan_field *fields, const char *whole);

static void write_items(json_out *out, const plan_field *field, const plan_list *list) {
    json_bracket(out, '[');
    for (size_t n = 0; n < list->count; n++)
        write_object(out, field->item, (const char *)list->at + n * field->item_size);
    json_bracket(out, ']');
}

static void write_object(json_out *out, const plan_field *fields, const char *whole) {
    json_bracket(out, '{');
    for (const plan_field *field = fields; field->key; field++) {
        const void *value = whole + field->offset;
        if (field->kind == TEXT && !*(const char *const *)value)
            continue;
        json_text(out, field->key);
        switch (field->kind) {
        case TEXT: json_text(out, *(const char *const *)value); break;
        case COUNT: json_integer(out, *(const size_t *)value); break;
        case REAL: json_real(out, *(const double *)value); break;
        case ITEMS: write_items(out, field, value);
        }
    }
    json_bracket(out, '}');
}

void plan_write(json_out *out, const plan_outline *plan) {
    write_object(out, plan_fields, (const char *)plan);
}

static const plan_field *find_field(const plan_field *fields, const json_event *key) {
    while (fields->key && !json_is_key(key, fields->key))
        fields++;
    return fields->key ? fields : NULL;
}

/* False if memory runs out, as for the next. */
static bool take_value(const plan_field *field, char *whole, const json_event *event,
                       arena *memory) {
    void *value = whole + field->offset;
    if (field->kind == TEXT && event->kind == JSON_TEXT)
        return (*(const char **)value = arena_string(memory, event->chars, event->length)) != NULL;
    if (field->kind == REAL)
        *(double *)value = event->kind == JSON_NUMBER ? event->number : NAN;
    else if (field->kind == COUNT && event->kind == JSON_NUMBER)
        *(size_t *)value = (size_t)fmin(fmax(event->number, 0), 1e18);
    return true;
}

static bool add_item(plan_list *list, size_t size, arena *memory) {
    if (list->count == INT_MAX / 2 ||
        !(list->at = arena_grow(memory, list->at, (int)list->count, size)))
        return false;
    memset((char *)list->at + list->count++ * size, 0, size);
    return true;
}

static bool take_event(plan_reader *reader, const json_event *event) {
    enum { IN_PLAN = 2, IN_LIST, IN_ITEM };
    const plan_field *outer = reader->outer;
    if (event->depth == IN_PLAN && event->kind == JSON_KEY) {
        reader->outer = find_field(plan_fields, event);
        reader->inner = NULL;
        return true;
    }
    if (!outer || outer->kind != ITEMS)
        return !outer || event->depth != IN_PLAN ||
               take_value(outer, (char *)reader->plan, event, reader->memory);
    plan_list *list = (plan_list *)((char *)reader->plan + outer->offset);
    if (event->depth == IN_LIST && event->kind == JSON_OBJECT)
        return add_item(list, outer->item_size, reader->memory);
    if (event->depth != IN_ITEM || !list->count)
        return true;
    if (event->kind == JSON_KEY)
        reader->inner = find_field(outer->item, event);
    else if (reader->inner)
        return take_value(reader->inner, (char *)list->at + (list->count - 1) * outer->item_size,
                          event, reader->memory);
    return true;
}

metro_status plan_read(plan_reader *reader, const json_event *event, metro_error *error) {
    return take_event(reader, event) ? METRO_OK : fail_memory(error);
}
