#include "support/models.h"

#include "support/check.h"

metro_target *target_of_model(metro_model *model, const metro_error *error) {
    if (!model)
        fail_test("%s", error->message);
    metro_error binding;
    metro_target *target = metro_target_from_model(model, NULL, 1, &binding);
    metro_model_free(model);
    if (!target)
        fail_test("%s", binding.message);
    return target;
}

metro_target *target_of_stan(const char *source) {
    metro_error error;
    return target_of_model(metro_model_from_stan(source, "test", &error), &error);
}
