/* The member "findings" of run.json, both ways. */
#ifndef METRO_IO_FOLDER_FINDINGS_JSON_H
#define METRO_IO_FOLDER_FINDINGS_JSON_H

#include "io/json/in.h"
#include "io/json/out.h"

void findings_json_write(json_out *out, const metro_result *result);

/* Starts as {0}, but for `memory`. */
typedef struct findings_reading {
    arena *memory;
    metro_finding *each;
    size_t count;
    size_t member; /* Of the latest finding: the one whose value comes next. */
} findings_reading;

/* Takes the events within the array, which is a member of the outermost object. */
metro_status findings_json_take(findings_reading *r, const json_event *event, metro_error *error);

#endif
