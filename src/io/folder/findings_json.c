#include "io/folder/findings_json.h"

#include <math.h>

enum { KIND, FAILS, MESSAGE, VARIABLES, VALUES, UNKNOWN };
static const char *const keys[] = {"kind", "fails", "message", "variables", "values"};

enum { AT_FINDING = 2, AT_MEMBER, AT_ELEMENT }; /* Depths. */
enum { MOST_ITEMS = 1 << 16 };

static void write_finding(json_out *out, const metro_finding *one) {
    json_bracket(out, '{');
    json_text(out, keys[KIND]);
    json_text(out, one->kind);
    json_text(out, keys[FAILS]);
    json_boolean(out, one->fails);
    json_text(out, keys[MESSAGE]);
    json_text(out, one->message);
    json_text(out, keys[VARIABLES]);
    json_bracket(out, '[');
    for (size_t i = 0; i < one->variable_count; i++)
        json_text(out, one->variables[i]);
    json_bracket(out, ']');
    json_text(out, keys[VALUES]);
    json_bracket(out, '[');
    for (size_t i = 0; i < one->value_count; i++)
        json_real(out, one->values[i]);
    json_bracket(out, ']');
    json_bracket(out, '}');
}

void findings_json_write(json_out *out, const metro_result *result) {
    json_bracket(out, '[');
    for (size_t i = 0; i < result->finding_count; i++)
        write_finding(out, &result->findings[i]);
    json_bracket(out, ']');
}

/* These three give false if memory runs out. */
static bool begin_finding(findings_reading *r) {
    if (!(r->each = arena_grow(r->memory, r->each, (int)r->count, sizeof *r->each)))
        return false;
    r->each[r->count++] = (metro_finding){.kind = "", .message = ""};
    r->member = UNKNOWN;
    return true;
}

static bool add_variable(arena *memory, metro_finding *one, const char *name) {
    const char **names =
        arena_grow(memory, (void *)one->variables, (int)one->variable_count, sizeof name);
    if (names)
        names[one->variable_count++] = name;
    one->variables = names;
    return names;
}

static bool add_value(arena *memory, metro_finding *one, double value) {
    double *values = arena_grow(memory, (void *)one->values, (int)one->value_count, sizeof value);
    if (values)
        values[one->value_count++] = value;
    one->values = values;
    return values;
}

static bool take_value(findings_reading *r, metro_finding *one, const json_event *event) {
    if (event->depth != (r->member < VARIABLES ? AT_MEMBER : AT_ELEMENT))
        return true;
    if (r->member == VALUES)
        return add_value(r->memory, one, event->kind == JSON_NUMBER ? event->number : NAN);
    if (r->member == FAILS)
        one->fails = event->kind == JSON_NUMBER && event->number != 0;
    if (r->member == FAILS || event->kind != JSON_TEXT)
        return true;
    const char *chars = arena_string(r->memory, event->chars, event->length);
    if (r->member == VARIABLES)
        return chars && add_variable(r->memory, one, chars);
    *(r->member == KIND ? &one->kind : &one->message) = chars;
    return chars;
}

metro_status findings_json_take(findings_reading *r, const json_event *event, metro_error *error) {
    metro_finding *one = r->count ? &r->each[r->count - 1] : NULL;
    if (r->count > MOST_ITEMS || (one && one->variable_count + one->value_count > MOST_ITEMS))
        return fail(error, METRO_ERROR_DATA, "\"findings\" is too long");
    bool has_room = true;
    if (event->depth == AT_FINDING && event->kind == JSON_OBJECT) {
        has_room = begin_finding(r);
    } else if (event->depth == AT_MEMBER && event->kind == JSON_KEY) {
        for (r->member = 0; r->member < UNKNOWN && !json_is_key(event, keys[r->member]);)
            r->member++;
    } else if (one && r->member != UNKNOWN) {
        has_room = take_value(r, one, event);
    }
    return has_room ? METRO_OK : fail_memory(error);
}
