/* Named arrays of numbers: a model's data, or values for its parameters. */
#ifndef METRO_TARGET_DATA_H
#define METRO_TARGET_DATA_H

#include "metrolane.h"

enum { MAX_RANK = 12 }; /* The signatures of Stan's library go up to 11. */

typedef struct data_variable {
    char *name;
    char *origin; /* The file that it came from, for messages; or NULL. */
    int rank;     /* An empty array in JSON shows no dimension after its first zero. */
    size_t shape[MAX_RANK];
    size_t count;
    double *values; /* The last index runs fastest. Integers are whole doubles. */
    char *fault;    /* Why it is no array of numbers, or NULL. Only its use makes that an error. */
    bool is_borrowed; /* The values belong to somebody else. */
    bool overrides;   /* It takes the place of a variable or a column of the same name. */
} data_variable;

/* False if the product of the sizes overflows. */
bool count_elements(int rank, const size_t *shape, size_t *count);

/* From malloc, and on huge pages if it is large. NULL if memory runs out. */
double *new_doubles(size_t count);

/* Asks for huge pages under a large block that is about to be filled, which halves the time. */
void expect_filling(void *block, size_t bytes);

/* Sets all but the values. `origin` may be NULL. */
metro_status data_variable_start(data_variable *variable, const char *name, const char *origin,
                                 int rank, const size_t *shape, metro_error *error);
void data_variable_free(data_variable *variable);

/* NULL if there is no such variable, or if `data` is NULL. */
const data_variable *data_find(const metro_data *data, const char *name);

size_t data_count(const metro_data *data);
const data_variable *data_at(const metro_data *data, size_t index);

/* An error if the data have such a variable already. `origin` is that of the new one. */
metro_status data_check_new(const metro_data *data, const char *name, const char *origin,
                            metro_error *error);

/* Takes over the variable's pointers, which are from malloc, even on failure. No values mean that
 * memory ran out. A name that is there already is an error. */
metro_status data_adopt(metro_data *data, data_variable variable, metro_error *error);

#endif
