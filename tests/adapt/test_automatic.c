/* What the automatic sampler chooses, and what it finds out about a target. */
#include <string.h>

#include "support/sampling.h"

#include "base/policy.h"

static void the_choice_of_sampler_follows_the_target_and_the_options(UNUSED_STATE) {
    const struct {
        size_t dim;
        metro_options options;
        const char *sampler;
    } cases[] = {{2, {.draws = 1}, "mams"},
                 {2, {.draws = 1, .warmup = 3}, "mams"},
                 {1, {.draws = 1}, "nuts"},
                 {2, {.draws = 1, .step = 0.5}, "mala"},
                 {2, {.draws = 1, .warmup = METRO_NO_WARMUP}, "mala"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        trial t = trial_run(standard_normal(cases[i].dim), cases[i].options);
        assert_string_equal(t.result->sampler, cases[i].sampler);
        trial_free(t);
    }
}

/* N(0, I) in 50 dimensions, but for an sd of 20 in the first. */
static double one_wide(const double *x, void *user) {
    return standard_normal(0).log_density(x, user) + x[0] * x[0] * (1 - 1 / 400.0) / 2;
}

static void one_wide_gradient(const double *x, double *gradient, void *user) {
    standard_normal(0).gradient(x, gradient, user);
    gradient[0] /= 400;
}

/* A trajectory should last about a quarter of the period, which is 2 pi standard deviations. */
static void trajectories_are_as_long_as_the_widest_direction_needs(UNUSED_STATE) {
    metro_callbacks model = standard_normal(50);
    model.log_density = one_wide, model.gradient = one_wide_gradient;
    metro_options options = {.chains = MANY_CHAINS, .ess = 3000};
    for (int mended = 0; mended < 2; mended++) {
        options.precondition = mended ? METRO_PRECONDITION_DIAG : METRO_PRECONDITION_NONE;
        trial t = trial_run(model, options);
        double duration = t.run->all.moves->length * t.result->step_size;
        double sd = mended ? 1 : 20;
        assert_near(log2(duration / (M_PI_2 * sd)), 0, 1);
        assert_mean(t, first_squared, 400);
        assert_mean(t, second_squared, 1);
        trial_free(t);
    }
}

static void directions_that_need_no_mending_are_not_paid_for(UNUSED_STATE) {
    trial t = trial_run(standard_normal(200), (metro_options){.draws = 1});
    assert_string_equal(t.result->precondition, "diag");
    trial_free(t);
}

/* Costs are counted for compiled models. Each of these starts in another form than it should have.
 */
static void the_form_of_the_preconditioner_follows_its_worth(UNUSED_STATE) {
    const struct {
        const char *source, *form;
    } cases[] = {
        {"parameters { vector[60] x; } model { x ~ logistic(0, 1); }", "diag"},
        {"parameters { vector[60] x; } model { x ~ logistic(0, 1); sum(x) ~ normal(0, 1); }",
         "lowrank"},
        {"parameters { vector[80] x; } model { x[1] ~ std_normal(); x[2:] ~ normal(x[:79], 1); }",
         "dense"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        trial t = trial_run_stan(cases[i].source, (metro_options){.seed = 1, .ess = 3000});
        assert_string_equal(t.result->precondition, cases[i].form);
        assert_int_equal(t.result->outcome, METRO_CONVERGED);
        trial_free(t);
    }
}

static void only_a_nearly_normal_target_gets_independence_proposals(UNUSED_STATE) {
    trial t = trial_run(correlated_normal(), (metro_options){.chains = MANY_CHAINS, .ess = 20000});
    assert_true(t.run->all.sides.independence.share > 0.8);
    assert_true(t.result->density_evaluations < 2 * 20000);
    assert_mean(t, first_times_second, CORRELATED[1]);
    trial_free(t);
    t = trial_run_stan("parameters { real v; vector[5] x; }"
                       "model { v ~ std_normal(); x ~ normal(0, exp(v)); }",
                       (metro_options){.seed = 1, .draws = 1, .as_written = true});
    assert_true(t.run->all.sides.independence.share == 0);
    trial_free(t);
}

/* A bound gives the second one draws that are as wild, on a scale where it is normal. */
static void heavy_tails_keep_a_walk_going_past_its_goal(UNUSED_STATE) {
    metro_options options = {METRO_SAMPLER_MALA, .seed = 1};
    trial t = trial_run_stan("parameters { real x; } model { x ~ cauchy(0, 1); }", options);
    assert_true(t.run->stop.owed_draws > 0);
    trial_free(t);
    t = trial_run_stan("parameters { real<lower=0> x; } model { x ~ lognormal(0, 3); }", options);
    assert_false(t.run->stop.owed_draws > 0);
    trial_free(t);
}

static void thinning_counts_the_cost_of_generated_quantities(UNUSED_STATE) {
    const char *sources[] = {
        "parameters { vector[9] x; } model { x ~ logistic(0, 1); }"
        "generated quantities { real y = normal_rng(0, 1); }",
        "parameters { vector[9] x; } model { x ~ logistic(0, 1); }"
        "generated quantities { real y = mean(normal_rng(zeros_vector(500), 1)); }"};
    size_t thin[2];
    for (int i = 0; i < 2; i++) {
        trial t = trial_run_stan(sources[i],
                                 (metro_options){METRO_SAMPLER_METROPOLIS, .seed = 1, .ess = 100});
        thin[i] = t.result->thin;
        trial_free(t);
    }
    assert_true(thin[1] > 1.3 * (double)thin[0]);
}

static void probation_shortens_the_step_unless_the_user_has_chosen(UNUSED_STATE) {
    const char *curved = "parameters { real v; real x; }"
                         "model { v ~ std_normal(); x ~ normal(v ^ 2, 0.5); }";
    trial t = trial_run_stan(
        curved, (metro_options){METRO_SAMPLER_HMC, .seed = 1, .chains = MANY_CHAINS, .ess = 4000});
    assert_true(t.result->acceptance > 0.9);
    assert_mean(t, second_squared, 3.25);
    trial_free(t);
    t = trial_run_stan(curved,
                       (metro_options){METRO_SAMPLER_HMC, .seed = 1, .accept = 0.8, .draws = 1});
    assert_near(t.run->all.moves->settings.accept, 0.8, 0);
    trial_free(t);
    t = trial_run(correlated_normal(), (metro_options){METRO_SAMPLER_HMC, .draws = 1});
    assert_near(t.run->all.moves->settings.accept, hmc_kernel.accept, 0);
    trial_free(t);
}

static double two_modes(const double *x, UNUSED_USER) {
    return -pow(fmin(fabs(x[0]), fabs(x[0] - 100)), 2) / 2;
}

typedef struct probation_seen {
    uint64_t length;      /* Of the first one. */
    double before, after; /* The progress on either side of its start. */
} probation_seen;

static probation_seen first_probation(metro_callbacks model, metro_options options) {
    trial t = trial_start(model, options);
    const warmup *warm = &t.run->warm;
    probation_seen seen = {0};
    for (; warm->stage < WARMUP_PROBATION; trial_step(t, 1))
        seen.before = warmup_fraction(warm, t.run->iterations);
    assert_int_equal(ensemble_jumps(&t.run->all), model.user != NULL);
    seen.length = warm->next_review - t.run->iterations;
    seen.after = warmup_fraction(warm, t.run->iterations);
    trial_free(t);
    return seen;
}

/* A banana; or, if there is a `user`, two far apart. */
static double bananas(const double *x, void *user) {
    double u = !user ? x[0] : x[0] > 0 ? x[0] - 10 : x[0] + 10;
    return -u * u / 2 - 2 * pow(x[1] - u * u / 2, 2);
}

static void bananas_gradient(const double *x, double *gradient, void *user) {
    double u = !user ? x[0] : x[0] > 0 ? x[0] - 10 : x[0] + 10;
    gradient[1] = -4 * (x[1] - u * u / 2);
    gradient[0] = -u - u * gradient[1];
}

static void probation_is_long_only_where_it_could_shorten_the_step(UNUSED_STATE) {
    metro_callbacks one = {.dim = 2, .log_density = bananas, .gradient = bananas_gradient};
    metro_callbacks two = one;
    two.user = &two;
    const struct {
        metro_callbacks model;
        metro_options options;
        bool is_long;
    } cases[] = {{one, {.sampler = METRO_SAMPLER_NUTS}, true},
                 {one, {.sampler = METRO_SAMPLER_HMC, .chains = 16}, true},
                 {one, {.sampler = METRO_SAMPLER_NUTS, .accept = 0.8}, false},
                 {one, {.sampler = METRO_SAMPLER_MAMS}, false},
                 {two, {.sampler = METRO_SAMPLER_NUTS}, false},
                 {correlated_normal(), {.sampler = METRO_SAMPLER_NUTS}, false}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        probation_seen seen = first_probation(cases[i].model, cases[i].options);
        size_t chains = cases[i].options.chains ? cases[i].options.chains : LANES;
        if ((seen.length >= (uint64_t)PROBATION_TRAJECTORIES / chains) != cases[i].is_long)
            fail_test("case %zu has a probation of %d", i, (int)seen.length);
        if (seen.after < seen.before)
            fail_test("in case %zu progress falls from %g to %g", i, seen.before, seen.after);
    }
}

static void progress_counts_from_the_latest_visit(UNUSED_STATE) {
    trial t = trial_start((metro_callbacks){.dim = 1, .log_density = two_modes},
                          (metro_options){.sampler = METRO_SAMPLER_METROPOLIS});
    const warmup *warm = &t.run->warm;
    double fraction = 0;
    for (; t.run->phase == METRO_PHASE_WARMUP; trial_step(t, 1)) {
        fraction = warmup_fraction(warm, t.run->iterations);
        assert_true(fraction < (t.run->iterations == warm->origin ? 0.01 : 1));
    }
    assert_true(warm->origin > 0 && fraction > 0.9);
    trial_free(t);
}

static void starts_cover_every_eighth_of_their_range(UNUSED_STATE) {
    trial t = trial_start(standard_normal(20), (metro_options){.chains = 24});
    const group *groups = t.run->all.groups;
    for (size_t i = 0; i < 20; i++) {
        unsigned eighths = 0;
        FOR_LANES (k)
            eighths |= 1U << (int)(2 * (groups->now.x[i].at[k] + 2));
        assert_int_equal(eighths, 0xff);
    }
    assert_memory_equal(groups[0].now.x, groups[2].now.x,
                        20 * sizeof(lanes)); /* For nested R-hat. */
    trial_free(t);
}

/* With the effects integrated out, each datum is N(0, 144 + spread^2). */
static double mass_below(double limit) {
    double below = 0, total = 0;
    for (int cell = 0; cell < 4000; cell++) {
        double spread = (cell + 0.5) / 100, variance = 144 + spread * spread;
        double density = exp(-spread * spread / 50 - 2400 / (7 * 2 * variance)) / pow(variance, 4);
        total += density;
        below += spread < limit ? density : 0;
    }
    return below / total;
}

static const char CENTRED[] = "parameters { real<lower=0> spread; vector[8] effect; }"
                              "model { spread ~ normal(0, 5); effect ~ normal(0, spread);"
                              "        linspaced_vector(8, -10, 10) ~ normal(effect, 12); }";

static void the_neck_of_a_centred_hierarchy_gets_its_mass(UNUSED_STATE) {
    trial t = trial_run_stan(CENTRED, (metro_options){.seed = 1, .as_written = true});
    const metro_statistics *spread = metro_summary_row(metro_run_summary(t.run), 1);
    assert_true(spread->ess_tail >= 1000);
    assert_near(mass_below(spread->q5), 0.05, Z_LIMIT * sqrt(0.05 * 0.95 / spread->ess_tail));
    trial_free(t);
}

static void a_sampler_that_cannot_enter_a_neck_says_where_it_is(UNUSED_STATE) {
    int placed = 0;
    for (uint64_t seed = 1; seed <= 10; seed++) {
        trial t = trial_run_stan(
            CENTRED, (metro_options){METRO_SAMPLER_HMC, .seed = seed, .as_written = true});
        placed += strstr(t.result->verdict, "mostly where spread is low") != NULL;
        trial_free(t);
    }
    assert_in_range(placed, 6, 10);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_choice_of_sampler_follows_the_target_and_the_options),
        cmocka_unit_test(trajectories_are_as_long_as_the_widest_direction_needs),
        cmocka_unit_test(directions_that_need_no_mending_are_not_paid_for),
        cmocka_unit_test(the_form_of_the_preconditioner_follows_its_worth),
        cmocka_unit_test(only_a_nearly_normal_target_gets_independence_proposals),
        cmocka_unit_test(heavy_tails_keep_a_walk_going_past_its_goal),
        cmocka_unit_test(thinning_counts_the_cost_of_generated_quantities),
        cmocka_unit_test(probation_shortens_the_step_unless_the_user_has_chosen),
        cmocka_unit_test(probation_is_long_only_where_it_could_shorten_the_step),
        cmocka_unit_test(progress_counts_from_the_latest_visit),
        cmocka_unit_test(starts_cover_every_eighth_of_their_range),
        cmocka_unit_test(the_neck_of_a_centred_hierarchy_gets_its_mass),
        cmocka_unit_test(a_sampler_that_cannot_enter_a_neck_says_where_it_is),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
