/* Each job is run with each of its requests for memory or a thread refused in turn, and at every
 * third with all later ones too. It must give the usual result, or say that memory ran out and
 * leave nothing half made. The sanitizers look for leaks. */
#define _GNU_SOURCE /* NOLINT: for RTLD_NEXT. */
#include <fcntl.h>

#include "api/scarcity.h"
#include "base/arena.h"
#include "base/try.h"
#include "io/folder/checksum.h"
#include "toolchain/sandbox.h"

#define NEED(object) TRY((object) ? METRO_OK : problem.status)

/* What a job has made, and a digest of its results. */
typedef struct job {
    metro_data *data;
    metro_model *model;
    metro_target *target;
    metro_run *run;
    metro_summary *summary;
    uint64_t digest;
} job;

/* Hundreds of folders are resumed, and none is worth the wait for the device. */
int fdatasync(int fildes) {
    (void)fildes;
    return 0;
}

static void take_in(job *j, const void *bytes, size_t size) {
    j->digest = 31 * j->digest + checksum_of(bytes, size);
}

static metro_status take_text(job *j, char *chars) {
    NEED(chars);
    take_in(j, chars, strlen(chars));
    free(chars);
    return METRO_OK;
}

static void take_file(job *j, const char *path) {
    char piece[4096];
    int file = open(path, O_RDONLY | O_CLOEXEC);
    for (ssize_t got; file >= 0 && (got = read(file, piece, sizeof piece)) > 0;)
        take_in(j, piece, (size_t)got);
    if (file >= 0)
        close(file);
}

static metro_status take_run(job *j) {
    NEED(j->run);
    TRY(metro_run_finish(j->run, &problem));
    const metro_result *result = metro_run_result(j->run);
    take_in(j, metro_run_draws(j->run),
            result->draws * result->chains * result->column_count * sizeof(double));
    take_in(j, result->verdict, strlen(result->verdict));
    take_in(j, result->notes, strlen(result->notes));
    return METRO_OK;
}

static bool is_anything_half_made(void) {
    DIR *listing = opendir("out");
    bool found = false;
    for (const struct dirent *entry; listing && !found && (entry = readdir(listing));)
        found = strstr(entry->d_name, "starting") || strstr(entry->d_name, "partial");
    if (listing)
        closedir(listing);
    return found;
}

static int lowest_free_descriptor(void) {
    int file = dup(STDERR_FILENO);
    close(file);
    return file;
}

typedef struct trial {
    void (*prepare)(void); /* Optional. Nothing is refused to it. */
    metro_status (*work)(job *j);
} trial;

static metro_status attempt(trial t, size_t first, size_t last, uint64_t *digest) {
    (void)nftw("out", remove_item, 8, FTW_DEPTH | FTW_PHYS);
    assert_int_equal(mkdir("out", S_IRWXU), 0);
    if (t.prepare)
        t.prepare();
    int descriptor = lowest_free_descriptor();
    job j = {0};
    problem = (metro_error){0};
    scarcity = (__typeof__(scarcity)){0, first, last};
    metro_status status = t.work(&j);
    metro_summary_free(j.summary);
    metro_run_free(j.run);
    metro_target_free(j.target);
    metro_model_free(j.model);
    metro_data_free(j.data);
    scarcity.last = 0;
    assert_int_equal(lowest_free_descriptor(), descriptor);
    *digest = j.digest;
    return status;
}

/* The dynamic loader tells of its failures in words alone. */
static bool is_in_order(metro_status status, bool is_usual) {
    if (status == METRO_ERROR_COMPILER)
        return strstr(problem.message, "cannot load the compiled model");
    return status ? status == METRO_ERROR_MEMORY && problem.status == status : is_usual;
}

