/* Whether the draws can be trusted and, if not, why and what to try. */

#include <math.h>

#include "run/causes.h"
#include "run/doubts.h"
#include "run/tempering.h"

enum { LEAST_FROZEN = 30 }; /* Fewer rejections in a row are mere chance. */
enum { LEAST_STALLS = 4, LONG_STALL = 15 };
static const double FAR = 10; /* In standard deviations. */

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

/* A slow coordinate meets a narrow place once in a correlation time, not once in an iteration. So
 * the failures of trajectories are counted against the effective draws: the mass that is missed
 * goes as failures / ESS, and must stay within the error bar, which goes as 1 / sqrt(ESS). */
static double most_failures(const metro_run *run, const summary_standing *standing) {
    return sqrt(fmax(standing->ess, run->options.ess));
}

static bool too_many(const metro_run *run, const summary_standing *standing, double failures) {
    return run->all.can_diverge && failures > most_failures(run, standing);
}

/* No model means a log density of plus infinity as a bound, though a callback may. */
static bool explain_infinities(const metro_run *run, const summary_standing *standing, text *out) {
    uint64_t count = 0;
    for (size_t c = 0; c < run->all.chains; c++) {
        size_t g = c / LANES, k = c % LANES;
        count += run->all.groups[g].count.infinities[k] -
                 run->store.keepers[g].at_sampling.infinities[k];
    }
    if (run->target->extras || (double)count <= most_failures(run, standing))
        return false;
    text_format(out,
                "%llu proposals met a log density of plus infinity, so the draws stop short of "
                "that region. Probably a normaliser rounds to 0 there. Write a truncation with "
                "T[ , ], and give a family of your own an _lcdf and an _lccdf that are each "
                "accurate where they are small.\n",
                (unsigned long long)count);
    return true;
}

static void advise_on_narrows(const metro_run *run, text *out) {
    if (run->warm.stayed_langevin) {
        text_format(out,
                    ", probably at a jump in the density. Smooth it, or try --sampler blend.\n");
        return;
    }
    const move *self = run->all.moves;
    text_format(
        out,
        ", so the target probably has a narrow part that is being missed. Reparameterise it "
        "(non-centre a hierarchical model), or try %s.\n",
        self->settings.step > 0 ? "a smaller step"
        : move_refines(self) || !self->kernel->needs_gradient || run->all.dim < 2
            ? "a higher --accept"
            : "--sampler mams");
}

/* Those of the last probation count too: nothing has been done about them. */
static bool explain_divergences(const metro_run *run, const summary_standing *standing, text *out) {
    uint64_t count = run->result.divergences + run->warm.seen.diverged;
    if (!too_many(run, standing, (double)count))
        return false;
    text_format(out, "%llu trajectories diverged", (unsigned long long)count);
    locate_trouble(run, COLUMN_DIVERGENT, 1, out);
    advise_on_narrows(run, out);
    return true;
}

static bool explain_stalls(const metro_run *run, const summary_standing *standing, text *out) {
    stall_totals seen = stalls_so_far(run);
    double share = seen.stalls / seen.spells;
    /* Places that hold a chain for so long may have as much mass as the error bar of a tail. */
    double longest = 0.2 * seen.spells / sqrt(fmax(standing->ess, run->options.ess));
    bool often = seen.stalls >= LEAST_STALLS &&
                 (share > stall_tolerance(&run->all) || too_many(run, standing, seen.stalls));
    if (!often && seen.longest < fmax(LONG_STALL, longest))
        return false;
    text_format(out, "The chains were stuck for %.3g%% of the time", 100 * share);
    locate_trouble(run, COLUMN_ACCEPTANCE, 0, out);
    advise_on_narrows(run, out);
    return true;
}

/* Failures that are too few to matter elsewhere are enough at the mouth of a neck. */
static bool explain_neck(const metro_run *run, text *out) {
    if (!doubts_blocked_neck(run))
        return false;
    text_format(out, "Proposals failed where the density is highest");
    bool diverged = run->result.divergences > 0;
    locate_trouble(run, diverged ? COLUMN_DIVERGENT : COLUMN_ACCEPTANCE, diverged, out);
    advise_on_narrows(run, out);
    return true;
}

/* Ranks hide a short excursion from R-hat, however far it goes and however it moves the mean. */
static bool explain_transient(const metro_run *run, text *out) {
    bool kept = trace_arrival(&run->path, FAR) > (double)(run->sampling_from + run->thin);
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
                    "The target may be improper, have separate modes%s, or be too hard for %s.\n",
                    run->temper ? "" : " (try --temper)", result->sampler);
}

/* Appends what is wrong with the draws, if anything. */
static metro_status find_faults(metro_run *run, text *faults, summary_standing *standing,
                                metro_error *error) {
    TRY(summary_complete(run->summary, store_view(run), error));
    run->summarised = true;
    if (!run->all.dim)
        return METRO_OK;
    TRY(summary_check(run->summary, store_view(run), stopping_goal(run), standing, error));
    if (!standing->met)
        summary_explain(run->summary, stopping_goal(run), faults);
    bool may_have_modes = !standing->met && !run->warm.ran_away;
    bool explained = (may_have_modes && explain_modes(run, standing->rhat_column, faults)) ||
                     explain_rounding(run, standing->met, faults) ||
                     explain_infinities(run, standing, faults);
    if (!explained) {
        explained |=
            explain_lost_mode(run, faults) || (standing->met && explain_missed_peak(run, faults));
        explained |= explain_frozen(run, faults);
        explained |= explain_divergences(run, standing, faults) ||
                     explain_stalls(run, standing, faults) || explain_neck(run, faults);
        explained |= explain_transient(run, faults);
    }
    explained |= explain_few_round_trips(run, faults);
    if (!explained && !standing->met && run->ending != ENDED_BY_INTERRUPT)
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
        text_format(out, "Converged: the least ESS is %.0f and the greatest %sR-hat is %.3f.\n",
                    standing->ess, run->all.chains > MOST_UNNESTED ? "nested " : "",
                    standing->rhat);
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
    if (!status)
        status = tempering_conclude(run, error);
    result_update(run);
    if (status || run->verdict.failed || run->notes.failed)
        return status ? status : fail_memory(error);
    bool passes =
        run->result.outcome == METRO_CONVERGED || run->result.outcome == METRO_APPROXIMATE;
    return run->summarised ? summary_set_verdict(run->summary, passes, run->result.verdict, error)
                           : METRO_OK;
}
