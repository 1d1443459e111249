/* Hands diagnose/ its evidence, and takes what that decides. */
#include <math.h>
#include <stdlib.h>

#include "diagnose/policy.h"
#include "diagnose/verdict.h"
#include "monitor/runaway.h"
#include "run/tempering.h"

static sampler_traits traits_of(const metro_run *run) {
    const ensemble *all = &run->all;
    const move *first = all->moves;
    sampler_traits traits = {.name = ensemble_name(all),
                             .is_single = all->move_count == 1,
                             .has_step = first->kernel->usual_step,
                             .step_is_fixed = first->settings.step > 0,
                             .needs_gradient = first->kernel->needs_gradient,
                             .can_diverge = all->can_diverge,
                             .unadjusted = all->unadjusted,
                             .refines = move_refines(first),
                             .follows_tails = first->kernel == &nuts_kernel,
                             .learns = all->uses_archive,
                             .fit_is_curved = all->learnt.state && archive_is_curved(&all->learnt),
                             .tempered = run->temper,
                             .cost = ensemble_cost(all),
                             .evaluations = ensemble_evaluations(all),
                             .overrun = first->overrun,
                             .stall_tolerance = stall_tolerance(all)};
    for (size_t m = 0; m < all->move_count; m++)
        traits.has_own_moves |= all->moves[m].kernel == &mh_kernel;
    return traits;
}

static warmup_report warmup_report_of(const metro_run *run) {
    const warmup *warm = &run->warm;
    bool is_fitted = !run->shape_given && run->all.preconditioned;
    return (warmup_report){.tau = warm->tau,
                           .gave_up = warm->gave_up,
                           .ran_away = warm->ran_away,
                           .scales_ran_away = is_fitted && has_run_away(&run->all, false),
                           .found_heavy_tails = run->all.sides.scaling.heavy_count,
                           .found_jumps = warm->stayed_langevin,
                           .tightened = warm->tightened,
                           .diverged = warm->seen.diverged};
}

static region_evidence regions_of(const metro_run *run) {
    region_evidence regions = {.report = run->warm.tour.state.report,
                               .list = ensemble_jumps(&run->all) ? &run->all.regions : NULL};
    for (size_t g = 0; g < run->all.group_count; g++)
        occupancy_merge(&regions.draws, &run->store.keepers[g].regions);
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
    for (size_t g = 0; g < run->all.group_count; g++) {
        const stall_watch *watch = &run->store.keepers[g].watch;
        seen->stalls.spells += (double)watch->spells;
        seen->stalls.stalls += (double)watch->stalls;
        seen->stalls.heights += watch->heights;
        seen->stalls.longest = fmax(seen->stalls.longest, (double)watch->longest);
    }
    seen->troubles = troubles_since(&run->all, run->at_sampling);
}

/* All but the summary and its standing. */
static evidence evidence_of(const metro_run *run) {
    run_totals sum = totals_so_far(run);
    evidence seen = {.draws = store_view(run),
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
    return cost + fmax(600 * (double)random.position, 4 * arithmetic);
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
    rule->most_draws += o->draws ? 0 : made;
    rule->next_check = rule->next_check > made ? rule->next_check : made;
}

metro_status run_check_draws(metro_run *run, metro_error *error) {
    if (run->options.draws) {
        run->ending = ENDED_AT_GOAL;
        return METRO_OK;
    }
    evidence seen = evidence_of(run);
    TRY(add_standing(run, &seen, error));
    run->ending = stopping_check(&run->stop, &seen, run->thin);
    return METRO_OK;
}

static metro_status complete_evidence(metro_run *run, evidence *seen, metro_error *error) {
    const draw_store *shown = shown_store(run);
    run->summarised = false;
    seen->unreached = store_is_behind(shown) ? shown->saved.all.draws : 0;
    if (run->ending == ENDED_BY_ERROR || seen->unreached || !run->summary || !run->store.count)
        return METRO_OK;
    TRY(summary_complete(run->summary, seen->draws, error));
    run->summarised = true;
    seen->kept_transient =
        trace_arrival(&run->path, FAR_FROM_BULK) > (double)(run->sampling_from + run->thin);
    return add_standing(run, seen, error);
}

metro_status run_give_verdict(metro_run *run, metro_error *error) {
    evidence seen = evidence_of(run);
    TRY(complete_evidence(run, &seen, error));
    findings_free(&run->found);
    text_free(&run->verdict);
    run->result.outcome = diagnose(&seen, &run->found);
    word_verdict(&run->found, &seen, &run->verdict, &run->notes);
    if (run->ending != ENDED_BY_ERROR && !seen.unreached)
        TRY(tempering_conclude(run, error));
    result_update(run);
    if (run->found.failed || run->verdict.failed || run->notes.failed)
        return fail_memory(error);
    return run->summarised ? summary_set_verdict(run->summary, run_as_saved(run).passed,
                                                 run->result.verdict, error)
                           : METRO_OK;
}
