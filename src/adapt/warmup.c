#include "adapt/warmup.h"

#include <math.h>
#include <stdlib.h>

#include "adapt/fit.h"
#include "adapt/independence.h"
#include "adapt/learn.h"
#include "adapt/refit.h"
#include "adapt/strays.h"
#include "adapt/tail_index.h"
#include "adapt/tails.h"
#include "base/policy.h"
#include "monitor/mixing.h"
#include "monitor/runaway.h"

static uint64_t pooled_length(const warmup *warm, uint64_t so_far) {
    return (uint64_t)fmax(fmax(LEAST_POOLED, POOLED_TESTS / (double)warm->all->chains),
                          (double)so_far / POOLED_PARTS);
}

/* When the chains must pool their steps, settled or not. */
static uint64_t deadline(const warmup *warm, uint64_t now) {
    uint64_t length = warm->plan.length, pooled = pooled_length(warm, 2 * length);
    if (length)
        return length - (pooled < length / 2 ? pooled : length / 2) - warm->origin;
    double budget = (double)ensemble_budget(warm->all, warm->plan.ess);
    return now + (uint64_t)(fmax(0, MOST_SPENT - warm->spent) * budget);
}

/* Reviews come as often as they can without costing more than the iterations between them. */
static void schedule_apart(warmup *warm, uint64_t now) {
    const ensemble *all = warm->all;
    double iteration = ensemble_cost(all) * (double)(all->group_count * LANES);
    double affordable = 2 * fit_cost(&all->shape, &warm->past) / iteration;
    double gap = fmin(fmax(affordable, (double)now / MOST_REVIEWS), (double)now / FEWEST_REVIEWS);
    uint64_t next = now + (uint64_t)fmax(LEAST_GAP, gap);
    uint64_t last = deadline(warm, now);
    warm->next_review = warm->origin + (next < last ? next : last > now ? last : now + 1);
}

static void schedule_pooled(warmup *warm, uint64_t now) {
    uint64_t gap = warm->stage_length / POOLED_UPDATES;
    gap += gap < 2;
    warm->next_review =
        warm->origin + (now + 2 * gap <= warm->stage_end ? now + gap : warm->stage_end);
}

/* A step that few iterations will use need be tuned only `briefly`. */
static void begin_pooled(warmup *warm, uint64_t now, bool briefly) {
    warm->stage = WARMUP_POOLED;
    warm->seen = troubles_so_far(warm->all);
    warm->stage_length = warm->plan.length ? warm->plan.length - warm->origin - now
                                           : pooled_length(warm, now) / (briefly ? 2 : 1);
    warm->stage_end = now + warm->stage_length;
    schedule_pooled(warm, now);
}

/* A climb without a gradient costs an evaluation for each coordinate. */
static metro_status begin_apart(warmup *warm, metro_error *error) {
    ensemble *all = warm->all;
    warm->not_before = LEAST_APART;
    warm->next_search = FIRST_SEARCH * (all->target->has_gradient ? 1 : 1 + all->dim / 2);
    warm->tau = 1;
    TRY(length_open(&warm->lengths, all, error));
    TRY(tuner_open(&warm->tuner, all, error));
    warm->steady_scales = calloc(all->dim, sizeof *warm->steady_scales);
    if (!warm->steady_scales)
        return fail_memory(error);
    schedule_apart(warm, 0);
    return METRO_OK;
}

metro_status warmup_open(warmup *warm, ensemble *all, warmup_plan plan, metro_error *error) {
    *warm = (warmup){.all = all, .plan = plan, .origin = plan.first_iteration};
    struct visits_state start = {plan.visits, plan.keeps_labels, .fits_shape = plan.fits_shape};
    TRY(history_open(&warm->past, all, plan.fits_shape && all->needs_gradient, error));
    TRY(visits_open(&warm->tour, all, start, error));
    return begin_apart(warm, error);
}

static void close_tuners(warmup *warm) {
    free(warm->winsorised.snapshots);
    warm->winsorised = (history){0};
    tuner_close(&warm->tuner);
    length_close(&warm->lengths);
    free(warm->steady_scales);
    warm->steady_scales = NULL;
}

void warmup_close(warmup *warm) {
    close_tuners(warm);
    history_close(&warm->past);
    visits_close(&warm->tour);
}

/* In another region, all but the preconditioner is learnt anew. */
static metro_status begin_again(warmup *warm, metro_error *error) {
    close_tuners(warm);
    history_clear(&warm->past);
    ensemble_forget_tuning(warm->all);
    *warm = (warmup){.all = warm->all,
                     .plan = warm->plan,
                     .past = warm->past,
                     .tour = warm->tour,
                     .origin = warm->next_review,
                     .spent_elsewhere = warm->spent_elsewhere + warm->spent,
                     .fraction = warm->fraction};
    TRY(begin_apart(warm, error));
    /* A long first step could carry a chain out of a narrow peak. */
    tuner_rescale(&warm->tuner, pow(visits_first_width(&warm->tour), -2));
    return METRO_OK;
}

