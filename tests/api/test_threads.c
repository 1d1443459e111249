/* The library in several of a host's threads, and on several of its own. Results must be those of
 * one thread. `make sanitize-threads` also looks for races here. */
#include <math.h>
#include <pthread.h>

#include "io/folder/checksum.h"
#include "metrolane.h"
#include "support/models.h"
#include "toolchain/sandbox.h"

enum { HOSTS = 2 };

static const char source[] =
    "transformed data { array[6] int y = {0, 3, 1, 4, 1, 2}; }"
    "parameters { real a; real<lower=0> phi; }"
    "model { a ~ normal(0, 2); phi ~ gamma(4, 2); y ~ neg_binomial_2_log(a, phi); }"
    "generated quantities { int next = neg_binomial_2_log_rng(a, phi); print(next); }";

/* cmocka's assertions belong to the main thread, so a host only leaves what it found. */
typedef struct host {
    pthread_t thread;
    int number;
    const void *shared;
    /* Kept until all have ended. ThreadSanitizer cannot see that code was unloaded, and would take
     * the next file's variables at that address for the same ones. */
    metro_target *latest;
    uint64_t result;
    metro_error error;
} host;

/* Host 0 does the job alone, after the others have done it at once on an empty cache. */
static void assert_hosts_agree(void *(*job)(void *), const void *shared) {
    host hosts[1 + HOSTS] = {{.shared = shared}};
    for (int k = 1; k <= HOSTS; k++) {
        hosts[k] = (host){.number = k, .shared = shared};
        assert_int_equal(pthread_create(&hosts[k].thread, NULL, job, &hosts[k]), 0);
    }
    for (int k = 1; k <= HOSTS; k++)
        assert_int_equal(pthread_join(hosts[k].thread, NULL), 0);
    job(&hosts[0]);
    for (int k = 0; k <= HOSTS; k++) {
        metro_target_free(hosts[k].latest);
        assert_string_equal(hosts[k].error.message, "");
        assert_int_not_equal(hosts[k].result, 0);
        assert_int_equal(hosts[k].result, hosts[0].result);
    }
}

static void add_draws(host *own, const metro_run *run) {
    const metro_result *r = metro_run_result(run);
    own->result +=
        checksum_of(metro_run_draws(run), r->draws * r->chains * r->column_count * sizeof(double));
}

static void add_sample(host *own, const metro_target *target, metro_options options) {
    options.seed = 1;
    options.chains = 16;
    options.draws = 20;
    options.threads = own->number + 1;
    metro_run *run = target ? metro_sample(target, &options, &own->error) : NULL;
    if (run)
        add_draws(own, run);
    metro_run_free(run);
}

static void add_model(host *own, metro_model *model) {
    metro_target_free(own->latest);
    own->latest = model ? metro_target_from_model(model, NULL, 1, &own->error) : NULL;
    metro_model_free(model);
    add_sample(own, own->latest, (metro_options){.warmup = 40});
}

static void *compile_and_sample(void *own) {
    metro_error *error = &((host *)own)->error;
    add_model(own, metro_model_from_stan(source, NULL, error));
    add_model(own, metro_model_from_formula("exp(-x^2) * (2 + sin(x))", false, NULL, 0, error));
    add_model(own, metro_model_from_c_file("model.c", error));
    return NULL;
}

static void hosts_compile_at_once(UNUSED_STATE) {
    write_file("model.c",
               "#include <metrolane.h>\n"
               "static double calls;\n"
               "static double f(const double *x, void *u) { calls++; return -*x * *x; }\n"
               "metro_status metro_define_target(const metro_data *d, metro_callbacks *c,"
               "    metro_error *e) {\n"
               "    *c = (metro_callbacks){.dim = 1, .log_density = f}; return 0; }");
    assert_hosts_agree(compile_and_sample, NULL);
}

static void *sample_every_way(void *argument) {
    host *own = argument;
    for (metro_sampler sampler = 0; metro_sampler_name(sampler); sampler++) {
        metro_options options = {.sampler = sampler, .warmup = 40};
        options.step = sampler == METRO_SAMPLER_ULA ? 0.01 : 0;
        if (sampler != METRO_SAMPLER_MH)
            add_sample(own, own->shared, options);
    }
    add_sample(own, own->shared, (metro_options){.init = METRO_INIT_MODE});
    add_sample(own, own->shared, (metro_options){.temper = true, .warmup = 40});
    return NULL;
}

