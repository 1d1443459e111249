/* The words of every finding, and of the verdict. */
#include <math.h>
#include <string.h>

#include "diagnose/checks.h"

/* What one finding is worded from, and where to. */
typedef struct topic {
    const char *name; /* The first of the names, or NULL. */
    const char *const *names;
    const double *values;
    size_t value_count;
    const evidence *seen;
    text *out;
} topic;

#define SAY(...) text_format(t->out, __VA_ARGS__)

static void word_error(const topic *t) {
    SAY("Stopped by an error: %s", t->seen->error);
}

static void word_interrupted(const topic *t) {
    if (t->values[0] > 0)
        SAY("Interrupted after %.0f draws in each chain.", t->values[0]);
    else
        SAY("Interrupted before the first kept draw.");
}

static void word_not_caught_up(const topic *t) {
    SAY("%s before the chains had caught up with the %.0f saved draws in each, which are all kept "
        "but not judged.",
        t->seen->ending == ENDED_BY_INTERRUPT ? "Interrupted" : "Not converged: the time ran out",
        t->values[0]);
}

static void word_no_draws(const topic *t) {
    const warmup_report *warm = &t->seen->warmup;
    SAY("Not converged: the time ran out before the first kept draw");
    if (t->values[0] > 0)
        SAY(", after %.0f iterations", t->values[0]);
    if (warm->is_climbing)
        SAY(". The log density was still drifting, so the chains had not arrived; --init can start "
            "them nearer");
    else if (t->name && t->values[1] < t->values[0])
        SAY(". The chains agreed least on %s, and took about %.0f iterations for each effective "
            "draw",
            t->name, ceil(t->values[1]));
    else if (t->name)
        SAY(". The chains had not come together, least of all in %s", t->name);
    SAY(". %sGive a longer --max-time.", t->values[0] > 0 ? "The report shows their trace. " : "");
}

static void word_not_judged(const topic *t) {
    SAY("Not judged: the draws were not kept in memory.");
}

static void word_too_short(const topic *t) {
    SAY("The chains are too short to tell: they need %.0f draws each, and have %.0f.", t->values[1],
        t->values[0]);
}

static void say_undefined(const topic *t, const char *problem) {
    SAY("R-hat and ESS are undefined for %s", t->name);
    if (t->values[0] > 1)
        SAY(" and %.0f more", t->values[0] - 1);
    SAY(": %s.", problem);
}

static void word_constant(const topic *t) {
    say_undefined(t, "all draws are equal");
}

static void word_not_finite(const topic *t) {
    say_undefined(t, "some draws are NaN or infinite");
}

static void word_frozen_apart(const topic *t) {
    say_undefined(t, "the chains are frozen at different values");
}

static void say_worst(const topic *t) {
    SAY(", for %s", t->name);
    if (t->values[2] > 1)
        SAY(" (the worst of %.0f such variables)", t->values[2]);
    SAY(".");
}

static void say_rhat(const topic *t, const char *which) {
    double rhat = t->values[0], limit = t->values[1];
    SAY("The %s disagree: %s is %.*f, above %g",
        t->seen->draws.chains > 1 ? "chains" : "halves of the chain", which,
        rhat < limit + 0.001 ? 5 : 3, rhat, limit);
    say_worst(t);
}

static void word_high_rhat(const topic *t) {
    say_rhat(t, "R-hat");
}

static void word_high_nested_rhat(const topic *t) {
    say_rhat(t, "the nested R-hat");
}

static void say_ess(const topic *t, const char *which) {
    SAY("Too few effective draws: the %s ESS is %.0f, below %.0f", which, floor(t->values[0]),
        t->values[1]);
    say_worst(t);
}

static void word_low_bulk_ess(const topic *t) {
    say_ess(t, "bulk");
}

static void word_low_tail_ess(const topic *t) {
    say_ess(t, "tail");
}

static void word_identical_chains(const topic *t) {
    SAY("Chains %.0f and %.0f are identical, which R-hat and ESS cannot see.", t->values[0],
        t->values[1]);
}

static const char *advice_on_modes(const topic *t) {
    const evidence *seen = t->seen;
    if (seen->regions.report.other.kind != CONTRAST_PLAIN)
        return "They mirror one another, so constrain the parameters to one of them.";
    if (seen->sampler.tempered)
        return "Sample each mode by itself, with bounds.";
    return seen->sampler.step_is_fixed
               ? "Let the step be tuned, so that the chains can jump between modes."
               : "Try --temper, or sample each mode by itself, with bounds.";
}

