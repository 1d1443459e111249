/* Runs that are saved and taken up again. */
#include "toolchain/sandbox.h"

#include <sys/mman.h>

#include "support/sampling.h"

/* A banana whose bend has a bound, and any further coordinates standard normal. */
static double banana(const double *x, void *user) {
    double bend = x[1] - x[0] * x[0] / 4, sum = x[0] * x[0] / 2 + 2 * bend * bend;
    for (size_t i = 2; i < (uintptr_t)user; i++)
        sum += x[i] * x[i] / 2;
    return -sum;
}

static void banana_gradient(const double *x, double *gradient, void *user) {
    double bend = x[1] - x[0] * x[0] / 4;
    gradient[0] = -x[0] + 2 * bend * x[0];
    gradient[1] = -4 * bend;
    for (size_t i = 2; i < (uintptr_t)user; i++)
        gradient[i] = -x[i];
}

static void jump(void *state, metro_random *random, void *user) {
    double *x = state;
    x[metro_random_index(random, (uintptr_t)user)] += metro_random_normal(random);
}

static metro_callbacks banana_of(size_t dim) {
    static const metro_proposal proposal = {.kind = METRO_PROPOSAL_SYMMETRIC, .draw = jump};
    metro_callbacks model = standard_normal(dim);
    model.log_density = banana;
    model.gradient = banana_gradient;
    model.proposals = &proposal;
    model.proposal_count = 1;
    return model;
}

#define MUST(call)                                                                                 \
    do {                                                                                           \
        if (call)                                                                                  \
            fail_test("%s", problem.message);                                                      \
    } while (0)

static void remove_folder(const char *path) {
    assert_int_equal(nftw(path, remove_item, 8, FTW_DEPTH | FTW_PHYS), 0);
}

/* Of a page in use. Padding after a zero flag may hold the rest of an address, which is harmless.
 */
static bool is_address(uintptr_t word) {
    uintptr_t page = (uintptr_t)sysconf(_SC_PAGESIZE);
    void *start = (void *)(word / page * page); /* NOLINT(performance-no-int-to-ptr) */
    unsigned char in_use = 0;
    return word >> 44 >= 5 && word >> 48 == 0 && word % 8 == 0 && word & 0xFF &&
           mincore(start, 1, &in_use) == 0 && in_use & 1;
}

static void assert_no_pointer_is_saved(const char *label) {
    mapped_file file = {0};
    MUST(records_open(&file, "saved/" CHECKPOINT_FILE, &problem));
    record state = record_find(&file, "state");
    for (size_t at = 0; at + sizeof(uintptr_t) <= state.size; at++) {
        uintptr_t word;
        memcpy(&word, (const char *)state.bytes + at, sizeof word);
        if (is_address(word))
            fail_test("%s: byte %zu of the state is a pointer; name it with EXCEPT", label, at);
    }
    unmap_file(&file);
}

/* Replaces the run with one that has only what a folder held of it. */
static void pass_through_folder(trial *t, const char *label) {
    MUST(metro_run_save(t->run, "saved", &problem));
    assert_no_pointer_is_saved(label);
    metro_run *loaded = metro_run_load("saved", t->target, &problem);
    MUST(!loaded || metro_run_extend(loaded, NULL, &problem));
    metro_run_free(t->run);
    remove_folder("saved");
    t->run = loaded;
    t->result = metro_run_result(loaded);
}

static void assert_same_run(trial a, trial b, const char *label) {
    const metro_result *x = metro_run_result(a.run), *y = metro_run_result(b.run);
    a.result = x, b.result = y;
    if (x->draws != y->draws || !same_draws(a, b, x->draws))
        fail_test("%s: the draws differ, so some state is not carried", label);
    assert_string_equal(x->verdict, y->verdict);
    assert_string_equal(x->notes, y->notes);
    assert_string_equal(x->data_notes, y->data_notes);
    assert_memory_equal(&x->warmup, &y->warmup,
                        offsetof(metro_result, data_notes) - offsetof(metro_result, warmup));
}

static void assert_restores(metro_callbacks model, metro_options options, const char *label) {
    options.ess = 60;
    trial whole = trial_run(model, options), broken = trial_start(model, options);
    while (broken.result->outcome == METRO_RUNNING) {
        pass_through_folder(&broken, label);
        uint64_t sampled = broken.result->iterations - broken.result->warmup;
        trial_step(broken, 1 + (sampled ? sampled : broken.result->warmup) / 7);
    }
    assert_same_run(whole, broken, label);
    trial_free(whole);
    trial_free(broken);
}

static void every_sampler_restores_to_the_same_bytes(UNUSED_STATE) {
    for (metro_sampler sampler = 0; !sampler || kernel_of(sampler); sampler++) {
        metro_options options = {.sampler = sampler, .chains = 11};
        options.step = sampler == METRO_SAMPLER_ULA ? 0.02 : 0;
        assert_restores(banana_of(3), options, sampler ? kernel_of(sampler)->name : "auto");
    }
}

