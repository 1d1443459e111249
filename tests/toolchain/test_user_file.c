#include "toolchain/sandbox.h"

static const char uses_header[] = "#include \"my $n #1.h\"\nint answer(void) { return N; }\n";

static void *try_load(const char *path) {
    text code = {0};
    text inputs = {0};
    metro_status status = build_user_file(path, simd_best(), &code, &inputs, &problem);
    text_free(&inputs);
    void *library = status ? NULL : load_user_code(&code, &problem);
    text_free(&code);
    return library;
}

static void *load(const char *path) {
    void *library = try_load(path);
    if (!library)
        fail_test("%s", problem.message);
    return library;
}

static int answer_of(const char *path) {
    void *library = load(path);
    int answer = call_answer(library);
    dlclose(library);
    return answer;
}

static void assert_refused(const char *path, const char *part) {
    assert_null(try_load(path));
    assert_contains(problem.message, part);
}

static void a_file_can_use_libm_and_the_public_api(UNUSED_STATE) {
    metro_data_free(metro_data_new(NULL)); /* Draws them from the static library. */
    write_file("-my model.c", "#include <math.h>\n#include <metrolane.h>\n"
                              "volatile double five = 5;\n"
                              "int answer(void) { metro_data *data = metro_data_new(NULL);\n"
                              "    int made = data != NULL; metro_data_free(data);\n"
                              "    return made + (int)round(tgamma(five)); }\n");
    assert_int_equal(answer_of("-my model.c"), 25);
    int runs = compiler_runs();
    assert_int_equal(answer_of("-my model.c"), 25);
    assert_int_equal(compiler_runs(), runs);
    assert_int_equal(count_in_cache("scratch", NULL), 0);
}

static void an_edited_header_is_seen_while_the_old_build_is_loaded(UNUSED_STATE) {
    file_path model = folder_file(&sandbox, "model.c");
    write_file("model.c", uses_header);
    write_file("my $n #1.h", "#define N 1\n");
    void *old = load(model.path);
    write_file("my $n #1.h", "#define N 2\n");
    assert_int_equal(answer_of(model.path), 2);
    write_file("my $n #1.h", "#include \"deeper.h\"\n");
    write_file("deeper.h", "#define N 3\n");
    assert_int_equal(answer_of(model.path), 3);
    write_file("deeper.h", "#define N 4\n");
    assert_int_equal(answer_of(model.path), 4);
    assert_int_equal(remove("deeper.h"), 0);
    assert_refused(model.path, "deeper.h");
    assert_int_equal(call_answer(old), 1);
    dlclose(old);
}

static void one_source_in_two_folders_gets_each_folders_header(UNUSED_STATE) {
    assert_int_equal(mkdir("other", S_IRWXU), 0);
    write_file("model.c", uses_header);
    write_file("other/model.c", uses_header);
    write_file("my $n #1.h", "#define N 1\n");
    write_file("other/my $n #1.h", "#define N 2\n");
    assert_int_equal(answer_of("model.c"), 1);
    assert_int_equal(answer_of("other/model.c"), 2);
    assert_int_equal(chdir("other"), 0);
    assert_int_equal(answer_of("model.c"), 2);
}

static void a_header_edited_during_the_build_is_not_cached(UNUSED_STATE) {
    write_file("model.c", uses_header);
    write_file("my $n #1.h", "#define N 1\n");
    use_compiler("[ $(wc -c <runs) != 2 ] || echo '#define N 2' >'my $n #1.h'");
    assert_refused("model.c", "changed while it was being compiled");
    write_file("my $n #1.h", "#define N 1\n");
    assert_int_equal(answer_of("model.c"), 1);
}

static void a_damaged_list_of_inputs_hides_no_edit(UNUSED_STATE) {
    write_file("model.c", uses_header);
    write_file("my $n #1.h", "#define N 1\n");
    assert_int_equal(answer_of("model.c"), 1);
    file_path list;
    assert_int_equal(count_in_cache(".inputs", &list), 1);
    assert_int_equal(truncate(list.path, sizeof "model.c"), 0);
    write_file("my $n #1.h", "#define N 2\n");
    assert_int_equal(answer_of("model.c"), 2);
}

static void errors_name_the_users_file_and_line(UNUSED_STATE) {
    write_file("bad model.c", "#include <metrolane.h>\n\nint answer(void) { return sine(1); }\n");
    assert_refused("bad model.c", "bad model.c:3:");
    assert_int_equal(problem.status, METRO_ERROR_COMPILER);
    write_file("unlinked.c", "int elsewhere(void);\nint answer(void) { return elsewhere(); }\n");
    assert_refused("unlinked.c", "undefined symbol: elsewhere");
    assert_refused("absent.c", "cannot read 'absent.c'");
    assert_refused(".", "not a plain file");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SANDBOXED(a_file_can_use_libm_and_the_public_api),
        SANDBOXED(an_edited_header_is_seen_while_the_old_build_is_loaded),
        SANDBOXED(one_source_in_two_folders_gets_each_folders_header),
        SANDBOXED(a_header_edited_during_the_build_is_not_cached),
        SANDBOXED(a_damaged_list_of_inputs_hides_no_edit),
        SANDBOXED(errors_name_the_users_file_and_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