metro_status warmup_observe(warmup *warm, group *chains, move_range made, uint64_t iteration) {
    if (warm->stage != WARMUP_PROBATION)
        tuner_observe(&warm->tuner, chains, made);
    learn_observe(warm->all, chains, made);
    return history_record(&warm->past, chains, iteration - warm->origin);
}

/* How many correlation times the window must span: a few for each chain to forget its start, and
 * more if the chains are too few to give the fit the points that it needs. */
static double spans_needed(const warmup *warm) {
    const ensemble *all = warm->all;
    double points = fmax(LEAST_POINTS, learn_points_needed(all, warm->plan.ess));
    if (warm->plan.fits_shape) {
        points = fmax(points, fmin(warm->plan.ess / ESS_FOR_POINT, MOST_POINTS_FOR_ESS));
        if (all->shape.factor)
            points = fmax(points, (warm->window->with_gradient ? DENSE_POINTS_WITH_GRADIENTS
                                                               : DENSE_POINTS_WITHOUT) *
                                      (double)all->dim);
    }
    return fmax(LEAST_SPANS, points / (double)all->chains);
}

/* The window's length over the length that it needs. */
static double coverage(const warmup *warm) {
    return (double)warm->window->length * warm->window->spacing / warm->tau / spans_needed(warm);
}

/* A user's proposals may stand for anything, so only chains that we steer are restarted. */
static bool may_restart(const ensemble *all) {
    for (size_t m = 0; m < all->move_count; m++) {
        if (all->moves[m].kernel->usual_step)
            return true;
    }
    return false;
}

/* Whether the chains are near enough to where they belong for trajectories to beat MALA. */
static bool has_arrived(const warmup *warm, uint64_t now) {
    double spread = sqrt(history_spread(&warm->past, SNAPSHOT_LOG_DENSITY, &(double){0}));
    return now >= LONGEST_CLIMB || (now >= LEAST_APART / 2 &&
                                    spread < ARRIVED_SD + ARRIVED_SD_EACH * (double)warm->all->dim);
}

/* The window is the later half so far, but without the end of the climb once enough has followed.
 */
static bool survey(warmup *warm, uint64_t now) {
    if (!history_survey(&warm->past, now / 2 > warm->arrived ? now / 2 : warm->arrived))
        return false;
    uint64_t arrived = mixing_arrival(&warm->past);
    if (!arrived || !warm->past.with_gradient || now < arrived + LEAST_APART / 2 + now / 16)
        return true;
    warm->arrived = arrived;
    return history_survey(&warm->past, arrived);
}

static metro_status choose_window(warmup *warm, metro_error *error) {
    bool has_tails = warm->all->sides.scaling.heavy_count > 0;
    warm->window = has_tails ? &warm->winsorised : &warm->past;
    return has_tails ? tails_winsorise(&warm->past, &warm->winsorised, error) : METRO_OK;
}

static bool may_run_away(const warmup *warm) {
    return !warm->plan.length && may_restart(warm->all);
}

/* Whoever turns the search off may have a function that cannot be called far from the chains. */
static bool may_probe_tails(const warmup *warm) {
    return (warm->plan.visits != VISITS_NONE || !warm->all->target->extras) &&
           !visits_are_in_spike(&warm->tour);
}

/* Each time that warm-up has doubled. On a climb, the way ahead would look like a tail. */
static metro_status study_tails(warmup *warm, uint64_t now, metro_error *error) {
    bool scales = move_is_open(warm->all->moves);
    bool follows = may_run_away(warm) && now >= FIRST_FOLLOWING;
    if (may_restart(warm->all) && may_probe_tails(warm) && !warm->climbing &&
        now >= 2 * warm->tails_probed) {
        warm->tails_probed = now;
        TRY(tail_index_measure(warm->all, &warm->past, follows, error));
    }
    if (scales)
        tails_review(warm->all, &warm->past, warm->climbing);
    return METRO_OK;
}

/* A chain in another mode may be gathered only if the search will go there, or jumps will.
 * Otherwise it is the one witness of that mode. */
static region_search *search_for_strays(warmup *warm) {
    bool is_too_late = warm->tour.state.is_last && warm->all->regions.count < 2;
    return warm->plan.visits == VISITS_JUMP && !is_too_late ? &warm->tour.search : NULL;
}

