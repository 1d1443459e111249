/* The member "plan" of run.json, both ways. */
#ifndef METRO_IO_FOLDER_PLAN_JSON_H
#define METRO_IO_FOLDER_PLAN_JSON_H

#include "io/json/in.h"
#include "io/json/out.h"
#include "kernels/outline.h"

void plan_write(json_out *out, const plan_outline *plan);

/* Starts with the first two set. The plan's lists and texts go into `memory`. */
typedef struct plan_reader {
    plan_outline *plan;
    arena *memory;
    const struct plan_field *outer, *inner; /* The latest keys of the plan, and of a list's item. */
} plan_reader;

/* For the events inside the member. What it does not know, it passes over. */
metro_status plan_read(plan_reader *reader, const json_event *event, metro_error *error);

#endif
