#ifndef METRO_API_MODEL_H
#define METRO_API_MODEL_H

#include "base/text.h"
#include "ir/program/program.h"
#include "target/origin.h"

/* The first member of each kind of model. */
struct metro_model {
    void (*destroy)(metro_model *model);
    metro_target *(*bind)(const metro_model *model, const metro_data *data, uint64_t seed,
                          metro_error *error);
    model_origin origin; /* Each target gets a copy. */
};

/* model.c. Another build of a Stan model, with the same data. */
metro_target *rebuild_stan_target(const model_origin *origin, front_end *translate,
                                  metro_error *error);

/* c_sources.c. `inputs` is from build_user_file. */
metro_status remember_c_sources(model_origin *origin, const char *path, const text *inputs,
                                metro_error *error);

#endif
