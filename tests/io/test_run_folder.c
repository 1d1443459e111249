#include "toolchain/sandbox.h"

#include <signal.h>
#include <sys/resource.h>

#include "io/folder/draws_file.h"
#include "io/folder/saved_run.h"
#include "io/npy.h"
#include "io/summary/out.h"

enum { DRAWS = 100, CHAINS = 2, COLUMNS = 3, DRAW_BYTES = CHAINS * COLUMNS * sizeof(double) };

static const char *const names[COLUMNS] = {"lp__", "=a,\"b\"", "c"};
static double values[DRAWS][CHAINS * COLUMNS];

static draws_file draws;

static metro_status describe(run_folder *run, metro_outcome outcome, metro_error *error) {
    saved_run facts = {.result = {.outcome = outcome,
                                  .verdict = "As it ended.",
                                  .chains = CHAINS,
                                  .draws = draws.shape.draws,
                                  .column_count = COLUMNS,
                                  .columns = names,
                                  .seed = UINT64_MAX},
                       .command = "no \xFF UTF-8"};
    char *json = run_record_text(&facts, NULL);
    metro_status status = run_folder_put(run, RECORD_FILE, json, strlen(json), error);
    free(json);
    return status;
}

static run_folder *start(const char *path) {
    for (size_t i = 0; i < DRAWS * CHAINS * COLUMNS; i++)
        values[i / (CHAINS * COLUMNS)][i % (CHAINS * COLUMNS)] = (double)(i * i % 101);
    run_folder *run = run_folder_create(path, "model", &problem);
    draws_view shape = {.chains = CHAINS, .columns = COLUMNS};
    draws_file_close(&draws);
    if (!run || draws_file_open(&draws, run, DRAWS_FILE, shape, checksum_new(), &problem) ||
        draws_file_begin(&draws, &problem) || describe(run, METRO_RUNNING, &problem) ||
        run_folder_publish(run, &problem))
        fail_test("%s", problem.message);
    return run;
}

static void save_whole_run(const char *path) {
    run_folder *run = start(path);
    assert_int_equal(draws_file_append(&draws, values[0], DRAWS, NULL), METRO_OK);
    assert_int_equal(describe(run, METRO_CONVERGED, NULL), METRO_OK);
    run_folder_close(run);
}

static void assert_holds(const char *path, size_t count) {
    saved_run saved;
    if (saved_run_read(&saved, path, &problem))
        fail_test("%s", problem.message);
    assert_int_equal(saved.draws.draws, count);
    assert_true(saved.result.seed == UINT64_MAX);
    assert_string_equal(saved.command, "no ? UTF-8");
    assert_memory_equal(saved.draws.values, values, count * DRAW_BYTES);
    assert_string_equal(saved.names[1], names[1]);
    saved_run_free(&saved);
}

static void a_folder_is_readable_after_every_step(UNUSED_STATE) {
    run_folder *run = start("above/run/");
    assert_string_equal(run_folder_path(run), "above/run");
    for (size_t done = 0; done < DRAWS; done += 25) {
        assert_holds("above/run", done);
        assert_int_equal(draws_file_append(&draws, values[done], 25, NULL), METRO_OK);
    }
    assert_int_equal(file_append("above/run/draws.npy", "part of a draw", 14, NULL), METRO_OK);
    assert_holds("above/run", DRAWS);

    metro_summary *summary = metro_summary_of_folder("above/run", NULL);
    assert_false(metro_summary_passes(summary));
    assert_contains(metro_summary_verdict(summary), "has not finished");
    text csv = {0};
    summary_to_csv(summary, &csv);
    metro_summary_free(summary);
    assert_contains(csv.chars,
                    "variable,mean,mcse,sd,q5,q50,q95,ess_bulk,ess_tail,rhat,tau\nlp__,");
    assert_contains(csv.chars, "\n\"'=a,\"\"b\"\"\",");
    text_free(&csv);

    assert_int_equal(describe(run, METRO_CONVERGED, NULL), METRO_OK);
    summary = metro_summary_of_folder("above/run", NULL);
    assert_true(metro_summary_passes(summary));
    assert_string_equal(metro_summary_verdict(summary), "As it ended.");
    metro_summary_free(summary);
    run_folder_close(run);
}

static void nothing_is_overwritten(UNUSED_STATE) {
    save_whole_run(NULL);
    save_whole_run(NULL);
    assert_holds("model-run-2", DRAWS);
    assert_int_equal(mkdir("notes", S_IRWXU), 0);
    write_file("notes/.hidden", "mine");
    const char *const taken[] = {"model-run", "notes", "notes/.hidden", "notes/.hidden/below"};
    for (size_t i = 0; i < COUNT_OF(taken); i++) {
        assert_null(run_folder_create(taken[i], NULL, &problem));
        assert_contains(problem.message, taken[i]);
    }
    assert_holds("model-run", DRAWS);
    assert_int_equal(access("notes/.hidden", F_OK), 0);
}

