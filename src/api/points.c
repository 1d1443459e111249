#include "io/json/points.h"

#include "base/arguments.h"
#include "base/error.h"
#include "metrolane.h"
#include "target/target.h"

static char *evaluate(const metro_target *target, const points *list, metro_error *error) {
    double *log_densities = calloc(list->count + list->coordinates.count + 1, sizeof(double));
    if (!log_densities) {
        fail_memory(error);
        return NULL;
    }
    double *gradients = target->has_gradient ? log_densities + list->count : NULL;
    char *json = NULL;
    if (!metro_target_log_density(target, list->count, list->coordinates.at, log_densities,
                                  gradients, error))
        json = points_to_json(list, log_densities, gradients, error);
    free(log_densities);
    return json;
}

char *metro_points_evaluate(const metro_target *target, const char *path, metro_error *error) {
    if (CHECK_GIVEN(error, target, path))
        return NULL;
    points list = {.dim = target->dim};
    char *json = points_read(&list, path, error) ? NULL : evaluate(target, &list, error);
    free(list.coordinates.at);
    return json;
}
