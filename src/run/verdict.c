/* Whether the draws can be trusted and, if not, why and what to try. */

#include "run/run.h"

static const double MOST_DIVERGENT = 3e-3; /* As a share of the iterations. */
static const double MOST_STALLED = 0.05;   /* As a share of the time. */
enum { LEAST_FROZEN = 30 };                /* Fewer rejections in a row are mere chance. */
static const double FAR = 10;              /* In standard deviations. */

/* Each explain_ function appends a line if it finds its fault, and says whether it did. */

static bool explain_frozen(const metro_run *run, text *out) {
    size_t frozen = 0, first = 0;
    for (size_t c = run->all.chains; c--;) {
        size_t g = c / LANES, k = c % LANES;
        if (run->all.groups[g].count.accepted[k] == run->store.keepers[g].at_sampling.accepted[k]) {
            frozen++;
            first = c;
        }
    }
    if (!frozen || run->iterations - run->sampling_from < LEAST_FROZEN)
        return false;
    if (frozen == run->all.chains)
        text_format(out, "No proposal was accepted after warm-up.");
    else if (frozen == 1)
        text_format(out, "Chain %zu accepted no proposal after warm-up.", first + 1);
    else
        text_format(out, "Chain %zu and %zu more accepted no proposal after warm-up.", first + 1,
                    frozen - 1);
    const move *self = run->all.moves;
    text_format(out, " %s\n",
                !self->kernel->usual_step ? "Propose smaller changes, or start elsewhere."
                : self->settings.step > 0 ? "Try a smaller step, or let it be tuned."
                                          : "The step is too long there: try a higher --accept.");
    return true;
}

static bool explain_divergences(const metro_run *run, text *out) {
    double iterations = (double)(run->iterations - run->sampling_from) * (double)run->all.chains;
    double share = (double)run->result.divergences / iterations;
    if (share > MOST_DIVERGENT)
        text_format(out,
                    "%.2g%% of the trajectories diverged, so part of the target may be missed. Try "
                    "a smaller step or a higher --accept, or reparameterise the model.\n",
                    100 * share);
    return share > MOST_DIVERGENT;
}

static bool explain_stalls(const metro_run *run, text *out) {
    double spells = 0, stalls = 0;
    for (size_t g = 0; g < run->all.group_count; g++) {
        spells += (double)run->store.keepers[g].watch.spells;
        stalls += (double)run->store.keepers[g].watch.stalls;
    }
    bool stalled = stalls > MOST_STALLED * spells;
    if (stalled)
        text_format(
            out,
            "The chains were stuck for %.0f%% of the time, so the target probably has a narrow "
            "part that they cannot enter. Reparameterise it (non-centre a hierarchical "
            "model), or try a higher --accept.\n",
            100 * stalls / spells);
    return stalled;
}

/* Ranks hide a short excursion from R-hat, however far it goes and however it moves the mean. */
static bool explain_transient(const metro_run *run, text *out) {
    bool kept = trail_arrival(&run->path, FAR) > (double)(run->sampling_from + run->thin);
    if (kept)
        text_format(out, "The first draws were kept while the chains were still on their way from "
                         "their starts. Give a longer --warmup, or leave it automatic.\n");
    return kept;
}

static void advise(const metro_run *run, text *out) {
    const metro_result *result = &run->result;
    if (run->ending == ENDED_BY_TIME)
        text_format(out, "The time ran out. Give a longer --max-time.\n");
    else if (run->options.draws)
        text_format(out, "Give more --draws, or --ess in their place.\n");
    else
        text_format(out,
                    "Sampling gave up after %llu iterations. --draws and --thin can ask for "
                    "more.\n",
                    (unsigned long long)result->iterations);
    if (result->step_size < 1e-12 && run->all.moves->settings.step == 0)
        text_format(out,
                    "The step size collapsed to %.2g. Look for a wall or a spike in the "
                    "density, and declare any bounds.\n",
                    result->step_size);
    else if (run->warm.gave_up || run->ending == ENDED_BY_BUDGET)
        text_format(out,
                    "The target may be improper, have "
                    "separate modes, or be too hard for %s.\n",
                    result->sampler);
}

