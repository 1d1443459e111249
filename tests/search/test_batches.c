/* The search's batches by themselves, from a made-up window of N(0, I) in two dimensions. */
#include "support/sampling.h"

#include "search/crossing.h"
#include "search/image.h"
#include "search/mass.h"
#include "search/search.h"

/* Each is a normal with this centre, sd and greatest log density. */
typedef struct bump {
    double x[2], sd, height;
} bump;

typedef struct bench {
    bump bumps[MOST_CANDIDATES];
    size_t count;
    trial t;
    history past;
    explorer e;
    region_list *regions;
    region *here;
    region_search search;
} bench;

/* The highest of N(0, I) and the bumps. */
static double bumpy(const double *x, void *user) {
    const bench *b = user;
    double highest = -(x[0] * x[0] + x[1] * x[1]) / 2;
    for (const bump *one = b->bumps; one < b->bumps + b->count; one++)
        highest = fmax(
            highest, one->height - pow(hypot(x[0] - one->x[0], x[1] - one->x[1]) / one->sd, 2) / 2);
    return highest;
}

static void take_batch(bench *b) {
    bool done;
    assert_int_equal(search_batch(&b->search, &b->e, b->here, &done), METRO_OK);
    assert_true(done);
}

static void open_bench(bench *b) {
    b->t = trial_start((metro_callbacks){.dim = 2, .log_density = bumpy, .user = b},
                       (metro_options){METRO_SAMPLER_METROPOLIS, .threads = 1});
    ensemble *all = &b->t.run->all;
    stream random = stream_open(5, STREAM_KERNEL, 0);
    assert_int_equal(history_open(&b->past, all, false, NULL), METRO_OK);
    for (uint64_t n = 1; n <= 48; n++) {
        for (size_t i = 0; i < 2 * LANES; i++)
            all->groups->now.x[i / LANES].at[i % LANES] = stream_normal(&random);
        assert_int_equal(ensemble_evaluate_anew(all, NULL), METRO_OK);
        assert_int_equal(history_record(&b->past, all->groups, n), METRO_OK);
    }
    assert_true(history_survey(&b->past, 0));
    b->regions = &all->regions;
    b->here = b->regions->at;
    assert_int_equal(regions_add(b->regions, &all->shape, NULL), METRO_OK);
    assert_int_equal(explorer_open(&b->e, &b->past, NULL), METRO_OK);
    assert_int_equal(region_measure(b->here, &b->e), METRO_OK);
    assert_int_equal(search_open(&b->search, b->regions, 2, NULL), METRO_OK);
}

static void close_bench(bench *b) {
    search_close(&b->search);
    assert_int_equal(explorer_close(&b->e, false, METRO_OK, NULL), METRO_OK);
    history_close(&b->past);
    trial_free(b->t);
}

/* As if an earlier climb had ended there. */
static candidate *add_candidate(bench *b, const bump *one) {
    peak_list *peaks = &b->search.peaks;
    double log_mass = one->height + log(2 * M_PI * one->sd * one->sd);
    peaks_add(peaks, one->x,
              (candidate){one->height, log_mass, log_mass, one->sd, .is_mode = true});
    return &peaks->state.candidates[peaks->state.count - 1];
}

static void scales_that_tie_each_get_a_turn(UNUSED_STATE) {
    const double falls[] = {5, 0, -1e100, -5, 1e100, 7, 5};
    const size_t order[] = {2, 4, 5, 0, 3, 6, COUNT_OF(falls)};
    for (size_t n = 0, i = COUNT_OF(falls); n < COUNT_OF(order); n++) {
        i = next_scale(falls, COUNT_OF(falls), i);
        assert_int_equal(i, order[n]);
    }
}

static void leads_are_climbed_from_before_any_probe(UNUSED_STATE) {
    bench b = {{{{30, 7}, 0.1, 4}}, .count = 1};
    open_bench(&b);
    search_add_lead(&b.search, (lanes[]){lanes_of(30.1), lanes_of(7)}, 0);
    for (int n = 0; n < 3; n++) {
        assert_int_equal(b.search.peaks.state.count, 0);
        take_batch(&b);
    }
    assert_int_equal(b.search.state.lead_count, 0);
    assert_int_equal(b.search.peaks.state.count, 1);
    assert_near(candidate_point(&b.search.peaks, 0)[0], 30, 0.02);
    close_bench(&b);
}

static void no_lead_is_lost_among_more_than_there_are_lanes(UNUSED_STATE) {
    bench b = {.count = 20};
    landmark marks[20];
    for (size_t n = 0; n < b.count; n++) {
        b.bumps[n] = (bump){{10 + 3 * (double)n, (double)(n * n)}, 0.1, 4 + (double)n / 20};
        marks[n] = (landmark){0, 2, b.bumps[n].x, 1};
    }
    open_bench(&b);
    b.t.target->landmarks = marks;
    b.t.target->landmark_count = b.count;
    while (!b.search.state.batches)
        take_batch(&b);
    assert_int_equal(b.search.peaks.state.count, b.count);
    close_bench(&b);
}

static void a_settled_region_weighs_earlier_candidates_again(UNUSED_STATE) {
    bench b = {{{{30, 7}, 1, -1}, {{-30, 7}, 0.1, 1}}, .count = 2};
    open_bench(&b);
    candidate *low = add_candidate(&b, &b.bumps[0]), *high = add_candidate(&b, &b.bumps[1]);
    b.here->facts.beyond_laplace = 2;
    take_batch(&b);
    assert_near(high->log_mass, high->peak_log_mass + 2, 1e-9);
    assert_true(low->log_mass < b.here->facts.log_mass - 1 + 0.5); /* A lower peak gets no more. */
    close_bench(&b);
}

