/* Rank 0's side. Groups run as fibers, so that the points of all the chains can be shared out at
 * once. They go in rounds, in each of which every rank gets an equal part of at most LANES. */
#include <stdlib.h>
#include <string.h>

#include "base/fibers.h"
#include "base/try.h"
#include "lanes/ops.h"
#include "target/extras.h"
#include "target/ranks.h"

/* What a group waits for: an evaluation or, if it has `columns`, a draw's columns. Generated code
 * needs more stack than a fiber has. */
typedef struct request {
    const lanes *x;
    lane_set wanted;
    lanes *log_density, *gradient;
    const double *point;
    stream *random;
    double *columns;
    metro_error *error;
    metro_status status;
    bool is_served;
} request;

typedef struct task {
    request *asked;
    int lane;
} task;

struct leader {
    target_methods methods; /* First, so that a target leads back here. */
    metro_ranks ranks;
    evaluator own;
    task tasks[MOST_FIBERS * LANES];
};

typedef struct workspace {
    leader *lead;
    const struct form *form;
    size_t threads;
    bool gathers;
    request latest;
    bool is_tentative, must_repeat;
    rank_order usual; /* The latest evaluation that was not tentative, and its points: */
    double usual_points[];
} workspace;

/* Rank r gets tasks [start_of(r), start_of(r + 1)). Rank 0, which has other work, gets no more than
 * any other, but does get a lone task. */
static size_t start_of(const leader *lead, size_t count, int rank) {
    size_t busy = (size_t)lead->ranks.count < count ? (size_t)lead->ranks.count : count;
    return (size_t)rank < busy ? count * (size_t)rank / busy : count;
}

static void pack(leader *lead, const task *tasks, size_t count) {
    size_t dim = lead->own.forms->target->dim;
    for (size_t n = 0; n < count; n++)
        lane_get(tasks[n].asked->x, tasks[n].lane, dim, lead->own.points + n * dim);
}

static void unpack(const leader *lead, const task *tasks, rank_order order) {
    size_t dim = lead->own.forms->target->dim;
    const double *results = lead->own.answer + 1;
    for (const task *each = tasks; each < tasks + order.count; each++) {
        each->asked->log_density->at[each->lane] = *results++;
        if (order.with_gradient) {
            lane_put(each->asked->gradient, each->lane, dim, results);
            results += dim;
        }
    }
}

/* Unless there has been a failure already, one of that rank goes to `failure`. */
static void hear_from(leader *lead, int rank, rank_order order, metro_error *failure) {
    const metro_ranks *ranks = &lead->ranks;
    size_t size = answer_size(lead->own.forms->target->dim, order);
    metro_error heard;
    ranks->receive(rank, lead->own.answer, size * sizeof(double), ranks->user);
    if (lead->own.answer[0] == METRO_OK)
        return;
    ranks->receive(rank, &heard, sizeof heard, ranks->user);
    if (!failure->status)
        fail(failure, (metro_status)lead->own.answer[0], "%s (on rank %d)", heard.message, rank);
}

static void run_round(leader *lead, const task *tasks, size_t count, rank_order order,
                      metro_error *failure) {
    const metro_ranks *ranks = &lead->ranks;
    size_t dim = lead->own.forms->target->dim;
    for (int rank = ranks->count - 1; rank >= 0; rank--) {
        size_t first = start_of(lead, count, rank);
        order.count = (uint32_t)(start_of(lead, count, rank + 1) - first);
        pack(lead, tasks + first, order.count);
        if (rank && order.count) {
            ranks->send(rank, &order, sizeof order, ranks->user);
            ranks->send(rank, lead->own.points, order.count * dim * sizeof(double), ranks->user);
        }
    }
    for (int rank = 0; start_of(lead, count, rank) < count; rank++) {
        size_t first = start_of(lead, count, rank);
        order.count = (uint32_t)(start_of(lead, count, rank + 1) - first);
        if (rank)
            hear_from(lead, rank, order, failure);
        else
            failure->status = evaluator_run(&lead->own, order, failure);
        unpack(lead, tasks + first, order);
    }
}

