/* Named arrays of numbers: a model's data, or values for its parameters. */
#ifndef METRO_TARGET_DATA_H
#define METRO_TARGET_DATA_H

#include "metrolane.h"

enum { MAX_RANK = 8 };

typedef struct data_variable {
    char *name;
    char *origin; /* The file that it came from, for messages; or NULL. */
    int rank;     /* An empty array in JSON shows no dimension after its first zero. */
    size_t shape[MAX_RANK];
    size_t count;
    double *values; /* The last index runs fastest. Integers are whole doubles. */
    char *fault;    /* Why it is no array of numbers, or NULL. Only its use makes that an error. */
} data_variable;

/* NULL if there is no such variable, or if `data` is NULL. */
const data_variable *data_find(const metro_data *data, const char *name);

size_t data_count(const metro_data *data);
const data_variable *data_at(const metro_data *data, size_t index);

/* Takes over the variable's pointers, which are from malloc, even on failure. A name that is
 * there already is an error. */
metro_status data_adopt(metro_data *data, data_variable variable, metro_error *error);

#endif
