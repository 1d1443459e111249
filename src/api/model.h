#ifndef METRO_API_MODEL_H
#define METRO_API_MODEL_H

#include "metrolane.h"

/* The first member of each kind of model. */
struct metro_model {
    void (*destroy)(metro_model *model);
    metro_target *(*bind)(const metro_model *model, const metro_data *data, uint64_t seed,
                          metro_error *error);
};

#endif
