/* Hands diagnose/ its evidence, and takes what that decides. */
#include <math.h>
#include <stdlib.h>

#include "adapt/tails.h"
#include "base/policy.h"
#include "diagnose/verdict.h"
#include "kernels/mams/mams.h"
#include "monitor/edges.h"
#include "monitor/runaway.h"
#include "run/tempering.h"

static sampler_traits traits_of(const metro_run *run) {
    const ensemble *all = &run->all;
    const move *first = ensemble_lead(all);
    sampler_traits traits = {.name = ensemble_name(all),
                             .has_step = first->kernel->usual_step,
                             .step_is_fixed = first->settings.step > 0,
                             .needs_gradient = first->kernel->needs_gradient,
                             .can_diverge = all->can_diverge,
                             .unadjusted = all->unadjusted,
                             .refines = mams_refines(first),
                             .learns = all->uses_archive,
                             .fit_is_curved = all->learnt.state && archive_is_curved(&all->learnt),
                             .tempered = run->temper,
                             .independent = all->sides.independence.share,
                             .cost = ensemble_cost(all),
                             .evaluations = ensemble_evaluations(all),
                             .overrun = first->overrun,
                             .wastes_gradient = run->target->has_gradient && !all->can_diverge &&
                                                !run->warm.stayed_langevin};
    for (size_t m = 0; m < all->move_count; m++)
        traits.has_own_moves |= all->moves[m].kernel == &mh_kernel;
    return traits;
}

/* By the share of its variance that lies between the chains, in warm-up's latest window. */
static const char *least_agreed(const metro_run *run) {
    const history *past = &run->warm.past;
    if (run->thin || !past->length || run->target->parameter_column_count != run->all.dim)
        return NULL;
    const char *name = NULL;
    double least = INFINITY;
    for (size_t i = 0; i < run->all.dim; i++) {
        double within = 0, whole = history_spread(past, SNAPSHOT_X + i, &(double){0});
        for (size_t c = 0; c < run->all.chains; c++)
            within += history_variance(past, c, SNAPSHOT_X + i);
        name = within / whole < least ? run->target->column_names[i] : name;
        least = fmin(least, within / whole);
    }
    return name;
}

static warmup_report warmup_report_of(const metro_run *run) {
    const warmup *warm = &run->warm;
    bool is_fitted = !run->shape_given && run->all.preconditioned;
    return (warmup_report){
        .tau = warm->tau,
        .has_fixed_length = warm->plan.length,
        .gave_up = warm->gave_up,
        .ran_away = warm->ran_away,
        .skipped_search = run->thin && !run->temper && warmup_skipped_search(warm),
        .scales_ran_away = is_fitted && has_run_away(&run->all, false),
        .found_heavy_tails = tails_are_suspect(&run->all) || (run->map && run->map->misfits_tail),
        .found_jumps = warm->stayed_langevin,
        .diverged = warm->seen.diverged,
        .is_climbing = !run->thin && warm->climbing,
        .slowest = least_agreed(run)};
}

static region_evidence regions_of(const metro_run *run) {
    region_evidence regions = {.report = run->warm.tour.state.report,
                               .passed_over = run->warm.tour.state.passed_over,
                               .list = ensemble_jumps(&run->all) ? &run->all.regions : NULL};
    for (size_t g = 0; g < run->all.group_count; g++)
        occupancy_merge(&regions.draws, &run->store.keepers[g].regions);
    regions.report.level += run->lp_offset;
    return regions;
}

static void add_transitions(const metro_run *run, evidence *seen) {
    for (size_t c = run->all.chains; c--;) {
        const tally *now = &run->all.groups[c / LANES].count;
        const tally *then = &run->store.keepers[c / LANES].at_sampling;
        seen->infinities += now->infinities[c % LANES] - then->infinities[c % LANES];
        if (now->accepted[c % LANES] == then->accepted[c % LANES]) {
            seen->frozen_chains++;
            seen->first_frozen = c;
        }
    }
    for (size_t g = 0; g < run->all.group_count; g++)
        seen->passes += run->all.groups[g].count.passes - run->store.keepers[g].at_sampling.passes;
}

