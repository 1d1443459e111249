#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <time.h>

#include "base/arena.h"
#include "base/pool.h"
#include "toolchain/sandbox.h"

static const char seven[] = "int answer(void) { return 7; }";

/* What the unit's function returns, or -1 if it cannot be built. */
static int answer_of(const char *source, const char *flags, simd_level level, metro_error *error) {
    build_unit unit = {.source = source, .flags = flags};
    if (build_units(&unit, 1, level, error))
        return -1;
    int answer = call_answer(unit.handle);
    dlclose(unit.handle);
    return answer;
}

static int build_seven(void) {
    return answer_of(seven, "-O1", SIMD_scalar, &problem);
}

static void a_second_build_runs_no_compiler(UNUSED_STATE) {
    assert_int_equal(build_seven(), 7);
    assert_int_equal(build_seven(), 7);
    assert_int_equal(compiler_runs(), 1);
    assert_int_equal(count_in_cache("metrolane", NULL), 1);
}

static void the_key_covers_source_flags_level_and_compiler(UNUSED_STATE) {
    const char *source = "int answer(void) { return N; }";
    assert_int_equal(answer_of(source, "-DN=1", SIMD_scalar, NULL), 1);
    assert_int_equal(answer_of(source, "-DN=2", SIMD_scalar, NULL), 2);
    assert_int_equal(answer_of("int answer(void) { return N + 1; }", "-DN=2", 0, NULL), 3);
    assert_int_equal(answer_of(source, "-DN=2", simd_best(), NULL), 2);
    assert_int_equal(compiler_runs(), 3 + (simd_best() != SIMD_scalar));
    use_compiler("set -- \"$@\" -UN -DN=4");
    assert_int_equal(answer_of(source, "-DN=2", SIMD_scalar, NULL), 4);
}

static void code_keeps_nan_wraps_integers_and_owns_its_names(UNUSED_STATE) {
    const char *source = "volatile double zero; volatile int top = 2147483647;\n"
                         "__attribute__((noinline)) int rand(void) { return 100; }\n"
                         "int answer(void) { double x = zero / zero; int n = top;\n"
                         "    char bytes[4096]; __builtin_memset(bytes, 3, top % 4096);\n"
                         "    return rand() + 20 * (x != x) + (n + 1 < n) + bytes[top % 9]; }";
    assert_int_equal(answer_of(source, "-O2", simd_best(), &problem), 124);
}

static void units_are_compiled_side_by_side(UNUSED_STATE) {
    /* Neither compiler goes on until both have started. */
    use_compiler("n=0; until [ $(wc -c <runs) -ge 2 ]; do\n"
                 "n=$((n + 1)); [ $n -lt 3000 ] || exit 1; sleep 0.01; done");
    char flags[9][16];
    build_unit units[COUNT_OF(flags)];
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        format_into(flags[i], sizeof flags[i], "-DN=%zu", i);
        units[i] = (build_unit){.source = "int answer(void) { return N; }", .flags = flags[i]};
    }
    assert_int_equal(build_units(units, COUNT_OF(units), SIMD_scalar, &problem), METRO_OK);
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        assert_int_equal(call_answer(units[i].handle), i);
        dlclose(units[i].handle);
    }
}

static const char in_two_objects[] = "int half(void);\n"
                                     "#if OBJECT == 0\n"
                                     "int answer(void) { return 2 * half(); }\n"
                                     "#endif\n"
                                     "#if OBJECT == 1 || !defined(OBJECTS)\n"
                                     "int half(void) { return N; }\n"
                                     "#endif\n";

static void a_unit_is_linked_from_an_object_for_each_processor(UNUSED_STATE) {
    build_unit unit = {.source = in_two_objects, .flags = "-DN=4", .most_objects = 2};
    assert_int_equal(build_units(&unit, 1, SIMD_scalar, &problem), METRO_OK);
    assert_int_equal(call_answer(unit.handle), 8);
    unload_units(&unit, 1);
    assert_int_equal(compiler_runs(), processor_count() > 1 ? 3 : 1);
    assert_int_equal(count_in_cache("metrolane", NULL), 1);

    unit.flags = "-DN=missing_name";
    assert_int_equal(build_units(&unit, 1, SIMD_scalar, &problem), METRO_ERROR_COMPILER);
    assert_contains(problem.message, "missing_name");
    assert_int_equal(count_in_cache("scratch", NULL), 0);
    assert_int_equal(waitpid(-1, NULL, WNOHANG), -1);
}

/* Fails unless the compiler of the unit before has started, or if it has a context. */
static metro_status generate_late(build_unit *unit, metro_error *error) {
    for (int tries = 0; tries < 3000 && !compiler_runs(); tries++)
        nanosleep(&(struct timespec){.tv_nsec = 10000000}, NULL);
    unit->source = seven;
    unit->flags = "";
    return compiler_runs() && !unit->context ? METRO_OK : fail(error, METRO_ERROR_MODEL, "refused");
}

