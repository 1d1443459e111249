#include "target/ranks.h"

#include <stdlib.h>

#include "base/try.h"
#include "lanes/ops.h"
#include "target/extras.h"

metro_status evaluator_open(evaluator *own, const metro_target *target, metro_error *error) {
    const metro_target *forms[] = {target, target->extras ? target->extras->direct : NULL};
    size_t dim = target->dim;
    *own = (evaluator){.scratch = lanes_alloc(4 * dim + 3), .threads = 1};
    if (!own->scratch)
        return fail_memory(error);
    own->points = (double *)(own->scratch + 2 * dim + 1);
    own->answer = own->points + LANES * dim;
    for (size_t f = 0; f < COUNT_OF(forms) && forms[f]; f++) {
        own->forms[f] =
            (struct form){forms[f], forms[f]->methods, forms[f]->methods->open(forms[f], error)};
        if (!own->forms[f].workspace)
            return error->status;
    }
    return METRO_OK;
}

void evaluator_close(evaluator *own) {
    for (size_t f = 0; f < COUNT_OF(own->forms) && own->forms[f].workspace; f++)
        own->forms[f].methods->close(own->forms[f].workspace);
    free(own->scratch);
}

void evaluator_use_threads(evaluator *own, size_t threads) {
    own->threads = threads;
    if (own->forms->methods->use_threads)
        own->forms->methods->use_threads(own->forms->workspace, threads);
}

metro_status evaluator_run(evaluator *own, rank_order order, metro_error *error) {
    const struct form *form = &own->forms[order.is_direct];
    size_t dim = form->target->dim, width = order.with_gradient ? 1 + dim : 1;
    lanes *x = own->scratch, *results = x + dim;
    if (order.threads != own->threads)
        evaluator_use_threads(own, order.threads);
    if (form->methods->set_tentative)
        form->methods->set_tentative(form->workspace, order.is_tentative);
    for (size_t k = 0; k < order.count; k++)
        lane_put(x, (int)k, dim, own->points + k * dim);
    metro_status status =
        form->methods->evaluate(form->workspace, x, (1U << order.count) - 1, results,
                                order.with_gradient ? results + 1 : NULL, error);
    own->answer[0] = status;
    for (size_t k = 0; k < order.count; k++)
        lane_get(results, (int)k, width, own->answer + 1 + k * width);
    return status;
}

void ranks_follow(evaluator *own, const metro_ranks *ranks) {
    size_t dim = own->forms->target->dim;
    metro_error error = {0};
    for (rank_order order;;) {
        ranks->receive(0, &order, sizeof order, ranks->user);
        if (!order.count)
            return;
        ranks->receive(0, own->points, order.count * dim * sizeof(double), ranks->user);
        metro_status status = evaluator_run(own, order, &error);
        ranks->send(0, own->answer, answer_size(dim, order) * sizeof(double), ranks->user);
        if (status)
            ranks->send(0, &error, sizeof error, ranks->user);
    }
}
