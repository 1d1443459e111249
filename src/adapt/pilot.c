#include "adapt/pilot.h"

#include <math.h>

#include "base/cutoff.h"

double step_work(const metro_target *target) {
    return target->cost + STEP_COST + STEP_COST_EACH * (double)target->dim;
}

double usual_work(const metro_target *target) {
    return FIRST_PILOT_STEPS * pow(fmax(1, (double)target->dim / PILOT_DIM), 0.25) *
           step_work(target);
}

/* While the chains climb, their correlation time says nothing. */
double work_ahead(const warmup *warm, size_t chains, double spent) {
    const double each = fmax(LEAST_CHAIN_ESS, warm->plan.ess / (double)chains);
    const double iteration = ensemble_evaluations(warm->all) * step_work(warm->all->target);
    const double sampling = SPANS_FOR_DRAW * each * warm->tau * iteration;
    return warm->stage != WARMUP_APART ? sampling : spent + fmin(sampling, UNSETTLED_REACH * spent);
}

static double work_so_far(const ensemble *pilot) {
    return (double)pilot->groups->count.passes * step_work(pilot->target);
}

static metro_status settle(warmup *warm, double most_work, text *notes, metro_error *error) {
    group *chains = warm->all->groups;
    for (uint64_t t = 1;
         warm->stage == WARMUP_APART && work_so_far(warm->all) < most_work && !cutoff_is_due();
         t++) {
        move_range made = {0};
        metro_status status = ensemble_iterate(warm->all, chains, &made);
        if (status || warmup_observe(warm, chains, made, t))
            return worker_fail(chains->worker, error);
        TRY(t == warm->next_review ? warmup_review(warm, notes, error) : METRO_OK);
    }
    return METRO_OK;
}

metro_status pilot_run(ensemble *pilot, warmup_plan plan, size_t chains, double most_work,
                       double *work, metro_error *error) {
    warmup warm = {0};
    text notes = {0};
    plan.visits = VISITS_NONE;
    plan.first_iteration = plan.length = 0;
    metro_status status = warmup_open(&warm, pilot, plan, error);
    status = status ? status : settle(&warm, most_work, &notes, error);
    const bool has_settled = !status && warm.stage != WARMUP_APART && !warm.gave_up;
    *work = has_settled ? 2 * work_so_far(pilot) + work_ahead(&warm, chains, 0) : INFINITY;
    warmup_close(&warm);
    text_free(&notes);
    return status;
}
