/* The main loop. Groups run on their own for a slice of iterations, on threads if that pays, and
 * meet for whatever is pooled. A slice never crosses a review or a check. */
#include <math.h>

#include "run/run.h"
#include "run/tempering.h"

static const double SLICE_SECONDS = 0.02;
static const double THREAD_SECONDS = 2e-4; /* Less work than this is not worth waking a thread. */
enum { SLICE_VALUES = 1 << 17 };

typedef struct slice {
    metro_run *run;
    uint64_t end;
    thread_pool *pool; /* Or NULL. */
} slice;

static size_t draws_after(const metro_run *run, uint64_t iterations) {
    return run->earlier.draws + (run->thin ? (iterations - run->sampling_from) / run->thin : 0);
}

size_t draws_made(const metro_run *run) {
    return draws_after(run, run->iterations);
}

static uint64_t iteration_of_draws(const metro_run *run, size_t draws) {
    return run->sampling_from + (draws - run->earlier.draws) * run->thin;
}

static metro_status iterate_group(metro_run *run, group *chains, keeper *own, uint64_t end) {
    bool warming = run->phase == METRO_PHASE_WARMUP;
    size_t draw = run->store.count;
    for (uint64_t t = run->iterations + 1; t <= end; own->reached = t++) {
        move_range made = {0};
        TRY(run->temper ? ladders_scan(&run->temper->ladders, chains)
                        : ensemble_iterate(&run->all, chains, &made));
        TRY(trace_record(&run->path, chains, t));
        if (warming) {
            TRY(warmup_observe(&run->warm, chains, made, t));
            continue;
        }
        if (t == iteration_of_draws(run, draw + 1))
            TRY(store_keep(run, chains, draw++));
    }
    return METRO_OK;
}

/* A worker that has met an error calls the target no more. */
static void group_task(void *context, size_t index, size_t worker_index) {
    const slice *work = context;
    metro_run *run = work->run;
    run_worker *hand = &run->workers[worker_index];
    group *chains = &run->all.groups[index];
    chains->worker = &hand->lent;
    if (hand->failed_group == SIZE_MAX &&
        iterate_group(run, chains, &run->store.keepers[index], work->end))
        hand->failed_group = index;
}

static metro_status start_threads(metro_run *run, metro_error *error) {
    for (size_t w = 1; w < run->worker_count; w++)
        TRY(run_equip_worker(run, w, error));
    run->clock.pool = pool_start(run->worker_count);
    return METRO_OK;
}

/* Groups are claimed in order, so the lowest that fails is the same on any number of threads. */
static metro_status first_failure(const metro_run *run, metro_error *error) {
    const run_worker *first = run->workers;
    for (size_t w = 1; run->clock.pool && w < run->worker_count; w++)
        first = run->workers[w].failed_group < first->failed_group ? &run->workers[w] : first;
    if (first->failed_group == SIZE_MAX)
        return METRO_OK;
    return worker_fail(&first->lent, error);
}

/* False if the target has no use for the points of all groups at once. */
static bool run_together(metro_run *run, slice *work) {
    const metro_target *target = run->all.target;
    return target->methods->run_together &&
           target->methods->run_together(run->workers->lent.workspace, group_task, work,
                                         run->all.group_count);
}

static void run_groups(void *context) {
    slice *work = context;
    if (!run_together(work->run, work))
        pool_run(work->pool, group_task, work, work->run->all.group_count);
}

static metro_status run_slice(metro_run *run, uint64_t length, metro_error *error) {
    pace *clock = &run->clock;
    size_t groups = run->all.group_count;
    double group_iterations = (double)length * (double)groups;
    bool shared = run->worker_count > 1 && clock->group_seconds * group_iterations > THREAD_SECONDS;
    if (shared && !clock->pool)
        TRY(start_threads(run, error));
    slice work = {run, run->iterations + length, shared ? clock->pool : NULL};
    TRY(store_reserve(&run->store, draws_after(run, work.end), run->stop.most_draws, error));
    if (!coordinates_reserve(run, draws_after(run, work.end)))
        return fail_memory(error);
    double before = seconds_now();
    metro_status written = writing_run_slice(run, draws_after(run, work.end) - draws_made(run),
                                             run_groups, &work, error);
    double seconds = seconds_now() - before;
    clock->group_seconds = seconds * (double)(shared ? run->worker_count : 1) / group_iterations;
    double most = 8 * (double)(length > clock->slice ? length : clock->slice);
    double aim = fmax(SLICE_SECONDS, writing_least_seconds(run));
    clock->slice = (uint64_t)fmax(1, fmin(aim * (double)length / seconds, fmin(most, 1e9)));
    for (size_t g = 0; g < groups; g++)
        work.end =
            run->store.keepers[g].reached < work.end ? run->store.keepers[g].reached : work.end;
    run->iterations = work.end;
    return written ? written : first_failure(run, error);
}

