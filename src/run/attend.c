/* What goes by the clock between slices: interrupts, the time limit, progress and saving. */
#include <math.h>

#include "run/run.h"

static const double REPORT_SECONDS = 0.05, SAVE_SECONDS = 0.25;
static const double LASTING_SECONDS = 5; /* A power cut may lose a shorter run. */

static bool report(const metro_run *run, const char *warning) {
    const metro_options *o = &run->options;
    double fraction = 1;
    if (run->phase == METRO_PHASE_WARMUP)
        fraction = o->warmup ? (double)run->iterations / (double)o->warmup
                             : warmup_fraction(&run->warm, run->iterations);
    else if (run->phase == METRO_PHASE_SAMPLING)
        fraction = (double)run->store.count / stopping_foreseen_end(&run->stop);
    metro_progress progress = {
        .phase = run->phase,
        .iterations = run->iterations,
        .draws = run->store.count,
        .ess = run->stop.least_ess,
        .fraction = fmin(fraction, 1),
        .likely_ess =
            (double)(run->store.count * o->chains) *
            (o->warmup == METRO_NO_WARMUP ? NAN : tanh((double)run->thin / run->warm.tau)),
        .warning = warning};
    return !o->on_progress || o->on_progress(&progress, o->user);
}

bool run_report_progress(const metro_run *run) {
    return report(run, "");
}

/* Checkpoints take 0.5% of the time; or up to 5%, rather than let a kill lose a fifth of it. */
static double checkpoint_gap(double cost, double elapsed) {
    return fmin(200 * cost, fmax(20 * cost, elapsed / 4));
}

static metro_status save_progress(metro_run *run, double elapsed, metro_error *error) {
    pace *clock = &run->clock;
    clock->last_save = elapsed;
    clock->is_lasting |= elapsed > LASTING_SECONDS;
    TRY(output_draws(run, error));
    if (!run->output.folder || elapsed < clock->next_checkpoint)
        return METRO_OK;
    if (clock->is_lasting)
        run_folder_make_lasting(run->output.folder);
    TRY(output_checkpoint(run, error));
    clock->next_checkpoint = elapsed + checkpoint_gap(run->output.checkpoint_seconds, elapsed);
    return METRO_OK;
}

/* metro_run_step has made the run's interrupt and time limit this thread's cutoff. */
metro_status run_attend(metro_run *run, metro_error *error) {
    pace *clock = &run->clock;
    double elapsed = seconds_now() - clock->started;
    char warning[400];
    if (cutoff_is_interrupted()) {
        run->ending = ENDED_BY_INTERRUPT;
    } else if (cutoff_is_due()) {
        run->ending = ENDED_BY_TIME;
    } else if (!clock->has_warned && size_warning(run, elapsed, warning, sizeof warning)) {
        clock->has_warned = true;
        run->ending = report(run, warning) ? ENDED_NOT_YET : ENDED_BY_INTERRUPT;
    } else if (elapsed >= clock->last_report + REPORT_SECONDS) {
        clock->last_report = elapsed;
        run->ending = run_report_progress(run) ? ENDED_NOT_YET : ENDED_BY_INTERRUPT;
    }
    if (run->ending || elapsed < clock->last_save + SAVE_SECONDS)
        return METRO_OK;
    return save_progress(run, elapsed, error);
}
