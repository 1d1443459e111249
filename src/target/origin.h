/* What a target was made from, so that a run folder can hold enough to make it again. */
#ifndef METRO_TARGET_ORIGIN_H
#define METRO_TARGET_ORIGIN_H

#include "base/arena.h"
#include "target/data.h"

/* Folders hold these numbers. */
typedef enum origin_kind { ORIGIN_CALLBACKS, ORIGIN_STAN, ORIGIN_FORMULA, ORIGIN_C } origin_kind;

typedef struct model_file {
    const char *name;  /* Its path in a run folder. */
    const char *chars; /* Terminated. */
    size_t length;
} model_file;

/* A variable as the model read it. It has either reals or integers. */
typedef struct model_datum {
    const char *name;
    int rank;
    size_t shape[MAX_RANK], count;
    const double *reals;
    const long *integers;
} model_datum;

/* Starts as {0}, which stands for callbacks. Release `memory`. */
typedef struct model_origin {
    origin_kind kind;
    const char *title;      /* The name under which the user gave the model, or NULL. */
    const char *data_notes; /* Lines on what was inferred, coded or passed over; or NULL. */
    model_file *files;      /* The model itself, and then any headers. */
    bool is_log;            /* Of a formula, as the bounds are. */
    metro_bound *bounds;
    uint64_t seed; /* Of transformed data. */
    model_datum *data;
    size_t file_count, bound_count, datum_count;
    arena memory;
} model_origin;

/* These copy what they are given, and return false if memory runs out. */
bool origin_set_title(model_origin *origin, origin_kind kind, const char *title);
bool origin_set_data_notes(model_origin *origin, const char *notes); /* NULL stands for none. */
bool origin_add_file(model_origin *origin, const char *name, const char *chars, size_t length);
bool origin_add_bound(model_origin *origin, metro_bound bound);
bool origin_add_data(model_origin *origin, const metro_data *data);

/* The title without its folders, or else a word for the kind. */
const char *origin_short_title(const model_origin *origin);

/* The kind, the title, the files and the bounds. */
bool origin_copy_model(model_origin *origin, const model_origin *from);

/* Borrows the values, which must stay as they are for as long as `origin`. Replaces any datum
 * of that name. */
bool origin_lend_datum(model_origin *origin, model_datum datum);

model_datum datum_of(const data_variable *variable);

#endif