/* Returns whether the job ran out. */
static bool try_refusing(const char *name, trial t, size_t first, size_t last, uint64_t usual) {
    uint64_t digest;
    metro_status status = attempt(t, first, last, &digest);
    if (!is_in_order(status, digest == usual) || is_anything_half_made())
        fail_test("%s, refusing request %zu%s: status %d, %s", name, first,
                  last > first ? " and the rest" : "", status,
                  status ? problem.message : "no error");
    return status;
}

static void starve(const char *name, trial t) {
    uint64_t usual;
    for (int warming = 0; warming < 2; warming++) {
        if (attempt(t, 0, 0, &usual))
            fail_test("%s: %s", name, problem.message);
    }
    size_t requests = scarcity.requests, failures = 0;
    for (size_t n = 1; n <= requests; n++) {
        failures += try_refusing(name, t, n, n, usual);
        if (n % 3 == 0)
            try_refusing(name, t, n, SIZE_MAX, usual);
    }
    print_message("%s: %zu of %zu requests were needed\n", name, failures, requests);
    assert_true(failures > 0);
}

static const char PROGRAM[] =
    "data { int N; int J; int K; real s; vector[N] y; matrix[N, K] X; vector[J] u;\n"
    "       array[N] int<lower=1, upper=J> city; array[N] int kind; vector[2] w; }\n"
    "parameters { vector[J] a; vector[K] b; }\n"
    "model { a ~ normal(u, s); b ~ normal(w, kind[2]); y ~ normal(a[city] + X * b, 1); }\n"
    "generated quantities { real next = normal_rng(a[1], 1); }\n";

static metro_model *model;
static metro_target *grouped;
static metro_options chosen;

static metro_status read_data(job *j) {
    static const char *const labels[] = {"Z\u00FCrich", "NA"};
    const metro_column groups[] = {
        {"city", {(int32_t[]){1, 0}, "<i4", 1, &(size_t){2}, .lasts = false}, labels, 2, false},
        {"u", {(float[]){1, 2}, "<f4", 1, &(size_t){2}, .lasts = false}, .labels = NULL}};
    NEED(j->data = metro_data_new(&problem));
    TRY(metro_data_read(j->data, "a.csv", &problem));
    TRY(metro_data_read(j->data, "b.json", &problem));
    TRY(metro_data_read_array(j->data, "w", "w.npy", &problem));
    TRY(metro_data_add_table(j->data, "groups", groups, 2, &problem));
    TRY(metro_data_assign(j->data, "s", "2", &problem));
    TRY(metro_data_use_columns(j->data, "X", (const char *[]){"1", "x*"}, 2, &problem));
    TRY(metro_data_use_levels(j->data, "city", (const char *[]){"NA", "..."}, 2, &problem));
    TRY(metro_data_use_levels(j->data, "kind", (const char *[]){"..."}, 1, &problem));
    NEED(j->target = metro_target_from_model(model, j->data, 1, &problem));
    const char *notes = metro_target_data_notes(j->target);
    take_in(j, notes, strlen(notes));
    return take_text(j, metro_points_evaluate(j->target, "points.json", &problem));
}

static void data_are_read(UNUSED_STATE) {
    starve("data", (trial){.work = read_data});
}

/* A comment makes the source new, though its code is in the cache. */
static void change_comment(void) {
    static int count;
    char source[sizeof PROGRAM + 32];
    format_into(source, sizeof source, "%s// %d", PROGRAM, count++);
    write_file("model.stan", source);
}

static metro_status compile_stan(job *j) {
    NEED(j->model = metro_model_from_stan_file("model.stan", &problem));
    return METRO_OK;
}

static metro_status sample_formula(job *j) {
    NEED(j->model =
             metro_model_from_formula("exp(-x)", false, &(metro_bound){"x", 0, 9}, 1, &problem));
    NEED(j->target = metro_target_from_model(j->model, NULL, 1, &problem));
    j->run = metro_run_new(j->target, &(metro_options){.seed = 1, .draws = 20, .output = "out/run"},
                           &problem);
    return take_run(j);
}

