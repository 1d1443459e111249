/* Takes each lane from one output time to the next, in steps that hold the error of the state and
 * of its sensitivities to the tolerance. A lane starts with an explicit method, and changes to the
 * implicit one while it is stiff. No step passes over a switch. */
#include "runtime/ode/solve.h"

#include "runtime/ode/cross.h"
#include "runtime/ode/explicit.h"
#include "runtime/ode/first_step.h"
#include "runtime/ode/radau.h"

/* An implicit step costs about as much as the first few explicit ones after an output time. Of the
 * later ones, the stiff must outnumber the others by this many, and one for each equation. The
 * same margin leads back. */
enum { CHEAP_STEPS = 3, STIFF_STEPS = 12 };

/* Switches that are met so often within one step's length are rounding noise or chatter. They are
 * then left to the error control for some steps, twice as many each time. A switch that appears
 * early in a step that was aimed at another counts for many. */
enum { MOST_MEETINGS = 160, SURPRISE_MEETINGS = 32, FIRST_BLIND_STEPS = 16 };

/* The estimates overstate the error of the high orders, so with this weight the gradient still errs
 * by about the tolerance. */
static const double SENSITIVITY_WEIGHT = 0.05;

enum {
    PASSES_PER_STEP = 16,
    PASSES_PER_IMPLICIT_STEP = 128
}; /* What a step counts for, beside a pass through a loop. */

/* Of the frame's limit on work. A lane that takes more fails alone, and the rest need no retry. */
static const double LANE_WORK_SHARE = 0.6;

enum { MOST_BROKEN_STEPS = 200 };
static const double LEAST_TIGHTENED = 1e-30;

static const double SLIGHT_ERROR = 1e-4; /* Of the tolerance. */

typedef struct progress {
    vec_mask solving; /* The lanes that have not failed. */
    vec_mask is_stiff;
    vec short_share; /* A step of order 5 over one of order 8, which goes as rtol^(1/5 - 1/8). */
    vec output_time;
    vec stop;              /* The output time, an onset, or just before a switch. */
    vec_mask is_at_switch; /* The stop is within reach of a switch on time, at `next_switch`. */
    bracket next_switch;
    vec steps, most_steps, stiff_steps, broken_steps, work;
    vec meetings, meetings_since, blind_steps, next_blind_steps;
} progress;

static void set_next_stop(const solver *s, progress *p, vec_mask active) {
    set_where(active, &p->stop, vec_lesser(s->onset, p->output_time));
    p->is_at_switch &= ~active;
}

static void restart(solver *s, progress *p, vec_mask active) {
    p->solving &= ~active | start_solution(s, active);
    set_next_stop(s, p, active);
}

/* Switches on time count only as surprises, and are given up last. */
static void count_meetings(solver *s, progress *p, vec_mask active, vec_mask is_surprise) {
    const vec_mask has_moved = active & WHERE(s->t - p->meetings_since > s->wanted_step);
    set_where(has_moved, &p->meetings_since, s->t);
    p->meetings = vec_keep(~has_moved, p->meetings) + one_where(active & ~s->beyond.is_by_time) +
                  SURPRISE_MEETINGS * one_where(active & is_surprise);
    const vec_mask gives_up = WHERE(p->meetings > MOST_MEETINGS);
    s->heeds_time &= ~(gives_up & s->beyond.is_by_time);
    s->heeds_state &= ~gives_up;
    set_surface_count(s, vec_keep(~gives_up, s->sliding.count));
    set_where(gives_up, &p->meetings, vec_splat(0));
    set_where(gives_up, &p->blind_steps, p->next_blind_steps);
    set_where(gives_up, &p->next_blind_steps, 2 * p->next_blind_steps);
}

/* A crossing counts as a step. */
static __attribute__((noinline)) void cross(solver *s, progress *p, vec_mask active,
                                            vec_mask is_by_time, const bracket *b) {
    cross_switch(s, active, is_by_time, b);
    restart(s, p, active);
    p->steps += one_where(active);
}

static __attribute__((noinline)) void meet_switches(solver *s, progress *p, vec h, vec end) {
    const vec_mask active = s->beyond.lanes, by_time = s->beyond.is_by_time;
    const bracket found = locate_switch(s, active, h);
    const vec_mask crosses = active & WHERE(found.before - s->t <= found.reach);
    const vec_mask is_surprise = WHERE(end == p->stop) & WHERE(end < p->output_time) &
                                 WHERE(s->beyond.time - s->t < 0.5 * h);
    set_where(active, &p->stop, found.before - 0.5 * found.reach);
    set_mask_where(active, &p->is_at_switch, by_time);
    set_where(active, &p->next_switch.before, found.before);
    set_where(active, &p->next_switch.after, found.after);
    if (vec_any(crosses))
        cross(s, p, crosses, by_time, &found);
    const vec_mask was_sliding = s->sliding.lanes;
    count_meetings(s, p, active, is_surprise);
    if (vec_any(was_sliding & ~s->sliding.lanes))
        restart(s, p, was_sliding & ~s->sliding.lanes);
    s->beyond.lanes = vec_mask_splat(0);
}

