/* de and blend against a textbook version in scalar code, which shares only the random numbers and
 * what warm-up learnt. With a flaw put in, that version must miss the target. */
#include <string.h>

#include "support/sampling.h"

/* x ~ N(0, 1) and y ~ N(x^2, 1/4). */
static double banana(const double *x, UNUSED_USER) {
    return -x[0] * x[0] / 2 - 2 * pow(x[1] - x[0] * x[0], 2);
}

static const metro_callbacks BANANA = {.dim = 2, .log_density = banana, .thread_safe = true};

typedef enum flaw { SOUND, NO_HASTINGS_TERM, COMPONENT_BY_WEIGHT } flaw;

typedef struct luck {
    blend_kind kind;
    double shared;
    lanes uniforms[2], normals[10], log_u;
} luck;

static luck draw_luck(group *twin) {
    luck drawn = {.kind = BLEND_WALK};
    for (double rest = stream_uniform(&twin->shared);
         (rest -= twin->learnt->state->shares[drawn.kind]) >= 0;)
        drawn.kind++;
    drawn.shared = stream_uniform(&twin->shared);
    static const size_t uniforms[] = {0, 2, 1, 1}, normals[] = {2, 0, 10, 8};
    lane_stream_draw(&twin->uniforms, drawn.uniforms, uniforms[drawn.kind]);
    lane_stream_draw(&twin->normals, drawn.normals, normals[drawn.kind]);
    lane_stream_draw(&twin->log_uniforms, &drawn.log_u, 1);
    return drawn;
}

/* The factor is [l0 0; l2 l3]. */
static double distance(const component *part, const double *x) {
    const double *centre = part->values, *l = centre + 2;
    double first = (x[0] - centre[0]) / l[0], second = (x[1] - centre[1] - l[2] * first) / l[3];
    return first * first + second * second;
}

/* In two dimensions the gamma functions cancel. */
static double weighted_density(const component *part, const double *x) {
    return part->weight * pow(1 + distance(part, x) / part->freedom, -part->freedom / 2 - 1) /
           (2 * M_PI * part->values[2] * part->values[5]);
}

static double mixture_density(const t_mixture *parts, const double *x) {
    double sum = 0;
    for (size_t c = 0; c < parts->count; c++)
        sum += weighted_density(mixture_component(parts, c), x);
    return sum;
}

static double replay_mixture(const t_mixture *parts, const luck *drawn, int k, flaw wrong,
                             const double *x, double *y) {
    bool nearby = drawn->kind == BLEND_NEARBY;
    if (!parts->storage)
        fail_test("there is no mixture");
    const component *part = mixture_component(parts, 0);
    double rest = drawn->uniforms[0].at[k], chi_squared = 0;
    for (size_t c = 0; c < parts->count && rest >= 0; c++) {
        part = mixture_component(parts, c);
        rest -= nearby && wrong != COMPONENT_BY_WEIGHT
                    ? weighted_density(part, x) / mixture_density(parts, x)
                    : part->weight;
    }
    for (int i = 0; i < (int)part->freedom + 2 * nearby; i++)
        chi_squared += pow(drawn->normals[2 + i].at[k], 2);
    double fresh = nearby ? pow(0.02, drawn->shared) : 1, kept = sqrt(1 - fresh);
    double scale = sqrt(fresh * (part->freedom + nearby * distance(part, x)) / chi_squared);
    const double *centre = part->values, *l = centre + 2;
    double z[] = {drawn->normals[0].at[k], drawn->normals[1].at[k]};
    y[0] = centre[0] + kept * (x[0] - centre[0]) + scale * l[0] * z[0];
    y[1] = centre[1] + kept * (x[1] - centre[1]) + scale * (l[2] * z[0] + l[3] * z[1]);
    return wrong == NO_HASTINGS_TERM ? 0
                                     : log(mixture_density(parts, x) / mixture_density(parts, y));
}

