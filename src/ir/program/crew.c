/* Runs the long loops of a large model in parts, on threads. How a loop is cut depends on the data
 * alone, each part has sums of its own, and those are added in order: so the bits of the result do
 * not depend on the threads.
 *
 * A group is several native vectors, each with its own call of the model. One that reaches the main
 * loop waits there while the next is called from inside it. Then they take turns at each strip of
 * the data, while it is in the cache. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/pool.h"
#include "ir/program/host.h"

enum { MOST_PARTS = 128, MOST_VECTORS = LANES / 2 };

/* In operations: the least in a part, the most in a strip, and what an element of a part's sums
 * costs to clear and to add. */
static const double PART_COST = 4e4, STRIP_COST = 3e4, COST_PER_SUM = 24;
static const double MAIN_LOOP_SHARE = 0.125; /* Of the model's cost. */

/* One vector's call, at a loop. */
typedef struct job {
    model_frame frame;
    const model_loop *loop;
    int first_lane;
    model_outcome outcome;
} job;

/* Where each part of a loop starts in the recorded constants, as a run in order has shown. */
typedef struct bookmarks {
    struct bookmarks *next;
    model_passes *of_loop;
    const double *starts[MOST_PARTS + 1];
} bookmarks;

typedef struct hand {
    region scratch, tape;
} hand;

struct crew {
    job jobs[MOST_VECTORS];
    unsigned waiting; /* A bit for each job. */
    lanes log_densities[MOST_PARTS];
    region sums;
    bookmarks *known_loops;
    thread_pool *pool;
    hand *hands;
    size_t hand_count;
};

typedef struct sweep {
    crew *team;
    const model_loop *loop; /* One job's. They differ only in their pointers. */
    size_t parts, part_lanes;
    bookmarks *marks;
    atomic_bool has_trouble;
    atomic_long work[MOST_VECTORS]; /* What each job's parts have done on threads. */
} sweep;

#define EACH_JOB(j, jobs, waiting)                                                                 \
    for (job *j = (jobs); j < (jobs) + MOST_VECTORS; j++)                                          \
        if ((waiting) >> (j - (jobs)) & 1)

static double cost_of(const model_loop *loop) {
    return (double)loop->count * loop->pass_cost;
}

/* With a thread for each part, the time is cost / parts + parts * the cost of a part's sums. */
static size_t count_parts(const model_loop *loop, size_t summed) {
    double most = fmin(cost_of(loop) / PART_COST,
                       sqrt(cost_of(loop) / (COST_PER_SUM * (double)(summed + 1))));
    long parts = 1;
    while (parts < MOST_PARTS && 2 * (double)parts <= most)
        parts *= 2;
    return (size_t)(parts < loop->count ? parts : loop->count);
}

/* The first part adds straight to the totals. The others have a row of lanes for each element. */
static void locate_sums(const sweep *s, size_t part, const job *j, double **sums) {
    lanes *room =
        part && s->part_lanes ? (lanes *)s->team->sums.start + (part - 1) * s->part_lanes : NULL;
    for (int k = 0; k < j->loop->sum_count; k++) {
        const model_sum *sum = &j->loop->sums[k];
        if (!room) {
            sums[k] = sum->total;
            continue;
        }
        sums[k] = (double *)room + j->first_lane * (sum->stride > sum->width ? 1 : sum->count);
        room += sum->count;
    }
}

static void run_part(const sweep *s, size_t part, job *jobs) {
    crew *team = s->team;
    double *sums[MOST_VECTORS][MODEL_MOST_SUMS];
    long count = s->loop->count, strip = (long)fmax(1, STRIP_COST / s->loop->pass_cost);
    long end = count * (long)(part + 1) / (long)s->parts;
    if (part && s->part_lanes)
        memset((lanes *)team->sums.start + (part - 1) * s->part_lanes, 0,
               s->part_lanes * sizeof(lanes));
    EACH_JOB(j, jobs, team->waiting) {
        locate_sums(s, part, j, sums[j - jobs]);
        j->frame.turn = j - jobs;
        j->frame.tiles_ahead = strip;
        memset(j->frame.log_density, 0, sizeof j->frame.log_density);
    }
    for (long first = count * (long)part / (long)s->parts; first < end; first += strip) {
        EACH_JOB(j, jobs, team->waiting) {
            if (!j->outcome)
                j->outcome = j->loop->run(&j->frame, j->loop->inputs, sums[j - jobs], first,
                                          first + strip < end ? first + strip : end);
        }
    }
    EACH_JOB(j, jobs, team->waiting) { /* Later jobs overwrite the surplus. */
        memcpy(team->log_densities[part].at + j->first_lane, j->frame.log_density,
               (size_t)(LANES - j->first_lane) * sizeof(double));
    }
}

