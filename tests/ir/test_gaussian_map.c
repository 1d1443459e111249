/* The coordinate map against numerical derivatives and determinants, on random small programs. */
#include "support/check.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "lanes/ops.h"
#include "support/models.h"
#include "target/map.h"

enum { MOST_DIM = 100, PROGRAMS = 52 };

/* Each piece declares its parameters and gives `e`, an effect for each of six levels. */
static const struct piece {
    const char *parameters, *statements;
    size_t block_size;
} effects[] = {
    {"real m; real<lower=0> s; vector[6] v;", "m ~ normal(1, 3); v ~ normal(m, s); e = v;", 7},
    {"real<lower=0> s; vector[6] v;", "v ~ std_normal(); s ~ lognormal(0, 1); e = s * v;", 6},
    {"real m; real<lower=0> s; vector<offset=m, multiplier=s>[6] v;",
     "m ~ std_normal(); v ~ normal(m, s); e = v;", 7},
    {"real<lower=0> s; vector[6] v;",
     "for (j in 1:6) target += 0.5 * log(s) - 0.5 * s * (v[j] - 1) * (v[j] - 1); e = v;", 6},
    {"real<lower=0> s; real<lower=-1, upper=1> r; vector[6] v;",
     "v[1] ~ normal(0, s); v[2:] ~ normal(r * v[:5], s); e = v;", 6},
    {"real<lower=0> s; real r; vector[6] v;",
     "r ~ normal(0, 0.3); v ~ std_normal(); e = s * v; for (j in 2:6) e[j] += r * e[j - 1];", 6},
    {"real<lower=0> s; vector[6] v;",
     "target += -0.5 * dot_self(v[:5] - v[2:]) / s - 2.5 * log(s); sum(v) ~ normal(0, 0.1); e = v;",
     6},
    {"real<lower=0> s; real<lower=0> l; vector[6] v;",
     "v ~ multi_normal(zeros_vector(6), add_diag(gp_exp_quad_cov(linspaced_array(6, 0, 5), s, l), "
     "0.1)); e = v;",
     6},
    {"real m; real<lower=0> s; vector[24] v;",
     "m ~ std_normal(); v ~ std_normal(); vector[24] w = m + cumulative_sum(s * v);"
     "w ~ normal(0, 2); e = w[19:];",
     25},
    {"real m; real<lower=0> s; real<lower=-1, upper=1> r; vector[24] v;",
     "m ~ std_normal(); v ~ std_normal(); vector[24] w = m + s * v; w[1] += v[1];"
     "for (j in 2:24) w[j] += r * (w[j - 1] - m); w ~ normal(0, 2); e = w[19:];",
     25},
    /* Long sums: a soft constraint; a hard one; the built-in type; a mean; and sums that share
     * terms, have a coefficient that moves, and are part of one another. */
    {"real<lower=0> s; vector[45] v;",
     "target += -0.5 * dot_self(v[:44] - v[2:]); sum(v) ~ normal(1, 0.05); e = s * v[:6];", 45},
    {"real<lower=0> s; vector[45] v;",
     "vector[46] w = append_row(v, -sum(v)); w ~ normal(0, s); e = w[41:];", 45},
    {"real<lower=0> s; sum_to_zero_vector[50] v;",
     "v[2:] ~ normal(v[:49], s); v[1] ~ normal(v[30], s); e = v[:6];", 49},
    {"real<lower=0> s; vector[45] v;", "v ~ normal(0, s); e = v[:6] - mean(v);", 45},
    {"real<lower=0> s; real<lower=0> k; vector[88] v;",
     "v ~ normal(0, s); real first = sum(v[:44]); first ~ normal(0, k);"
     "first + k * sum(v[45:]) ~ normal(2, 0.3); e = v[:6] + mean(v[20:70]);",
     88},
    {"real m; real<lower=0> s; vector[45] v;",
     "m ~ std_normal(); v ~ std_normal(); vector[45] w = cumulative_sum(s * v);"
     "sum(w) ~ normal(0, 0.5); e = m + w[40:];",
     46},
    /* Long sums with no precision of their own, which must be written out. */
    {"real<lower=0> s; vector[20] v;", "v ~ normal(0, s); target += s * sum(v); e = v[:6];", 20},
    {"real<lower=0> s; real<lower=0, upper=1> c; vector[20] v;",
     "target += -0.5 * (dot_self(v) - c / 20 * square(sum(v))) / s^2; e = v[:6];", 20},
    {"real w; vector[6] v;", /* The trace starts where w > 0. */
     "real s = exp(w); if (w > 0) s = 1 + w + w^2.5; v ~ normal(0, s); e = v;", 6},
    {"cov_matrix[2] S; array[3] vector[2] v;",
     "v ~ multi_normal_prec([0, 1]', S); e = append_row(append_row(v[1], v[2]), v[3]);", 6},
    {"real<lower=0> s; vector<lower=0>[6] l; vector[6] v;",
     "l ~ cauchy(0, 1); v ~ normal(0, s * l); e = v;", 6},
    {"real a; real b; real<lower=0> k;",
     "a ~ normal(0, 5); b ~ normal(0, 5); e = a + b * exp(-k * linspaced_vector(6, 0, 2));", 2},
    {"real a; real b; real w;",
     "a ~ normal(0, 5); b ~ normal(0, 5); w ~ normal(1, 1);"
     "for (j in 1:6) e[j] = a * sin(w * j) + b * cos(w * j);",
     2},
};

