/* The robust regression of growth_jobs.py as a target in C, with a proposal for `mh`. The point is
 * the slope, the log of the scale, and an intercept for each group. */
#include <math.h>
#include <stdlib.h>

#include <metrolane.h>

typedef struct regression {
    size_t rows, dim;
    struct row {
        size_t intercept;
        double x, y;
    } at[];
} regression;

static double evaluate(const regression *model, const double *point, double *gradient) {
    double sum = -(double)model->rows * point[1], inverse_scale = exp(-point[1]);
    for (size_t i = 0; i < model->dim; i++) {
        sum -= point[i] * point[i] / 2;
        if (gradient)
            gradient[i] = -point[i] - (i == 1 ? (double)model->rows : 0);
    }
    for (const struct row *row = model->at; row < model->at + model->rows; row++) {
        double z = (row->y - point[row->intercept] - point[0] * row->x) * inverse_scale;
        sum -= 4.5 * log(8 + z * z);
        if (gradient) {
            double pull = 9 * z / (8 + z * z);
            gradient[0] += pull * inverse_scale * row->x;
            gradient[1] += pull * z;
            gradient[row->intercept] += pull * inverse_scale;
        }
    }
    return sum;
}

static void batch(size_t count, const double *points, double *log_densities, double *gradients,
                  void *user) {
    const regression *model = user;
    for (size_t k = 0; k < count; k++)
        log_densities[k] =
            evaluate(model, points + k * model->dim, gradients ? gradients + k * model->dim : NULL);
}

static void nudge_one(void *state, metro_random *random, void *user) {
    size_t chosen = metro_random_index(random, ((const regression *)user)->dim);
    ((double *)state)[chosen] += 0.3 * metro_random_normal(random);
}

metro_status metro_define_target(const metro_data *data, metro_callbacks *callbacks,
                                 metro_error *error) {
    static const metro_proposal proposal = {.kind = METRO_PROPOSAL_SYMMETRIC, .draw = nudge_one};
    metro_array groups, group, x, y;
    if (metro_data_get(data, "J", &groups, error) || metro_data_get(data, "group", &group, error) ||
        metro_data_get(data, "x", &x, error) || metro_data_get(data, "y", &y, error))
        return error->status;
    regression *model = malloc(sizeof *model + y.count * sizeof *model->at);
    if (!model)
        return METRO_ERROR_MEMORY;
    *model = (regression){.rows = y.count, .dim = 2 + (size_t)groups.values[0]};
    for (size_t n = 0; n < y.count; n++)
        model->at[n] = (struct row){1 + (size_t)group.values[n], x.values[n], y.values[n]};
    *callbacks = (metro_callbacks){.dim = model->dim,
                                   .batch = batch,
                                   .batch_has_gradient = true,
                                   .proposals = &proposal,
                                   .proposal_count = 1,
                                   .user = model,
                                   .release = free};
    return METRO_OK;
}