static double two_bananas(const double *x, void *user) {
    (void)user;
    return fmax(banana(x, NULL), banana((double[]){x[0] - 40, 2 * x[1]}, NULL));
}

static void a_search_and_its_jumps_restore_to_the_same_bytes(UNUSED_STATE) {
    metro_callbacks model = {.dim = 2, .log_density = two_bananas};
    assert_restores(model, (metro_options){.seed = 2, .chains = 11}, "jumps");
    assert_restores(model, (metro_options){METRO_SAMPLER_METROPOLIS, .warmup = 1500}, "walks");
    trial t = trial_run(model, (metro_options){.seed = 2, .chains = 11, .ess = 60});
    assert_true(ensemble_jumps(&t.run->all));
    trial_free(t);
}

static void flip(void *state, metro_random *random, UNUSED_USER) {
    ((char *)state)[metro_random_index(random, 5)] ^= 1;
}

static void no_spins(void *state, __attribute__((unused)) metro_random *random, UNUSED_USER) {
    memset(state, 0, 5);
}

static double spins_up(const void *state, UNUSED_USER) {
    const char *spin = state;
    return spin[0] + spin[1] + spin[2] + spin[3] + spin[4];
}

static void observe_spins(const void *state, double *observables, void *user) {
    *observables = spins_up(state, user);
}

static metro_callbacks spins(void) {
    static const metro_proposal proposal = {.kind = METRO_PROPOSAL_SYMMETRIC, .draw = flip};
    return (metro_callbacks){.dim = 1,
                             .opaque = {5, no_spins, spins_up, observe_spins},
                             .proposals = &proposal,
                             .proposal_count = 1};
}

static void every_kind_of_run_restores_to_the_same_bytes(UNUSED_STATE) {
    const metro_move moves[] = {{.sampler = METRO_SAMPLER_NUTS},
                                {.sampler = METRO_SAMPLER_MH, .weight = 2},
                                {.sampler = METRO_SAMPLER_SMMALA}};
    metro_callbacks blind = banana_of(2);
    blind.gradient = NULL;
    blind.proposals = NULL;
    blind.proposal_count = 0;
    assert_restores(blind, (metro_options){.start = (double[]){1, 2}}, "no gradient");
    assert_restores(spins(), (metro_options){0}, "opaque");
    assert_restores(banana_of(2), (metro_options){.temper = true, .chains = 9, .draws = 40},
                    "tempered");
    assert_restores(standard_normal(1), (metro_options){.chains = 3}, "one dimension");
    assert_restores(banana_of(70), (metro_options){0}, "many dimensions");
    assert_restores(banana_of(2), (metro_options){.moves = moves, .move_count = 3}, "cycle");
    assert_restores(banana_of(2), (metro_options){.moves = moves, .move_count = 3, .mixture = true},
                    "mixture");
    assert_restores(correlated_normal(),
                    (metro_options){.matrix = CORRELATED, .warmup = 40, .thin = 3, .draws = 20},
                    "fixed counts");
    assert_restores(banana_of(2), (metro_options){.warmup = METRO_NO_WARMUP, .draws = 50},
                    "no warm-up");
}

static bool stop_at_every_seventh(const double *draw, size_t chains, size_t columns, void *count) {
    (void)draw, (void)chains, (void)columns;
    return ++*(size_t *)count % 7;
}

static void interrupts_change_nothing(UNUSED_STATE) {
    size_t count = 0;
    metro_options options = {.ess = 300, .on_draw = stop_at_every_seventh, .user = &count};
    trial whole = trial_run(banana_of(20), (metro_options){.ess = 300});
    trial broken = trial_run(banana_of(20), options);
    while (broken.result->outcome == METRO_INTERRUPTED) {
        assert_int_equal(broken.result->draws, count);
        if (count % 2)
            pass_through_folder(&broken, "interrupted");
        MUST(metro_run_extend(broken.run, &options, &problem));
        trial_finish(broken);
    }
    assert_true(count == whole.result->draws && count > 30);
    assert_same_run(whole, broken, "interrupted");
    trial_free(whole);
    trial_free(broken);
}

static double least_ess(const metro_run *run) {
    double least = INFINITY;
    for (size_t i = 1; i < metro_summary_size(metro_run_summary(run)); i++)
        least = fmin(least, metro_summary_row(metro_run_summary(run), i)->ess_bulk);
    return least;
}