static void count_lines(const char *lines, void *count) {
    *(size_t *)count += *lines != '\0';
}

static void hosts_share_a_target_under_every_sampler(UNUSED_STATE) {
    size_t lines = 0;
    metro_model *model = metro_model_from_stan(source, NULL, &problem);
    assert_non_null(model);
    metro_model_set_printer(model, count_lines, &lines);
    metro_target *target = target_of_model(model, &problem);
    assert_hosts_agree(sample_every_way, target);
    assert_true(lines > 0);
    metro_target_free(target);
}

static void normals(size_t count, const double *x, double *values, double *gradients, void *user) {
    (void)user;
    for (size_t k = 0; k < count; k++) {
        values[k] = -x[k] * x[k] / 2;
        if (gradients)
            gradients[k] = -x[k];
    }
}

static void *sample_in_fibers(void *argument) {
    host *own = argument;
    metro_callbacks model = {.dim = 1, .batch = normals, .batch_has_gradient = true};
    metro_target *target = metro_target_from_callbacks(&model, &own->error);
    if (target)
        metro_target_batch_all_chains(target);
    add_sample(own, target, (metro_options){.warmup = 40});
    metro_target_free(target);
    return NULL;
}

static void hosts_each_have_their_own_fibers(UNUSED_STATE) {
    assert_hosts_agree(sample_in_fibers, NULL);
}

static void *resume_and_report(void *argument) {
    host *own = argument;
    char folder_name[16], table[16];
    format_into(folder_name, sizeof folder_name, "run%d", own->number);
    format_into(table, sizeof table, "draws%d.csv", own->number);
    metro_options more = {.draws = 60, .threads = own->number + 1};
    add_sample(own, own->shared, (metro_options){.warmup = 40, .output = folder_name});
    metro_run *run = metro_run_resume(folder_name, own->shared, &more, &own->error);
    if (run && !metro_run_finish(run, &own->error) && !metro_run_report(run, NULL, &own->error) &&
        !metro_run_export(run, METRO_EXPORT_CSV, table, &own->error))
        add_draws(own, run);
    metro_run_free(run);
    metro_summary_free(metro_summary_of_folder(folder_name, &own->error));
    return NULL;
}

static void hosts_save_resume_and_report(UNUSED_STATE) {
    metro_target *target = target_of_stan(source);
    assert_hosts_agree(resume_and_report, target);
    metro_target_free(target);
}

static volatile sig_atomic_t stop;
static long calls_until_stop;

/* To the run's other threads, this one is any thread of the host. */
static double stopping_density(const double *x, void *user) {
    (void)user;
    if (__atomic_sub_fetch(&calls_until_stop, 1, __ATOMIC_RELAXED) == 0)
        __atomic_store_n(&stop, 1, __ATOMIC_RELAXED);
    return -cosh(*x);
}

static void slope(const double *x, double *gradient, void *user) {
    (void)user;
    *gradient = -sinh(*x);
}

static void any_thread_may_interrupt_at_any_stage(UNUSED_STATE) {
    metro_callbacks model = {
        .dim = 1, .log_density = stopping_density, .gradient = slope, .thread_safe = true};
    metro_options options = {.seed = 1, .chains = 32, .threads = 4, .init = METRO_INIT_MODE};
    options.draws = 1000000;
    options.interrupt = &stop;
    metro_target *target = metro_target_from_callbacks(&model, &problem);
    for (long calls = 1; calls < 100000; calls *= 3) {
        stop = 0;
        calls_until_stop = calls;
        metro_run *run = metro_sample(target, &options, &problem);
        assert_non_null(run);
        assert_int_equal(metro_run_result(run)->outcome, METRO_INTERRUPTED);
        metro_run_free(run);
    }
    metro_target_free(target);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SANDBOXED(hosts_compile_at_once),
        SANDBOXED(hosts_share_a_target_under_every_sampler),
        SANDBOXED(hosts_each_have_their_own_fibers),
        SANDBOXED(hosts_save_resume_and_report),
        cmocka_unit_test(any_thread_may_interrupt_at_any_stage),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
