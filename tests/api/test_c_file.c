#include "toolchain/sandbox.h"

/* N(mean, 1). Files count the releases and the unloadings, since they outlast the code. */
static const char normal[] =
    "#include <metrolane.h>\n#include <stdio.h>\n"
    "static double mean;\n"
    "static double log_density(const double *x, void *user) {\n"
    "    return -(*x - mean) * (*x - mean) / 2; }\n"
    "static void count(void *name) {\n"
    "    FILE *log = fopen(name, \"a\"); fputc('.', log); fclose(log); }\n"
    "__attribute__((destructor)) static void unload(void) { if (mean) count(\"unloaded\"); }\n"
    "metro_status metro_define_target(const metro_data *data, metro_callbacks *callbacks,\n"
    "                                 metro_error *error) {\n"
    "    *callbacks = (metro_callbacks){.dim = 1, .log_density = log_density,\n"
    "                                   .user = \"released\", .release = count};\n"
    "    metro_array given;\n"
    "    metro_status status = metro_data_get(data, \"mean\", &given, error);\n"
    "    if (!status) mean = given.values[0];\n"
    "    return status; }\n";

static metro_model *compile(const char *source) {
    write_file("model.c", source);
    return metro_model_from_c_file("model.c", &problem);
}

static metro_target *bind_mean(const metro_model *model, double mean) {
    metro_data *data = metro_data_new(NULL);
    assert_int_equal(metro_data_set(data, "mean", &mean, 0, NULL, NULL), METRO_OK);
    metro_target *target = metro_target_from_model(model, data, 1, &problem);
    metro_data_free(data);
    assert_non_null(target);
    return target;
}

static double log_density_at(const metro_target *target, double x) {
    double value;
    assert_int_equal(metro_target_log_density(target, 1, &x, &value, NULL, NULL), METRO_OK);
    return value;
}

static void targets_keep_their_own_statics_and_outlive_their_model(UNUSED_STATE) {
    metro_model *model = compile(normal);
    assert_non_null(model);
    metro_target *first = bind_mean(model, 1), *second = bind_mean(model, 5);
    metro_model_free(model);
    assert_near(log_density_at(first, 2), -0.5, 0);
    metro_target_free(first);
    assert_near(log_density_at(second, 2), -4.5, 0);
    assert_int_equal(file_size("unloaded"), 1);
    metro_target_free(second);
    assert_int_equal(file_size("unloaded"), 2);
    assert_int_equal(file_size("released"), 2);
}

static void the_files_own_error_reaches_the_caller(UNUSED_STATE) {
    metro_model *model = compile(normal);
    assert_null(metro_target_from_model(model, NULL, 1, &problem));
    assert_int_equal(problem.status, METRO_ERROR_DATA);
    assert_contains(problem.message, "'mean'");
    assert_int_equal(file_size("released"), 1);
    metro_model_free(model);
}

static void a_file_must_define_a_target(UNUSED_STATE) {
    assert_null(compile("int main(void) { return 0; }"));
    assert_contains(problem.message, "'model.c' does not define metro_define_target");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SANDBOXED(targets_keep_their_own_statics_and_outlive_their_model),
        SANDBOXED(the_files_own_error_reaches_the_caller),
        SANDBOXED(a_file_must_define_a_target),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