/* Rounded to its standard deviation, but finely enough to tell it from the `other`. */
static void say_near(const topic *t, double place, double sd, double other) {
    double unit = pow(10, floor(log10(fmin(2 * sd, fabs(place - other) / 2))));
    SAY("near %.12g", unit > 0 ? round(place / unit) * unit + 0.0 : place);
}

static void word_separate_modes(const topic *t) {
    SAY("The chains are in separate modes: %s is ", t->name);
    say_near(t, t->values[0], t->values[2], t->values[1]);
    SAY(" in some and ");
    say_near(t, t->values[1], t->values[3], t->values[0]);
    SAY(" in others. Their numbers say nothing of the modes' weights. %s", advice_on_modes(t));
}

/* The values are the number of modes, the variable's place in two of them, and its sd in each. */
static void say_contrast(const topic *t) {
    const double *places = t->values + 1, *sd = t->values + 3;
    if (t->seen->regions.report.other.is_concentric) {
        SAY("two share a centre, with %s ", t->name);
        say_near(t, places[0], fmax(sd[0], sd[1]), INFINITY);
        SAY(", and differ in width");
        return;
    }
    SAY("%s is ", t->name);
    say_near(t, places[0], sd[0], places[1]);
    SAY(" in one and ");
    say_near(t, places[1], sd[1], places[0]);
    SAY(" in another");
}

static void word_missed_mode(const topic *t) {
    SAY("The target has separate modes, and the draws miss one that may hold real mass: ");
    say_contrast(t);
    const region_report *report = &t->seen->regions.report;
    if (!report->lacked_time || report->other.kind != CONTRAST_PLAIN)
        SAY(". %s", advice_on_modes(t));
    else if (t->seen->warmup.has_fixed_length)
        SAY(". Warm-up ended before the chains could visit it: give a longer --warmup, or leave it "
            "automatic.");
    else
        SAY(". Warm-up spent its budget before the chains could visit it. %s", advice_on_modes(t));
}

static void word_many_modes(const topic *t) {
    SAY("The target has at least %.0f separate modes of comparable mass, more than can be found "
        "and "
        "weighed: ",
        t->values[0]);
    say_contrast(t);
    SAY(". %s", advice_on_modes(t));
}

static void word_unweighed_modes(const topic *t) {
    SAY("The chains move too seldom between %.0f separate modes to weigh them (an ESS of %.0f): ",
        t->values[0], floor(t->values[5]));
    say_contrast(t);
    SAY(". %s",
        t->seen->wanted_draws && t->values[5] > 0 ? "Give more --draws." : advice_on_modes(t));
}

static void word_several_modes(const topic *t) {
    SAY("The chains jump between %.0f modes: ", t->values[0]);
    say_contrast(t);
    SAY(". The first has %.1f%% of the draws.", 100 * t->values[5]);
}

static void word_mirrored(const topic *t) {
    if (t->names[1])
        SAY("The modes mirror one another: %s and %s trade places. Order them, or their summaries "
            "mix the labels.",
            t->name, t->names[1]);
    else
        SAY("The modes mirror one another: %s changes its sign. Bound it at 0, or its summary "
            "mixes "
            "the two.",
            t->name);
}

static void word_mirrors_left_out(const topic *t) {
    SAY("The starting values chose among modes that mirror one another. The draws leave out those "
        "in which ");
    if (t->names[1])
        SAY("%s and %s trade places.", t->name, t->names[1]);
    else
        SAY("%s changes its sign.", t->name);
}

static void word_partial_search(const topic *t) {
    SAY("The target has very many minor modes. The search found none to rival this one, but ended "
        "before it had found them all.");
}

static void word_no_search(const topic *t) {
    SAY("There was too little warm-up to search for other modes. If there may be any, give a "
        "longer --warmup, or leave it automatic.");
}

static void word_few_round_trips(const topic *t) {
    SAY("The ladders made %.0f round trips between the reference and the target, and %.0f are "
        "needed to weigh modes. Give more --draws, or look for a sharp change in the target's "
        "shape, such as a spike.",
        t->values[0], t->values[1]);
}

static void word_runaway(const topic *t) {
    SAY("%s ran away, to %.3g. The target is probably improper: %s.", t->name, t->values[0],
        t->seen->is_compiled
            ? "give it a prior, or check that the data identify it"
            : "check that the function gives the log of a density, and uses every parameter");
}

static void word_piled_up(const topic *t) {
    SAY("%s is piled up at %.3g, as closely as numbers allow. The target is improper there, or too "
        "steep: use a prior that is less so, or sample the log or the logit.",
        t->name, t->values[0]);
}