static void a_unit_is_generated_while_the_one_before_is_compiled(UNUSED_STATE) {
    build_unit units[] = {{.source = seven, .flags = "-O1"}, {.generate = generate_late}};
    assert_int_equal(build_units(units, 2, SIMD_scalar, &problem), METRO_OK);
    assert_int_equal(call_answer(units[1].handle), 7);
    unload_units(units, 2);

    units[0].flags = "-O2";
    units[1].context = units;
    assert_int_equal(build_units(units, 2, SIMD_scalar, &problem), METRO_ERROR_MODEL);
    assert_contains(problem.message, "refused");
    assert_null(units[0].handle);
    assert_int_equal(waitpid(-1, NULL, WNOHANG), -1);
}

static void only_gcc_gets_its_own_flags(UNUSED_STATE) {
    static const struct {
        const char *name;
        int answer;
    } compilers[] = {{"gcc", 2},
                     {"x86_64-linux-gnu-gcc-12", 2},
                     {"clang-14", 1},
                     {"gcc-like", 1},
                     {"notgcc", 1}};
    for (size_t i = 0; i < COUNT_OF(compilers); i++) {
        use_compiler("");
        assert_int_equal(rename("cc", compilers[i].name), 0);
        assert_int_equal(symlink(compilers[i].name, "cc"), 0);
        build_unit unit = {
            .source = "int answer(void) { return N; }", .flags = "-DN=1", .gcc_flags = "-DN=2"};
        assert_int_equal(build_units(&unit, 1, SIMD_scalar, &problem), METRO_OK);
        assert_int_equal(call_answer(unit.handle), compilers[i].answer);
        unload_units(&unit, 1);
    }
}

static void a_failure_gives_the_diagnostics_and_leaves_nothing(UNUSED_STATE) {
    build_unit units[] = {{.source = seven, .flags = ""},
                          {.source = "\nint x = missing_name;", .flags = ""}};
    assert_int_equal(build_units(units, 2, SIMD_scalar, &problem), METRO_ERROR_COMPILER);
    assert_contains(problem.message, "model.c:2:");
    assert_contains(problem.message, "missing_name");
    assert_null(units[0].handle);
    assert_int_equal(count_in_cache("scratch", NULL), 0);
    assert_int_equal(waitpid(-1, NULL, WNOHANG), -1);
}

static void long_diagnostics_keep_their_beginning(UNUSED_STATE) {
    use_compiler("echo the first line; seq 20000; exit 1");
    assert_int_equal(build_seven(), -1);
    assert_contains(problem.message, "the first line");
}

static void a_missing_compiler_is_explained(UNUSED_STATE) {
    setenv("METROLANE_CC", "no-such-compiler", 1);
    assert_int_equal(build_seven(), -1);
    assert_contains(problem.message, "METROLANE_CC is 'no-such-compiler'");

    text path = {0};
    text_format(&path, "%s", getenv("PATH"));
    unsetenv("METROLANE_CC");
    setenv("PATH", "/nowhere::/nor/here", 1);
    int answer = build_seven();
    setenv("PATH", path.chars, 1);
    text_free(&path);
    assert_int_equal(answer, -1);
    assert_int_equal(problem.status, METRO_ERROR_COMPILER);
    assert_contains(problem.message, "apt install gcc");
    assert_int_equal(build_seven(), 7);
}

static void zig_is_run_as_zig_cc(UNUSED_STATE) {
    unsetenv("ZIG_GLOBAL_CACHE_DIR");
    use_compiler("[ \"$1 $2\" = 'cc -mcpu=baseline' ] || exit 1\nshift 2\n"
                 "mkdir \"$ZIG_GLOBAL_CACHE_DIR\"");
    assert_int_equal(rename("cc", "zig"), 0);
    setenv("METROLANE_CC", folder_file(&sandbox, "zig").path, 1);
    assert_int_equal(build_seven(), 7);
    assert_int_equal(compiler_runs(), 1);
    assert_int_equal(count_in_cache("metrolane-zig", NULL), 1);
}

static void a_host_may_ignore_its_children(UNUSED_STATE) {
    (void)signal(SIGCHLD, SIG_IGN);
    int good = build_seven(), bad = answer_of("nonsense", "", SIMD_scalar, &problem);
    (void)signal(SIGCHLD, SIG_DFL);
    assert_int_equal(good, 7);
    assert_int_equal(bad, -1);
    assert_contains(problem.message, "nonsense");
}

static void a_damaged_entry_is_built_again(UNUSED_STATE) {
    assert_int_equal(build_seven(), 7);
    file_path entry;
    assert_int_equal(count_in_cache(".so", &entry), 1);
    const off_t lengths[] = {0, 16, 1000, 5000};
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        assert_int_equal(truncate(entry.path, lengths[i]), 0);
        assert_int_equal(build_seven(), 7);
    }
    int file = open(entry.path, O_WRONLY);
    assert_int_equal(pwrite(file, "\xff\xff\xff\xff", 4, 4096), 4);
    close(file);
    assert_int_equal(build_seven(), 7);
    assert_int_equal(compiler_runs(), 6);
}