/* All have a slope `beta` with a flat prior, which joins the block. */
static const struct outcome {
    const char *statement;
    bool is_normal;
} outcomes[] = {
    {"y ~ normal(e[g] + beta * x, sigma);", true},
    {"counts ~ poisson_log(e[g] + beta * x);", false},
    {"for (n in 1:14) target += normal_lpdf(y[n] | e[g[n]] + beta * x[n], sigma * (2 + x[n]));",
     true},
    {"counts ~ binomial_logit(30, e[g] + beta * x);", false},
    {"y ~ student_t(4, e[g] + beta * x, sigma);", false},
};

typedef struct subject {
    metro_target *model;
    coordinate_map *map;
    void *workspace;
    size_t dim;
} subject;

static coordinate_map *map_of(const metro_target *model) {
    double x[MOST_DIM];
    coordinate_map *map;
    metro_error error;
    assert_true(model->dim <= MOST_DIM);
    for (size_t i = 0; i < model->dim; i++)
        x[i] = 0.1 + 0.01 * (double)i;
    if (model->make_map(model, x, (map_budget){1e6, 1e6}, &map, &error))
        fail_test("%s", error.message);
    return map;
}

static subject open_subject(const struct piece *effect, const struct outcome *outcome) {
    text source = {0};
    text_format(&source,
                "transformed data { array[14] int g, counts; vector[14] x, y;"
                "  for (n in 1:14) { g[n] = 1 + n * n %% 11 %% 6; x[n] = sin(n); y[n] = cos(n * n);"
                "    counts[n] = n * n %% 7; } }"
                "parameters { real beta; %s real<lower=0> sigma; }"
                "model { vector[6] e; sigma ~ exponential(1); %s %s }",
                effect->parameters, effect->statements, outcome->statement);
    subject s = {.model = target_of_stan(source.chars)};
    if (!(s.map = map_of(s.model)))
        fail_test("no map for %s", source.chars);
    if (s.map->block_size != effect->block_size + 1 || s.map->has_stand_in == outcome->is_normal)
        fail_test("a block of %zu for %s", s.map->block_size, source.chars);
    text_free(&source);
    s.dim = s.model->dim;
    s.workspace = s.map->target.methods->open(&s.map->target, NULL);
    assert_non_null(s.workspace);
    return s;
}

static void close_subject(subject s) {
    s.map->target.methods->close(s.workspace);
    metro_target_free(&s.map->target);
    metro_target_free(s.model);
}

