/* A fitted proposal must not buy a pass for draws that miss a tail. With a number of seeds as its
 * argument, and perhaps a sampler's name, this prints a table in place of testing. */
#include <stdio.h>
#include <stdlib.h>

#include "support/sampling.h"

static double normal_cdf(double z) {
    return erfc(-z * M_SQRT1_2) / 2;
}

static double cauchy(const double *x, UNUSED_USER) {
    return -log1p(x[0] * x[0]);
}

static double cauchy_pair(const double *x, void *user) {
    return cauchy(x, user) + cauchy(x + 1, user);
}

static double cauchy_rank(const double *x) {
    return 0.5 + atan(x[0]) / M_PI;
}

static double six_students(const double *x, UNUSED_USER) {
    double product = 1;
    for (int i = 0; i < 6; i++)
        product *= 2 + x[i] * x[i];
    return -1.5 * log(product);
}

static double student_rank(const double *x) {
    return 0.5 + x[0] / (2 * sqrt(2 + x[0] * x[0]));
}

static double banana_of_width(const double *x, double width) {
    return -(x[0] * x[0] + pow((x[1] - x[0] * x[0]) / width, 2)) / 2;
}

static double banana(const double *x, UNUSED_USER) {
    return banana_of_width(x, 0.5);
}

static double thin_banana(const double *x, UNUSED_USER) {
    return banana_of_width(x, 0.1);
}

static double banana_among_normals(const double *x, UNUSED_USER) {
    double squares = 0;
    for (int i = 2; i < 8; i++)
        squares += x[i] * x[i];
    return banana_of_width(x, 0.33) - squares / 2;
}

static double funnel(const double *x, UNUSED_USER) {
    return -(x[0] * x[0] + (x[1] * x[1] + x[2] * x[2]) * exp(-2 * x[0])) / 2 - 2 * x[0];
}

static double normal_rank(const double *x) {
    return normal_cdf(x[0]);
}

static double unequal_modes(const double *x, UNUSED_USER) {
    double left = (x[0] + 3) / 0.3, right = (x[0] - 3) / 0.8;
    return log(exp(-left * left / 2) + 0.875 * exp(-right * right / 2)) - x[1] * x[1] / 2;
}

static double modes_rank(const double *x) {
    return 0.3 * normal_cdf((x[0] + 3) / 0.3) + 0.7 * normal_cdf((x[0] - 3) / 0.8);
}

/* `rank` is uniform on (0, 1) under the target. */
static const struct hard_target {
    const char *name;
    size_t dim;
    double (*log_density)(const double *x, void *user);
    statistic *rank;
} targets[] = {{"Cauchy", 1, cauchy, cauchy_rank},
               {"two Cauchys", 2, cauchy_pair, cauchy_rank},
               {"six t(2)", 6, six_students, student_rank},
               {"banana", 2, banana, normal_rank},
               {"thin banana", 2, thin_banana, normal_rank},
               {"banana in 8", 8, banana_among_normals, normal_rank},
               {"funnel", 3, funnel, normal_rank},
               {"unequal modes", 2, unequal_modes, modes_rank}};

enum { LEVELS = 3 };
static const double TAILS[LEVELS] = {0.02, 0.1, 0.5}; /* Both sides together. */

typedef struct outcomes {
    int passes;
    double worst;        /* In standard errors, if there were 1000 independent draws. */
    double mass[LEVELS]; /* The mean over the passes of what was found in each tail. */
    double evaluations;
} outcomes;

static outcomes survey(const struct hard_target *target, int seeds, metro_options options) {
    outcomes found = {0};
    for (options.seed = 1; options.seed <= (uint64_t)seeds; options.seed++) {
        trial t =
            trial_run((metro_callbacks){target->dim, .log_density = target->log_density}, options);
        size_t count = t.result->draws * t.result->chains;
        bool passed = t.result->outcome == METRO_CONVERGED;
        double mass[LEVELS] = {0};
        for (size_t n = 0; passed && n < count; n++) {
            double rank = target->rank(trial_draw(t, n / t.result->chains, n % t.result->chains));
            for (int l = 0; l < LEVELS; l++)
                mass[l] += (2 * fmin(rank, 1 - rank) < TAILS[l]) / (double)count;
        }
        for (int l = 0; passed && l < LEVELS; l++) {
            double error = sqrt(TAILS[l] * (1 - TAILS[l]) / 1000);
            found.worst = fmax(found.worst, fabs(mass[l] - TAILS[l]) / error);
            found.mass[l] += mass[l];
        }
        found.passes += passed;
        found.evaluations += (double)t.result->density_evaluations / seeds;
        trial_free(t);
    }
    for (int l = 0; l < LEVELS; l++)
        found.mass[l] /= found.passes;
    return found;
}

static void test_what_passes_has_its_tails(UNUSED_STATE) {
    enum { SEEDS = 2 };
    for (size_t i = 0; i < COUNT_OF(targets); i++) {
        outcomes found = survey(&targets[i], SEEDS, (metro_options){0});
        assert_true(found.passes >= SEEDS / 2);
        assert_near(found.worst, 0, Z_LIMIT);
        for (int l = 0; l < LEVELS; l++)
            assert_near(found.mass[l], TAILS[l],
                        Z_LIMIT * sqrt(TAILS[l] * (1 - TAILS[l]) / 1000 / found.passes));
    }
}

static int print_table(int seeds, const char *sampler) {
    metro_options options = {0};
    if (metro_options_set(&options, "sampler", sampler, NULL))
        return 2;
    printf(
        "| Target | Passes | Worst error | Outer 2%% | Outer 10%% | Outer 50%% | Evaluations |\n");
    for (size_t i = 0; i < COUNT_OF(targets); i++) {
        outcomes found = survey(&targets[i], seeds, options);
        printf("| %s | %d | %.1f | %.2f | %.2f | %.1f | %.0f |\n", targets[i].name, found.passes,
               found.worst, 100 * found.mass[0], 100 * found.mass[1], 100 * found.mass[2],
               found.evaluations);
    }
    return 0;
}

int main(int count, char **words) {
    if (count > 1)
        return print_table((int)strtol(words[1], NULL, 10), count > 2 ? words[2] : "auto");
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_what_passes_has_its_tails)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