enum { RIVALS = 4 };

/* Builds the same three units as its rivals do. Returns NULL if all were right. */
static void *compete(void *failure) {
    for (int n = 0; n < 3; n++) {
        char flags[16];
        format_into(flags, sizeof flags, "-DN=%d", n);
        if (answer_of("int answer(void) { return N; }", flags, SIMD_scalar, NULL) != n)
            return failure;
    }
    return NULL;
}

static bool threads_compete(void) {
    pthread_t threads[RIVALS];
    bool right = true;
    for (int i = 0; i < RIVALS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, compete, &right), 0);
    for (int i = 0; i < RIVALS; i++) {
        void *failure;
        right &= pthread_join(threads[i], &failure) == 0 && !failure;
    }
    return right;
}

static void threads_and_processes_share_one_cache(UNUSED_STATE) {
    for (int i = 1; i < RIVALS; i++) {
        if (fork() == 0)
            _exit(!threads_compete());
    }
    assert_true(threads_compete());
    for (int i = 1, outcome; i < RIVALS; i++) {
        assert_true(wait(&outcome) > 0);
        assert_int_equal(outcome, 0);
    }
    assert_int_equal(count_in_cache("metrolane", NULL), 3);
}

static void a_killed_compiler_is_reported(UNUSED_STATE) {
    use_compiler("[ $(wc -c <runs) -gt 1 ] || { echo half >\"$TMPDIR/output\"; kill -9 $$; }");
    assert_int_equal(build_seven(), -1);
    assert_contains(problem.message, "signal 9");
    assert_int_equal(build_seven(), 7);
}

static void a_build_killed_at_any_moment_does_no_harm(UNUSED_STATE) {
    for (int n = 0; n < 12; n++) {
        char source[64];
        format_into(source, sizeof source, "int answer(void) { return %d; }", n);
        pid_t builder = fork();
        if (builder == 0)
            _exit(setpgid(0, 0) || answer_of(source, "", SIMD_scalar, NULL) != n);
        assert_true(builder > 0);
        setpgid(builder, builder);
        nanosleep(&(struct timespec){.tv_nsec = n * 3000000L}, NULL);
        kill(-builder, SIGKILL);
        assert_int_equal(waitpid(builder, NULL, 0), builder);
        assert_int_equal(answer_of(source, "", SIMD_scalar, &problem), n);
    }
}

static void what_a_killed_build_leaves_is_cleared_once_stale(UNUSED_STATE) {
    use_compiler("kill -9 $PPID; exit");
    if (fork() == 0)
        _exit(build_seven());
    assert_true(wait(NULL) > 0);
    use_compiler("");
    file_path left;
    assert_int_equal(build_seven(), 7);
    assert_int_equal(count_in_cache("scratch", &left), 1);
    struct timespec long_ago[2] = {{.tv_sec = time(NULL) - SCRATCH_MAX_SECONDS - 60}};
    long_ago[1] = long_ago[0];
    assert_int_equal(utimensat(AT_FDCWD, left.path, long_ago, 0), 0);
    assert_int_equal(answer_of(seven, "-O2", SIMD_scalar, NULL), 7);
    assert_int_equal(count_in_cache("scratch", NULL), 0);
}

#ifdef METRO_SANITIZE
static void sanitizers_reach_generated_code(UNUSED_STATE) {
    use_compiler("echo \"$@\" >arguments");
    assert_int_equal(build_seven(), 7);
    text arguments = {0};
    assert_int_equal(text_read_file(&arguments, "arguments", 1 << 16, NULL), METRO_OK);
    assert_contains(arguments.chars, "-fsanitize=" METRO_SANITIZE);
    text_free(&arguments);
}
#endif

int main(void) {
    const struct CMUnitTest tests[] = {
        SANDBOXED(a_second_build_runs_no_compiler),
        SANDBOXED(the_key_covers_source_flags_level_and_compiler),
        SANDBOXED(code_keeps_nan_wraps_integers_and_owns_its_names),
        SANDBOXED(units_are_compiled_side_by_side),
        SANDBOXED(a_unit_is_linked_from_an_object_for_each_processor),
        SANDBOXED(a_unit_is_generated_while_the_one_before_is_compiled),
        SANDBOXED(only_gcc_gets_its_own_flags),
        SANDBOXED(a_failure_gives_the_diagnostics_and_leaves_nothing),
        SANDBOXED(long_diagnostics_keep_their_beginning),
        SANDBOXED(a_missing_compiler_is_explained),
        SANDBOXED(zig_is_run_as_zig_cc),
        SANDBOXED(a_host_may_ignore_its_children),
        SANDBOXED(a_damaged_entry_is_built_again),
        SANDBOXED(threads_and_processes_share_one_cache),
        SANDBOXED(a_killed_compiler_is_reported),
        SANDBOXED(a_build_killed_at_any_moment_does_no_harm),
        SANDBOXED(what_a_killed_build_leaves_is_cleared_once_stale),
#ifdef METRO_SANITIZE
        SANDBOXED(sanitizers_reach_generated_code),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