static lanes evaluate(subject s, const lanes *x, lanes *gradient) {
    lanes log_density;
    metro_error error;
    if (s.map->target.methods->evaluate(s.workspace, x, ALL_LANES, &log_density, gradient, &error))
        fail_test("%s", error.message);
    return log_density;
}

static double log_determinant(double a[MOST_DIM][MOST_DIM], size_t n) {
    double sum = 0;
    for (size_t k = 0; k < n; k++) {
        size_t pivot = k;
        for (size_t i = k; i < n; i++)
            pivot = fabs(a[i][k]) > fabs(a[pivot][k]) ? i : pivot;
        double row[MOST_DIM];
        memcpy(row, a[pivot], sizeof row);
        memmove(a[pivot], a[k], sizeof row);
        sum += log(fabs(row[k]));
        for (size_t i = k + 1; i < n; i++) {
            for (size_t j = k + 1; j < n; j++)
                a[i][j] -= a[i][k] / row[k] * row[j];
        }
    }
    return sum;
}

/* Lane 0 holds the point, and lanes 1 and 2 step to either side of it. */
static void check_derivatives(subject s, const double *at) {
    const double step = 1e-5;
    double jacobian[MOST_DIM][MOST_DIM], model_x[MOST_DIM] = {0}, model_density;
    lanes x[MOST_DIM], gradient[MOST_DIM], log_density = {0};
    mapped_points mapped;
    for (size_t j = 0; j < s.dim; j++) {
        for (size_t i = 0; i < s.dim; i++)
            x[i] = lanes_of(at[i]);
        x[j].at[1] += step;
        x[j].at[2] -= step;
        log_density = evaluate(s, x, gradient);
        double slope = (log_density.at[1] - log_density.at[2]) / (2 * step);
        assert_near(gradient[j].at[0], slope, 1e-6 * (1 + fabs(slope) + fabs(log_density.at[0])));
        assert_true(s.map->methods->to_model(s.workspace, x, &mapped));
        for (size_t i = 0; i < s.dim; i++)
            jacobian[i][j] = (mapped.x[i].at[1] - mapped.x[i].at[2]) / (2 * step);
        lane_get(mapped.x, 0, s.dim, model_x);
    }
    assert_int_equal(metro_target_log_density(s.model, 1, model_x, &model_density, NULL, NULL), 0);
    double expected = log_determinant(jacobian, s.dim);
    assert_true(fabs(expected) > 1e-3); /* So a map that left it out would fail. */
    assert_near(log_density.at[0] - model_density, expected, 1e-6);
}

static void check_inverse(subject s, const lanes *x) {
    lanes model_x[MOST_DIM];
    mapped_points mapped;
    assert_true(s.map->methods->to_model(s.workspace, x, &mapped));
    memcpy(model_x, mapped.x, s.dim * sizeof(lanes));
    assert_true(s.map->methods->from_model(s.workspace, model_x, &mapped));
    for (size_t i = 0; i < s.dim * LANES; i++)
        assert_near(mapped.x[i / LANES].at[i % LANES], x[i / LANES].at[i % LANES], 1e-9);
}

static void check_lanes_are_apart(subject s, const lanes *x) {
    lanes alone[MOST_DIM], gradient[MOST_DIM], lone_gradient[MOST_DIM];
    for (size_t i = 0; i < s.dim; i++) {
        alone[i] = lanes_of(NAN);
        alone[i].at[6] = x[i].at[1];
    }
    lanes together = evaluate(s, x, gradient), by_itself = evaluate(s, alone, lone_gradient);
    assert_memory_equal(&together.at[1], &by_itself.at[6], sizeof(double));
    for (size_t i = 0; i < s.dim; i++)
        assert_memory_equal(&gradient[i].at[1], &lone_gradient[i].at[6], sizeof(double));
}

static double distance_from_standard_normal(subject s, const lanes *x) {
    lanes gradient[MOST_DIM];
    double worst = 0;
    evaluate(s, x, gradient);
    for (size_t i = 0; i < s.dim; i++) {
        FOR_LANES_IN (k, s.map->is_mapped[i] ? ALL_LANES : 0)
            worst = fmax(worst, fabs(gradient[i].at[k] + x[i].at[k]));
    }
    return worst;
}