static void a_finished_run_is_extended_alike_in_memory_and_in_its_folder(UNUSED_STATE) {
    metro_options more = {.ess = 3000};
    trial early = trial_run(correlated_normal(), (metro_options){.output = "run", .ess = 400});
    trial held = trial_run(correlated_normal(), (metro_options){.ess = 400});
    MUST(metro_run_extend(held.run, NULL, &problem));
    assert_int_equal(held.result->outcome, METRO_CONVERGED);
    MUST(metro_run_extend(held.run, &more, &problem));
    trial_finish(held);
    assert_true(least_ess(held.run) >= 3000 && same_draws(early, held, early.result->draws));

    trial resumed = {.run = metro_run_resume("run", early.target, &more, &problem)};
    MUST(!resumed.run);
    assert_null(metro_run_resume("run", early.target, &more, &problem));
    assert_contains(problem.message, "another run is writing in 'run'");
    trial_finish(resumed);
    assert_same_run(held, resumed, "resumed");
    assert_int_equal(metro_run_extend(early.run, &more, &problem), METRO_ERROR_FILE);
    assert_contains(problem.message, "taken further");
    assert_int_equal(metro_run_extend(held.run, &(metro_options){.draws = 5}, &problem),
                     METRO_ERROR_USAGE);

    trial read = {.run = metro_run_load("run", NULL, &problem)};
    assert_same_run(held, read, "read");
    assert_true(least_ess(read.run) == least_ess(held.run));
    assert_int_equal(metro_run_extend(read.run, &more, &problem), METRO_ERROR_USAGE);
    trial_free(read), trial_free(resumed), trial_free(held), trial_free(early);
}

static void draws_that_were_written_over_are_not_saved_again(UNUSED_STATE) {
    trial large = trial_run(correlated_normal(), (metro_options){.output = "run", .draws = 10000});
    metro_run *loaded = metro_run_load("run", NULL, &problem);
    MUST(!loaded);
    FILE *file = fopen("run/" DRAWS_FILE, "r+be");
    assert_true(file && !fseek(file, 4000, SEEK_SET) && fputs("damage", file) > 0 && !fclose(file));
    metro_run *runs[] = {large.run, loaded};
    for (size_t i = 0; i < COUNT_OF(runs); i++) {
        assert_int_equal(metro_run_save(runs[i], "copy", &problem), METRO_ERROR_DATA);
        assert_contains(problem.message, "run/draws.npy has been changed");
        assert_int_equal(access("copy", F_OK), -1);
    }
    metro_run_free(loaded);
    trial_free(large);
}

static void another_target_is_refused(UNUSED_STATE) {
    trial_free(trial_run(correlated_normal(), (metro_options){.output = "run", .draws = 10}));
    metro_callbacks renamed = correlated_normal(), blind = correlated_normal();
    renamed.names = (const char *[]){"a", "b"};
    blind.gradient = NULL;
    const metro_callbacks others[] = {standard_normal(2), standard_normal(3), renamed, blind};
    const char *const words[] = {"log density is different", "3 dimensions", "columns", "columns"};
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        metro_target *target = metro_target_from_callbacks(&others[i], NULL);
        assert_null(metro_run_resume("run", target, &(metro_options){.draws = 20}, &problem));
        assert_contains(problem.message, words[i]);
        metro_target_free(target);
    }
    assert_null(metro_target_from_folder("run", NULL, NULL, &problem));
    assert_contains(problem.message, "made of functions");
}

static metro_status fail_when_spent(void *calls_left, metro_error *error) {
    return --*(long *)calls_left ? METRO_OK : fail(error, METRO_ERROR_MODEL, "spent");
}

/* Such a checkpoint has only what another build would get from one. */
static void a_run_goes_on_from_its_places_alone(UNUSED_STATE) {
    long calls_left = -1;
    metro_callbacks model = correlated_normal();
    model.fault = fail_when_spent, model.user = &calls_left, model.thread_safe = false;
    trial early = trial_start(model, (metro_options){.chains = MANY_CHAINS, .draws = 400});
    while (early.result->draws < 100)
        trial_step(early, 10);
    calls_left = 7;
    assert_int_equal(metro_run_finish(early.run, NULL), METRO_ERROR_MODEL);
    MUST(metro_run_save(early.run, "run", &problem));

    trial rest = {.run = metro_run_resume("run", early.target, NULL, &problem)};
    MUST(!rest.run);
    trial_finish(rest);
    rest.result = metro_run_result(rest.run);
    assert_true(rest.result->draws == 400 && same_draws(early, rest, early.result->draws));
    assert_true(rest.result->iterations == rest.result->warmup + 400);
    assert_contains(rest.result->notes, "the bytes will differ");
    assert_mean(rest, first_squared, 4);
    assert_mean(rest, first_times_second, 1.8);
    trial_free(rest), trial_free(early);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SANDBOXED(every_sampler_restores_to_the_same_bytes),
        SANDBOXED(a_search_and_its_jumps_restore_to_the_same_bytes),
        SANDBOXED(every_kind_of_run_restores_to_the_same_bytes),
        SANDBOXED(interrupts_change_nothing),
        SANDBOXED(a_finished_run_is_extended_alike_in_memory_and_in_its_folder),
        SANDBOXED(draws_that_were_written_over_are_not_saved_again),
        SANDBOXED(another_target_is_refused),
        SANDBOXED(a_run_goes_on_from_its_places_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
