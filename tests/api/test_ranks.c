/* A target that is shared among ranks, which here are threads joined by sockets. */
#include <pthread.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "support/models.h"
#include "support/sampling.h"

enum { MOST_RANKS = 11 };

typedef struct member {
    metro_ranks ranks;
    int sockets[MOST_RANKS];
    metro_target *target;
    metro_error error;
    metro_status status;
    size_t calls, calls_allowed;
    pthread_t thread;
} member;

static member team[MOST_RANKS];

static void send_bytes(int to, const void *bytes, size_t size, void *own) {
    if (size && send(((member *)own)->sockets[to], bytes, size, 0) != (ssize_t)size)
        _exit(1);
}

static void receive_bytes(int from, void *bytes, size_t size, void *own) {
    if (size && recv(((member *)own)->sockets[from], bytes, size, MSG_WAITALL) != (ssize_t)size)
        _exit(1);
}

static void *share(void *own) {
    member *self = own;
    self->status = metro_target_share(self->target, &self->ranks, &self->error);
    return NULL;
}

/* Each member must have its target. */
static metro_status assemble(int count) {
    for (int r = count - 1; r >= 0; r--) {
        team[r].ranks = (metro_ranks){r, count, send_bytes, receive_bytes, &team[r]};
        int pair[2];
        if (!r)
            break;
        assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, pair), 0);
        team[0].sockets[r] = pair[0];
        team[r].sockets[0] = pair[1];
        assert_int_equal(pthread_create(&team[r].thread, NULL, share, &team[r]), 0);
    }
    share(team);
    return team->status;
}

static void disband(void) {
    metro_target_free(team->target);
    for (int r = 1; r < team->ranks.count; r++) {
        assert_int_equal(pthread_join(team[r].thread, NULL), 0);
        assert_int_equal(team[r].status, team->status);
        metro_target_free(team[r].target);
        close(team[r].sockets[0]);
        close(team->sockets[r]);
    }
    memset(team, 0, sizeof team);
}

/* It has a bound that is declared, and a wall that is not. */
static double walled(const double *x, void *own) {
    ((member *)own)->calls++;
    return x[1] > 2 ? -INFINITY : log(x[0]) - x[0] - x[1] * x[1] / 2;
}

static void walled_gradient(const double *x, double *gradient, UNUSED_USER) {
    gradient[0] = 1 / x[0] - 1;
    gradient[1] = -x[1];
}

static void jump(void *state, metro_random *random, UNUSED_USER) {
    ((double *)state)[metro_random_index(random, 2)] += metro_random_normal(random);
}

static metro_status when_spent(void *own, metro_error *error) {
    const member *self = own;
    bool spent = self->calls_allowed && self->calls > self->calls_allowed;
    return spent ? fail(error, METRO_ERROR_MODEL, "spent") : METRO_OK;
}

static metro_callbacks model_of(member *own, bool proposes) {
    static const metro_proposal proposal = {.kind = METRO_PROPOSAL_SYMMETRIC, .draw = jump};
    static const double lower[] = {0, -INFINITY};
    return (metro_callbacks){.dim = 2,
                             .lower = lower,
                             .log_density = walled,
                             .gradient = walled_gradient,
                             .proposals = proposes ? &proposal : NULL,
                             .proposal_count = proposes,
                             .fault = when_spent,
                             .user = own};
}

static void give_callbacks(int count, bool proposes) {
    for (int r = 0; r < count; r++) {
        metro_callbacks model = model_of(&team[r], proposes);
        team[r].target = metro_target_from_callbacks(&model, NULL);
    }
}

static void assert_same_as(trial alone, const metro_options *options, const metro_saving *saving) {
    metro_error error;
    trial shared = {.run = metro_run_new_saving(team->target, options, saving, &error)};
    if (!shared.run)
        fail_test("%s", error.message);
    trial_finish(shared);
    shared.result = metro_run_result(shared.run);
    if (!same_draws(alone, shared, alone.result->draws))
        fail_test("%s gives other draws on %d ranks", alone.result->sampler, team->ranks.count);
    assert_int_equal(alone.result->density_evaluations, shared.result->density_evaluations);
    trial_free(shared);
}

static void no_sampler_depends_on_the_ranks(UNUSED_STATE) {
    for (metro_sampler sampler = 0; !sampler || kernel_of(sampler); sampler++) {
        metro_options options = {
            .sampler = sampler, .chains = 13, .warmup = 40, .draws = 10, .seed = 1};
        options.step = sampler == METRO_SAMPLER_ULA ? 1e-6 : 0;
        bool proposes = sampler == METRO_SAMPLER_MH;
        trial alone = trial_run(model_of(&(member){0}, proposes), options);
        give_callbacks(3, proposes);
        assert_int_equal(assemble(3), METRO_OK);
        assert_same_as(alone, &options, NULL);
        assert_true(team[0].calls > 0 && team[2].calls > team[0].calls / 2);
        disband();
        trial_free(alone);
    }
}

static void more_ranks_than_lanes_all_get_work(UNUSED_STATE) {
    metro_options options = {
        .sampler = METRO_SAMPLER_MALA, .chains = 24, .warmup = 20, .draws = 10, .seed = 1};
    trial alone = trial_run(model_of(&(member){0}, false), options);
    give_callbacks(MOST_RANKS, false);
    assert_int_equal(assemble(MOST_RANKS), METRO_OK);
    assert_same_as(alone, &options, NULL);
    assert_true(team[MOST_RANKS - 1].calls >= 60);
    disband();
    trial_free(alone);
}

