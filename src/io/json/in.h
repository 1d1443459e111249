/* A JSON file as a stream of events. NaN and the infinities may be quoted or bare. */
#ifndef METRO_IO_JSON_IN_H
#define METRO_IO_JSON_IN_H

#include "io/source.h"

typedef enum json_kind {
    JSON_NULL,
    JSON_NUMBER, /* Also true and false, as 1 and 0. */
    JSON_RUN,    /* `length` numbers of an array. Only if they are asked for. */
    JSON_HUGE,   /* A number that no double holds. */
    JSON_TEXT,
    JSON_KEY,
    JSON_ARRAY,
    JSON_ARRAY_END,
    JSON_OBJECT,
    JSON_OBJECT_END
} json_kind;

typedef struct json_event {
    json_kind kind;
    size_t depth; /* The containers around it. A container's own start and end are outside it. */
    double number;
    const char *chars; /* Of a key, a text or a huge number; not terminated. */
    const double *run;
    size_t length;
} json_event;

/* An error of the kind METRO_ERROR_DATA gets the file, line and column put before it. */
typedef metro_status json_listener(void *context, const json_event *event, metro_error *error);

metro_status json_read(const char *path, json_listener *listener, void *context,
                       metro_error *error);

metro_status json_parse(const source *file, bool in_runs, json_listener *listener, void *context,
                        metro_error *error);

bool json_is_key(const json_event *event, const char *key);

/* Whether the event is a value's last. */
static inline bool json_ends_value(const json_event *event) {
    return event->kind != JSON_KEY && event->kind != JSON_RUN && event->kind != JSON_ARRAY &&
           event->kind != JSON_OBJECT;
}

/* The number that a value stands for, if any. */
bool json_number(const json_event *event, double *number);

#endif
