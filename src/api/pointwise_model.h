/* A second build of a Stan model, which gives each observation's log likelihood at the parameter
 * columns of a draw. `error` must not be NULL. */
#ifndef METRO_API_POINTWISE_MODEL_H
#define METRO_API_POINTWISE_MODEL_H

#include "target/target.h"

typedef struct pointwise_model pointwise_model;

/* Refuses any other kind of model before it builds anything. */
pointwise_model *pointwise_model_new(const model_origin *origin, metro_error *error);
void pointwise_model_free(pointwise_model *model);

/* The names of the parameter columns, then NULL. */
const char *pointwise_parameter(const pointwise_model *model, size_t index);

/* Call this once, before the rest. */
metro_status pointwise_find_observations(pointwise_model *model, const double *parameters,
                                         metro_error *error);

size_t pointwise_size(const pointwise_model *model);
const metro_observed *pointwise_variable(const pointwise_model *model, size_t index);

/* The draws' parameters are `stride` apart. `values` gets draws x observations. */
metro_status pointwise_values(const pointwise_model *model, const double *parameters, size_t stride,
                              size_t draws, double *values, metro_error *error);

#endif