static void run_in_order(sweep *s, const workspace *w) {
    crew *team = s->team;
    EACH_JOB(j, team->jobs, team->waiting) {
        frame_give_room(&j->frame, w->scratch, w->tape);
    }
    for (size_t part = 0; part < s->parts; part++) {
        run_part(s, part, team->jobs);
        EACH_JOB(j, team->jobs, team->waiting) {
            if (!j->outcome)
                s->marks->starts[part + 1] = j->frame.constants;
        }
    }
}

static void part_task(void *context, size_t part, size_t worker) {
    sweep *s = context;
    hand *own = &s->team->hands[worker];
    job jobs[MOST_VECTORS];
    if (s->has_trouble)
        return;
    EACH_JOB(j, jobs, s->team->waiting) {
        *j = s->team->jobs[j - jobs];
        j->frame.constants = part ? s->marks->starts[part] : j->frame.constants;
        j->frame.faulted = 0;
        frame_give_room(&j->frame, own->scratch, own->tape);
    }
    run_part(s, part, jobs);
    EACH_JOB(j, jobs, s->team->waiting) {
        long work = work_done(&j->frame) - work_done(&s->team->jobs[j - jobs].frame);
        if (work)
            s->work[j - jobs] += work;
        if (j->outcome || j->frame.faulted)
            s->has_trouble = true;
        if (j->outcome == MODEL_NEEDS_SCRATCH || j->outcome == MODEL_NEEDS_TAPE)
            (void)region_enlarge(j->outcome == MODEL_NEEDS_TAPE ? &own->tape : &own->scratch);
    }
}

/* What follows a fault depends on the passes before it, so the evaluation starts again in order. */
static void run_on_threads(sweep *s, workspace *w) {
    pool_run(s->team->pool, part_task, s, s->parts);
    w->call.keeps_order = s->has_trouble;
    EACH_JOB(j, s->team->jobs, s->team->waiting) {
        j->frame.constants = s->marks->starts[s->parts];
        j->frame.granted += s->work[j - s->team->jobs];
        j->outcome = s->has_trouble ? MODEL_AGAIN : MODEL_DONE;
    }
}

static void add_sum(const model_sum *sum, const double *restrict part) {
    bool is_dense = sum->stride == sum->width;
    long rows = is_dense ? 1 : sum->count, length = sum->width * (is_dense ? sum->count : 1);
    double *restrict total = sum->total;
    for (long at = 0; at < rows * sum->stride; at += sum->stride) {
        for (long k = 0; k < length; k++)
            total[at + k] += part[at + k];
    }
}

static void add_parts(const sweep *s, job *j, int width) {
    for (size_t part = 0; part < s->parts; part++) {
        double *sums[MODEL_MOST_SUMS];
        locate_sums(s, part, j, sums);
        for (int k = 0; part && k < j->loop->sum_count; k++)
            add_sum(&j->loop->sums[k], sums[k]);
        for (int k = 0; k < width; k++)
            j->frame.log_density[k] += s->team->log_densities[part].at[j->first_lane + k];
    }
}

static bookmarks *bookmarks_of(crew *team, const model_loop *loop) {
    bookmarks **link = &team->known_loops;
    while (*link && (*link)->of_loop != loop->run)
        link = &(*link)->next;
    if (!*link && (*link = calloc(1, sizeof **link)))
        (*link)->of_loop = loop->run;
    return *link;
}

static bool start_threads(crew *team, size_t threads) {
    if (!team->hands && (team->hands = calloc(threads, sizeof *team->hands))) {
        team->hand_count = threads;
        for (hand *h = team->hands; h < team->hands + threads; h++)
            (void)(region_enlarge(&h->scratch) && region_enlarge(&h->tape));
    }
    if (team->hands && !team->pool)
        team->pool = pool_start(team->hand_count);
    return team->pool;
}

