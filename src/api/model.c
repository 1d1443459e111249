#include "api/model.h"

#include <stdlib.h>
#include <string.h>

#include "base/arguments.h"
#include "base/cutoff.h"
#include "formula/formula.h"
#include "io/folder/inputs.h"
#include "stan/stan.h"
#include "target/target.h"

typedef struct compiled_model {
    metro_model base;
    program *program;
} compiled_model;

static void destroy_compiled(metro_model *model) {
    program_release(((compiled_model *)model)->program);
    free(model);
}

metro_target *rebuild_stan_target(const model_origin *origin, front_end *translate,
                                  metro_error *error) {
    stan_input input = {.name = origin->title, .chars = origin->files->chars};
    program *compiled = program_compile(read_stan, translate, &input, error);
    metro_data *data = compiled ? origin_data(origin, error) : NULL;
    metro_target *target = data ? program_target(compiled, data, origin->seed, error) : NULL;
    metro_data_free(data);
    if (compiled)
        program_release(compiled);
    return target;
}

static void constants_front_end(array_builder *b, const void *source) {
    compile_stan_with_constants(b, source);
}

static metro_target *with_constants(const metro_target *target, metro_error *error) {
    return rebuild_stan_target(&target->origin, constants_front_end, error);
}

static metro_target *bind_compiled(const metro_model *model, const metro_data *data, uint64_t seed,
                                   metro_error *error) {
    metro_target *target =
        program_target(((const compiled_model *)model)->program, data, seed, error);
    if (target && model->origin.kind == ORIGIN_STAN)
        target->with_constants = with_constants;
    return target;
}

static metro_model *model_of(program *compiled, metro_error *error) {
    if (!compiled)
        return NULL;
    compiled_model *model = malloc(sizeof *model);
    if (!model) {
        program_release(compiled);
        fail_memory(error);
        return NULL;
    }
    *model = (compiled_model){{.destroy = destroy_compiled, .bind = bind_compiled}, compiled};
    return &model->base;
}

static void stan_front_end(array_builder *b, const void *source) {
    compile_stan(b, source);
}

static metro_model *stan_model(const char *name, const char *chars, metro_error *error) {
    text whole = {0};
    stan_input input = {name, chars, &whole};
    metro_model *model = model_of(program_compile(read_stan, stan_front_end, &input, error), error);
    if (model && (whole.failed || !origin_set_title(&model->origin, ORIGIN_STAN, name) ||
                  !origin_add_file(&model->origin, "model.stan", whole.chars, whole.length))) {
        metro_model_free(model);
        model = NULL;
        fail_memory(error);
    }
    text_free(&whole);
    return model;
}

metro_model *metro_model_from_stan(const char *source, const char *name, metro_error *error) {
    if (CHECK_GIVEN(error, source))
        return NULL;
    return stan_model(name ? name : "model", source, error);
}

metro_model *metro_model_from_stan_file(const char *path, metro_error *error) {
    if (CHECK_GIVEN(error, path))
        return NULL;
    return stan_model(path, NULL, error);
}

void metro_model_set_printer(metro_model *model, void (*print)(const char *lines, void *user),
                             void *user) {
    if (model && model->bind == bind_compiled)
        program_set_printer(((compiled_model *)model)->program, print, user);
}

static void data_block_front_end(array_builder *b, const void *source) {
    compile_stan_data_block(b, source);
}

/* Whether the data fit the data block of a program that has errors elsewhere. */
static void add_data_faults(const char *path, const metro_data *data, metro_error *error) {
    metro_error faults = {0};
    stan_input input = {.name = path};
    metro_model *model =
        model_of(program_compile(read_stan, data_block_front_end, &input, NULL), NULL);
    if (model)
        metro_target_free(metro_target_from_model(model, data, 0, &faults));
    if (faults.status == METRO_ERROR_DATA)
        fail(error, error->status, "%s\n%s", error->message, faults.message);
    metro_model_free(model);
}

/* Faults such as a bad index that a parameter chooses show only when the density runs. */
static metro_status try_density(const metro_target *target, metro_error *error) {
    double log_density, *point = calloc(2 * target->dim + 1, sizeof *point);
    metro_status status =
        point ? metro_target_log_density(target, 1, point, &log_density, point + target->dim, error)
              : fail_memory(error);
    free(point);
    return status;
}

metro_status metro_check_stan_file(const char *path, const metro_data *data, metro_error *error) {
    TRY(CHECK_GIVEN(error, path));
    metro_error found = {0};
    metro_model *model = metro_model_from_stan_file(path, &found);
    metro_target *target = model && data ? metro_target_from_model(model, data, 0, &found) : NULL;
    if (!model && data && found.status == METRO_ERROR_MODEL)
        add_data_faults(path, data, &found);
    if (target)
        try_density(target, &found);
    metro_target_free(target);
    metro_model_free(model);
    return found.status ? fail(error, found.status, "%s", found.message) : METRO_OK;
}

static void formula_front_end(array_builder *b, const void *input) {
    compile_formula(b, input);
}

static bool remember_formula(model_origin *origin, const formula_input *input) {
    bool whole = origin_set_title(origin, ORIGIN_FORMULA, "formula") &&
                 origin_add_file(origin, "formula.txt", input->text, strlen(input->text));
    origin->is_log = input->is_log;
    for (size_t i = 0; i < input->bound_count; i++)
        whole &= origin_add_bound(origin, input->bounds[i]);
    return whole;
}

static metro_status check_bounds(const metro_bound *bounds, size_t count, metro_error *error) {
    for (size_t i = 0; i < count; i++) {
        if (!bounds || !bounds[i].name)
            return fail(error, METRO_ERROR_USAGE, "bounds[%zu] has no name", i);
    }
    return METRO_OK;
}

metro_model *metro_model_from_formula(const char *formula, bool is_log, const metro_bound *bounds,
                                      size_t bound_count, metro_error *error) {
    if (CHECK_GIVEN(error, formula) || check_bounds(bounds, bound_count, error))
        return NULL;
    formula_input input = {
        .text = formula, .is_log = is_log, .bounds = bounds, .bound_count = bound_count};
    metro_model *model =
        model_of(program_compile(read_formula, formula_front_end, &input, error), error);
    if (!model || remember_formula(&model->origin, &input))
        return model;
    metro_model_free(model);
    fail_memory(error);
    return NULL;
}

void metro_model_free(metro_model *model) {
    if (!model)
        return;
    arena_free(&model->origin.memory);
    model->destroy(model);
}

metro_target *metro_target_from_model(const metro_model *model, const metro_data *data,
                                      uint64_t seed, metro_error *error) {
    if (CHECK_GIVEN(error, model))
        return NULL;
    metro_target *target = model->bind(model, data, seed, error);
    if (!target)
        return NULL;
    target->origin.seed = seed;
    if (!model->origin.kind || origin_copy_model(&target->origin, &model->origin))
        return target;
    metro_target_free(target);
    fail_memory(error);
    return NULL;
}

metro_target *metro_target_from_model_until(const metro_model *model, const metro_data *data,
                                            uint64_t seed, const volatile sig_atomic_t *interrupt,
                                            double max_time, metro_error *error) {
    cutoff outer = cutoff_swap(cutoff_after(interrupt, seconds_now(), max_time));
    metro_target *target = metro_target_from_model(model, data, seed, error);
    cutoff_swap(outer);
    return target;
}