/* All but the summary and its standing. */
static evidence evidence_of(metro_run *run) {
    run_totals sum = totals_so_far(run);
    evidence seen = {.draws = store_view(run),
                     .log_jacobians = run->log_jacobians,
                     .earlier_rows = run->earlier.draws * run->all.chains,
                     .goal = {.first = run->store.own_columns,
                              .count = run->store.parameters,
                              .ess = run->options.ess,
                              .rhat = ADVISED_RHAT,
                              .nested = true},
                     .is_of_run = true,
                     .ending = run->ending,
                     .error = run->failure.message,
                     .wanted_draws = run->options.draws,
                     .full_width = run->store.full_width,
                     .dim = run->all.dim,
                     .is_compiled = !run->target->extras,
                     .knows_cost = run->all.target->cost > 0,
                     .chains = &run->all,
                     .sampler = traits_of(run),
                     .warmup = warmup_report_of(run),
                     .regions = regions_of(run),
                     .iterations = sum.iterations,
                     .sampled = run->iterations - run->sampling_from,
                     .step_size = run->result.step_size,
                     .divergences = sum.divergences,
                     .evaluations = sum.densities,
                     .tails = &run->tails,
                     .nans = sum.nans};
    add_transitions(run, &seen);
    tempering_add_evidence(run, &seen);
    return seen;
}

static metro_status add_standing(metro_run *run, evidence *seen, metro_error *error) {
    seen->summary = run->summary;
    return seen->dim ? summary_check(run->summary, seen->draws, seen->goal, &seen->standing, error)
                     : METRO_OK;
}

/* The operations that it takes to write, diagnose and save one chain's draw. A trial draw counts
 * the random numbers and the arithmetic of generated quantities, which fill one lane of a vector.
 */
static double draw_cost(metro_run *run) {
    const metro_target *target = run->all.target;
    double cost = 500 * (double)(target->column_count + 5);
    bool generates = target->cost > 0 && target->column_count > target->parameter_column_count;
    double *columns = generates ? calloc(target->column_count, sizeof *columns) : NULL;
    if (!columns)
        return cost;
    worker *work = &run->workers[0].lent;
    stream random = stream_open(0, STREAM_GENERATED_QUANTITIES, 0);
    lane_get(run->all.groups->now.x, 0, run->all.dim, work->x);
    (void)target->methods->write(work->workspace, work->x, &random, columns, &(metro_error){0});
    free(columns);
    double arithmetic =
        target->methods->write_cost ? target->methods->write_cost(work->workspace) : 0;
    return cost + (arithmetic > 0 ? 4 * arithmetic : 600 * (double)random.position);
}

/* Draws that are there already may be enough, and use none of the budget. */
void run_plan_sampling(metro_run *run) {
    const metro_options *o = &run->options;
    stopping_rule *rule = &run->stop;
    evidence seen = evidence_of(run);
    size_t made = draws_made(run);
    rule->budget = run->warm.ran_away ? 1 : ensemble_budget(&run->all, o->ess);
    if (o->thin || o->draws)
        run->thin = o->thin ? o->thin : 1;
    else
        run->thin = thinning_choose(&seen, rule->budget,
                                    thinning_may_pay(&seen, rule->budget) ? draw_cost(run) : 0);
    stopping_plan(rule, &seen, run->thin);
    rule->next_check = rule->next_check > made ? rule->next_check : made;
}

/* Puts the columns of the point x after it, and gives those. They are NaN if that fails. */
static const double *write_after(const metro_run *run, double *x) {
    double *columns = x + run->all.dim;
    stream random = stream_open(0, STREAM_GENERATED_QUANTITIES, 0);
    if (run->all.target->methods->write(run->workers->lent.workspace, x, &random, columns,
                                        &(metro_error){0})) {
        for (size_t p = 0; p < run->store.parameters; p++)
            columns[p] = NAN;
    }
    return columns;
}

/* `place` has room for a point and then its columns. */
static metro_status add_edge(const metro_run *run, evidence *seen, edge_survey *survey,
                             double *place, metro_error *error) {
    double least = least_notable_log_density(seen) - run->lp_offset;
    void *workspace = run->workers->lent.workspace;
    double nans = 0;
    for (size_t g = 0; g < run->all.group_count; g++) {
        const group *chains = &run->all.groups[g];
        nans += (double)(chains->count.nans - run->store.keepers[g].at_sampling.nans);
        if (survey->tried < LANES)
            TRY(edges_survey(chains, workspace, least, survey, place, error));
    }
    if (survey->notable)
        seen->edge = (edge_evidence){nans * survey->notable / survey->tried, survey->reach,
                                     write_after(run, place), survey->reason.message};
    return METRO_OK;
}

typedef metro_status decision(metro_run *run, evidence *seen, metro_error *error);