static __attribute__((noinline)) void count_blind_steps(solver *s, progress *p, vec_mask moved) {
    p->blind_steps -= one_where(moved & ~s->heeds_state);
    s->heeds_state |= WHERE(p->blind_steps <= 0);
    s->heeds_time |= s->heeds_state;
}

static __attribute__((noinline)) void leave_stop(solver *s, progress *p, vec_mask active) {
    const vec_mask crosses = active & p->is_at_switch;
    const vec_mask at_onset = active & ~crosses & WHERE(s->t >= s->onset);
    if (vec_any(crosses))
        cross(s, p, crosses, crosses, &p->next_switch);
    if (vec_any(at_onset))
        restart(s, p, at_onset);
    set_next_stop(s, p, active);
}

/* A state that is below the absolute tolerance may still matter to f, as with y / (K + y) and a
 * tiny K. Its errors then break step after step, until the tolerance is small enough to see them.
 */
static __attribute__((noinline)) void count_broken_steps(solver *s, progress *p, vec_mask broken) {
    vec_mask is_unseen = {0};
    for (long i = 0; i < s->n; i++)
        is_unseen |= WHERE(vec_abs(s->y[i]) < 100 * s->atol) & WHERE(s->y[i] != 0);
    p->broken_steps += one_where(broken & is_unseen);
    const vec_mask tightens = WHERE(p->broken_steps > MOST_BROKEN_STEPS);
    set_where(tightens & WHERE(s->atol > LEAST_TIGHTENED), &s->atol, 0.01 * s->atol);
    p->broken_steps = vec_keep(~tightens, p->broken_steps);
}

VEC_INLINE void choose_method(solver *s, progress *p, vec stiffness) {
    const vec most = vec_splat((double)(STIFF_STEPS + s->n));
    p->stiff_steps = vec_lesser(vec_greater(p->stiff_steps + stiffness, vec_splat(0)), most);
    p->is_stiff = WHERE(p->stiff_steps == most) | (p->is_stiff & WHERE(p->stiff_steps > 0));
    s->implicit.last_step = vec_keep(p->is_stiff, s->implicit.last_step);
}

VEC_INLINE void take_where(const progress *p, vec_mask moved, vec **to, vec **from, long count) {
    vec *old = *to;
    if (vec_any(p->solving & ~moved)) {
        copy_where(moved, old, *from, count);
    } else {
        *to = *from;
        *from = old;
    }
}

/* A step that was cut far short by a stop says little of how long the next may be. */
VEC_INLINE void conclude_step(solver *s, progress *p, vec_mask active, const trial *made, vec h,
                              vec end) {
    const vec_mask moved = made->is_whole & WHERE(made->error <= 1);
    const vec_mask arrived = moved & WHERE(end == p->stop);
    set_where(active & ~s->beyond.lanes, &s->wanted_step,
              vec_greater(vec_keep(arrived & WHERE(made->error < SLIGHT_ERROR), s->wanted_step),
                          h * made->factor));
    set_where(moved, &s->t, end);
    take_where(p, moved, &s->y, &s->next, s->size);
    take_where(p, moved, &s->slope, &s->next_slope, s->size);
    set_signature_where(moved, &s->pieces, made->pieces);
    set_where(moved, (vec *)s->frame->faults[0], vec_splat(0));
    p->steps += one_where(moved);
    choose_method(s, p, vec_keep(moved, made->stiffness));
    if (UNLIKELY(vec_any(active & ~made->is_whole)))
        count_broken_steps(s, p, active & ~made->is_whole);
    if (UNLIKELY(vec_any(~s->heeds_state)))
        count_blind_steps(s, p, moved);
    if (UNLIKELY(vec_any(s->beyond.lanes)))
        meet_switches(s, p, h, end);
    if (UNLIKELY(vec_any(arrived & WHERE(end < p->output_time))))
        leave_stop(s, p, arrived & WHERE(end < p->output_time));
    p->solving &= WHERE(s->t >= p->output_time) |
                  (WHERE(p->steps < p->most_steps) & WHERE(s->wanted_step > least_step(s)));
}

