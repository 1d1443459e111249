/* Tables and arrays in memory, levels, and the readers under a host's locale and on spoilt files.
 */
#include "toolchain/sandbox.h"

#include <locale.h>
#include <math.h>
#include <spawn.h>
#include <sys/wait.h>

#include "io/data/plan.h"
#include "io/folder/levels_json.h"
#include "io/json/in.h"
#include "io/reals.h"

extern char **environ;

static const char GROUPS[] = "data { int N; int J; array[N] int<upper=J> g; vector[N] y; }"
                             "transformed data { print(g, y); } parameters { matrix[2, J] a; }";

static void keep_lines(const char *lines, void *printed) {
    text_format(printed, "%s", lines);
}

static metro_target *bind_table(const metro_column columns[2], text *printed) {
    metro_model *model = metro_model_from_stan(GROUPS, NULL, &problem);
    metro_data *data = metro_data_new(NULL);
    assert_non_null(model);
    metro_model_set_printer(model, keep_lines, printed);
    assert_int_equal(metro_data_add_table(data, "frame", columns, 2, NULL), METRO_OK);
    metro_target *target = metro_target_from_model(model, data, 0, &problem);
    metro_data_free(data);
    metro_model_free(model);
    return target;
}

static void assert_label(const metro_levels *levels, const char *column, size_t size,
                         const char *expected) {
    char label[64];
    assert_int_equal(metro_levels_label(levels, column, label, size), *expected != '\0');
    assert_string_equal(label, expected);
}

static void categories_that_are_numbers_do_not_become_counts(UNUSED_STATE) {
    const char *const labels[] = {"10", "20"};
    const int8_t codes[] = {0, 1};
    const size_t rows = 2;
    metro_column column = {"k", {codes, "|i1", 1, &rows, NULL, false}, labels, 2, true};
    metro_data *data = metro_data_new(NULL);
    assert_int_equal(metro_data_add_table(data, "frame", &column, 1, NULL), METRO_OK);
    write_file("counts.stan", "data { int N; array[N] int<lower=0> k; }");
    assert_int_not_equal(metro_check_stan_file("counts.stan", data, &problem), METRO_OK);
    assert_contains(problem.message, "row 1 of column 'k' is '10'");
    metro_data_free(data);
}

static void a_table_in_memory_is_coded_and_labelled(UNUSED_STATE) {
    const char *const labels[] = {"low", "unused", "h\u00F6gh"};
    int8_t codes[] = {0, 2, 0};
    float y[] = {3, -1, 2.5F, -1, 1};
    const size_t rows = 3;
    metro_column columns[] = {{"g", {codes, "|i1", 1, &rows, NULL, false}, labels, 3, false},
                              {.name = "y", {y + 4, "<f4", 1, &rows, &(ptrdiff_t){-8}, false}}};
    text printed = {0};
    metro_target_free(bind_table(columns, &printed));
    columns[0].keep_order = true;
    metro_target *target = bind_table(columns, &printed);
    assert_string_equal(printed.chars, "[2,1,2][1,2.5,3]\n[1,3,1][1,2.5,3]\n");
    assert_contains(metro_target_data_notes(target), "g has 3 levels: 1 = low, 2 = unused");

    char *json = levels_to_json(metro_target_levels(target), NULL);
    write_file(LEVELS_FILE, json);
    metro_levels *levels = metro_levels_of_folder(".", NULL);
    assert_label(levels, "a.2.1", 64, "low");
    assert_label(levels, "a[1,3]", 64, labels[2]);
    assert_label(levels, "a.1.3", 3, "h");
    assert_label(levels, "a.1.4", 64, "");
    assert_label(levels, "aa.1.1", 64, "");
    assert_label(NULL, "a.1.1", 64, "");
    assert_int_equal(metro_levels_find(levels, "g", -1)->count, 3);
    assert_null(metro_levels_find(levels, "a", 0));

    codes[1] = -1;
    y[0] = NAN;
    assert_null(bind_table(columns, &printed));
    assert_contains(problem.message, "frame: row 2 of column 'g' is missing");
    assert_contains(problem.message, "frame: row 3 of column 'y' is missing");
    metro_levels_free(levels);
    metro_target_free(target);
    text_free(&printed);
    free(json);
}