static void a_peak_is_known_to_be_narrow_once_a_valley_is_seen(UNUSED_STATE) {
    bench b = {{{{30, 7}, 0.01, 5}, {{-30, 7}, 0.1, 5}}, .count = 2};
    open_bench(&b);
    candidate *narrow = add_candidate(&b, &b.bumps[0]), *wider = add_candidate(&b, &b.bumps[1]);
    b.search.state.is_provisional = true;
    take_batch(&b);
    assert_false(narrow->is_cut_off || narrow->is_narrow);
    b.search.state = (struct search_state){0};
    take_batch(&b);
    assert_true(narrow->is_cut_off && narrow->is_narrow);
    assert_true(wider->is_cut_off && !wider->is_narrow);
    close_bench(&b);
}

static void three_corners_imply_the_fourth_if_it_is_there(UNUSED_STATE) {
    for (size_t count = 2; count <= 3; count++) {
        bench b = {{{{40, 0}, 1, -1}, {{40, -25}, 1, -1.5}, {{0, -25}, 1, -0.5}}, .count = count};
        open_bench(&b);
        add_candidate(&b, &b.bumps[0]);
        add_candidate(&b, &b.bumps[1]);
        take_batch(&b);
        lane_set found;
        assert_int_equal(cross_modes(&b.search.peaks, &b.e, b.here, &found), METRO_OK);
        assert_int_equal(__builtin_popcount(found), count - 2);
        FOR_LANES_IN (k, found)
            assert_near(hypot(b.e.lanes.now.x[0].at[k], b.e.lanes.now.x[1].at[k] + 25), 0, 0.1);
        close_bench(&b);
    }
}

static bool fits_as_image(bench *b, const bump *one) {
    bool fits;
    assert_int_equal(regions_add(b->regions, &b->here->shape, NULL), METRO_OK);
    region *part = &b->regions->at[b->regions->count - 1];
    assert_int_equal(region_from_image(part, b->here, &b->e, one->x, one->height, &fits), METRO_OK);
    return fits;
}

static void an_image_has_the_mass_of_its_mode(UNUSED_STATE) {
    /* The second is the tip of the third, which is far wider. */
    bench b = {{{{40, 3}, 0.2, 2}, {{-500, 3}, 1, 0}, {{-500, 3}, 50, -0.02}}, .count = 3};
    open_bench(&b);
    take_batch(&b);
    assert_true(fits_as_image(&b, &b.bumps[0]));
    assert_near(b.here[1].facts.log_mass - b.here->facts.log_mass, 2 + 2 * log(0.2), 0.05);
    assert_false(fits_as_image(&b, &(bump){{0, 0}, 1, 0}));
    for (size_t i = 0; i < 2; i++) {
        FOR_LANES (k)
            b.here->points[i].at[k] = (double)k / 2;
    }
    assert_false(fits_as_image(&b, &b.bumps[1]));
    close_bench(&b);
}

static void an_exponential_tail_has_its_mass_and_moments(UNUSED_STATE) {
    const double distances[] = {1.5, 2.9, 4.4, 6}, edges[] = {0.5, 2, 9};
    double log_densities[4];
    for (size_t n = 0; n < 4; n++)
        log_densities[n] = -5 - 0.1 * distances[n];
    for (size_t n = 0; n < COUNT_OF(edges); n++) {
        double start = fmax(edges[n], distances[0]);
        plateau found = plateau_beyond(edges[n], distances, log_densities, 4);
        assert_near(found.log_mass, -5 - 0.1 * start + log(10), 1e-3);
        assert_near(found.mean, start + 10, 1e-2);
        assert_near(found.sd, 10, 1e-2);
    }
    log_densities[2] = log_densities[3] = -INFINITY;
    assert_true(plateau_beyond(3, distances, log_densities, 4).log_mass == -INFINITY);
}

/* In many dimensions every chain is beyond the region's extent in some coordinate, as here. */
static void a_chain_in_a_higher_mode_is_no_summit_of_the_region(UNUSED_STATE) {
    bench b = {.bumps = {{{12, 0}, 1, 2}}, .count = 1};
    open_bench(&b);
    FOR_LANES (k) {
        b.e.chains[0].at[k] = k ? 0 : 12.5;
        b.e.chains[1].at[k] = k ? 5 : 0;
    }
    take_batch(&b);
    assert_near(b.here->summit[0].at[0], 0, 0.1);
    assert_int_equal(b.search.peaks.state.count, 1);
    assert_near(candidate_point(&b.search.peaks, 0)[0], 12, 0.1);
    close_bench(&b);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scales_that_tie_each_get_a_turn),
        cmocka_unit_test(leads_are_climbed_from_before_any_probe),
        cmocka_unit_test(no_lead_is_lost_among_more_than_there_are_lanes),
        cmocka_unit_test(a_settled_region_weighs_earlier_candidates_again),
        cmocka_unit_test(a_peak_is_known_to_be_narrow_once_a_valley_is_seen),
        cmocka_unit_test(a_chain_in_a_higher_mode_is_no_summit_of_the_region),
        cmocka_unit_test(three_corners_imply_the_fourth_if_it_is_there),
        cmocka_unit_test(an_image_has_the_mass_of_its_mode),
        cmocka_unit_test(an_exponential_tail_has_its_mass_and_moments),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