static void word_few_values(const topic *t) {
    SAY("Rounding leaves %s only a few values. Bring its bounds nearer or drop them, or subtract a "
        "large offset from it.",
        t->name);
}

static void word_huge_log_density(const topic *t) {
    SAY("The log density is %.3g, so large that rounding hides its changes. Leave out a large "
        "constant, or check the units of the data and the starting point.",
        t->values[0]);
}

static void word_infinite_density(const topic *t) {
    SAY("%.0f proposals met a log density of plus infinity, so the draws stop short of that "
        "region. Probably a normaliser rounds to 0 there. Write a truncation with T[ , ], and give "
        "a family of your own an _lcdf and an _lccdf that are each accurate where they are small.",
        t->values[0]);
}

static void word_frozen(const topic *t) {
    const sampler_traits *sampler = &t->seen->sampler;
    if (t->values[0] == (double)t->seen->draws.chains)
        SAY("No proposal was accepted after warm-up.");
    else if (t->values[0] == 1)
        SAY("Chain %.0f accepted no proposal after warm-up.", t->values[1]);
    else
        SAY("Chain %.0f and %.0f more accepted no proposal after warm-up.", t->values[1],
            t->values[0] - 1);
    SAY(" %s", !sampler->has_step       ? "Propose smaller changes, or start elsewhere."
               : sampler->step_is_fixed ? "Try a smaller step, or let it be tuned."
                                        : "The step is too long there: try a higher --accept.");
}

static void word_failed_arithmetic(const topic *t) {
    SAY("About %.0f proposals met %s right beside the draws", t->values[0],
        t->seen->infinities ? "NaN or plus infinity" : "NaN");
    if (t->name)
        SAY(", as where %s is %.4g", t->name, t->values[1]);
    SAY(". The density is not small there, so the draws are cut off. ");
    const char *reason = t->seen->edge.reason;
    if (*reason)
        SAY("Mend this: %.*s", (int)strcspn(reason, "\n"), reason);
    else
        SAY("If the support ends there, declare the bound%s; if not, mend the arithmetic.",
            t->seen->is_compiled ? "" : " or give minus infinity");
}

/* The lower tail of a positive parameter is where a scale makes a funnel. */
static bool is_small_scale(const topic *t, double side) {
    for (size_t p = 0; side < 0 && t->seen->dim > 2 && p < t->seen->goal.count; p++) {
        if (parameter_row(t->seen, p)->name == t->name)
            return parameter_row(t->seen, p)->q5 > 0;
    }
    return false;
}

static void say_narrows(const topic *t, double side) {
    const sampler_traits *sampler = &t->seen->sampler;
    if (t->seen->warmup.found_jumps) {
        SAY(" The density has jumps: smooth it, or try --sampler blend.");
        return;
    }
    SAY(" The target has a narrow part that the draws may miss. ");
    if (is_small_scale(t, side) && !t->seen->log_jacobians) /* A map has done that already. */
        SAY("If %s is the scale of other parameters, non-centre those", t->name);
    else if (t->name)
        SAY("Reparameterise %s, or rule that tail out by its prior", t->name);
    else
        SAY("Reparameterise it");
    if (sampler->step_is_fixed)
        SAY("; or try a smaller step");
    else if (has_one_scale(sampler))
        SAY("; or try %s", (sampler->needs_gradient || sampler->wastes_gradient) && t->seen->dim > 1
                               ? "--sampler mams"
                               : "a higher --accept");
    SAY(".");
}

static void word_divergences(const topic *t) {
    if (!t->seen->is_of_run) {
        SAY("%.0f of the %zu transitions diverged, so the draws may be biased.", t->values[0],
            row_count(t->seen));
        return;
    }
    SAY("%.0f trajectories diverged", t->values[0]);
    if (t->name)
        SAY(", mostly where %s is %s", t->name, t->values[1] < 0 ? "low" : "high");
    SAY(".");
    say_narrows(t, t->values[1]);
}

static void word_sticky_tail(const topic *t) {
    SAY("The chains stick where %s is %s %.3g: they accept %.0f%% of proposals there and %.0f%% "
        "overall.",
        t->name, t->values[0] < 0 ? "below" : "above", t->values[1], 100 * t->values[2],
        100 * t->values[3]);
    if (t->values[4] < t->values[5])
        SAY(" They need %.0f effective visits there, and made %.0f.", t->values[5],
            floor(t->values[4]));
    say_narrows(t, t->values[0]);
}

static void word_transient(const topic *t) {
    SAY("The first draws were kept while the chains were still on their way from their starts. "
        "Give a longer --warmup, or leave it automatic.");
}

