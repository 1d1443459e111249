#include "api/pointwise_model.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "api/model.h"
#include "base/try.h"
#include "stan/pointwise/observations.h"
#include "stan/stan.h"

/* Where the values go, for all draws whose records differ from `records` in their values alone. */
typedef struct layout {
    compilation c;
    observation_set found;
    double *records;
} layout;

struct pointwise_model {
    metro_target *target; /* Its point and its output are those of stan/pointwise/records.h. */
    source_file source;
    layout first;
    arena memory;
};

/* What one thread needs to go through draws. */
typedef struct evaluator {
    const pointwise_model *of;
    void *workspace;
    double *point, *output;
    size_t capacity;
    layout *latest;
} evaluator;

static metro_status evaluator_open(evaluator *e, const pointwise_model *of, metro_error *error) {
    *e = (evaluator){.of = of, .point = calloc(of->target->dim, sizeof *e->point)};
    if (!e->point)
        return fail_memory(error);
    e->workspace = of->target->methods->open(of->target, error);
    return e->workspace ? METRO_OK : error->status;
}

static void evaluator_close(evaluator *e) {
    if (e->workspace)
        e->of->target->methods->close(e->workspace);
    free(e->point);
    free(e->output);
}

static metro_status write_records(evaluator *e, const double *parameters, metro_error *error) {
    const metro_target *target = e->of->target;
    memcpy(e->point + POINT_PARAMETERS, parameters,
           target->parameter_column_count * sizeof *parameters);
    for (size_t wanted = OUTPUT_RECORDS + target->column_count;;
         wanted = (size_t)e->output[OUTPUT_LENGTH]) {
        if (!e->output || wanted > e->capacity) {
            free(e->output);
            if (!(e->output = calloc(e->capacity = wanted, sizeof *e->output)))
                return fail_memory(error);
        }
        e->point[POINT_CAPACITY] = (double)e->capacity;
        e->output[OUTPUT_LENGTH] = NAN;
        TRY(target->methods->write(e->workspace, e->point, NULL, e->output, error));
        metro_error reason = {0};
        if (isnan(e->output[OUTPUT_LENGTH])) {
            target->methods->explain(e->workspace, 0, &reason);
            return fail(error, METRO_ERROR_MODEL,
                        "a pointwise log likelihood cannot be derived, because the model rejects a "
                        "draw:\n%s",
                        reason.message);
        }
        if (e->output[OUTPUT_LENGTH] <= (double)e->capacity)
            return METRO_OK;
    }
}

static void lay_out(compilation *c, void *argument) {
    evaluator *e = argument;
    const metro_target *target = e->of->target;
    e->latest->records =
        arena_copy(&c->pool, e->output, (size_t)e->output[OUTPUT_LENGTH] * sizeof *e->output);
    e->latest->found = find_observations(c, &e->of->source, e->output,
                                         target->column_names + target->parameter_column_count);
}

/* The terms must add up to what the model block adds to the target as it was written. */
static void lay_out_and_check(compilation *c, void *argument) {
    const evaluator *e = argument;
    lay_out(c, argument);
    double sum = 0, size = 1;
    for (int k = 0; k < e->latest->found.shares.count; k++) {
        double value = e->output[e->latest->found.shares.at[k].position];
        sum += value;
        size += fabs(value);
    }
    if (fabs(sum - e->output[OUTPUT_TOTAL]) > 1e-7 * size)
        refuse_pointwise(c, (place){0}, "the terms that were found do not add up to the target");
}

/* The first place where the records differ from the layout's, other than in a value; or 0. */
static size_t first_difference(const layout *known, const double *output) {
    size_t length = (size_t)fmin(known->records[OUTPUT_LENGTH], output[OUTPUT_LENGTH]);
    const share *next = known->found.shares.at, *end = next + known->found.shares.count;
    for (size_t at = OUTPUT_RECORDS; at < length; at++) {
        if (next < end && next->position == at)
            next++;
        else if (known->records[at] != output[at])
            return at;
    }
    return known->records[OUTPUT_LENGTH] == output[OUTPUT_LENGTH] ? 0 : length;
}