static bool is_remote(const archive_state *state, const double *x) {
    bool remote = false;
    for (size_t i = 0; i < 2; i++) {
        double least = INFINITY, most = -INFINITY;
        for (size_t j = 0; j < 8 * state->blocks; j++) {
            least = fmin(least, state->points[j / 8 * 2 + i].at[j % 8]);
            most = fmax(most, state->points[j / 8 * 2 + i].at[j % 8]);
        }
        remote |= fabs(x[i] - (least + most) / 2) > 1.5 * (most - least);
    }
    return remote;
}

static bool textbook_step(const group *twin, const luck *drawn, int k, flaw wrong, double *x) {
    const archive_state *state = twin->learnt->state;
    const double *r = twin->shape->factor;
    double delta = twin->steps->at[k], y[2], hastings = 0;
    if (drawn->kind == BLEND_WALK) {
        y[0] = x[0] + delta * r[0] * drawn->normals[0].at[k];
        y[1] = x[1] + delta * (r[2] * drawn->normals[0].at[k] + r[3] * drawn->normals[1].at[k]);
    } else if (drawn->kind == BLEND_DIFFERENCE) {
        size_t count = 8 * state->blocks, a = (size_t)(drawn->uniforms[0].at[k] * (double)count);
        size_t b = (a + 1 + (size_t)(drawn->uniforms[1].at[k] * (double)(count - 1))) % count;
        for (size_t i = 0; i < 2; i++)
            y[i] = x[i] + (drawn->shared < 0.1 ? 1 : delta / sqrt(2)) *
                              (state->points[a / 8 * 2 + i].at[a % 8] -
                               state->points[b / 8 * 2 + i].at[b % 8]);
    } else {
        t_mixture parts = archive_mixture(twin->learnt);
        hastings = replay_mixture(&parts, drawn, k, wrong, x, y);
    }
    bool accepted = drawn->log_u.at[k] < banana(y, NULL) - banana(x, NULL) + hastings;
    if (accepted && drawn->kind >= BLEND_NEARBY && fabs(x[1]) + fabs(y[1]) > 6)
        accepted = !is_remote(state, x) && !is_remote(state, y); /* Lower points never are. */
    if (accepted)
        memcpy(x, y, sizeof y);
    return accepted;
}

static trial warmed_up(metro_sampler sampler) {
    trial t = trial_start(
        BANANA, (metro_options){sampler, .chains = MANY_CHAINS, .warmup = 500, .draws = 2000});
    trial_step(t, 500);
    return t;
}

static void replay(metro_sampler sampler, int kinds) {
    trial t = warmed_up(sampler);
    const group *chains = &t.run->all.groups[1];
    group twin = *chains;
    int outcomes[BLEND_KINDS][2] = {{0}};
    for (int n = 0; n < 400; n++) {
        luck drawn = draw_luck(&twin);
        double x[LANES][2];
        FOR_LANES (k) {
            lane_get(chains->now.x, k, 2, x[k]);
            outcomes[drawn.kind][textbook_step(&twin, &drawn, k, SOUND, x[k])]++;
        }
        trial_step(t, 1);
        FOR_LANES (k) {
            assert_near(chains->now.x[0].at[k], x[k][0], 1e-11);
            assert_near(chains->now.x[1].at[k], x[k][1], 1e-11);
        }
    }
    for (int kind = 0; kind < BLEND_KINDS; kind++)
        assert_int_equal(outcomes[kind][0] && outcomes[kind][1], kind < kinds);
    trial_free(t);
}

static void test_exact_replay(UNUSED_STATE) {
    replay(METRO_SAMPLER_DE, 2);
    replay(METRO_SAMPLER_BLEND, BLEND_KINDS);
}

static double residual_squared(const double *x) {
    return pow(x[1] - x[0] * x[0], 2);
}

static double worst_error(trial t) {
    return fmax(fmax(fabs(mean_error(t, first, 0)), fabs(mean_error(t, first_squared, 1))),
                fmax(fabs(mean_error(t, second, 1)), fabs(mean_error(t, residual_squared, 0.25))));
}