/* The density alone may round otherwise than it does with the gradient, so the two go apart. */
static void evaluate_kind(const workspace *work, void *const *requests, size_t request_count,
                          bool with_gradient, metro_error *failure) {
    leader *lead = work->lead;
    size_t count = 0, most = (size_t)lead->ranks.count * LANES;
    for (size_t r = 0; r < request_count; r++) {
        request *asked = requests[r];
        FOR_LANES_IN (k, !asked->gradient == !with_gradient ? asked->wanted : 0)
            lead->tasks[count++] = (task){asked, k};
    }
    rank_order order = {.threads = (uint32_t)work->threads,
                        .with_gradient = with_gradient,
                        .is_direct = work->form != lead->own.forms,
                        .is_tentative = work->is_tentative};
    for (size_t first = 0; first < count && !failure->status; first += most)
        run_round(lead, lead->tasks + first, count - first < most ? count - first : most, order,
                  failure);
}

/* A compiled model limits tentative work by its latest ordinary evaluation. Each rank had only a
 * part of that, so all repeat the whole, and then have the limit that one process would. */
static void repeat_usual(const workspace *work, metro_error *failure) {
    leader *lead = work->lead;
    const metro_ranks *ranks = &lead->ranks;
    const size_t bytes = work->usual.count * work->form->target->dim * sizeof(double);
    for (int rank = 1; rank < ranks->count; rank++) {
        ranks->send(rank, &work->usual, sizeof work->usual, ranks->user);
        ranks->send(rank, work->usual_points, bytes, ranks->user);
    }
    memcpy(lead->own.points, work->usual_points, bytes);
    failure->status = evaluator_run(&lead->own, work->usual, failure);
    for (int rank = 1; rank < ranks->count; rank++)
        hear_from(lead, rank, work->usual, failure);
}

static void remember_usual(workspace *work, const request *asked) {
    const size_t dim = work->form->target->dim;
    work->usual =
        (rank_order){.threads = (uint32_t)work->threads, .with_gradient = asked->gradient != NULL};
    FOR_LANES_IN (k, asked->wanted)
        lane_get(asked->x, k, dim, work->usual_points + dim * work->usual.count++);
}

static bool serve_writes(const struct form *form, void *const *requests, size_t count) {
    bool any = false;
    for (size_t r = 0; r < count; r++) {
        request *asked = requests[r];
        if (asked->columns)
            asked->status = form->methods->write(form->workspace, asked->point, asked->random,
                                                 asked->columns, asked->error);
        any |= asked->is_served = asked->columns != NULL;
    }
    return any;
}

/* Evaluations wait for the groups that are writing, so that every round is full. */
static void serve(void *space, void *const *requests, size_t count) {
    workspace *work = space;
    if (serve_writes(work->form, requests, count))
        return;
    metro_error failure;
    failure.status = METRO_OK;
    if (work->must_repeat)
        repeat_usual(work, &failure);
    work->must_repeat = false;
    evaluate_kind(work, requests, count, true, &failure);
    evaluate_kind(work, requests, count, false, &failure);
    for (size_t r = 0; r < count; r++) {
        request *asked = requests[r];
        asked->is_served = true;
        if (failure.status)
            asked->status = fail(asked->error, failure.status, "%s", failure.message);
    }
}

static metro_status submit(workspace *work, request asked) {
    while (!asked.is_served) {
        if (!work->gathers || !fiber_request(&asked))
            serve(work, (void *[]){&asked}, 1);
    }
    return asked.status;
}

static metro_status evaluate(void *space, const lanes *x, lane_set wanted, lanes *log_density,
                             lanes *gradient, metro_error *error) {
    workspace *work = space;
    work->latest = (request){x, wanted, log_density, gradient, .error = error};
    if (!work->is_tentative && !work->form->target->extras)
        remember_usual(work, &work->latest);
    return submit(work, work->latest);
}

