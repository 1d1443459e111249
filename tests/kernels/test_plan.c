/* Sampling runs the frozen plan, and nothing else. */
#include "support/sampling.h"

typedef void change(ensemble *all);

static void change_step(ensemble *all) {
    all->groups->steps->at[3] /= 2;
}

static void change_shape(ensemble *all) {
    all->shape.factor[2] += 0.1;
}

static void change_weight(ensemble *all) {
    all->moves->settings.weight = 3;
}

static void change_state(ensemble *all) {
    mams_pair_steps(all->moves, true);
}

static void change_archive(ensemble *all) {
    all->learnt.state->shares[BLEND_WALK] = 1;
}

static void change_side_moves(ensemble *all) {
    all->sides.independence.share = 0.5;
}

static void a_change_to_the_draft_counts_only_once_it_is_frozen(UNUSED_STATE) {
    enum { WARMUP = 200, DRAWS = 50 };
    change *changes[] = {change_step,  change_shape,   change_weight,
                         change_state, change_archive, change_side_moves};
    metro_move moves[] = {{.sampler = METRO_SAMPLER_MAMS}, {.sampler = METRO_SAMPLER_BLEND}};
    metro_options options = {
        .moves = moves, .move_count = 2, .mixture = true, .warmup = WARMUP, .draws = DRAWS};
    trial untouched = trial_run(correlated_normal(), options);
    for (size_t n = 0; n < 2 * COUNT_OF(changes); n++) {
        trial t = trial_start(correlated_normal(), options);
        trial_step(t, WARMUP);
        changes[n / 2](&t.run->all);
        if (n % 2)
            refreeze(&t.run->all);
        trial_finish(t);
        assert_int_equal(same_draws(t, untouched, DRAWS), n % 2 == 0);
        trial_free(t);
    }
    trial_free(untouched);
}

static void the_plan_is_frozen_from_probation_on(UNUSED_STATE) {
    trial t = trial_start(correlated_normal(), (metro_options){.draws = 5});
    const sampling_plan *on_probation = NULL;
    assert_string_equal(ensemble_name(&t.run->all), "mala");
    while (t.result->outcome == METRO_RUNNING) {
        assert_int_equal(t.run->all.frozen != NULL, t.run->warm.stage >= WARMUP_PROBATION);
        on_probation = t.run->warm.stage == WARMUP_PROBATION ? t.run->all.frozen : on_probation;
        trial_step(t, 1);
    }
    assert_ptr_equal(t.run->all.frozen, on_probation);
    assert_true(on_probation && on_probation->sides->independence.share > 0);
    const planned_move *shown = t.run->plan.moves.at;
    assert_int_equal(t.run->plan.moves.count, 1);
    assert_string_equal(shown->name, "mams");
    assert_near(shown->step, t.run->all.groups->steps->at[0], 0);
    assert_near(shown->weight, 1, 0);
    trial_free(t);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_change_to_the_draft_counts_only_once_it_is_frozen),
        cmocka_unit_test(the_plan_is_frozen_from_probation_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