static void test_the_draws_are_right_and_nothing_is_learnt_from_them(UNUSED_STATE) {
    for (metro_sampler sampler = METRO_SAMPLER_DE; sampler <= METRO_SAMPLER_BLEND; sampler++) {
        trial t = warmed_up(sampler), fresh = warmed_up(sampler);
        trial_finish(t);
        assert_near(worst_error(t), 0, Z_LIMIT);
        const archive *before = &fresh.run->all.learnt, *after = &t.run->all.learnt;
        assert_memory_equal(before->state, after->state,
                            sizeof(archive_state) + 2 * before->most_blocks * sizeof(lanes));
        assert_memory_equal(before->fitted.storage, after->fitted.storage,
                            before->state->components * component_doubles(2) * sizeof(double));
        trial_free(t);
        trial_free(fresh);
    }
}

/* The textbook's draws take the place of the run's. */
static double textbook_error(trial t, flaw wrong) {
    for (size_t g = 0; g < t.run->all.group_count; g++) {
        group twin = t.run->all.groups[g];
        double x[LANES][2];
        FOR_LANES (k)
            lane_get(twin.now.x, k, 2, x[k]);
        for (size_t d = 0; d < t.result->draws; d++) {
            luck drawn = draw_luck(&twin);
            FOR_LANES (k) {
                (void)textbook_step(&twin, &drawn, k, wrong, x[k]);
                memcpy((double *)trial_draw(t, d, g * LANES + (size_t)k), x[k], sizeof x[k]);
            }
        }
    }
    return worst_error(t);
}

static void test_each_flaw_is_seen(UNUSED_STATE) {
    trial t = warmed_up(METRO_SAMPLER_BLEND);
    trial_finish(t);
    memcpy(t.run->all.learnt.state->shares, (double[]){0.05, 0.05, 0.8, 0.1}, 4 * sizeof(double));
    assert_true(textbook_error(t, SOUND) < Z_LIMIT);
    for (flaw wrong = NO_HASTINGS_TERM; wrong <= COMPONENT_BY_WEIGHT; wrong++)
        assert_true(textbook_error(t, wrong) > Z_LIMIT);
    trial_free(t);
}

static double last_squared(const double *x) {
    return x[39] * x[39];
}

/* Differences alone would never leave the span of the starting points. */
static void test_de_in_more_dimensions_than_chains(UNUSED_STATE) {
    trial t =
        trial_run(standard_normal(40), (metro_options){METRO_SAMPLER_DE, .chains = MANY_CHAINS,
                                                       .warmup = 1500, .draws = 100, .thin = 30});
    assert_mean(t, last_squared, 1);
    trial_free(t);
}

static void test_auto_is_blend_unless_a_walk_is_meant(UNUSED_STATE) {
    const metro_options options[] = {{.draws = 4},
                                     {.draws = 4, .step = 1},
                                     {.draws = 4, .accept = 0.4},
                                     {.draws = 4, .walk = METRO_WALK_UNIFORM},
                                     {.draws = 4, .warmup = METRO_NO_WARMUP}};
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        trial t = trial_start(BANANA, options[i]);
        assert_string_equal(t.result->sampler, i ? "metropolis" : "blend");
        trial_free(t);
    }
    metro_error error =
        trial_error(BANANA, (metro_options){METRO_SAMPLER_DE, .warmup = METRO_NO_WARMUP});
    assert_contains(error.message, "learn their proposals in warm-up");
}

static void test_threads_change_no_draw(UNUSED_STATE) {
    trial one = trial_run(BANANA, (metro_options){.chains = 20, .draws = 500, .threads = 1});
    trial two = trial_run(BANANA, (metro_options){.chains = 20, .draws = 500, .threads = 3});
    assert_true(same_draws(one, two, 500));
    trial_free(one);
    trial_free(two);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_exact_replay),
        cmocka_unit_test(test_the_draws_are_right_and_nothing_is_learnt_from_them),
        cmocka_unit_test(test_each_flaw_is_seen),
        cmocka_unit_test(test_de_in_more_dimensions_than_chains),
        cmocka_unit_test(test_auto_is_blend_unless_a_walk_is_meant),
        cmocka_unit_test(test_threads_change_no_draw),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