static bool plan_sweep(sweep *s) {
    for (int k = 0; k < s->loop->sum_count; k++)
        s->part_lanes += (size_t)s->loop->sums[k].count;
    s->parts = count_parts(s->loop, s->part_lanes);
    while (s->team->sums.size < (s->parts - 1) * s->part_lanes * sizeof(lanes)) {
        if (!region_enlarge(&s->team->sums))
            return false;
    }
    return (s->marks = bookmarks_of(s->team, s->loop));
}

static void run_waiting_jobs(workspace *w, const model_loop *loop) {
    crew *team = w->crew;
    sweep s = {.team = team, .loop = loop};
    lanes earlier[MOST_VECTORS];
    bool has_room = plan_sweep(&s);
    EACH_JOB(j, team->jobs, team->waiting) {
        memcpy(&earlier[j - team->jobs], j->frame.log_density, sizeof(lanes));
        j->outcome = has_room ? MODEL_DONE : MODEL_FAILED;
    }
    if (has_room && s.parts > 1 && w->threads > 1 && !w->call.keeps_order &&
        s.marks->starts[s.parts] && start_threads(team, w->threads))
        run_on_threads(&s, w);
    else if (has_room)
        run_in_order(&s, w);
    EACH_JOB(j, team->jobs, team->waiting) {
        memcpy(j->frame.log_density, &earlier[j - team->jobs], sizeof(lanes));
        j->frame.tiles_ahead = 0;
        if (!j->outcome)
            add_parts(&s, j, w->running->width);
    }
    team->waiting = 0;
}

static model_outcome run_whole(model_frame *frame, const model_loop *loop) {
    double *sums[MODEL_MOST_SUMS];
    for (int k = 0; k < loop->sum_count; k++)
        sums[k] = loop->sums[k].total;
    return loop->run(frame, loop->inputs, sums, 0, loop->count);
}

static model_outcome join_and_run(workspace *w, const model_loop *loop) {
    crew *team = w->crew;
    int index = w->first_lane / w->running->width;
    job *own = &team->jobs[index];
    *own = (job){.frame = w->frame, .loop = loop, .first_lane = w->first_lane};
    unsigned others = team->waiting;
    bool is_main = cost_of(loop) >= MAIN_LOOP_SHARE * w->model->base.cost &&
                   (!others || team->jobs[__builtin_ctz(others)].loop->run == loop->run);
    team->waiting = (is_main ? others : 0) | 1U << index;
    w->frame.faulted = 0;
    memset(w->frame.faults[0], 0, sizeof w->frame.faults[0]);
    while (is_main && team->waiting && run_next_vector(w)) {
    }
    if (team->waiting && w->call.outcome)
        own->outcome = w->call.outcome;
    else if (team->waiting)
        run_waiting_jobs(w, loop);
    team->waiting = is_main ? 0 : others;
    w->frame = own->frame;
    w->first_lane = own->first_lane;
    return own->outcome;
}

model_outcome run_loop(model_frame *frame, const model_loop *loop) {
    workspace *w = (workspace *)frame;
    if (cost_of(loop) < 2 * PART_COST)
        return run_whole(frame, loop);
    if (!w->crew && !(w->crew = (crew *)lanes_alloc(sizeof(crew) / sizeof(lanes))))
        return MODEL_FAILED;
    const region scratch = w->scratch, tape = w->tape;
    w->scratch = (region){frame->scratch, (size_t)(frame->scratch_end - frame->scratch)};
    w->tape = (region){frame->tape, (size_t)(frame->tape_end - frame->tape)};
    model_outcome outcome = join_and_run(w, loop);
    w->scratch = scratch;
    w->tape = tape;
    return outcome;
}

void crew_rest(crew *team) {
    if (!team)
        return;
    pool_stop(team->pool);
    for (size_t k = 0; k < team->hand_count; k++) {
        free(team->hands[k].scratch.start);
        free(team->hands[k].tape.start);
    }
    free(team->hands);
    team->pool = NULL;
    team->hands = NULL;
    team->hand_count = 0;
}

void crew_close(crew *team) {
    if (!team)
        return;
    crew_rest(team);
    for (bookmarks *marks = team->known_loops, *next; marks; marks = next) {
        next = marks->next;
        free(marks);
    }
    free(team->sums.start);
    free(team);
}