static uint64_t slice_length(const metro_run *run, uint64_t most) {
    uint64_t end = run->warm.next_review, length = run->clock.slice ? run->clock.slice : 1;
    if (run->phase == METRO_PHASE_SAMPLING) {
        size_t draws = 1 + SLICE_VALUES / store_draw_size(&run->store);
        size_t least = writing_least_draws(run);
        size_t room = run->store.count + (draws > least ? draws : least);
        end = iteration_of_draws(run, run->stop.next_check < room ? run->stop.next_check : room);
    }
    length = length < most ? length : most;
    return length < end - run->iterations ? length : end - run->iterations;
}

/* Counts the draws that every group has finished, and shows them to the user. */
static metro_status deliver_draws(metro_run *run, metro_error *error) {
    const metro_options *o = &run->options;
    const draw_store *shown = shown_store(run);
    for (size_t made = draws_made(run); run->store.count < made && !run->ending;) {
        if (run->chosen.columns)
            TRY(columns_copy_chosen(run, error));
        replay_meet_draw(run);
        const double *draw = store_recent(shown, run->store.count++);
        if (o->on_draw && !o->on_draw(draw, shown->chains, shown->columns, o->user))
            run->ending = ENDED_BY_INTERRUPT;
    }
    return METRO_OK;
}

void run_begin_sampling(metro_run *run) {
    warmup_close(&run->warm);
    run->phase = METRO_PHASE_SAMPLING;
    run->clock.slice = 0; /* A draw may cost far more than an iteration. */
    run->sampling_from = run->iterations;
    trace_restart(&run->path, run->iterations);
    for (size_t g = 0; g < run->all.group_count; g++) {
        keeper *own = &run->store.keepers[g];
        own->at_sampling = own->at_last_draw = run->all.groups[g].count;
        run->all.groups[g].has_lost = 0;
    }
    run_plan_sampling(run);
    run_outline_plan(run);
}

/* Does nothing a second time at one iteration. */
static metro_status meet(metro_run *run, metro_error *error) {
    TRY(deliver_draws(run, error));
    /* Two reviews can fall on one iteration, if warm-up is very short. */
    while (run->phase == METRO_PHASE_WARMUP && run->iterations == run->warm.next_review &&
           !run->ending) {
        TRY(run->temper ? tempering_review(run, error)
                        : warmup_review(&run->warm, &run->notes, error));
        if (run->warm.stage == WARMUP_OVER)
            run_begin_sampling(run);
        else if (warmup_is_paused(&run->warm))
            TRY(run_attend(run, error));
        else
            coordinates_review(run);
    }
    bool checks = run->thin && run->store.count == run->stop.next_check && !run->ending;
    if (store_is_full(&run->store) || (checks && run->store.first))
        TRY(output_draws(run, error));
    TRY(checks ? run_check_draws(run, error) : METRO_OK);
    replay_put_off_ending(run);
    return METRO_OK;
}

/* A run that goes on may have stopped short of a meeting. */
static metro_status iterate(metro_run *run, uint64_t iterations, metro_error *error) {
    if (iterations && !run->ending)
        TRY(meet(run, error));
    while (iterations && !run->ending) {
        TRY(run->coordinates.is_made ? METRO_OK : coordinates_choose(run, error));
        TRY(run_attend(run, error));
        if (run->ending || !run->coordinates.is_made)
            continue;
        TRY(run->phase == METRO_PHASE_SAMPLING ? writing_prepare(run, error) : METRO_OK);
        uint64_t length = slice_length(run, iterations);
        metro_status status = run_slice(run, length, error);
        if (status) {
            (void)deliver_draws(run, NULL);
            return status;
        }
        iterations -= length;
        TRY(meet(run, error));
    }
    return run->store.first ? output_draws(run, error) : METRO_OK;
}

metro_status run_advance(metro_run *run, uint64_t iterations, metro_error *error) {
    if (run->phase != METRO_PHASE_DONE) {
        metro_status status = iterate(run, iterations, &run->failure);
        /* No thread outlives the call, so the caller is free to fork. */
        pool_stop(run->clock.pool);
        run->clock.pool = NULL;
        writing_close(run);
        run_share_threads(run);
        result_update(run);
        if (!status && run->ending)
            status = run_conclude(run, &run->failure);
        if (status)
            run_conclude_failed(run);
        if (run->ending) {
            run->phase = METRO_PHASE_DONE;
            run_rest(run);
            (void)run_report_progress(run);
        }
    }
    if (run->ending == ENDED_BY_ERROR)
        return fail(error, run->failure.status, "%s", run->failure.message);
    return METRO_OK;
}