static void calls_about_tables_refuse_wrong_arguments(UNUSED_STATE) {
    const size_t rows = 1;
    metro_column column = {.name = "y", .values = {&(double){1}, "<f8", 1, &rows, NULL, false}};
    metro_data *data = metro_data_new(NULL);
    assert_int_equal(metro_data_mark_unordered(data, 0, &problem), METRO_ERROR_USAGE);
    assert_int_equal(metro_data_set_indexed(data, "y", &column, 1, 1, &problem), METRO_ERROR_USAGE);
    assert_contains(problem.message, "'y' has no column beside its index");
    assert_int_equal(metro_data_add_table(data, "t", NULL, 1, &problem), METRO_ERROR_USAGE);
    assert_contains(problem.message, "metro_data_add_table: columns is NULL");
    metro_data_free(data);
}

static void a_view_is_copied_unless_it_lasts_and_fits(UNUSED_STATE) {
    const double values[] = {1, 2, 3, 4, 5, 6};
    metro_data *data = metro_data_new(NULL);
    metro_view view = {values, "<f8", 2, (size_t[]){2, 3}, NULL, true};
    metro_array array;
    assert_int_equal(metro_data_set_view(data, "rows", &view, NULL), METRO_OK);
    view.strides = (ptrdiff_t[]){8, 16};
    assert_int_equal(metro_data_set_view(data, "columns", &view, NULL), METRO_OK);
    assert_int_equal(metro_data_get(data, "rows", &array, NULL), METRO_OK);
    assert_ptr_equal(array.values, values);
    assert_int_equal(metro_data_get(data, "columns", &array, NULL), METRO_OK);
    assert_memory_equal(array.values, ((double[]){1, 3, 5, 2, 4, 6}), sizeof values);
    metro_data_free(data);
}

/* A locale of our own, since the machine may have none with a decimal comma. */
static void use_decimal_comma(void) {
    write_file("map", "<code_set_name> ANSI_X3.4-1968\n<escape_char> /\nCHARMAP\n"
                      "<U0000>..<U007F> /x00\nEND CHARMAP\n");
    write_file("source", "LC_NUMERIC\ndecimal_point \"<U002C>\"\nthousands_sep \"<U002E>\"\n"
                         "grouping 3\nEND LC_NUMERIC\n");
    char *words[] = {"localedef", "--quiet",  "-c",      "-f", "./map",
                     "-i",        "./source", "./comma", NULL};
    pid_t child;
    if (posix_spawnp(&child, words[0], NULL, NULL, words, environ))
        skip();
    waitpid(child, NULL, 0);
    setenv("LOCPATH", sandbox.path, 1);
    assert_non_null(setlocale(LC_NUMERIC, "comma"));
    unsetenv("LOCPATH");
    assert_string_equal(localeconv()->decimal_point, ",");
}

enum { DRAWS = 500 };

static void draw_from(const char *path, const char *cache, double draws[DRAWS]) {
    setenv("METROLANE_CACHE", folder_file(&sandbox, cache).path, 1);
    metro_model *model = metro_model_from_stan(
        "data { real m; } parameters { real x; } model { x ~ normal(m, 0.25); }", NULL, NULL);
    metro_data *data = metro_data_new(NULL);
    assert_int_equal(metro_data_read(data, path, NULL), METRO_OK);
    metro_target *target = metro_target_from_model(model, data, 0, NULL);
    metro_run *run = metro_sample(target, &(metro_options){.seed = 1, .draws = DRAWS}, NULL);
    const metro_statistics *x = metro_summary_row(metro_run_summary(run), 1);
    assert_near(x->mean, 2.75, 5 * x->mcse);
    assert_near(x->sd, 0.25, 5 * x->mcse);
    char *table = metro_summary_to_text(metro_run_summary(run), NULL, NULL);
    assert_contains(table, " 2.7");
    memcpy(draws, metro_run_draws(run), DRAWS * sizeof *draws);
    free(table);
    metro_run_free(run);
    metro_target_free(target);
    metro_data_free(data);
    metro_model_free(model);
}

static void the_hosts_decimal_comma_changes_no_draw(UNUSED_STATE) {
    double plain[DRAWS], foreign[DRAWS];
    write_file("m.json", "{\"m\": 2.750000000000000000000001}");
    write_file("m.csv", "m\n\"2,75\"\n");
    draw_from("m.json", "cache", plain);
    use_decimal_comma();
    draw_from("m.json", "other", foreign);
    assert_memory_equal(plain, foreign, sizeof plain);
    draw_from("m.csv", "other", foreign);
    assert_memory_equal(plain, foreign, sizeof plain);
    assert_non_null(setlocale(LC_NUMERIC, "C"));
}

static size_t pick(size_t count) {
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (state >> 33) % count;
}

