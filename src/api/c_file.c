/* A model that is a user's C file. Each target loads its own copy of the code, so that a file may
 * keep its data in static variables. */
#include <stdlib.h>

#include "api/model.h"
#include "base/arguments.h"
#include "io/data/demand.h"
#include "io/data/plan.h"
#include "target/target.h"
#include "toolchain/build.h"

typedef struct c_model {
    metro_model base;
    text code;
} c_model;

/* Stands in for a target's methods, to unload its code after the user's `release` has run. */
typedef struct loaded_methods {
    target_methods methods;
    const target_methods *original;
    void *library;
} loaded_methods;

typedef __typeof__(metro_define_target) definition;

/* Makes a static link keep what only the user's code calls. */
__attribute__((used)) static void (*const support[])(void) = {
    (void (*)(void))metro_data_get, (void (*)(void))metro_random_uniform,
    (void (*)(void))metro_random_normal, (void (*)(void))metro_random_index,
    (void (*)(void))metro_point_is_tentative};

static definition *find_definition(void *library) {
    return (definition *)file_symbol(library, "metro_define_target");
}

static void destroy_and_unload(metro_target *target) {
    loaded_methods *loaded = (loaded_methods *)target->methods;
    loaded->original->destroy(target);
    file_unload(loaded->library);
    free(loaded);
}

/* Nobody knows where the file keeps what it took of the data, so a run saves a copy. */
static metro_target *with_data(metro_target *target, const metro_data *data, metro_error *error) {
    if (!target || origin_add_data(&target->origin, data))
        return target;
    metro_target_free(target);
    fail_memory(error);
    return NULL;
}

static metro_target *define_target(void *library, const data_demand *demand, metro_error *error) {
    metro_callbacks callbacks = {0};
    metro_error fault = {0};
    metro_status status = find_definition(library)(demand->asked, &callbacks, &fault);
    if (!status && !(status = demand_check(demand, &fault)))
        return with_data(metro_target_from_callbacks(&callbacks, error), demand->asked, error);
    if (callbacks.release)
        callbacks.release(callbacks.user);
    fault.message[sizeof fault.message - 1] = '\0';
    fail(error, status, "%s", *fault.message ? fault.message : "metro_define_target failed");
    return NULL;
}

static metro_target *bind(const metro_model *model, const metro_data *data, uint64_t seed,
                          metro_error *error) {
    (void)seed;
    loaded_methods *loaded = malloc(sizeof *loaded);
    if (!loaded) {
        fail_memory(error);
        return NULL;
    }
    void *library = load_user_code(&((const c_model *)model)->code, error);
    data_demand demand = {.given = data};
    metro_target *target =
        library && !demand_open(&demand, error) ? define_target(library, &demand, error) : NULL;
    if (target && !tell_target(target, &demand.levels, &demand.notes)) {
        metro_target_free(target);
        target = NULL;
        fail_memory(error);
    }
    demand_close(&demand);
    if (!target) {
        file_unload(library);
        free(loaded);
        return NULL;
    }
    *loaded = (loaded_methods){*target->methods, target->methods, library};
    loaded->methods.destroy = destroy_and_unload;
    target->methods = &loaded->methods;
    return target;
}

static void destroy(metro_model *model) {
    text_free(&((c_model *)model)->code);
    free(model);
}

static bool defines_a_target(const text *code, const char *path, metro_error *error) {
    void *library = load_user_code(code, error);
    if (!library)
        return false;
    bool defined = find_definition(library);
    if (!defined)
        fail(error, METRO_ERROR_MODEL,
             "'%s' does not define metro_define_target, which <metrolane.h> declares", path);
    file_unload(library);
    return defined;
}

metro_model *metro_model_from_c_file(const char *path, metro_error *error) {
    if (CHECK_GIVEN(error, path))
        return NULL;
    c_model *model = malloc(sizeof *model);
    if (!model) {
        fail_memory(error);
        return NULL;
    }
    *model = (c_model){.base = {.destroy = destroy, .bind = bind}};
    simd_level level;
    text inputs = {0};
    bool failed = simd_choose(&level, error) ||
                  build_user_file(path, level, &model->code, &inputs, error) ||
                  !defines_a_target(&model->code, path, error) ||
                  remember_c_sources(&model->base.origin, path, &inputs, error);
    text_free(&inputs);
    if (failed)
        metro_model_free(&model->base);
    return failed ? NULL : &model->base;
}
