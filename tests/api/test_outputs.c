#include <locale.h>
#include <spawn.h>
#include <sys/wait.h>

#include "metrolane.h"
#include "support/models.h"
#include "toolchain/sandbox.h"

static text contents_of(const char *path) {
    text contents = {0};
    assert_int_equal(text_read_file(&contents, path, 5000000, NULL), METRO_OK);
    return contents;
}

static void assert_same_files(const char *one, const char *other) {
    text a = contents_of(one), b = contents_of(other);
    assert_string_equal(a.chars, b.chars);
    text_free(&a);
    text_free(&b);
}

static void assert_file_has(const char *path, const char *part) {
    text contents = contents_of(path);
    assert_non_null(strstr(contents.chars, part));
    text_free(&contents);
}

static void write_outputs(const metro_run *run, const char *html, const char *csv,
                          const char *chains) {
    assert_int_equal(metro_run_report(run, html, &problem), METRO_OK);
    assert_int_equal(metro_run_export(run, METRO_EXPORT_CSV, csv, &problem), METRO_OK);
    assert_int_equal(metro_run_export(run, METRO_EXPORT_STAN_CSV, chains, &problem), METRO_OK);
}

extern char **environ;

static void use_decimal_commas(void) {
    char *const words[] = {"localedef", "-i", "de_DE", "-f", "ISO-8859-1", "./commas", NULL};
    pid_t child;
    assert_int_equal(posix_spawnp(&child, words[0], NULL, NULL, words, environ), 0);
    assert_int_equal(waitpid(child, NULL, 0), child);
    setenv("LOCPATH", ".", 1);
    assert_non_null(setlocale(LC_ALL, "commas"));
    assert_string_equal(localeconv()->decimal_point, ",");
}

static void a_run_in_memory_gives_what_its_folder_does_in_any_locale(UNUSED_STATE) {
    metro_bound bound = {"x", 0.5, 9};
    metro_target *target =
        target_of_model(metro_model_from_formula("-0.75 * x", true, &bound, 1, &problem), &problem);
    metro_run *run = metro_sample(target, &(metro_options){.seed = 1, .draws = 100}, &problem);
    assert_int_equal(metro_run_report(run, NULL, &problem), METRO_ERROR_USAGE);
    assert_int_equal(metro_run_save(run, "run", &problem), METRO_OK);
    metro_run *loaded = metro_run_load("run", NULL, &problem);
    write_outputs(loaded, NULL, "saved.csv", "saved");
    use_decimal_commas();
    write_outputs(run, "live.html", "live.csv", "live");
    assert_non_null(setlocale(LC_ALL, "C"));
    assert_same_files("live.html", "run/report.html");
    assert_same_files("live.csv", "saved.csv");
    assert_same_files("live/chain_8.csv", "saved/chain_8.csv");
    assert_file_has("live.html", "\"exact\":[[0.5");
    assert_file_has("live.html", "0.5 &lt; x &lt; 9");
    metro_run_free(loaded);
    metro_run_free(run);
    metro_target_free(target);
}

static double normal(const double *x, void *user) {
    (void)user;
    return -x[0] * x[0] / 2;
}

static void a_run_can_be_reported_on_its_way(UNUSED_STATE) {
    metro_target *target =
        metro_target_from_callbacks(&(metro_callbacks){.dim = 1, .log_density = normal}, &problem);
    metro_options options = {.seed = 1, .warmup = 100, .draws = 1000};
    metro_run *run = metro_run_new(target, &options, &problem);
    assert_int_equal(metro_run_report(run, "early.html", NULL), METRO_OK);
    assert_file_has("early.html", "\"variables\":[]");
    assert_int_equal(metro_run_export(run, METRO_EXPORT_CSV, "early.csv", NULL), METRO_ERROR_DATA);

    assert_int_equal(metro_run_step(run, 150, &problem), METRO_OK);
    write_outputs(run, "early.html", "early.csv", "early");
    assert_file_has("early.html", "Still running.");
    assert_file_has("early.html", "[\"x.1\",");
    assert_file_has("early.csv", "\n8,50,400,");
    assert_file_has("early/chain_1.csv", "should not be trusted yet");
    metro_run_free(run);
    metro_target_free(target);
}

static void discarded_draws_leave_a_report_and_no_export(UNUSED_STATE) {
    metro_target *target =
        metro_target_from_callbacks(&(metro_callbacks){.dim = 1, .log_density = normal}, &problem);
    metro_options options = {.seed = 1, .draws = 100, .discard_draws = true};
    metro_run *run = metro_sample(target, &options, &problem);
    assert_int_equal(metro_run_report(run, "report.html", &problem), METRO_OK);
    assert_file_has("report.html", "Not judged");
    assert_int_equal(metro_run_export(run, METRO_EXPORT_CSV, "x.csv", &problem), METRO_ERROR_DATA);
    metro_run_free(run);
    metro_target_free(target);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SANDBOXED(a_run_in_memory_gives_what_its_folder_does_in_any_locale),
        SANDBOXED(a_run_can_be_reported_on_its_way),
        SANDBOXED(discarded_draws_leave_a_report_and_no_export),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
