/* The target that the rungs see: (1 - beta) log q + beta log p, with a beta for each lane. Its
 * workspace is a ladder_group. */
#include "temper/ladders.h"

static metro_status evaluate(void *workspace, const lanes *x, lane_set wanted, lanes *log_density,
                             lanes *gradient, metro_error *error) {
    const ladder_group *own = workspace;
    const ensemble *cold = own->owner->cold;
    TRY(cold->target->methods->evaluate(own->outer->workspace, x, wanted, log_density, gradient,
                                        error));
    lanes *hot_gradient = gradient ? own->scratch + 2 * cold->dim : NULL, rest;
    lanes hot = reference_density(&own->owner->hot, x, hot_gradient, own->scratch);
    FOR_LANES (k)
        rest.at[k] = 1 - own->betas.at[k];
    cold->ops->combine(1, &own->betas, log_density, &rest, &hot, log_density);
    if (gradient)
        cold->ops->combine(cold->dim, &own->betas, gradient, &rest, hot_gradient, gradient);
    return METRO_OK;
}

static metro_status write_columns(void *workspace, const double *x, stream *random, double *columns,
                                  metro_error *error) {
    const ladder_group *own = workspace;
    return own->owner->cold->target->methods->write(own->outer->workspace, x, random, columns,
                                                    error);
}

static void set_tentative(void *workspace, bool tentative) {
    const ladder_group *own = workspace;
    const target_methods *methods = own->owner->cold->target->methods;
    if (methods->set_tentative)
        methods->set_tentative(own->outer->workspace, tentative);
}

/* A `change` callback knows only the target's own density, so the rungs do without it. */
void path_open(ladders *l) {
    static const target_methods methods = {
        .evaluate = evaluate, .set_tentative = set_tentative, .write = write_columns};
    l->path = *l->cold->target;
    l->path.methods = &methods;
    if (!l->path.extras)
        return;
    l->path_extras = *l->path.extras;
    l->path_extras.callbacks.change = NULL;
    l->path_extras.direct = &l->path;
    l->path.extras = &l->path_extras;
}