/* The stand-in is fitted at points that have nothing to do with the posterior. */
static void test_random_programs_have_the_right_jacobian_and_gradient(UNUSED_STATE) {
    stream random = stream_open(3, STREAM_KERNEL, 0);
    for (size_t n = 0; n < PROGRAMS; n++) {
        size_t choice = n < COUNT_OF(effects) ? 2 * (n % 2) : stream_bits(&random) % 3;
        const struct outcome *outcome = &outcomes[n < COUNT_OF(effects) ? choice
                                                  : choice              ? choice + 2
                                                                        : 1];
        subject s = open_subject(&effects[n % COUNT_OF(effects)], outcome);
        lanes x[MOST_DIM] = {0};
        double first[MOST_DIM];
        for (size_t i = 0; i < s.dim * LANES; i++)
            x[i / LANES].at[i % LANES] = 0.5 * stream_normal(&random);
        if (!outcome->is_normal)
            assert_true(s.map->methods->fit(s.map, x, 1));
        lane_get(x, 0, s.dim, first);
        if (!outcome->is_normal && n % 2) { /* Half way between two stand-ins. */
            const size_t mover = (size_t)s.map->movers[0];
            s.map->methods->set_aside(s.map, (map_switch){mover, first[mover] + 0.1, 3});
            x[0] = lanes_of(1);
            first[0] = 1;
            assert_true(s.map->methods->fit(s.map, x, 0.7));
        }
        check_derivatives(s, first);
        check_inverse(s, x);
        check_lanes_are_apart(s, x);
        const double distance = distance_from_standard_normal(s, x);
        const bool has_ridge = s.map->block_size > 40;       /* As long sums have. */
        assert_true(!has_ridge || s.map->target.cost < 1e5); /* A dense factor would cost more. */
        if ((distance < (has_ridge ? 1e-4 : 1e-8)) != outcome->is_normal)
            fail_test("program %zu is %g from a standard normal", n, distance);
        close_subject(s);
    }
}

static void test_some_models_have_no_block_worth_mapping(UNUSED_STATE) {
    static const char *const sources[] = {
        /* Nothing scales the block. */
        "parameters { vector[3] b; } model { b ~ normal(0, 2); 1 ~ bernoulli_logit(sum(b)); }",
        /* Its one scale is known from many rows. */
        "parameters { real m; real<lower=0> s; }"
        "model { linspaced_vector(100, 0, 1) ~ normal(m, s); }",
        /* A mixture with unknown scales. */
        "parameters { vector[2] m; vector<lower=0>[2] s; } model { m ~ normal(0, 9);"
        "  s ~ lognormal(0, 1); for (y in 1:5) target += log_mix(0.5, normal_lpdf(y | m[1], s[1]),"
        "                                                        normal_lpdf(y | m[2], s[2])); }",
        /* Components that are not normal. */
        "parameters { vector[3] b; real<lower=0> s; } model { b ~ normal(1, s);"
        "  for (k in 1:2) target += log_mix(0.5, student_t_lpdf(b[k] | 3, 0, 0.01), 0);"
        "  target += log_mix(0.5, double_exponential_lpdf(b[3] | 0, 0.01), 0); }",
        /* A spike and a slab. */
        "parameters { vector[3] b; real<lower=0> s; } model { b ~ normal(1, s);"
        "  for (k in 1:3) target += log_mix(0.5, normal_lpdf(b[k] | 0, 0.01),"
        "                                   normal_lpdf(b[k] | 0, 1)); }"};
    for (size_t n = 0; n < COUNT_OF(sources); n++) {
        metro_target *model = target_of_stan(sources[n]);
        assert_null(map_of(model));
        metro_target_free(model);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_random_programs_have_the_right_jacobian_and_gradient),
        cmocka_unit_test(test_some_models_have_no_block_worth_mapping)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