/* The wanted step is that of order 8, so this gives its factor in those terms. */
static __attribute__((noinline)) trial fifth_order_step(solver *s, const progress *p,
                                                        vec_mask active, vec h, vec end) {
    trial made = explicit_step(s, &fifth_order, active, h, end, vec_mask_splat(0));
    made.factor = vec_select(made.is_whole, made.factor / p->short_share, made.factor);
    return made;
}

static __attribute__((noinline)) trial eighth_order_step(solver *s, const progress *p,
                                                         vec_mask active, vec h, vec end) {
    return explicit_step(s, &eighth_order, active, h, end, WHERE(p->steps >= CHEAP_STEPS));
}

/* The last steps to a stop are of equal length. Order 5 is for a stop that it can reach in one. */
static void try_step(solver *s, progress *p, vec_mask active) {
    const vec left = p->stop - s->t, count = (left / s->wanted_step + 0.45 + 0x1p52) - 0x1p52;
    const vec end = vec_select(WHERE(count <= 1), p->stop,
                               s->t + vec_select(WHERE(count < 100), left / count, s->wanted_step));
    const vec h = end - s->t;
    const vec_mask is_stiff = active & p->is_stiff;
    const vec_mask is_short = active & ~is_stiff & WHERE(left < p->short_share * s->wanted_step);
    const vec_mask by_method[] = {is_short, active & ~is_stiff & ~is_short, is_stiff};
    for (int k = 0; k < 3; k++) {
        if (!vec_any(by_method[k]))
            continue;
        const trial made = k == 0   ? fifth_order_step(s, p, by_method[k], h, end)
                           : k == 1 ? eighth_order_step(s, p, by_method[k], h, end)
                                    : implicit_step(s, by_method[k], h, end);
        conclude_step(s, p, by_method[k], &made, h, end);
    }
}

static void limit_work(progress *p, vec_mask active, double most) {
    p->work += vec_keep(active, vec_select(p->is_stiff, vec_splat(PASSES_PER_IMPLICIT_STEP),
                                           vec_splat(PASSES_PER_STEP)));
    p->solving &= WHERE(p->work <= most);
}

static void reach_output_time(solver *s, progress *p, vec time) {
    model_frame *frame = s->frame;
    const vec_mask at_onset = p->solving & WHERE(s->t >= s->onset);
    p->output_time = time;
    if (UNLIKELY(vec_any(at_onset)))
        restart(s, p, at_onset);
    set_next_stop(s, p, p->solving);
    p->steps = p->broken_steps = s->sensitivity_steps = vec_splat(0);
    for (vec_mask active; !s->outcome && vec_any(active = p->solving & WHERE(s->t < time));) {
        frame->patience -=
            vec_any(active & p->is_stiff) ? PASSES_PER_IMPLICIT_STEP : PASSES_PER_STEP;
        if (UNLIKELY(frame->patience < 0) && !frame->host->attend(frame, s->ode->site))
            s->outcome = MODEL_STOPPED;
        else
            try_step(s, p, active);
        if (UNLIKELY(frame->most_work))
            limit_work(p, active, LANE_WORK_SHARE * (double)frame->most_work);
    }
}

static void write_output(const solver *s, long index) {
    const model_ode *ode = s->ode;
    const long n = s->n;
    for (long i = 0; i < n; i++)
        ((vec *)ode->solution)[index * n + i] = s->y[i];
    if (!ode->derivatives)
        return;
    vec *derivatives = (vec *)ode->derivatives + index * s->size;
    for (long d = 0; d + 1 < s->columns; d++) {
        for (long i = 0; i < n; i++)
            derivatives[d * n + i] = s->y[(d + 1) * n + i] - s->delays[d] * s->slope[i];
    }
    for (long i = 0; i < n; i++)
        derivatives[s->size - n + i] = s->slope[i];
}

static void make_arrays(solver *s) {
    const long n = s->n, most_directions = s->columns + n;
    vec **const whole[] = {&s->y, &s->slope, &s->next, &s->next_slope, &s->stage_state, &s->zeros};
    vec **const pairs[] = {&s->points, &s->point_slopes, &s->beyond.state};
    vec *const first = (vec *)s->top;
    for (size_t k = 0; k < sizeof whole / sizeof *whole; k++)
        *whole[k] = take_scratch(s, s->columns, n);
    for (size_t k = 0; k < sizeof pairs / sizeof *pairs; k++)
        *pairs[k] = take_scratch(s, 2, n);
    s->rates = take_scratch(s, 1, most_directions);
    s->delays = take_scratch(s, 1, s->columns);
    s->further_delays = take_scratch(s, 1, s->columns);
    s->input_scales = take_scratch(s, 1, s->columns);
    const long half = most_directions + s->ode->parameters;
    double *seeds = (double *)take_scratch(s, 1, 2 * half / METRO_WIDTH + 1);
    if (s->outcome)
        return;
    fill(first, 0, (vec *)s->top - first);
    s->zero_seeds = seeds + most_directions;
    s->unit_seeds = seeds + half + most_directions;
    seeds[half + most_directions] = 1;
    s->stages = take_scratch(s, MOST_STAGES, s->size);
    plan_columns(s);
}