static void set_tentative(void *space, bool tentative) {
    workspace *work = space;
    work->is_tentative = tentative;
    work->must_repeat = tentative && work->usual.count;
}

/* Fibers share the room that `x` and `columns` may be in, so each waits with copies. */
static metro_status write_columns(void *space, const double *x, stream *random, double *columns,
                                  metro_error *error) {
    workspace *work = space;
    size_t dim = work->form->target->dim, count = work->form->target->column_count;
    double *copy = malloc((dim + count) * sizeof *copy);
    if (!copy)
        return fail_memory(error);
    memcpy(copy, x, dim * sizeof *x);
    metro_status status = submit(
        work, (request){.point = copy, .random = random, .columns = copy + dim, .error = error});
    memcpy(columns, copy + dim, count * sizeof *columns);
    free(copy);
    return status;
}

static double write_cost(void *space) {
    const struct form *form = ((const workspace *)space)->form;
    return form->methods->write_cost ? form->methods->write_cost(form->workspace) : 0;
}

/* The lane may have been another rank's, so it is evaluated again here. */
static bool explain(void *space, int lane, metro_error *reason) {
    const workspace *work = space;
    const struct form *form = work->form;
    request again = work->latest;
    rank_order order = {1, (uint32_t)work->threads, again.gradient != NULL, false,
                        work->is_tentative};
    if (!form->methods->explain || !again.x)
        return false;
    pack(work->lead, &(task){&again, lane}, 1);
    return !evaluator_run(&work->lead->own, order, reason) &&
           form->methods->explain(form->workspace, 0, reason);
}

static metro_status unconstrain(void *space, const metro_data *values, double *x,
                                metro_error *error) {
    const struct form *form = ((workspace *)space)->form;
    return form->methods->unconstrain(form->workspace, values, x, error);
}

static void use_threads(void *space, size_t most) {
    workspace *work = space;
    work->threads = most;
    evaluator_use_threads(&work->lead->own, most);
}

static bool run_together(void *space, pool_task *each, void *context, size_t count) {
    workspace *work = space;
    if (count < 2 || !target_suits_fibers(work->form->target))
        return false;
    work->gathers = true;
    bool done = fibers_run(each, context, count, serve, work);
    work->gathers = false;
    return done;
}

static void *open_workspace(const metro_target *target, metro_error *error) {
    leader *lead = (leader *)target->methods;
    workspace *work = malloc(sizeof *work + LANES * target->dim * sizeof(double));
    if (work)
        *work =
            (workspace){lead, &lead->own.forms[target != lead->own.forms->target], .threads = 1};
    else
        fail_memory(error);
    return work;
}

static void destroy(metro_target *target) {
    leader *lead = (leader *)target->methods;
    for (int rank = 1; rank < lead->ranks.count; rank++)
        lead->ranks.send(rank, &(rank_order){0}, sizeof(rank_order), lead->ranks.user);
    target->methods = lead->own.forms->methods;
    evaluator_close(&lead->own);
    free(lead);
    target->methods->destroy(target);
}

leader *leader_new(const metro_ranks *ranks) {
    leader *lead = calloc(1, sizeof *lead);
    if (lead)
        lead->ranks = *ranks;
    return lead;
}

void ranks_lead(leader *lead, metro_target *target, evaluator own) {
    metro_target *direct = (metro_target *)own.forms[1].target;
    lead->own = own;
    lead->methods = (target_methods){.destroy = destroy,
                                     .open = open_workspace,
                                     .close = free,
                                     .evaluate = evaluate,
                                     .set_tentative = set_tentative,
                                     .use_threads = use_threads,
                                     .run_together = run_together,
                                     .explain = explain,
                                     .write = write_columns,
                                     .write_cost = write_cost,
                                     .unconstrain = unconstrain};
    target->methods = &lead->methods;
    target->thread_safe = false;
    if (direct) {
        direct->methods = &lead->methods;
        direct->thread_safe = false;
    }
}
