/* Stan's JSON data, matrices and points. */
#include "toolchain/sandbox.h"

#include <math.h>

#include "base/arena.h"
#include "io/json/points.h"
#include "metrolane.h"
#include "target/data.h"

static metro_data *read_data(const char *json) {
    write_file("data.json", json);
    metro_data *data = metro_data_new(NULL);
    if (metro_data_read(data, "data.json", &problem))
        fail_test("%s", problem.message);
    return data;
}

static const data_variable *sound(const metro_data *data, const char *name, int rank,
                                  size_t count) {
    const data_variable *variable = data_find(data, name);
    assert_non_null(variable);
    assert_null(variable->fault);
    assert_int_equal(variable->rank, rank);
    assert_int_equal(variable->count, count);
    return variable;
}

static void arrays_keep_their_shape_and_order(UNUSED_STATE) {
    metro_data *data =
        read_data("\xEF\xBB\xBF{\"N\": 3000000000, \"m\": [[1, 2, 3], [4, 5.5, 6e0]],\r\n"
                  "\"one\": [true], \"none\": [], \"rows\": [[], []]}");
    assert_true(sound(data, "N", 0, 1)->values[0] == 3e9);
    const data_variable *m = sound(data, "m", 2, 6);
    assert_true(m->shape[0] == 2 && m->shape[1] == 3 && m->values[2] == 3 && m->values[4] == 5.5);
    assert_string_equal(m->origin, "data.json");
    assert_true(sound(data, "one", 1, 1)->values[0] == 1);
    assert_int_equal(sound(data, "none", 1, 0)->shape[0], 0);
    assert_int_equal(sound(data, "rows", 2, 0)->shape[0], 2);
    metro_data_free(data);
}

static void every_spelling_of_infinity_and_nan_loads(UNUSED_STATE) {
    metro_data *data = read_data(
        "{\"up\": [Infinity, Inf, +inf, \"Infinity\", \"inf\", \"+Inf\"], \"a \\\" NaN\": 1,"
        "\"down\": [-Infinity,-inf,\"-inf\"], \"inf\": [NaN, nan, \"NaN\", 2],\"last\":NaN}");
    for (size_t i = 0; i < 6; i++)
        assert_true(sound(data, "up", 1, 6)->values[i] == INFINITY);
    for (size_t i = 0; i < 3; i++) {
        assert_true(sound(data, "down", 1, 3)->values[i] == -INFINITY);
        assert_true(isnan(sound(data, "inf", 1, 4)->values[i]));
    }
    assert_true(sound(data, "a \" NaN", 0, 1)->values[0] == 1);
    assert_true(isnan(sound(data, "last", 0, 1)->values[0]));
    metro_data_free(data);
}