/* If it `probes`, any edges are in the evidence while `decide` runs. */
static metro_status with_edges(metro_run *run, evidence *seen, bool probes, decision *decide,
                               metro_error *error) {
    if (!probes || !seen->nans)
        return decide(run, seen, error);
    double *place = calloc(seen->dim + run->target->column_count, sizeof *place);
    edge_survey survey = {0};
    metro_status status = place ? add_edge(run, seen, &survey, place, error) : fail_memory(error);
    status = status ? status : decide(run, seen, error);
    free(place);
    seen->edge = (edge_evidence){0};
    return status;
}

static metro_status decide_ending(metro_run *run, evidence *seen, metro_error *error) {
    (void)error;
    run->ending = stopping_check(&run->stop, seen, run->thin);
    return METRO_OK;
}

metro_status run_check_draws(metro_run *run, metro_error *error) {
    if (run->options.draws) {
        run->ending = ENDED_AT_GOAL;
        return METRO_OK;
    }
    evidence seen = evidence_of(run);
    TRY(add_standing(run, &seen, error));
    bool may_doubt = seen.standing.met && !(run->stop.owed_draws > 0);
    return with_edges(run, &seen, may_doubt, decide_ending, error);
}

/* The clock may end a run between two kept draws. */
static metro_status add_doubts(const metro_run *run, evidence *seen, metro_error *error) {
    bool was_cut_short = run->ending == ENDED_BY_TIME || run->ending == ENDED_BY_BUDGET;
    if (!was_cut_short || seen->wanted_draws || !seen->standing.met)
        return METRO_OK;
    double *x = calloc(seen->dim + run->target->column_count, sizeof *x);
    if (!x)
        return fail_memory(error);
    if (run->thin && seen->sampled % run->thin) {
        lane_get(run->all.groups->now.x, 0, seen->dim, x);
        seen->position = write_after(run, x);
    }
    seen->is_in_doubt = stopping_has_doubts(&run->stop, seen);
    seen->position = NULL;
    free(x);
    return METRO_OK;
}

static void add_forecast(const metro_run *run, evidence *seen) {
    const stopping_rule *rule = &run->stop;
    double by_ess = (double)seen->draws.draws * seen->goal.ess / seen->standing.ess;
    if (seen->wanted_draws || isnan(rule->least_ess))
        seen->draws_needed = seen->standing.rhat < 1.1 ? by_ess : NAN;
    else if (stopping_is_set_back(rule) || (run->warm.gave_up && !(seen->standing.rhat < 1.1)))
        seen->draws_needed = INFINITY;
    else
        seen->draws_needed = rule->draws_needed;
}

static metro_status complete_evidence(metro_run *run, evidence *seen, metro_error *error) {
    const draw_store *shown = shown_store(run);
    run->summarised = false;
    seen->unreached = store_is_behind(shown) ? shown->saved.all.draws : 0;
    if (run->ending == ENDED_BY_ERROR || seen->unreached || !run->summary || !run->store.count)
        return METRO_OK;
    TRY(summary_complete(run->summary, seen->draws, error));
    if (run->chosen.columns)
        TRY(summary_complete(run->chosen_summary, store_draws(&run->chosen), error));
    run->summarised = true;
    seen->shown = shown_summary(run);
    seen->kept_transient =
        trace_arrival(&run->path, FAR_FROM_BULK) > (double)(run->sampling_from + run->thin);
    TRY(add_standing(run, seen, error));
    add_forecast(run, seen);
    return METRO_OK;
}

static metro_status find_and_word(metro_run *run, evidence *seen, metro_error *error) {
    TRY(add_doubts(run, seen, error));
    findings_free(&run->found);
    text_free(&run->verdict);
    run->result.outcome = diagnose(seen, &run->found);
    word_verdict(&run->found, seen, &run->verdict, &run->notes);
    return METRO_OK;
}

metro_status run_give_verdict(metro_run *run, metro_error *error) {
    evidence seen = evidence_of(run);
    TRY(complete_evidence(run, &seen, error));
    /* Whoever interrupts a run wants the target called no more. */
    bool probes = seen.summary && run->ending != ENDED_BY_INTERRUPT;
    TRY(with_edges(run, &seen, probes, find_and_word, error));
    if (run->ending != ENDED_BY_ERROR && !seen.unreached)
        TRY(tempering_conclude(run, error));
    result_update(run);
    if (run->found.failed || run->verdict.failed || run->notes.failed)
        return fail_memory(error);
    return run->summarised ? summary_set_verdict(run->summary, run_as_saved(run).passed,
                                                 run->result.verdict, error)
                           : METRO_OK;
}