/* Slips of the hand: a few characters are lost, added or changed. */
static void spoil(char *to, const char *from, const char *alphabet) {
    size_t length = strlen(from), slips = 1 + pick(4);
    for (; *from; from++) {
        size_t slip = pick(length) < slips ? 1 + pick(3) : 0;
        if (slip & 1)
            *to++ = alphabet[pick(strlen(alphabet))];
        if (slip < 2)
            *to++ = *from;
    }
    *to = '\0';
}

static metro_status record_event(void *list, const json_event *event, metro_error *error) {
    (void)error;
    for (size_t i = 0; i < (event->kind == JSON_RUN ? event->length : 1); i++) {
        reals_push(list, event->kind == JSON_RUN ? JSON_NUMBER : event->kind);
        reals_push(list, (double)event->depth);
        reals_push(list, event->kind == JSON_RUN ? event->run[i] : event->number);
    }
    return METRO_OK;
}

static void runs_of_numbers_are_read_as_yajl_reads_them(UNUSED_STATE) {
    int valid = 0;
    for (int trial = 0; trial < 20000; trial++) {
        char json[200];
        spoil(json, "{\"a\": [[1, -2.5e1,30],[4,5], [0.5]], \"b\": [7,80, 9]}", "[],.-+e01 \"");
        source file = {.path = "a", .start = json, .end = json + strlen(json)};
        reals slow = {0}, quick = {0};
        metro_status status = json_parse(&file, false, record_event, &slow, NULL);
        assert_int_equal(json_parse(&file, true, record_event, &quick, NULL), status);
        if (!status) {
            assert_int_equal(quick.count, slow.count);
            assert_memory_equal(quick.at, slow.at, slow.count * sizeof *slow.at);
        }
        valid += !status;
        free(slow.at);
        free(quick.at);
    }
    assert_in_range(valid, 1000, 19000);
}

/* Returns whether the data suited the needs. */
static bool check_plan(const metro_data *data) {
    enum { N, J, G, U, X, COUNT };
    data_need needs[COUNT] = {{"N", .is_size = true},
                              {"J", .is_size = true},
                              {"g", .rank = 1, .sizes = {N}, .is_code = true},
                              {"u", .rank = 1, .sizes = {J}},
                              {"x", .rank = 2, .sizes = {N, NO_NEED}}};
    for (int k = 0; k < COUNT; k++) {
        needs[k].is_data = true;
        needs[k].is_integer = k <= G;
        needs[k].counter = k == G ? J : NO_NEED;
        for (int d = needs[k].rank; d < MAX_RANK; d++)
            needs[k].sizes[d] = NO_NEED;
    }
    metro_levels *levels = NULL;
    data_plan plan = {.data = data, .needs = needs, .count = COUNT, .levels = &levels};
    assert_int_equal(plan_make(&plan, NULL), METRO_OK);
    bool suits = true;
    for (const data_source *supply = plan.sources; supply < plan.sources + COUNT; supply++) {
        suits = suits && supply->is_given && !supply->fault;
        double values[64];
        if (suits)
            source_copy(supply, values);
        for (size_t i = 0; suits && i < supply->count; i++)
            assert_false(isnan(values[i]));
    }
    plan_free(&plan);
    metro_levels_free(levels);
    return suits;
}

static void a_spoilt_table_gives_numbers_or_a_message(UNUSED_STATE) {
    const char *const samples[] = {"Title\ng,u,x1,x2\n\"a b\",1.5,2,3\nc,4,5,6\n\na b,1.5,7,8\n",
                                   "g;u;x1\r\n1;0,5;2\r\n2;3;TRUE\r\n", "g u x\n\"1\" 2 3 4\n"};
    int suited = 0;
    for (size_t trial = 0; trial < 3000; trial++) {
        char csv[200];
        spoil(csv, samples[trial % COUNT_OF(samples)], ",;\t \"\n\r#.-0g\xC2\xA0\xCC");
        write_file("a.csv", csv);
        metro_data *data = metro_data_new(NULL);
        if (metro_data_read(data, "a.csv", &problem))
            assert_contains(problem.message, "a.csv:");
        else
            suited += check_plan(data);
        metro_data_free(data);
    }
    assert_in_range(suited, 200, 2500);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SANDBOXED(a_table_in_memory_is_coded_and_labelled),
        SANDBOXED(categories_that_are_numbers_do_not_become_counts),
        cmocka_unit_test(calls_about_tables_refuse_wrong_arguments),
        cmocka_unit_test(a_view_is_copied_unless_it_lasts_and_fits),
        SANDBOXED(the_hosts_decimal_comma_changes_no_draw),
        cmocka_unit_test(runs_of_numbers_are_read_as_yajl_reads_them),
        SANDBOXED(a_spoilt_table_gives_numbers_or_a_message),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
