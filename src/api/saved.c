/* Makes a target again from what a run folder holds. */
#include "base/arguments.h"
#include "io/folder/inputs.h"
#include "io/folder/saved_run.h"
#include "target/target.h"

static metro_model *rebuild_model(saved_run *saved, metro_error *error) {
    const model_origin *origin = &saved->model;
    const model_file *first = origin->files;
    if (origin->kind == ORIGIN_STAN)
        return metro_model_from_stan(first->chars, first->name, error);
    if (origin->kind == ORIGIN_FORMULA)
        return metro_model_from_formula(first->chars, origin->is_log, origin->bounds,
                                        origin->bound_count, error);
    if (origin->kind == ORIGIN_C) {
        const char *path = saved_run_file(saved, first->name);
        if (!path)
            fail_memory(error);
        return path ? metro_model_from_c_file(path, error) : NULL;
    }
    fail(error, METRO_ERROR_USAGE,
         "the target of '%s' was made of functions, which a folder cannot hold; resume it from the "
         "program that has them",
         saved->result.folder);
    return NULL;
}

static metro_status restore_names(metro_target *target, const saved_run *saved,
                                  metro_error *error) {
    const model_origin *model = &saved->model;
    if ((model->title && !origin_set_title(&target->origin, model->kind, model->title)) ||
        !origin_set_data_notes(&target->origin, model->data_notes))
        return fail_memory(error);
    target->levels = metro_levels_of_folder(saved->result.folder, error);
    return target->levels ? METRO_OK : METRO_ERROR_DATA;
}

metro_target *metro_target_from_folder(const char *path,
                                       void (*print)(const char *lines, void *user), void *user,
                                       metro_error *error) {
    if (CHECK_GIVEN(error, path))
        return NULL;
    saved_run saved;
    metro_model *model = NULL;
    if (!saved_run_open(&saved, path, error) && !saved_run_verify(&saved, error))
        model = rebuild_model(&saved, error);
    if (model)
        metro_model_set_printer(model, print, user);
    metro_data *data = model ? origin_data(&saved.model, error) : NULL;
    metro_target *target =
        data ? metro_target_from_model(model, data, saved.model.seed, error) : NULL;
    if (target && restore_names(target, &saved, error)) {
        metro_target_free(target);
        target = NULL;
    }
    metro_data_free(data);
    metro_model_free(model);
    saved_run_free(&saved);
    return target;
}
