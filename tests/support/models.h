#ifndef METRO_TESTS_MODELS_H
#define METRO_TESTS_MODELS_H

#include "metrolane.h"

/* These fail the test on an error. Each frees the model, so the target must stand alone. */
metro_target *target_of_model(metro_model *model, const metro_error *error);
metro_target *target_of_stan(const char *source);

#endif
