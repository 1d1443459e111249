#include "api/model.h"

#include <stdlib.h>
#include <string.h>

#include "formula/formula.h"
#include "ir/program/program.h"
#include "stan/stan.h"

typedef struct compiled_model {
    metro_model base;
    program *program;
} compiled_model;

static void destroy_compiled(metro_model *model) {
    program_release(((compiled_model *)model)->program);
    free(model);
}

static metro_target *bind_compiled(const metro_model *model, const metro_data *data, uint64_t seed,
                                   metro_error *error) {
    return program_target(((const compiled_model *)model)->program, data, seed, error);
}

static metro_model *compile(front_end *translate, const void *input, metro_error *error) {
    program *compiled = program_compile(translate, input, error);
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

static void stan_front_end(array_builder *b, const void *input) {
    const source_file *source = input;
    compile_stan(b, source_new(b->c, source->name, source->text));
}

metro_model *metro_model_from_stan(const char *source, const char *name, metro_error *error) {
    return compile(stan_front_end, &(source_file){.name = name ? name : "model", .text = source},
                   error);
}

metro_model *metro_model_from_stan_file(const char *path, metro_error *error) {
    text source = {0};
    metro_model *model = NULL;
    if (text_read_file(&source, path, MAX_SOURCE_BYTES, error) == METRO_OK) {
        if (strlen(source.chars) == source.length)
            model = metro_model_from_stan(source.chars, path, error);
        else
            fail(error, METRO_ERROR_MODEL, "'%s' is not text in UTF-8: it holds a zero byte", path);
    }
    text_free(&source);
    return model;
}

static void formula_front_end(array_builder *b, const void *input) {
    compile_formula(b, input);
}

metro_model *metro_model_from_formula(const char *formula, bool is_log, const metro_bound *bounds,
                                      size_t bound_count, metro_error *error) {
    formula_input input = {
        .text = formula, .is_log = is_log, .bounds = bounds, .bound_count = bound_count};
    return compile(formula_front_end, &input, error);
}

void metro_model_free(metro_model *model) {
    if (model)
        model->destroy(model);
}

metro_target *metro_target_from_model(const metro_model *model, const metro_data *data,
                                      uint64_t seed, metro_error *error) {
    return model->bind(model, data, seed, error);
}
