/* NULL, and numbers out of range, in the public functions. */
#include "toolchain/sandbox.h"

#define REFUSED(call, part) (problem = (metro_error){0}, (void)(call), assert_refused(#call, part))
#define E &problem

static metro_data *data;
static metro_target *target;
static metro_run *run;

static void assert_refused(const char *call, const char *part) {
    if (problem.status != METRO_ERROR_USAGE || !strstr(problem.message, part))
        fail_test("%s gave status %d: %s", call, problem.status, problem.message);
}

static double normal(const double *x, void *user) {
    (void)user;
    return -*x * *x / 2;
}

static void data_refuse_what_cannot_be_read(UNUSED_STATE) {
    const double x = 1;
    const size_t one = 1, huge[] = {SIZE_MAX, 2};
    const char *const none[] = {"a", NULL};
    REFUSED(metro_data_set(NULL, "x", &x, 0, NULL, E), "data is NULL");
    REFUSED(metro_data_set(data, NULL, &x, 0, NULL, E), "name is NULL");
    REFUSED(metro_data_set(data, "x", NULL, 0, NULL, E), "no values");
    REFUSED(metro_data_set(data, "x", &x, 1, NULL, E), "no shape");
    REFUSED(metro_data_set(data, "x", &x, -1, &one, E), "-1 dimensions");
    REFUSED(metro_data_set(data, "x", &x, 13, &one, E), "13 dimensions; the limit is 12");
    REFUSED(metro_data_set(data, "x", &x, 2, huge, E), "impossible shape");
    REFUSED(metro_data_set_view(data, "x", NULL, E), "view is NULL");
    REFUSED(metro_data_set_view(data, "x", &(metro_view){.start = &x}, E), "no type");
    REFUSED(metro_data_add_table(data, "t", NULL, 1, E), "columns is NULL");
    REFUSED(metro_data_add_table(data, "t", &(metro_column){0}, 1, E), "no name");
    REFUSED(metro_data_add_table(data, "t", &(metro_column){.name = "x"}, 1, E), "no type");
    REFUSED(metro_data_use_columns(data, "X", NULL, 1, E), "columns is NULL");
    REFUSED(metro_data_use_levels(data, "x", none, 2, E), "levels[1] is NULL");
    REFUSED(metro_data_use_as_factor(data, NULL, E), "column is NULL");
    REFUSED(metro_data_assign(data, "x", NULL, E), "metro_data_assign: json is NULL");
    REFUSED(metro_data_set_unusable(data, "x", NULL, E), "why is NULL");
    REFUSED(metro_data_read(data, NULL, E), "path is NULL");
    REFUSED(metro_data_read_array(data, NULL, "x.npy", E), "name is NULL");
    REFUSED(metro_data_get(data, "x", NULL, E), "array is NULL");
    assert_int_equal(metro_data_set(data, "empty", NULL, 1, &(size_t){0}, E), METRO_OK);
}

static void models_and_targets_refuse_null(UNUSED_STATE) {
    double x = 0;
    REFUSED(metro_model_from_stan(NULL, "model.stan", E), "source is NULL");
    REFUSED(metro_model_from_stan_file(NULL, E), "path is NULL");
    REFUSED(metro_model_from_c_file(NULL, E), "path is NULL");
    REFUSED(metro_model_from_formula(NULL, true, NULL, 0, E), "formula is NULL");
    REFUSED(metro_model_from_formula("x", true, NULL, 1, E), "bounds[0]");
    REFUSED(metro_check_stan_file(NULL, NULL, E), "path is NULL");
    REFUSED(metro_target_from_model(NULL, data, 1, E), "model is NULL");
    REFUSED(metro_target_from_callbacks(NULL, E), "callbacks is NULL");
    REFUSED(metro_target_from_callbacks(&(metro_callbacks){100000001, .log_density = normal}, E),
            "from 1 to 100000000");
    REFUSED(metro_target_from_folder(NULL, NULL, NULL, E), "path is NULL");
    REFUSED(metro_target_log_density(NULL, 1, &x, &x, NULL, E), "target is NULL");
    REFUSED(metro_target_log_density(target, 1, NULL, &x, NULL, E), "points is NULL");
    REFUSED(metro_target_log_density(target, 1, &x, NULL, NULL, E), "log_densities is NULL");
    REFUSED(metro_target_share(target, NULL, E), "ranks needs");
    REFUSED(metro_target_share(target, &(metro_ranks){.rank = 1, .count = 1}, E), "ranks needs");
    REFUSED(metro_points_evaluate(target, NULL, E), "path is NULL");
    REFUSED(metro_matrix_read(NULL, 1, E), "path is NULL");
    REFUSED(metro_levels_of_folder(NULL, E), "path is NULL");
}