static void word_step_collapsed(const topic *t) {
    SAY("The step size collapsed to %.2g. Look for a wall or a spike in the density, and declare "
        "any bounds.",
        t->values[0]);
}

static void word_in_doubt(const topic *t) {
    SAY("R-hat and ESS meet the goal, but this target needs a longer run to show that no part of "
        "it is missed.");
}

static void say_forecast(const topic *t) {
    double factor = t->values[1];
    if (isinf(factor))
        SAY(" The ESS of %s is not growing with the run, so reparameterise it or give it a firmer "
            "prior.",
            t->name);
    else if (factor > 1)
        SAY(" At this rate %s needs a run %.*f times as long.", t->name, factor < 10, factor);
    if (!(factor < FAR_SHORT / 10) && t->seen->sampler.wastes_gradient)
        SAY(" The default sampler follows the gradient further, and is usually quicker.");
}

static void word_out_of_time(const topic *t) {
    SAY("The time ran out. Give a longer --max-time.");
    say_forecast(t);
}

static void word_out_of_draws(const topic *t) {
    SAY("Give more --draws, or --ess in their place.");
    say_forecast(t);
}

static void word_out_of_budget(const topic *t) {
    SAY("Sampling gave up after %.0f iterations.", t->values[0]);
    say_forecast(t);
    if (isfinite(t->values[1]))
        SAY(" --draws and --thin can ask for that.");
}

static void say_names(const topic *t) {
    size_t shown = 0;
    for (; shown < 3 && t->names[shown]; shown++)
        SAY("%s%s", shown ? ", " : "", t->names[shown]);
    if (t->values[0] > (double)shown)
        SAY(" and %.0f more", t->values[0] - (double)shown);
}

static void word_slow_quantities(const topic *t) {
    SAY("The parameters mix well, but not ");
    say_names(t);
    if (isfinite(t->values[1]))
        SAY(": %s has an ESS of %.0f and an R-hat of %.3f", t->name, t->values[1], t->values[2]);
    SAY(". Give a larger --ess if you report %s.", t->values[0] > 1 ? "them" : "it");
}

static void word_failed_quantities(const topic *t) {
    SAY("Some draws are NaN or infinite for ");
    say_names(t);
    SAY(".");
}

static void word_uncertain_tau(const topic *t) {
    SAY("The chains are too short to tell the correlation time of %s, which may be far above the "
        "%.3g draws shown.",
        t->name, t->values[0]);
}

static void word_nan_rejections(const topic *t) {
    SAY("%.0f proposals were rejected because the target gave NaN.", t->values[0]);
    if (edge_is_unsettled(t->seen))
        SAY(" Some were right beside the draws, so a little of the mass may be cut off.");
}

static void word_few_divergences(const topic *t) {
    SAY("Divergent trajectories after warm-up: %.0f.", t->values[0]);
}

#define WORDER(KIND, name, role) word_##name,

void word_finding(const finding *one, const evidence *seen, text *out) {
    static void (*const worders[])(const topic *) = {FINDINGS(WORDER)};
    worders[one->kind](
        &(topic){one->names[0], one->names, one->values, one->value_count, seen, out});
}

static void word_headline(const evidence *seen, bool passes, text *out) {
    if (seen->sampler.unadjusted)
        text_format(out, "Approximate: ULA has no accept test, so its draws have a bias that grows "
                         "with the step. MALA has none.\n");
    else if (!passes)
        text_format(out, "Not converged: do not trust these draws yet.\n");
    else if (!seen->dim)
        text_format(out, "Done: the model has no parameters, so its draws are independent.\n");
    else
        text_format(out, "Converged: the least ESS is %.0f and the greatest %sR-hat is %.3f.\n",
                    seen->standing.ess, seen->draws.chains > MOST_UNNESTED ? "nested " : "",
                    seen->standing.rhat);
}

void word_verdict(const findings *found, const evidence *seen, text *verdict, text *notes) {
    bool passes = findings_pass(found);
    if (seen->is_of_run && !found->is_halted)
        word_headline(seen, passes, verdict);
    for (const metro_finding *one = found->each; one && one < found->each + found->count; one++)
        text_format(one->fails || !seen->is_of_run ? verdict : notes, "%s\n", one->message);
    if (seen->is_of_run)
        return;
    if (passes)
        text_format(verdict, "The diagnostics pass: R-hat is at most %.3f, and ESS at least %.0f.",
                    seen->standing.rhat, floor(seen->standing.ess));
    else
        text_format(verdict, "These draws should not be trusted yet.");
}
