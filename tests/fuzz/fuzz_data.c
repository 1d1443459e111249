/* The readers of what a user brings. An input is a command line in small: a byte that chooses the
 * model, and then arguments parted by SEPARATOR, each of which names its kind by its first byte. */
#define _GNU_SOURCE /* NOLINT: for memmem. */
#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "base/text.h"
#include "harness.h"
#include "io/data/demand.h"

enum { MOST_ARGUMENTS = 8, MOST_WORDS = 16 };
static const char SEPARATOR[] = "\x1E\x1E";

/* The sizes of parameters are bounded, so that no input asks for real work. */
static const char *const PROGRAMS[] = {
    "data { int N; int<upper=999> J; int<upper=999> K; vector[N] log_y; matrix[N, K] X;"
    "  array[N] int<lower=1, upper=J> city; array[N] int n; vector[J] u; }"
    "parameters { vector[J] alpha; vector[K] beta; }"
    "model { log_y ~ normal(alpha[city] + u[city] + X * beta, 1); }",

    "data { int N; int<upper=99> J; int<upper=99> K; real s; array[K] vector[N] X; vector[N] x;"
    "  array[N] int<lower=0, upper=1> y; array[N] int home; array[N] int away; }"
    "parameters { matrix[J, K] a; }"
    "model { x ~ normal(a[home, 1] - a[away, 1], s); }",

    "data { int<upper=999> N; vector[N] y; }"
    "parameters { real<lower=0> s; simplex[3] p; array[N] real<lower=-1, upper=1> z; }"
    "model { y ~ normal(z, s); }",
};
enum { MODELS = COUNT_OF(PROGRAMS) };

typedef struct command {
    metro_data *data;
    metro_options options;
    const char *points, *draws[MOST_ARGUMENTS];
    size_t draw_files;
    arena pool;
} command;

static const metro_model *model_number(size_t number) {
    static metro_model *models[MODELS];
    if (!models[number])
        models[number] = metro_model_from_stan(PROGRAMS[number], NULL, NULL);
    REQUIRE(models[number]);
    return models[number];
}

static void check(bool succeeded, metro_error *error) {
    if (!succeeded)
        fuzz_check_refusal(error);
    REQUIRE(error->status != METRO_ERROR_MEMORY); /* No input here is large. */
    *error = (metro_error){0};
}

/* NAME=WORD,WORD,... */
static metro_status take_setting(command *c, char kind, char *value, metro_error *error) {
    const char *name = strsep(&value, "="), *words[MOST_WORDS];
    if (kind == 's')
        return metro_data_assign(c->data, name, value ? value : "", error);
    if (kind == 'o')
        return metro_options_set(&(metro_options){0}, name, value ? value : "", error);
    size_t count = 0;
    while (value && count < MOST_WORDS)
        words[count++] = strsep(&value, ",");
    return (kind == 'f' ? metro_data_use_levels : metro_data_use_columns)(c->data, name, words,
                                                                          count, error);
}

static metro_status take_file(command *c, char kind, const char *path, metro_error *error) {
    switch (kind) {
    case 'C':
    case 'n': return metro_data_read_array(c->data, "X", path, error);
    case 'J':
    case 'N': return metro_data_read_array(c->data, "y", path, error);
    case 'i': c->options.init_file = path; break;
    case 'm': c->options.matrix_file = path; break;
    case 'p': c->points = path; break;
    case 'd': c->draws[c->draw_files++] = path; break;
    default: return metro_data_read(c->data, path, error);
    }
    return METRO_OK;
}

static metro_status take_argument(command *c, int number, const char *bytes, size_t size,
                                  metro_error *error) {
    char kind = *bytes;
    if (strchr("skfo", kind))
        return take_setting(c, kind, arena_string(&c->pool, bytes + 1, size - 1), error);
    const char *ending = strchr("cC", kind)   ? ".csv"
                         : strchr("jJ", kind) ? ".json"
                         : strchr("nN", kind) ? ".npy"
                                              : "";
    const char *path = arena_format(&c->pool, "%c%s", 'a' + number, ending);
    fuzz_write_file(path, bytes + 1, size - 1);
    return take_file(c, kind, path, error);
}

static void summarise(const command *c, metro_error *error) {
    metro_summary *summary = metro_summary_of_csv(c->draws, c->draw_files, error);
    check(summary, error);
    if (summary)
        fuzz_print_summary(summary, NULL);
    metro_summary_free(summary);
}

static void use_target(command *c, metro_target *target, metro_error *error) {
    check(target, error);
    if (target && c->points) {
        char *json = metro_points_evaluate(target, c->points, error);
        check(json, error);
        free(json);
    }
    if (target && (c->options.init_file || c->options.matrix_file)) {
        metro_run *run = metro_run_new(target, &c->options, error);
        check(run, error);
        metro_run_free(run);
    }
    char label[8];
    if (target)
        metro_levels_label(metro_target_levels(target), "a.2.1", label, sizeof label);
    metro_target_free(target);
}

static double flat(const double *x, void *user) {
    (void)x, (void)user;
    return 0;
}

/* As a model in C does. */
static metro_target *ask_for_data(const command *c, metro_error *error) {
    static const char *const asked[] = {"X", "y", "city", "s"}, *const names[] = {"s", "z.1",
                                                                                  "z.2"};
    data_demand demand = {.given = c->data};
    REQUIRE(!demand_open(&demand, error));
    for (size_t i = 0; i < COUNT_OF(asked); i++) {
        metro_array array;
        check(!metro_data_get(c->data, asked[i], &array, error), error);
        check(!metro_data_get(demand.asked, asked[i], &array, error), error);
    }
    metro_callbacks callbacks = {.dim = COUNT_OF(names),
                                 .names = names,
                                 .lower = (double[]){0, -1, -1},
                                 .log_density = flat};
    metro_target *target =
        demand_check(&demand, error) ? NULL : metro_target_from_callbacks(&callbacks, error);
    demand_close(&demand);
    return target;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    if (size == 0)
        return 0;
    metro_error error = {0};
    command c = {.data = metro_data_new(NULL),
                 .options = {.sampler = METRO_SAMPLER_MALA, .chains = 1, .threads = 1, .seed = 1}};
    const char *at = (const char *)bytes + 1, *end = (const char *)bytes + size;
    for (int number = 0; at < end && number < MOST_ARGUMENTS; number++) {
        const char *stop = memmem(at, (size_t)(end - at), SEPARATOR, strlen(SEPARATOR));
        if (stop != at)
            check(!take_argument(&c, number, at, (size_t)((stop ? stop : end) - at), &error),
                  &error);
        at = stop ? stop + strlen(SEPARATOR) : end;
    }
    size_t model = *bytes % (MODELS + 1);
    if (c.draw_files) {
        summarise(&c, &error);
    } else if (model == MODELS) {
        c.options.sampler = METRO_SAMPLER_METROPOLIS;
        use_target(&c, ask_for_data(&c, &error), &error);
    } else {
        use_target(&c, metro_target_from_model(model_number(model), c.data, 1, &error), &error);
    }
    metro_data_free(c.data);
    arena_free(&c.pool);
    return 0;
}