static void a_faulty_variable_names_its_element_and_spoils_no_other(UNUSED_STATE) {
    const char *const cases[][2] = {
        {"null", "y is null"},
        {"[[1, 2], [3, null]]", "y[2, 2] is null"},
        {"[1, \"2\"]", "y[2] is the text \"2\""},
        {"[[1, 2], [3]]", "y[2] has 1 element, but those before it have 2"},
        {"[[], [3]]", "y[2] has 1 element, but those before it have 0"},
        {"[[1], 2]", "y[2] is a number"},
        {"[1, [2]]", "y[2] is an array"},
        {"[1, -1e999]", "y[2] is -1e999, which is too large"},
        {"{\"z\": [1], \"y\": {}}", "y is an object"},
        {"[[[[[[[[[[[[[1]]]]]]]]]]]]]", "y has more than 12 dimensions"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char json[100];
        format_into(json, sizeof json, "{\"y\": %s, \"z\": [7]}", cases[i][0]);
        metro_data *data = read_data(json);
        assert_contains(data_find(data, "y")->fault, cases[i][1]);
        assert_true(sound(data, "z", 1, 1)->values[0] == 7);
        metro_data_free(data);
    }
}

static void assert_refused(const char *json, const char *words) {
    write_file("data.json", json);
    metro_data *data = metro_data_new(NULL);
    assert_int_equal(metro_data_read(data, "data.json", &problem), METRO_ERROR_DATA);
    assert_contains(problem.message, words);
    assert_int_not_equal(metro_data_read(data, "data.json", NULL), METRO_OK);
    metro_data_free(data);
}

static void a_malformed_file_is_refused_with_line_and_column(UNUSED_STATE) {
    assert_refused("{\"a\": [NaN, 1],\n \"b\": [1,, 2]}", "data.json:2:10: not valid JSON");
    assert_refused("{\"a\": [Infinity Infinity]}", "data.json:1:17: not valid JSON");
    assert_refused("{\"\xC3\xA9\": 1, 'b': 2}", "data.json:1:10: not valid JSON");
    assert_refused("{\"a\": [1, NA]}", "data.json:1:11: not valid JSON");
    assert_refused("{\"a\": 1} {}", "data.json:1:10: not valid JSON");
    assert_refused("{\"a\": [1, 2", "ends too soon");
    assert_refused("{\"a\\", "ends too soon");
    assert_refused("", "is empty");
    assert_refused("[1, 2]", "expected an object");
    assert_refused("7", "expected an object");
    assert_refused("{\"a\": 1,\n\"a\": 1}", "data.json:2:3: the variable 'a' is given twice");
    assert_refused("{\"a\\u0000b\": 1}", "name contains");
}

static void input_past_a_limit_is_refused(UNUSED_STATE) {
    text json = {0};
    text_format(&json, "{\"a\": ");
    for (int i = 0; i < 1000; i++)
        text_format(&json, "[");
    assert_refused(json.chars, "nested more than 100 deep");
    json.length = 0;
    for (int i = 0; i <= 10000; i++)
        text_format(&json, "%c\"%d\": 1", i ? ',' : '{', i);
    assert_refused(json.chars, "limit of 10000 variables");
    text_free(&json);
}

static void a_name_in_two_files_is_refused(UNUSED_STATE) {
    metro_data *data = read_data("{\"a\": 1}");
    write_file("more.json", "{\"a\": 2}");
    assert_int_equal(metro_data_read(data, "more.json", &problem), METRO_ERROR_DATA);
    assert_contains(problem.message, "'a' is given twice, here and in data.json");
    metro_data_free(data);
}

static void a_matrix_must_be_square_finite_and_of_the_right_size(UNUSED_STATE) {
    write_file("a.json", "[[4, 1.8], [1.5, 1]]");
    double *matrix = metro_matrix_read("a.json", 2, NULL);
    assert_true(matrix && matrix[1] == 1.8 && matrix[2] == 1.5);
    free(matrix);
    const char *const cases[][2] = {{"[[1, 0, 0], [0, 1, 0]]", "is 2 x 3, but must be 2 x 2"},
                                    {"[1, 0, 0, 1]", "an array of rows"},
                                    {"{\"A\": [[1, 0], [0, 1]]}", "an array of rows"},
                                    {"[[1, 0], [NaN, 1]]", "matrix[2, 1] is nan"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        write_file("a.json", cases[i][0]);
        assert_null(metro_matrix_read("a.json", 2, &problem));
        assert_contains(problem.message, cases[i][1]);
    }
}

static void points_read_back_from_their_own_output(UNUSED_STATE) {
    write_file("p.json", "{\"note\": {\"points\": 1}, \"points\": [{\"unconstrained\": [0.1, 2]},"
                         "{\"gradient\": [[NaN]], \"unconstrained\": [-Infinity, 4]}]}");
    const double log_densities[] = {-1.5, -INFINITY}, gradients[] = {1, NAN, 3, 4};
    for (int pass = 0; pass < 2; pass++) {
        points list = {.dim = 2};
        assert_int_equal(points_read(&list, "p.json", NULL), METRO_OK);
        char *json = points_to_json(&list, log_densities, gradients, NULL);
        assert_string_equal(json, "{\"points\":[{\"unconstrained\":[0.1,2],\"log_density\":-1.5,"
                                  "\"gradient\":[1,\"NaN\"]},"
                                  "{\"unconstrained\":[\"-Infinity\",4],\"log_density\":\"-"
                                  "Infinity\",\"gradient\":null}]}\n");
        write_file("p.json", json);
        free(json);
        free(list.coordinates.at);
    }
}

static void malformed_points_are_refused(UNUSED_STATE) {
    const char *const cases[][2] = {
        {"{}", "expected the form"},
        {"{\"points\": [[1, 2]]}", "expected the form"},
        {"{\"points\": [{\"unconstrained\": [1, 2]}, {}]}", "expected the form"},
        {"{\"points\": [], \"points\": []}", "given twice"},
        {"{\"points\": [{\"unconstrained\": [1]}]}", "point 1 has 1 unconstrained coordinates"},
        {"{\"points\": [{\"unconstrained\": [[1, 2]]}]}", "point 1: expected a flat array"},
        {"{\"points\": [{\"unconstrained\": [1, null]}]}", "point 1: unconstrained[2] is null"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        points list = {.dim = 2};
        write_file("p.json", cases[i][0]);
        assert_int_equal(points_read(&list, "p.json", &problem), METRO_ERROR_DATA);
        assert_contains(problem.message, cases[i][1]);
        free(list.coordinates.at);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SANDBOXED(arrays_keep_their_shape_and_order),
        SANDBOXED(every_spelling_of_infinity_and_nan_loads),
        SANDBOXED(a_faulty_variable_names_its_element_and_spoils_no_other),
        SANDBOXED(a_malformed_file_is_refused_with_line_and_column),
        SANDBOXED(input_past_a_limit_is_refused),
        SANDBOXED(a_name_in_two_files_is_refused),
        SANDBOXED(a_matrix_must_be_square_finite_and_of_the_right_size),
        SANDBOXED(points_read_back_from_their_own_output),
        SANDBOXED(malformed_points_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