static metro_status bind_c_file(job *j) {
    NEED(j->model = metro_model_from_c_file("model.c", &problem));
    NEED(j->data = metro_data_new(&problem));
    TRY(metro_data_read(j->data, "a.csv", &problem));
    NEED(j->target = metro_target_from_model(j->model, j->data, 1, &problem));
    take_in(j, &(size_t){metro_target_dim(j->target)}, sizeof(size_t));
    return METRO_OK;
}

static void models_are_compiled(UNUSED_STATE) {
    write_file("model.c", "#include <metrolane.h>\n"
                          "static double f(const double *x, void *user) { return -*x * *x; }\n"
                          "metro_status metro_define_target(const metro_data *data,\n"
                          "        metro_callbacks *callbacks, metro_error *error) {\n"
                          "    metro_array y = {.count = 1};\n"
                          "    metro_data_get(data, \"y\", &y, NULL);\n"
                          "    *callbacks = (metro_callbacks){y.count, .log_density = f};\n"
                          "    return METRO_OK; }\n");
    starve("Stan", (trial){change_comment, compile_stan});
    starve("formula", (trial){.work = sample_formula});
    starve("C", (trial){.work = bind_c_file});
}

static void two_normals(size_t count, const double *x, double *log_densities, double *gradients,
                        void *user) {
    (void)user;
    for (size_t i = 0; i < 2 * count; i++) {
        log_densities[i / 2] = (i % 2 ? log_densities[i / 2] : 0) - x[i] * x[i] / 2;
        if (gradients)
            gradients[i] = -x[i];
    }
}

static metro_status sample_callbacks(job *j) {
    metro_callbacks callbacks = {2, (const char *[]){"a", "b"}, .batch = two_normals,
                                 .batch_has_gradient = true, .thread_safe = true};
    NEED(j->target = metro_target_from_callbacks(&callbacks, &problem));
    if (chosen.threads == 1)
        metro_target_batch_all_chains(j->target);
    j->run = metro_run_new(j->target, &chosen, &problem);
    return take_run(j);
}

static void every_sampler_runs(UNUSED_STATE) {
    for (metro_sampler sampler = METRO_SAMPLER_METROPOLIS; metro_sampler_name(sampler); sampler++) {
        chosen = (metro_options){sampler,     .step = sampler == METRO_SAMPLER_ULA ? 0.1 : 0,
                                 .chains = 4, .warmup = 60,
                                 .draws = 20, .seed = 1};
        if (sampler != METRO_SAMPLER_MH)
            starve(metro_sampler_name(sampler), (trial){.work = sample_callbacks});
    }
    chosen = (metro_options){.seed = 1, .ess = 200, .precondition = METRO_PRECONDITION_LOWRANK};
    starve("to an ESS", (trial){.work = sample_callbacks});
    chosen = (metro_options){.temper = true, .chains = 1, .warmup = 80, .draws = 20, .seed = 1};
    starve("tempering", (trial){.work = sample_callbacks});
    for (size_t threads = 1; threads <= 3; threads += 2) {
        chosen = (metro_options){.chains = 24,
                                 .warmup = 30,
                                 .draws = 200,
                                 .threads = threads,
                                 .seed = 1,
                                 .init = METRO_INIT_MODE,
                                 .matrix_file = "matrix.json"};
        starve(threads == 1 ? "batches" : "threads", (trial){.work = sample_callbacks});
    }
}

static metro_status sample_stan(job *j) {
    metro_options options = {.seed = 1, .draws = 20, .init_file = "init.json", .output = "out/run"};
    j->run = metro_run_new_saving(grouped, &options, &(metro_saving){"a", "a command"}, &problem);
    TRY(take_run(j));
    take_file(j, "out/run/run.json");
    return METRO_OK;
}