static void a_compiled_model_keeps_its_columns_and_its_reasons(UNUSED_STATE) {
    const char *source =
        "parameters { real<lower=0> s; real m; }\n"
        "model { s ~ exponential(1); m ~ normal(0, 2); if (m > 3) reject(\"far\"); }\n"
        "generated quantities { real y = normal_rng(m, s); }";
    metro_options options = {.chains = 19, .warmup = 60, .draws = 20, .seed = 1};
    metro_saving saving = {.keep = "s,m,y"};
    trial alone = {.target = target_of_stan(source)};
    alone.run = metro_sample(alone.target, &options, NULL);
    alone.result = metro_run_result(alone.run);
    for (int r = 0; r < 2; r++)
        team[r].target = target_of_stan(source);
    assert_int_equal(assemble(2), METRO_OK);
    assert_same_as(alone, &options, &saving);

    metro_error error;
    metro_data *far = metro_data_new(NULL);
    metro_data_set(far, "m", &(double){4}, 0, NULL, NULL);
    assert_null(metro_sample(team->target, &(metro_options){.init_values = far}, &error));
    assert_contains(error.message, "far");
    metro_data_free(far);
    disband();
    trial_free(alone);
}

/* The lead writes them itself, on lanes, and from the fibers of its groups. */
static void costly_quantities_do_not_depend_on_the_ranks(UNUSED_STATE) {
    const char *source = "parameters { real x; } model { x ~ std_normal(); } generated quantities {"
                         "real sum = normal_rng(0, 1); for (i in 1:20000) sum += exp(x / i); }";
    const metro_options options = {.chains = 11, .draws = 30, .threads = 3, .fixed_seed = true};
    trial alone = {.target = target_of_stan(source)};
    alone.run = metro_sample(alone.target, &options, NULL);
    alone.result = metro_run_result(alone.run);
    for (int r = 0; r < 2; r++)
        team[r].target = target_of_stan(source);
    assert_int_equal(assemble(2), METRO_OK);
    assert_same_as(alone, &options, NULL);
    disband();
    trial_free(alone);
}

/* Only the last lane is costly in the ordinary evaluation, so only one rank sees its cost. */
static void all_ranks_limit_tentative_work_alike(UNUSED_STATE) {
    for (int r = 0; r < 3; r++)
        team[r].target = target_of_stan(
            "parameters { real x; } model { real v = 0; while (v < x) v += 1; target += v - x; }");
    assert_int_equal(assemble(3), METRO_OK);
    const target_methods *methods = team->target->methods;
    void *workspace = methods->open(team->target, NULL);
    lanes usual = {{1, 1, 1, 1, 1, 1, 1, 1e4}}, found;
    lanes far = {{3e4, 1e30, 3e4, 1e30, 3e4, 1e30, 3e4, 1e30}};
    assert_int_equal(methods->evaluate(workspace, &usual, ALL_LANES, &found, NULL, NULL), METRO_OK);
    methods->set_tentative(workspace, true);
    assert_int_equal(methods->evaluate(workspace, &far, ALL_LANES, &found, NULL, NULL), METRO_OK);
    FOR_LANES (k)
        assert_true(k % 2 ? isnan(found.at[k]) : found.at[k] == 0);
    methods->close(workspace);
    disband();
}

static void a_fault_on_one_rank_ends_the_run(UNUSED_STATE) {
    metro_error error;
    give_callbacks(3, false);
    team[1].calls_allowed = 2000;
    assert_int_equal(assemble(3), METRO_OK);
    assert_null(metro_sample(team->target, &(metro_options){.chains = 16, .draws = 9999}, &error));
    assert_string_equal(error.message, "spent (on rank 1)");
    disband();
}

static void assert_rank_1_differs(void) {
    assert_int_equal(assemble(2), METRO_ERROR_DATA);
    assert_contains(team->error.message, "rank 1 has another model");
    disband();
}

static metro_target *formula_above(double lower, bool is_log) {
    metro_error error;
    metro_bound bound = {"x", lower, 2};
    return target_of_model(metro_model_from_formula("x", is_log, &bound, 1, &error), &error);
}

static void ranks_that_differ_all_refuse(UNUSED_STATE) {
    give_callbacks(2, false);
    fail(&team[2].error, METRO_ERROR_FILE, "no such file");
    assert_int_equal(assemble(3), METRO_ERROR_FILE);
    assert_string_equal(team->error.message, "no such file (on rank 2)");
    disband();

    metro_callbacks others[] = {standard_normal(3), model_of(&team[1], false)};
    others[1].lower = (double[]){1, -INFINITY};
    for (int k = 0; k < 2; k++) {
        give_callbacks(1, false);
        team[1].target = metro_target_from_callbacks(&others[k], NULL);
        assert_rank_1_differs();
    }
    team[0].target = formula_above(0, true);
    team[1].target = formula_above(1, true);
    assert_rank_1_differs();
    team[0].target = formula_above(0, true);
    team[1].target = formula_above(0, false);
    assert_rank_1_differs();
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_sampler_depends_on_the_ranks),
        cmocka_unit_test(more_ranks_than_lanes_all_get_work),
        cmocka_unit_test(a_compiled_model_keeps_its_columns_and_its_reasons),
        cmocka_unit_test(costly_quantities_do_not_depend_on_the_ranks),
        cmocka_unit_test(all_ranks_limit_tentative_work_alike),
        cmocka_unit_test(a_fault_on_one_rank_ends_the_run),
        cmocka_unit_test(ranks_that_differ_all_refuse),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