static void connect_system(solver *s) {
    void **to = s->ode->arguments;
    s->report_address = s->report;
    to[ODE_TIME] = &s->asked.time;
    to[ODE_STATE] = (void *)&s->asked.state;
    to[ODE_SLOPE] = &s->asked.slope;
    to[ODE_REPORT] = &s->report_address;
    to[ODE_DIRECTIONS] = &s->asked.directions;
    to[ODE_STATE_TANGENTS] = (void *)&s->asked.state_tangents;
    to[ODE_SEEDS] = (void *)&s->asked.seeds;
    to[ODE_RESULT_TANGENTS] = &s->asked.result_tangents;
    to[ODE_WANTS_GAP] = &s->wants_gap;
    to[ODE_POSITION] = &s->position;
    to[ODE_TIME_TANGENTS] = (void *)&s->asked.time_tangents;
}

/* An input that is near 0 or far from it may be a location, whose size says nothing. */
static void set_first_state(solver *s) {
    const model_ode *ode = s->ode;
    const vec *settings = ode->settings, *inputs = ode->inputs;
    s->t = settings[ODE_START];
    s->onset = vec_splat(INFINITY);
    s->rtol = vec_greater(settings[ODE_RELATIVE_TOLERANCE], vec_splat(100 * DBL_EPSILON));
    s->sensitivity_weight = vec_splat(SENSITIVITY_WEIGHT);
    s->atol = settings[ODE_ABSOLUTE_TOLERANCE];
    for (long d = 0; d + 1 < s->columns; d++)
        s->input_scales[d] =
            1 / vec_lesser(vec_greater(vec_abs(inputs[d]), vec_splat(0.1)), vec_splat(1e6));
    for (long i = 0; i < s->n; i++) {
        s->y[i] = ((const vec *)ode->first_state)[i];
        if (s->columns > 1 && ode->state_is_input)
            s->y[(1 + ode->parameters + i) * s->n + i] = vec_splat(1);
    }
}

/* A later start moves the solution by minus its first slope. */
static void start(solver *s, progress *p) {
    const model_ode *ode = s->ode;
    set_first_state(s);
    p->short_share = vec_lesser(0.7 * vec_exp(0.075 * vec_log(s->rtol)), vec_splat(0.5));
    p->most_steps = ((const vec *)ode->settings)[ODE_MOST_STEPS];
    s->last_time = ((const vec *)ode->times)[ode->time_count - 1];
    p->meetings_since = s->t;
    p->next_blind_steps = vec_splat(FIRST_BLIND_STEPS);
    s->heeds_time = s->heeds_state = vec_mask_splat(1);
    if (s->columns > 1 && ode->start_is_input) {
        p->solving = find_first_slope(s, p->solving);
        for (long i = 0; i < s->n; i++)
            s->y[s->size - s->n + i] = -s->slope[i];
    }
    restart(s, p, p->solving);
}

/* A lane that the system rejected at its last try keeps that fault. Any other that failed is left
 * to the caller, which sees the time that it reached. */
model_outcome PER_LEVEL(solve_ode)(model_frame *frame, const model_ode *ode, unsigned bits) {
    const unsigned alive = frame->alive;
    const vec_mask active = vec_mask_from_bits(bits & alive);
    const long columns = ode->derivatives ? 1 + ode->input_count : 1;
    solver s = {.frame = frame,
                .ode = ode,
                .top = frame->scratch,
                .n = ode->size,
                .columns = columns,
                .size = columns * ode->size};
    progress p = {.solving = active};
    make_arrays(&s);
    if (s.outcome)
        return s.outcome;
    connect_system(&s);
    start(&s, &p);
    for (long k = 0; k < ode->time_count; k++) {
        reach_output_time(&s, &p, ((const vec *)ode->times)[k]);
        write_output(&s, k);
    }
    if (s.outcome)
        return s.outcome;
    vec *faults = (vec *)frame->faults[0];
    set_where(p.solving, faults, vec_splat(0));
    *(vec *)ode->reached = vec_select(p.solving, vec_splat(INFINITY), s.t);
    frame->alive = alive & ~vec_mask_bits(active & WHERE(*faults != 0));
    return frame->alive ? MODEL_DONE : MODEL_REJECTED;
}