static metro_status study_window(warmup *warm, uint64_t now, text *notes, bool *settled,
                                 metro_error *error) {
    bool restarted = false;
    if (now >= LEAST_APART && may_restart(warm->all))
        TRY(gather_strays(warm->all, &warm->past, search_for_strays(warm), notes, &restarted,
                          error));
    if (restarted)
        survey(warm, now);
    bool drifts = warm->climbing = mixing_drifts(&warm->past);
    bool takes_trajectories = !length_is_langevin(&warm->lengths) || has_arrived(warm, now);
    if (takes_trajectories)
        TRY(study_tails(warm, now, error));
    TRY(choose_window(warm, error));
    TRY(mixing_time(warm->window, &warm->tau, error));
    double covered = coverage(warm);
    warm->fraction = fmin(1, covered);
    if (takes_trajectories)
        length_review(&warm->lengths, warm->window, now);
    if (warm->plan.fits_shape && (drifts || refit_is_due(warm, now)))
        TRY(refit(warm, now, drifts, error));
    TRY(learn_archive(warm->all, &warm->past, now, (double)warm->all->chains * window_worth(warm),
                      drifts, error));
    double steady_share = 1 - (double)warm->steady_since / (double)now;
    bool is_early = now < warm->not_before ||
                    (warm->tails_probed < FIRST_FOLLOWING && tails_are_suspect(warm->all));
    *settled = !is_early && covered >= 1 && !drifts &&
               steady_share >= (warm->past.with_gradient ? STEADY_WITH_GRADIENTS : STEADY_WITHOUT);
    return METRO_OK;
}

static bool has_time_to_leave(const warmup *warm, uint64_t now) {
    return warm->plan.length ? deadline(warm, now) > now + LEAST_VISIT
                             : warm->spent_elsewhere + warm->spent < 1;
}

/* In a warm-up of fixed length, the search cannot wait for the chains until the end. */
static bool is_visit_over(const warmup *warm, uint64_t now) {
    return warm->has_settled ||
           now >= deadline(warm, now) / (warm->plan.length ? VISITS_IN_FIXED : 1);
}

static metro_status consider_visits(warmup *warm, uint64_t now, visit_outcome *outcome,
                                    metro_error *error) {
    visit_stage stage = {is_visit_over(warm, now), has_time_to_leave(warm, now),
                         (double)warm->all->groups->count.passes};
    *outcome = VISIT_STAYS;
    if (warm->ran_away || !warm->has_window || !(stage.is_over || now >= warm->next_search))
        return METRO_OK;
    TRY(visits_review(&warm->tour, &warm->past, stage, outcome, error));
    warm->next_search = *outcome == VISIT_PAUSED ? warm->next_search : SEARCH_GROWTH * now;
    return *outcome == VISIT_MOVED ? begin_again(warm, error) : METRO_OK;
}

static metro_status leave_apart(warmup *warm, uint64_t now, text *notes, metro_error *error) {
    visit_outcome outcome;
    bool settled = warm->has_settled && !warm->plan.length;
    TRY(consider_visits(warm, now, &outcome, error));
    if (outcome != VISIT_STAYS)
        return METRO_OK;
    if (!settled && !warm->ran_away && now < deadline(warm, now)) {
        schedule_apart(warm, now);
        return METRO_OK;
    }
    if (warm->lengths.stays_langevin && !warm->stayed_langevin && !warm->ran_away)
        text_format(notes, "The density has jumps, so the sampler took single Langevin steps.\n");
    warm->stayed_langevin = warm->lengths.stays_langevin;
    length_stop_probing(&warm->lengths);
    ensemble_allow_refining(warm->all);
    warm->gave_up = !settled && !warm->plan.length;
    begin_pooled(warm, now, settled && independence_suits(&warm->past));
    return tuner_pool(&warm->tuner, error);
}

static metro_status review_apart(warmup *warm, uint64_t now, text *notes, metro_error *error) {
    if ((warm->has_window = survey(warm, now)))
        TRY(study_window(warm, now, notes, &warm->has_settled, error));
    warm->ran_away = may_run_away(warm) && has_run_away(warm->all, warm->climbing);
    return leave_apart(warm, now, notes, error);
}

/* A larger ESS has smaller error bars, which a smaller missing mass would exceed. */
static double strictness(const warmup *warm) {
    return sqrt(fmax(1, warm->plan.ess / LENIENT_ESS));
}

/* Once the chains jump between regions, their window says nothing of any one. */
static bool may_reopen(const warmup *warm) {
    return !warm->plan.length && !warm->gave_up && warm->reopenings < MOST_REOPENINGS &&
           !ensemble_jumps(warm->all);
}

