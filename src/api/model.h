#ifndef METRO_API_MODEL_H
#define METRO_API_MODEL_H

#include "metrolane.h"

/* The first member of each kind of model. */
struct metro_model {
    void (*destroy)(metro_model *model);
    metro_target *(*bind)(const metro_model *model, const metro_data *data, uint64_t seed,
                          metro_error *error);
};

void metro_model_set_printer(metro_model *model, void (*print)(const char *lines, void *user),
                             void *user);
metro_status metro_check_stan_file(const char *path, const metro_data *data, metro_error *error);

#endif
