/* Options from text, so that every front gives them the same names and the same messages. */
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "base/arguments.h"
#include "base/ascii.h"
#include "base/spelling.h"
#include "base/text.h"
#include "kernels/kernel.h"

typedef struct request {
    const char *name, *value;
    metro_error *error;
} request;

static metro_status refuse(request asked, const char *expected) {
    return fail(asked.error, METRO_ERROR_USAGE, "%s must be %s, not '%.200s'", asked.name, expected,
                asked.value);
}

static double number_in(const char *value) {
    const char *end = value;
    double number = parse_real(value, &end);
    return end > value && !*end ? number : NAN;
}

static metro_status read_positive(request asked, double below, double *out) {
    double number = number_in(asked.value);
    if (!(number > 0 && number < below))
        return refuse(asked, below == 1 ? "a number between 0 and 1" : "a positive number");
    *out = number;
    return METRO_OK;
}

/* Takes 1e6 too. */
static metro_status read_count(request asked, double least, size_t *out) {
    double number = number_in(asked.value);
    if (!(number >= least && number < 1e15 && number == floor(number)))
        return refuse(asked, least > 0 ? "a whole number from 1 to 1e15"
                                       : "a whole number from 0 to 1e15");
    *out = (size_t)number;
    return METRO_OK;
}

static metro_status read_seed(request asked, metro_options *options) {
    uint64_t seed = 0;
    bool valid = *asked.value != '\0';
    for (const char *digit = asked.value; valid && *digit; digit++)
        valid = is_digit(*digit) && !__builtin_mul_overflow(seed, 10, &seed) &&
                !__builtin_add_overflow(seed, *digit - '0', &seed);
    if (!valid)
        return refuse(asked, "a whole number from 0 to 2^64 - 1");
    options->seed = seed;
    options->fixed_seed = true;
    return METRO_OK;
}

const char *metro_sampler_name(metro_sampler sampler) {
    const kernel *method = kernel_of(sampler);
    return method ? method->name : sampler == METRO_SAMPLER_AUTO ? "auto" : NULL;
}

static metro_status read_sampler(request asked, metro_options *options) {
    char names[256] = "one of auto";
    const char *name;
    for (metro_sampler sampler = 0; (name = metro_sampler_name(sampler)); sampler++) {
        if (strcmp(asked.value, name) == 0) {
            options->sampler = sampler;
            return METRO_OK;
        }
        if (sampler)
            format_into(names + strlen(names), sizeof names - strlen(names), ", %s", name);
    }
    return refuse(asked, names);
}

/* `count` if the value is none of the names. */
static size_t place_among(request asked, const char *const *names, size_t count) {
    size_t place = 0;
    while (place < count && strcmp(asked.value, names[place]) != 0)
        place++;
    return place;
}

/* A bare word that names no file is a misspelt choice. */
static bool looks_like_path(const char *value) {
    return strpbrk(value, "./") || access(value, F_OK) == 0;
}

static metro_status read_walk(request asked, metro_options *options) {
    static const char *const names[] = {"normal", "uniform"};
    size_t place = place_among(asked, names, COUNT_OF(names));
    if (place == COUNT_OF(names))
        return refuse(asked, "normal or uniform");
    options->walk = (metro_walk)place;
    return METRO_OK;
}

static metro_status read_precondition(request asked, metro_options *options) {
    size_t place = place_among(asked, precondition_names, COUNT_OF(precondition_names));
    bool named = place < COUNT_OF(precondition_names);
    if (!named && !looks_like_path(asked.value))
        return refuse(asked, "auto, none, diag, lowrank, dense or a path such as ./matrix.json");
    options->precondition = named ? (metro_precondition)place : METRO_PRECONDITION_AUTO;
    options->matrix_file = named ? NULL : asked.value;
    return METRO_OK;
}

static metro_status read_init(request asked, metro_options *options) {
    static const char *const names[] = {"random", "mode"};
    size_t place = place_among(asked, names, COUNT_OF(names));
    bool named = place < COUNT_OF(names);
    if (!named && !looks_like_path(asked.value))
        return refuse(asked, "random, mode or a path such as ./init.json");
    options->init = named ? (metro_init)place : METRO_INIT_RANDOM;
    options->init_file = named ? NULL : asked.value;
    return METRO_OK;
}

static metro_status read_warmup(request asked, metro_options *options) {
    TRY(read_count(asked, 0, &options->warmup));
    options->warmup = options->warmup ? options->warmup : METRO_NO_WARMUP;
    return METRO_OK;
}

static metro_status read_output(request asked, metro_options *options) {
    if (!*asked.value)
        return refuse(asked, "the path of a folder");
    options->output = asked.value;
    return METRO_OK;
}

metro_status metro_options_set(metro_options *options, const char *name, const char *value,
                               metro_error *error) {
    TRY(CHECK_GIVEN(error, options, name, value));
    const struct {
        const char *name;
        metro_status (*read)(request asked, metro_options *options);
        size_t *count;
        double *real, below;
    } rows[] = {
        {"sampler", .read = read_sampler},
        {"step", .real = &options->step, .below = INFINITY},
        {"accept", .real = &options->accept, .below = 1},
        {"leapfrog", .count = &options->leapfrog},
        {"proposal", .read = read_walk},
        {"precondition", .read = read_precondition},
        {"init", .read = read_init},
        {"ess", .real = &options->ess, .below = INFINITY},
        {"draws", .count = &options->draws},
        {"warmup", .read = read_warmup},
        {"thin", .count = &options->thin},
        {"chains", .count = &options->chains},
        {"threads", .count = &options->threads},
        {"max-time", .real = &options->max_time, .below = INFINITY},
        {"seed", .read = read_seed},
        {"output", .read = read_output},
    };
    request asked = {name, value, error};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        if (strcmp(name, rows[i].name) == 0)
            return rows[i].read    ? rows[i].read(asked, options)
                   : rows[i].count ? read_count(asked, 1, rows[i].count)
                                   : read_positive(asked, rows[i].below, rows[i].real);
    }
    return fail(error, METRO_ERROR_USAGE, "there is no option '%.200s'", name);
}

const char *metro_nearest_word(const char *typed, const char *const *words, size_t count) {
    nearest_word nearest = {.typed = typed};
    if (!typed || CHECK_TEXTS(NULL, words, count))
        return NULL;
    for (size_t i = 0; i < count; i++)
        consider_word(&nearest, words[i]);
    return nearest.best;
}