/* Whether rare divergences would be worth waiting for, since they could lead to a shorter step. */
static bool may_need_long_probation(const warmup *warm) {
    return may_reopen(warm) && probation_may_tighten(warm->all) && warm->all->dim > 1;
}

/* At the least, long enough for each chain to cross the target a few times. */
static double probation_length(const warmup *warm, double now, bool is_long) {
    double length = fmin(PROBATION_SPANS * warm->tau, now / 2) * strictness(warm);
    return fmax(fmax(LEAST_GAP, length),
                is_long ? PROBATION_TRAJECTORIES / (double)warm->all->chains : 0);
}

static void begin_probation(warmup *warm, uint64_t now) {
    bool is_long =
        may_need_long_probation(warm) && warm->has_window && !window_is_nearly_normal(&warm->past);
    warm->stage = WARMUP_PROBATION;
    warm->next_review = warm->origin + now + (uint64_t)probation_length(warm, (double)now, is_long);
}

/* The chains go apart again if they had not settled after all, and back to tuning the shared step
 * if it is too long. */
static void consider_reopening(warmup *warm, uint64_t now) {
    if (!may_reopen(warm))
        return;
    double factor = probation_tighten(warm->all, warm->seen, strictness(warm));
    if (factor < 1) {
        tuner_restart(&warm->tuner, factor);
        begin_pooled(warm, now, false);
    } else if (coverage(warm) < REOPENING_COVERAGE || mixing_drifts(&warm->past)) {
        warm->stage = WARMUP_APART;
        tuner_part(&warm->tuner, now);
        schedule_apart(warm, now);
    }
    if (warm->stage != WARMUP_OVER) {
        warm->reopenings++;
        ensemble_thaw(warm->all);
        warm->all->sides.independence.share = 0;
    }
}

static metro_status last_review(warmup *warm, uint64_t now, metro_error *error) {
    warm->seen = troubles_since(warm->all, warm->seen);
    warm->stage = WARMUP_OVER;
    if (ensemble_jumps(warm->all) || !survey(warm, now))
        return METRO_OK;
    double foreseen = warm->tau;
    TRY(choose_window(warm, error));
    TRY(mixing_time(warm->window, &warm->tau, error));
    consider_reopening(warm, now);
    /* Most of the window is from before any independence proposals. */
    if (warm->all->sides.independence.share > 0)
        warm->tau = foreseen;
    return METRO_OK;
}

/* Nothing is added to the plan after this. */
static metro_status complete_plan(warmup *warm, uint64_t now, metro_error *error) {
    TRY(visits_begin_jumps(&warm->tour, error));
    if (warm->lengths.tuned && !warm->gave_up && !warm->plan.length && !ensemble_jumps(warm->all) &&
        survey(warm, now))
        independence_consider(warm->all, &warm->past, &warm->tau);
    return ensemble_freeze(warm->all, error);
}

/* A warm-up of fixed length could not act on a probation, so it has none. */
metro_status warmup_review(warmup *warm, text *notes, metro_error *error) {
    uint64_t now = warm->next_review - warm->origin;
    if (warmup_is_paused(warm))
        return leave_apart(warm, now, notes, error);
    uint64_t gap = now - warm->last_review;
    ensemble_measure(warm->all, gap, fmin(1, 4 * (double)gap / (double)now));
    warm->spent += (double)gap / (double)ensemble_budget(warm->all, warm->plan.ess);
    warm->last_review = now;
    if (warm->stage == WARMUP_APART)
        return review_apart(warm, now, notes, error);
    if (warm->stage == WARMUP_PROBATION)
        return last_review(warm, now, error);
    tuner_update(&warm->tuner);
    if (now < warm->stage_end) {
        schedule_pooled(warm, now);
        return METRO_OK;
    }
    TRY(complete_plan(warm, now, error));
    if (warm->plan.length)
        return last_review(warm, now, error);
    begin_probation(warm, now);
    return METRO_OK;
}

/* A window that looks long enough has often to double before the chains settle, but the budget
 * sets a limit. Pooling then adds a tenth. Probation is taken to be as long as it may be. */
double warmup_fraction(const warmup *warm, uint64_t iteration) {
    double now = (double)(iteration - warm->origin);
    double end = (double)(warm->next_review - warm->origin);
    if (warm->stage == WARMUP_APART)
        end = 1.1 * fmin(2 * now / warm->fraction, (double)deadline(warm, warm->last_review));
    else if (warm->stage == WARMUP_POOLED)
        end = (double)warm->stage_end;
    if (warm->stage < WARMUP_PROBATION)
        end += probation_length(warm, end, may_need_long_probation(warm));
    return now / fmax(end, 1);
}