static void runs_and_summaries_refuse_null(UNUSED_STATE) {
    double x[4] = {0};
    const char *const names[] = {"x"};
    REFUSED(metro_options_set(&(metro_options){0}, "seed", NULL, E), "value is NULL");
    REFUSED(metro_sample(NULL, NULL, E), "target is NULL");
    REFUSED(metro_run_step(NULL, 1, E), "run is NULL");
    REFUSED(metro_run_finish(NULL, E), "run is NULL");
    REFUSED(metro_run_position(run, 0, NULL, E), "columns is NULL");
    REFUSED(metro_run_position(run, 8, x, E), "chain");
    REFUSED(metro_run_copy_columns(run, NULL, 1, x, E), "columns is NULL");
    REFUSED(metro_run_copy_columns(run, (size_t[]){1000}, 1, x, E), "no column 1000");
    assert_null(metro_run_mapping(NULL, 0, &(size_t){0}));
    REFUSED(metro_run_extend(NULL, NULL, E), "run is NULL");
    REFUSED(metro_run_save(run, NULL, E), "path is NULL");
    REFUSED(metro_run_load(NULL, NULL, E), "path is NULL");
    REFUSED(metro_run_resume("run", NULL, NULL, E), "target is NULL");
    REFUSED(metro_run_export(NULL, METRO_EXPORT_CSV, "a.csv", E), "run is NULL");
    REFUSED(metro_run_export(run, (metro_export_format)2, "a.csv", E), "formats");
    REFUSED(metro_run_report(NULL, "a.html", E), "run is NULL");
    REFUSED(metro_run_log_likelihood(run, target, NULL, NULL, E), "observations is NULL");
    REFUSED(metro_run_log_likelihood(run, target, &(size_t){0}, x, E), "discards its draws");
    REFUSED(metro_summary_of_array(NULL, 4, 1, 1, names, E), "values is NULL");
    REFUSED(metro_summary_of_array(x, 4, 1, 1, NULL, E), "names is NULL");
    REFUSED(metro_summary_of_array(x, 4, 0, 1, names, E), "at least one chain");
    REFUSED(metro_summary_of_array(x, 1UL << 31, 1, 1, names, E), "at most 2147483647 draws");
    REFUSED(metro_summary_of_folder(NULL, E), "path is NULL");
    REFUSED(metro_summary_of_csv(NULL, 1, E), "paths is NULL");
    REFUSED(metro_summary_to_json(NULL, E), "summary is NULL");
    REFUSED(metro_summary_to_text(NULL, NULL, E), "summary is NULL");
}

static void with_no_error_to_fill_null_gives_nothing(UNUSED_STATE) {
    char label[4] = "x";
    metro_model_set_printer(NULL, NULL, NULL);
    metro_target_batch_all_chains(NULL);
    assert_false(metro_target_dim(NULL) || metro_target_levels(NULL) ||
                 *metro_target_data_notes(NULL) || metro_common_simd(NULL));
    assert_false(metro_levels_find(NULL, NULL, 0) || metro_levels_label(NULL, "a.1", NULL, 4) ||
                 metro_levels_label(NULL, NULL, label, sizeof label) || *label);
    assert_false(metro_nearest_word(NULL, NULL, 0) || metro_nearest_word("a", NULL, 1));
    assert_false(metro_run_result(NULL) || metro_run_draws(NULL) || metro_run_summary(NULL));
    assert_false(metro_summary_size(NULL) || metro_summary_row(NULL, 0) ||
                 metro_summary_chains(NULL) || metro_summary_draws(NULL) ||
                 metro_summary_passes(NULL) || *metro_summary_verdict(NULL));
    assert_null(metro_sample(NULL, NULL, NULL));
}

static int set_up(void **state) {
    data = metro_data_new(NULL);
    target = metro_target_from_callbacks(&(metro_callbacks){1, .log_density = normal}, NULL);
    run = metro_sample(target, &(metro_options){.draws = 4, .discard_draws = true}, NULL);
    return !data || !run || enter_sandbox(state);
}

static int tear_down(void **state) {
    metro_run_free(run);
    metro_target_free(target);
    metro_data_free(data);
    return leave_sandbox(state);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(data_refuse_what_cannot_be_read),
        cmocka_unit_test(models_and_targets_refuse_null),
        cmocka_unit_test(runs_and_summaries_refuse_null),
        cmocka_unit_test(with_no_error_to_fill_null_gives_nothing),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