static bool are_same_observations(const observation_set *x, const observation_set *y) {
    bool same = x->variables.count == y->variables.count;
    for (int v = 0; same && v < x->variables.count; v++) {
        const metro_observed *a = &x->variables.at[v], *b = &y->variables.at[v];
        same = strcmp(a->name, b->name) == 0 && a->count == b->count && a->rank == b->rank &&
               memcmp(a->rows, b->rows, a->count * sizeof *a->rows) == 0;
    }
    return same;
}

/* A parameter may choose among terms, if the observations stay the same. */
static void lay_out_again(compilation *c, void *argument) {
    const evaluator *e = argument;
    const observation_set *first = &e->of->first.found, *own = &e->latest->found;
    lay_out(c, argument);
    if (are_same_observations(first, own))
        return;
    const observation_set *longer = own->count > first->count ? own : first;
    size_t at = first_difference(&e->of->first, e->output);
    int k = 0;
    while (k + 1 < longer->shares.count && longer->shares.at[k].position < at)
        k++;
    refuse_pointwise(c, (place){&e->of->source, longer->shares.at[k].offset},
                     "a parameter decides whether this term counts");
}

static metro_status evaluate_draw(evaluator *e, const double *parameters, double *values,
                                  metro_error *error) {
    TRY(write_records(e, parameters, error));
    const layout *known = e->latest->records ? e->latest : &e->of->first;
    if (first_difference(known, e->output)) {
        arena_free(&e->latest->c.pool);
        *e->latest = (layout){0};
        TRY(compilation_run(&e->latest->c, lay_out_again, e, error));
        known = e->latest;
    }
    memset(values, 0, known->found.count * sizeof *values);
    for (int k = 0; k < known->found.shares.count; k++) {
        const share *part = &known->found.shares.at[k];
        if (part->observation != NO_OBSERVATION)
            values[part->observation] += e->output[part->position];
    }
    return METRO_OK;
}

static void pointwise_front_end(array_builder *b, const void *source) {
    compile_stan_pointwise(b, source);
}

pointwise_model *pointwise_model_new(const model_origin *origin, metro_error *error) {
    if (origin->kind != ORIGIN_STAN) {
        fail(error, METRO_ERROR_MODEL,
             "a pointwise log likelihood can be derived only from a Stan model");
        return NULL;
    }
    pointwise_model *made = calloc(1, sizeof *made);
    if (made && (made->source.name = arena_format(&made->memory, "%s", origin->title)) &&
        (made->source.text =
             arena_string(&made->memory, origin->files->chars, origin->files->length)))
        made->target = rebuild_stan_target(origin, pointwise_front_end, error);
    else
        fail_memory(error);
    if (made && made->target)
        return made;
    pointwise_model_free(made);
    return NULL;
}

void pointwise_model_free(pointwise_model *model) {
    if (!model)
        return;
    metro_target_free(model->target);
    arena_free(&model->first.c.pool);
    arena_free(&model->memory);
    free(model);
}

const char *pointwise_parameter(const pointwise_model *model, size_t index) {
    return index < model->target->parameter_column_count ? model->target->column_names[index]
                                                         : NULL;
}

metro_status pointwise_find_observations(pointwise_model *model, const double *parameters,
                                         metro_error *error) {
    evaluator e;
    metro_status status = evaluator_open(&e, model, error);
    e.latest = &model->first;
    if (!status) {
        e.point[POINT_WANTS_TOTAL] = 1;
        status = write_records(&e, parameters, error);
    }
    if (!status)
        status = compilation_run(&model->first.c, lay_out_and_check, &e, error);
    evaluator_close(&e);
    return status;
}

size_t pointwise_size(const pointwise_model *model) {
    return model->first.found.count;
}

const metro_observed *pointwise_variable(const pointwise_model *model, size_t index) {
    const observation_set *found = &model->first.found;
    return index < (size_t)found->variables.count ? &found->variables.at[index] : NULL;
}

metro_status pointwise_values(const pointwise_model *model, const double *parameters, size_t stride,
                              size_t draws, double *values, metro_error *error) {
    evaluator e;
    layout latest = {0};
    metro_status status = evaluator_open(&e, model, error);
    e.latest = &latest;
    for (size_t k = 0; k < draws && !status; k++)
        status =
            evaluate_draw(&e, parameters + k * stride, values + k * pointwise_size(model), error);
    evaluator_close(&e);
    arena_free(&latest.c.pool);
    return status;
}
