#include "run/writing.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "run/run.h"
#include "target/writer.h"

enum { MOST_HELPERS = 7, DRAWS_FOR_THREAD = 4, MOST_SLICE_VALUES = 1 << 21 };

/* In operations. A draw that costs less than the first is written whole, whatever is kept. A build
 * is made once the draws have cost about as much as it will, or at once if every run gets that far.
 */
static const double LEAST_COST_FOR_WRITERS = 2000;
static const double COST_OF_COPYING_COLUMN = 6, DRAWS_OF_ANY_RUN = 300;
enum { LEAST_CHAINS_FOR_LANES = 3 };

/* Each lane and each thread needs a draw's working memory again. */
enum { MOST_BYTES_OF_LANE = 32 << 20, MOST_BYTES_OF_HELPERS = 512 << 20 };

static const double WAKING_SECONDS = 2e-4; /* Less work than this is not worth waking a thread. */
static const double MOST_SLICE_SECONDS = 0.5;

typedef struct job {
    write_request request;
    size_t draw, group;
    uint64_t reached; /* By the group, before the iteration of this draw. */
    bool is_written;
} job;

typedef struct writing {
    metro_run *run;
    size_t helpers;
    thread_pool *pool;
    draw_writer **writers; /* The workers', and then the helpers'. Opened on first use. */
    double job_seconds;    /* What one of the latest took. */
    bool is_shared;        /* Whether this slice's jobs wait in the queue. */
    void (*sample)(void *context);
    void *context;
    job *jobs;
    lanes *points; /* A copy for each job. */
    size_t room;

    pthread_mutex_t lock; /* Guards the rest. */
    pthread_cond_t has_work;
    size_t posted, claimed;
    bool is_sampling;
    const job *failed; /* The earliest that did, by draw and then by group. */
    metro_error failure;
} writing;

static draw_writer *open_writer(const metro_run *run, metro_error *error) {
    const draw_store *store = &run->store;
    return run->target->new_writer(run->target, store->picks, store->columns - store->own_columns,
                                   error);
}

static metro_status make_plan(metro_run *run, metro_error *error) {
    worker *work = &run->workers->lent;
    model_points at;
    if (model_points_of(run, run->all.groups, work, &at))
        return fail_memory(error);
    draw_writer *writer = open_writer(run, error);
    if (!writer)
        return error->status;
    write_needs needs = writer->methods->measure(writer, at.x, run->all.groups->live);
    writer->methods->close(writer);
    double saved = (needs.cost - COST_OF_COPYING_COLUMN * (double)run->target->column_count) *
                   (double)run->all.chains;
    double draws = needs.build_cost / fmax(saved, 1);
    bool on_lanes = run->all.chains >= LEAST_CHAINS_FOR_LANES && needs.bytes <= MOST_BYTES_OF_LANE;
    size_t helpers = MOST_BYTES_OF_HELPERS / (1 + needs.bytes * (on_lanes ? LANES : 1));
    run->writes = (write_plan){.is_made = true,
                               .uses_writers = needs.cost >= LEAST_COST_FOR_WRITERS,
                               .on_lanes = on_lanes,
                               .most_helpers = helpers < MOST_HELPERS ? helpers : MOST_HELPERS,
                               .build_from = draws > DRAWS_OF_ANY_RUN ? (size_t)draws : 0};
    return METRO_OK;
}

metro_status writing_prepare(metro_run *run, metro_error *error) {
    if (run->writing || !run->target->new_writer)
        return METRO_OK;
    TRY(run->writes.is_made ? METRO_OK : make_plan(run, error));
    if (!run->writes.uses_writers)
        return METRO_OK;
    writing *self = run->writing = calloc(1, sizeof *self);
    if (!self)
        return fail_memory(error);
    pthread_mutex_init(&self->lock, NULL);
    pthread_cond_init(&self->has_work, NULL);
    self->run = run;
    self->writers =
        (draw_writer **)calloc(run->worker_count + run->writes.most_helpers, sizeof(draw_writer *));
    if (!self->writers)
        return fail_memory(error);
    if (!(self->writers[0] = open_writer(run, error)))
        return error->status;
    size_t spare = self->writers[0]->prints ? 0 : run->options.threads - run->worker_count;
    self->helpers = spare < run->writes.most_helpers ? spare : run->writes.most_helpers;
    return METRO_OK;
}

void writing_close(metro_run *run) {
    writing *self = run->writing;
    if (!self)
        return;
    pool_stop(self->pool);
    for (size_t k = 0; self->writers && k < run->worker_count + self->helpers; k++) {
        if (self->writers[k])
            self->writers[k]->methods->close(self->writers[k]);
    }
    pthread_cond_destroy(&self->has_work);
    pthread_mutex_destroy(&self->lock);
    free((void *)self->writers);
    free(self->jobs);
    free(self->points);
    free(self);
    run->writing = NULL;
}

static size_t draws_for_threads(const writing *self) {
    return self && self->helpers ? DRAWS_FOR_THREAD * (self->helpers + 1) : 0;
}

size_t writing_least_draws(const metro_run *run) {
    size_t most = MOST_SLICE_VALUES / store_draw_size(&run->store);
    return draws_for_threads(run->writing) < most ? draws_for_threads(run->writing) : most;
}

double writing_least_seconds(const metro_run *run) {
    const writing *self = run->writing;
    return self ? fmin((double)draws_for_threads(self) * self->job_seconds, MOST_SLICE_SECONDS) : 0;
}

