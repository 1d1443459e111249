/* Which modes are called mirror images, and how two modes are told apart. */
#include <string.h>

#include "support/sampling.h"

/* Two normal peaks of one height. The first is at (10, 0), with an sd of 1. */
typedef struct second_peak {
    double x, y, sd_of_y;
} second_peak;

static double two_peaks(const double *x, void *user) {
    const second_peak *other = user;
    return -fmin(pow(x[0] - 10, 2) + x[1] * x[1],
                 pow(x[0] - other->x, 2) + pow((x[1] - other->y) / other->sd_of_y, 2)) /
           2;
}

static trial run_two_peaks(second_peak *other, const double *start) {
    return trial_run((metro_callbacks){.dim = 2, .log_density = two_peaks, .user = other},
                     (metro_options){.chains = MANY_CHAINS, .start = start});
}

static void modes_that_only_look_alike_are_both_sampled(UNUSED_STATE) {
    second_peak others[] = {{-10, 5, 10}, {-10, 0, 10}, {-10, 0, 1.3}, {-10, 5, 1}, {10, 10, 1}};
    for (second_peak *other = others; other < others + COUNT_OF(others); other++) {
        for (int is_started = 0; is_started < 2; is_started++) {
            trial t = run_two_peaks(other, is_started ? (double[]){10, 0} : NULL);
            assert_int_equal(t.result->outcome, METRO_CONVERGED);
            assert_null(strstr(t.result->notes, "mirror"));
            double share = other->sd_of_y / (1 + other->sd_of_y);
            assert_mean(t, first, 10 + share * (other->x - 10));
            assert_mean(t, second, share * other->y);
            trial_free(t);
        }
    }
}

static void images_that_a_start_leaves_out_get_a_note(UNUSED_STATE) {
    second_peak others[] = {{-10, 0, 1}, {0, 10, 1}};
    const char *words[] = {"those in which x.1 changes its sign", "trade places"};
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        trial t = run_two_peaks(&others[i], (double[]){10, 0});
        assert_contains(t.result->notes, "The starting values chose");
        assert_contains(t.result->notes, words[i]);
        assert_mean(t, first, 10);
        trial_free(t);
    }
}

static void assert_named(const char *source, const char *words) {
    for (uint64_t seed = 1; seed <= 3; seed++) {
        trial t = trial_run_stan(source, (metro_options){.seed = seed});
        assert_contains(t.result->notes, "The modes mirror one another");
        assert_contains(t.result->notes, words);
        trial_free(t);
    }
}

static void a_mixture_with_unequal_weights_and_scales_is_named(UNUSED_STATE) {
    assert_named("transformed data { vector[80] y = append_row(linspaced_vector(60, -4, -2),"
                 "  linspaced_vector(20, 2, 7)); }"
                 "parameters { vector[2] mu; vector<lower=0>[2] s; real<lower=0, upper=1> w; }"
                 "model { mu ~ normal(0, 10); s ~ lognormal(0, 1); for (v in y) target +="
                 "  log_mix(w, normal_lpdf(v | mu[1], s[1]), normal_lpdf(v | mu[2], s[2])); }",
                 "trade places");
}

static void a_factor_model_is_named(UNUSED_STATE) {
    assert_named("transformed data { int N = 60; matrix[N, 3] y; for (n in 1:N) for (k in 1:3)"
                 "  y[n, k] = k * sin(n) + cos(n * k * 7.3) / 2; }"
                 "parameters { row_vector[3] l; vector[N] f; }"
                 "model { l ~ std_normal(); f ~ std_normal();"
                 "  to_vector(y) ~ normal(to_vector(f * l), 0.7); }",
                 "changes its sign");
}

static void a_hidden_markov_model_is_named(UNUSED_STATE) {
    assert_named("transformed data { int N = 90; vector[N] y; for (n in 1:N)"
                 "  y[n] = 5 * ((n % 15 > 3) + (n % 15 > 11)) + sin(n * n); }"
                 "parameters { vector[3] mu; array[3] simplex[3] p; }"
                 "model { matrix[3, 3] moves; matrix[3, N] terms; mu ~ normal(5, 10);"
                 "  for (k in 1:3) { moves[k] = p[k]'; terms[k] = -square(y - mu[k])' / 2; }"
                 "  target += hmm_marginal(terms, moves, rep_vector(1.0 / 3, 3)); }",
                 "trade places");
}

static double spike_and_slab(const double *x, UNUSED_USER) {
    double squares = 0;
    for (int i = 0; i < 10; i++)
        squares += pow(x[i] - 3, 2);
    return fmax(-squares / 2, 10 * log(20) - 200 * squares);
}

static void places_are_rounded_and_a_shared_centre_is_said_to_be_one(UNUSED_STATE) {
    trial t = run_two_peaks(&(second_peak){10, 300, 2}, NULL);
    assert_contains(t.result->notes, "x.2 is near 300 in one and near 0 in another");
    trial_free(t);
    for (int is_fixed = 0; is_fixed < 2; is_fixed++) {
        t = trial_run((metro_callbacks){.dim = 10, .log_density = spike_and_slab},
                      (metro_options){.step = is_fixed * 0.7});
        assert_contains(is_fixed ? t.result->verdict : t.result->notes,
                        " near 3, and differ in width");
        trial_free(t);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(modes_that_only_look_alike_are_both_sampled),
        cmocka_unit_test(images_that_a_start_leaves_out_get_a_note),
        cmocka_unit_test(a_mixture_with_unequal_weights_and_scales_is_named),
        cmocka_unit_test(a_factor_model_is_named),
        cmocka_unit_test(a_hidden_markov_model_is_named),
        cmocka_unit_test(places_are_rounded_and_a_shared_centre_is_said_to_be_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
