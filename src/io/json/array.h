/* Builds a rectangular array of numbers from the events of one JSON value. */
#ifndef METRO_IO_JSON_ARRAY_H
#define METRO_IO_JSON_ARRAY_H

#include "base/text.h"
#include "io/json/in.h"
#include "io/reals.h"
#include "target/data.h"

/* Starts as {.name = ...}. A value of another kind sets `fault`, and is then read to its end. */
typedef struct json_array {
    const char *name;
    reals values;
    text fault;
    int rank;
    size_t shape[MAX_RANK];

    int open;               /* The arrays that the next event lies in. */
    size_t index[MAX_RANK]; /* How many elements each of them has had. */
    bool rank_known, size_known[MAX_RANK];
} json_array;

/* Fails only if memory runs out. */
metro_status json_array_take(json_array *array, const json_event *event, metro_error *error);
void json_array_free(json_array *array);

#endif