static metro_status run_job(writing *self, size_t hand, job *task, metro_error *error) {
    draw_writer **writer = &self->writers[hand];
    if (!*writer && !(*writer = open_writer(self->run, error)))
        return error->status;
    double before = hand ? 0 : seconds_now();
    TRY((*writer)->methods->write(*writer, &task->request, error));
    if (!hand)
        self->job_seconds = seconds_now() - before;
    task->is_written = true;
    return METRO_OK;
}

static void count_job(metro_run *run, job *task) {
    keeper *own = &run->store.keepers[task->group];
    FOR_LANES_IN (k, task->request.wanted) {
        char *failure = task->request.failures[k];
        own->written += task->is_written;
        if (failure && task->is_written)
            failures_add(&own->failed, &run->target->origin, failure);
        free(failure);
    }
    if (!task->is_written && task->reached < own->reached)
        own->reached = task->reached;
}

static bool is_before(const job *a, const job *b) {
    return !b || a->draw < b->draw || (a->draw == b->draw && a->group < b->group);
}

static void take_jobs(writing *self, size_t hand) {
    metro_error error;
    pthread_mutex_lock(&self->lock);
    while (self->is_sampling || self->claimed < self->posted) {
        if (self->claimed == self->posted) {
            pthread_cond_wait(&self->has_work, &self->lock);
            continue;
        }
        job *task = &self->jobs[self->claimed++];
        if (!is_before(task, self->failed))
            continue;
        pthread_mutex_unlock(&self->lock);
        metro_status status = run_job(self, hand, task, &error);
        pthread_mutex_lock(&self->lock);
        if (status && is_before(task, self->failed)) {
            self->failed = task;
            self->failure = error;
        }
    }
    pthread_mutex_unlock(&self->lock);
}

/* The caller of pool_run claims task 0. */
static void take_part(void *context, size_t index, size_t worker_index) {
    writing *self = context;
    if (index == 0) {
        self->sample(self->context);
        pthread_mutex_lock(&self->lock);
        self->is_sampling = false;
        pthread_cond_broadcast(&self->has_work);
        pthread_mutex_unlock(&self->lock);
    }
    take_jobs(self, worker_index ? self->run->worker_count + worker_index - 1 : 0);
}

/* False, which only leaves the work to the chains' own threads, if memory is short. */
static bool make_room(writing *self, size_t jobs) {
    const size_t dim = self->run->all.dim;
    if (jobs > self->room && jobs * dim <= MOST_SLICE_VALUES) {
        free(self->jobs);
        free(self->points);
        self->jobs = calloc(jobs, sizeof *self->jobs);
        self->points = lanes_alloc(jobs * dim + 1);
        self->room = self->jobs && self->points ? jobs : 0;
    }
    if (jobs <= self->room && !self->pool)
        self->pool = pool_start(self->helpers + 1);
    return jobs <= self->room && self->pool;
}

metro_status writing_run_slice(metro_run *run, size_t draws, void (*sample)(void *context),
                               void *context, metro_error *error) {
    writing *self = run->writing;
    const size_t jobs = draws * run->all.group_count;
    if (!self || !self->helpers || jobs < 2 || (double)jobs * self->job_seconds < WAKING_SECONDS ||
        !make_room(self, jobs)) {
        sample(context);
        return METRO_OK;
    }
    self->sample = sample;
    self->context = context;
    self->posted = self->claimed = 0;
    self->is_shared = self->is_sampling = true;
    pool_run(self->pool, take_part, self, self->helpers + 1);
    self->is_shared = false;
    for (job *task = self->jobs; task < self->jobs + self->posted; task++) {
        task->is_written &= is_before(task, self->failed);
        count_job(run, task);
    }
    return self->failed ? fail(error, self->failure.status, "%s", self->failure.message) : METRO_OK;
}

static void post_job(writing *self, const job *task) {
    const size_t dim = self->run->all.dim;
    pthread_mutex_lock(&self->lock);
    job *queued = &self->jobs[self->posted];
    *queued = *task;
    queued->request.x =
        memcpy(self->points + dim * self->posted++, task->request.x, dim * sizeof(lanes));
    bool is_worth_waking =
        (double)(self->posted - self->claimed) * self->job_seconds > WAKING_SECONDS / 2;
    pthread_mutex_unlock(&self->lock);
    if (is_worth_waking)
        pthread_cond_signal(&self->has_work);
}

metro_status writing_add(metro_run *run, group *chains, const lanes *x, size_t draw) {
    const draw_store *store = &run->store;
    keeper *own = &store->keepers[chains->first_chain / LANES];
    job task = {.request = {.x = x,
                            .wanted = chains->live,
                            .uses_build = draw >= run->writes.build_from,
                            .on_lanes = run->writes.on_lanes,
                            .rows = store_recent(store, draw) +
                                    chains->first_chain * store->columns + store->own_columns,
                            .stride = store->columns},
                .draw = draw,
                .group = chains->first_chain / LANES,
                .reached = own->reached};
    FOR_LANES_IN (k, chains->live)
        task.request.keys[k] = stream_bits(&own->generated[k]);
    if (run->writing->is_shared) {
        post_job(run->writing, &task);
        return METRO_OK;
    }
    size_t hand = (size_t)((run_worker *)chains->worker - run->workers);
    metro_status status = run_job(run->writing, hand, &task, &chains->worker->error);
    count_job(run, &task);
    return status;
}