/* Appends what is wrong with the draws, if anything. */
static metro_status find_faults(metro_run *run, text *faults, summary_standing *standing,
                                metro_error *error) {
    TRY(summary_complete(run->summary, store_view(run), error));
    run->summarised = true;
    if (!run->all.dim)
        return METRO_OK;
    TRY(summary_check(run->summary, store_view(run), stopping_goal(run), standing, error));
    bool frozen = explain_frozen(run, faults);
    if (!standing->met)
        summary_explain(run->summary, stopping_goal(run), faults);
    explain_divergences(run, faults);
    bool stuck = explain_stalls(run, faults) || frozen;
    if (!explain_transient(run, faults) && !stuck && !standing->met &&
        run->ending != ENDED_BY_INTERRUPT)
        advise(run, faults);
    return faults->failed ? fail_memory(error) : METRO_OK;
}

static metro_outcome headline(const metro_run *run, bool sound, const summary_standing *standing,
                              text *out) {
    if (run->ending == ENDED_BY_INTERRUPT) {
        if (run->store.count)
            text_format(out, "Interrupted after %zu draws in each chain.\n", run->store.count);
        else
            text_format(out, "Interrupted before the first kept draw.\n");
        return METRO_INTERRUPTED;
    }
    if (!run->store.count) {
        text_format(out,
                    "Not converged: the time ran out before the first kept draw. Give a longer "
                    "--max-time.\n");
        return METRO_NOT_CONVERGED;
    }
    if (run->all.unadjusted) {
        text_format(out, "Approximate: ULA has no accept test, so its draws have a bias that grows "
                         "with the step. MALA has none.\n");
        return METRO_APPROXIMATE;
    }
    if (!run->summarised)
        text_format(out, "Not judged: the draws were not kept in memory.\n");
    else if (!run->all.dim)
        text_format(out, "Done: the model has no parameters, so its draws are independent.\n");
    else if (!sound)
        text_format(out, "Not converged: do not trust these draws yet.\n");
    else
        text_format(out, "Converged: the least ESS is %.0f and the greatest R-hat is %.3f.\n",
                    standing->ess, standing->rhat);
    return run->summarised && sound ? METRO_CONVERGED : METRO_NOT_CONVERGED;
}

static void add_notes(metro_run *run) {
    const metro_result *result = &run->result;
    if (result->nan_rejections > result->density_evaluations / 100)
        text_format(&run->notes, "%llu proposals were rejected because the target gave NaN.\n",
                    (unsigned long long)result->nan_rejections);
    if (result->divergences && result->outcome == METRO_CONVERGED)
        text_format(&run->notes, "Divergent trajectories after warm-up: %llu.\n",
                    (unsigned long long)result->divergences);
}

metro_status verdict_give(metro_run *run, metro_error *error) {
    text_free(&run->verdict);
    if (run->ending == ENDED_BY_ERROR) {
        run->result.outcome = METRO_NOT_CONVERGED;
        run->summarised = false;
        text_format(&run->verdict, "Stopped by an error: %s", run->failure.message);
        return METRO_OK;
    }
    text faults = {0};
    summary_standing standing = {0};
    metro_status status = METRO_OK;
    if (run->summary && run->store.count)
        status = find_faults(run, &faults, &standing, error);
    run->result.outcome = headline(run, !faults.length, &standing, &run->verdict);
    if (faults.length)
        text_append(&run->verdict, faults.chars, faults.length);
    text_free(&faults);
    add_notes(run);
    result_update(run);
    if (status || run->verdict.failed || run->notes.failed)
        return status ? status : fail_memory(error);
    bool passes =
        run->result.outcome == METRO_CONVERGED || run->result.outcome == METRO_APPROXIMATE;
    return run->summarised ? summary_set_verdict(run->summary, passes, run->result.verdict, error)
                           : METRO_OK;
}