static void an_abandoned_run_leaves_only_what_it_found(UNUSED_STATE) {
    assert_int_equal(mkdir("mine", S_IRWXU), 0);
    run_folder_abandon(start("mine"));
    run_folder_abandon(start("mine/a/b"));
    assert_int_equal(rmdir("mine"), 0);

    run_folder *run = start("kept");
    assert_int_equal(draws_file_append(&draws, values[0], 1, NULL), METRO_OK);
    run_folder_make_lasting(run);
    run_folder_abandon(run);
    assert_holds("kept", 1);
}

static void a_new_folder_appears_whole_and_for_one_run_only(UNUSED_STATE) {
    run_folder *late = run_folder_create("run", NULL, NULL);
    run_folder *numbered = run_folder_create(NULL, "model", NULL);
    assert_int_equal(access("run", F_OK), -1);
    save_whole_run("run");
    save_whole_run(NULL);
    assert_int_equal(run_folder_publish(late, &problem), METRO_ERROR_FILE);
    assert_contains(problem.message, "'run' is not empty");
    assert_int_equal(run_folder_publish(numbered, NULL), METRO_OK);
    assert_string_equal(run_folder_path(numbered), "model-run-2");
    run_folder_abandon(late);
    run_folder_abandon(numbered);
    assert_holds("run", DRAWS);
    assert_holds("model-run", DRAWS);
}

static void a_full_disk_keeps_whole_draws_and_the_old_record(UNUSED_STATE) {
    run_folder *run = start("run");
    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
    assert_true(signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
    metro_error second;
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){1000, usual.rlim_max});
    metro_status appended = draws_file_append(&draws, values[0], DRAWS, &problem);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){10, usual.rlim_max});
    metro_status described = describe(run, METRO_CONVERGED, &second);
    setrlimit(RLIMIT_FSIZE, &usual);

    assert_true(appended == METRO_ERROR_FILE && described == METRO_ERROR_FILE);
    assert_contains(problem.message, "cannot write 'run/draws.npy': File too large");
    assert_contains(second.message, "cannot write 'run/run.json': File too large");
    assert_holds("run", (1000 - NPY_HEADER_BYTES) / DRAW_BYTES);
    assert_int_equal(describe(run, METRO_INTERRUPTED, NULL), METRO_OK);
    run_folder_close(run);
}

static void assert_damaged(const char *words) {
    assert_null(metro_summary_of_folder("run", &problem));
    assert_contains(problem.message, words);
}

static void a_damaged_record_is_refused(UNUSED_STATE) {
    save_whole_run("run");
#define REST "\"status\": \"converged\", \"chains\": 2, \"columns\": "
    const char *const cases[][2] = {
        {"[]", "there is no \"format\""},
        {"{\"format\": 2}", "this is format 2"},
        {"{\"format\": 1, " REST "[\"a\", 2]}", "array of names"},
        {"{\"format\": 1, " REST "[\"a\", \"b\"]}", "(100, 2, 3), but run.json says (100, 2, 2)"},
        {"{\"format\": 1, \"draws\": 101, " REST "[\"a\", \"b\", \"c\"]}", "says (101, 2, 3)"},
        {"{\"format\": 1, \"columns\": [\"a\"], \"status\": \"fine\"}", "\"status\" is missing or"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        write_file("run/run.json", cases[i][0]);
        assert_damaged(cases[i][1]);
    }
    assert_int_equal(remove("run/run.json"), 0);
    assert_damaged("'run' is not a whole run folder");
}

static void damaged_draws_are_refused(UNUSED_STATE) {
    save_whole_run("run");
    assert_int_equal(truncate("run/draws.npy", NPY_HEADER_BYTES + DRAWS * DRAW_BYTES - 1), 0);
    assert_damaged("shorter than its header says");
    assert_int_equal(truncate("run/draws.npy", 50), 0);
    assert_damaged("header is cut short");
    write_file("run/draws.npy", "");
    assert_damaged("not a NumPy file");

    char header[NPY_HEADER_BYTES];
    npy_write_header((draws_view){NULL, SIZE_MAX / 2 + 1, CHAINS, COLUMNS, NULL}, header);
    assert_int_equal(file_append("run/draws.npy", header, sizeof header, NULL), METRO_OK);
    assert_damaged("shorter than its header says");
    assert_true(remove("run/draws.npy") == 0 && mkfifo("run/draws.npy", S_IRWXU) == 0);
    assert_damaged("is not a file");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SANDBOXED(a_folder_is_readable_after_every_step),
        SANDBOXED(nothing_is_overwritten),
        SANDBOXED(an_abandoned_run_leaves_only_what_it_found),
        SANDBOXED(a_new_folder_appears_whole_and_for_one_run_only),
        SANDBOXED(a_full_disk_keeps_whole_draws_and_the_old_record),
        SANDBOXED(a_damaged_record_is_refused),
        SANDBOXED(damaged_draws_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