static metro_status find_likelihood(job *j) {
    j->run = metro_run_new(grouped, &(metro_options){.seed = 1, .chains = 1, .draws = 4}, &problem);
    TRY(take_run(j));
    double values[4 * 3];
    TRY(metro_run_log_likelihood(j->run, grouped, &(size_t){0}, values, &problem));
    take_in(j, values, sizeof values);
    return METRO_OK;
}

static void a_model_is_sampled(UNUSED_STATE) {
    starve("a folder", (trial){.work = sample_stan});
    starve("likelihood", (trial){.work = find_likelihood});
}

static void make_run(void) {
    metro_options options = {
        .seed = 1, .chains = 2, .warmup = 40, .draws = 20, .output = "out/run"};
    metro_run *run = metro_run_new_saving(grouped, &options, &(metro_saving){"a", NULL}, &problem);
    assert_int_equal(metro_run_finish(run, &problem), METRO_OK);
    metro_run_free(run);
}

static metro_status write_outputs(job *j) {
    NEED(j->summary = metro_summary_of_folder("out/run", &problem));
    TRY(take_text(j, metro_summary_to_text(j->summary, NULL, &problem)));
    NEED(j->run = metro_run_load("out/run", NULL, &problem));
    TRY(metro_run_report(j->run, "out/report.html", &problem));
    take_file(j, "out/report.html");
    TRY(metro_run_export(j->run, METRO_EXPORT_STAN_CSV, "out/chains", &problem));
    TRY(metro_run_export(j->run, METRO_EXPORT_CSV, "out/draws.csv", &problem));
    take_file(j, "out/chains/chain_2.csv");
    metro_summary_free(j->summary);
    NEED(j->summary = metro_summary_of_csv((const char *[]){"out/draws.csv"}, 1, &problem));
    return take_text(j, metro_summary_to_json(j->summary, &problem));
}

static metro_status resume(job *j) {
    NEED(j->target = metro_target_from_folder("out/run", NULL, NULL, &problem));
    j->run = metro_run_resume("out/run", j->target, &(metro_options){.draws = 30}, &problem);
    TRY(take_run(j));
    TRY(metro_run_extend(j->run, &(metro_options){.draws = 40}, &problem));
    TRY(take_run(j));
    TRY(metro_run_save(j->run, "out/copy", &problem));
    take_file(j, "out/copy/levels.json");
    take_file(j, "out/copy/inputs.bin");
    return METRO_OK;
}

static void a_folder_is_used(UNUSED_STATE) {
    starve("outputs", (trial){make_run, write_outputs});
    starve("resume", (trial){make_run, resume});
}

static int set_up(void **state) {
    static const char NPY[] = "\x93NUMPY\1\0\x36\0{'descr': '|u1', 'fortran_order': False, "
                              "'shape':(2,)}\1\2";
    if (enter_sandbox(state) || file_append("w.npy", NPY, sizeof NPY - 1, NULL))
        return -1;
    write_file("a.csv", "A title\ny;city;x1\n1,5;Zu\u0308rich;0\n# note\n\n\"2\";NA;1\n0,5;NA;2\n");
    write_file("b.json", "{\"kind\": [\"\\u00e9\", \"f\", \"g\"], \"unused\": [[1, NaN], null]}");
    write_file("points.json", "{\"points\": [{\"unconstrained\": [1, 2, 3, 4]}]}");
    write_file("init.json", "{\"a\": [1, 2]}");
    write_file("matrix.json", "[[1, 0], [0, 2]]");
    model = metro_model_from_stan(PROGRAM, "model.stan", &problem);
    job j = {0};
    if (!model || read_data(&j))
        fail_test("%s", problem.message);
    grouped = j.target;
    metro_data_free(j.data);
    return 0;
}

static int tear_down(void **state) {
    metro_target_free(grouped);
    metro_model_free(model);
    return leave_sandbox(state);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(data_are_read),      cmocka_unit_test(models_are_compiled),
        cmocka_unit_test(every_sampler_runs), cmocka_unit_test(a_model_is_sampled),
        cmocka_unit_test(a_folder_is_used),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
