/* The facts of a run, for the caller and for run.json. */
#include <math.h>

#include "run/run.h"
#include "run/tempering.h"

const ensemble *run_moving_ensemble(const metro_run *run) {
    const ladders *l = run->temper ? &run->temper->ladders : NULL;
    return l ? &l->tiers[tier_count(l) - 1].all : &run->all;
}

void run_outline_plan(metro_run *run) {
    outline_fill(&run->plan, run_moving_ensemble(run)->frozen, run->temper ? LANES - 1 : 0,
                 run->thin);
}

static const char *form_name(const metro_run *run) {
    const preconditioner *shape = &run->all.shape;
    bool found_diagonal = !run->options.precondition && shape->directions && !shape->rank;
    return run->shape_given
               ? "given"
               : precondition_names[found_diagonal ? METRO_PRECONDITION_DIAG : shape->form];
}

run_totals totals_so_far(const metro_run *run) {
    run_totals sum = run->earlier;
    sum.draws = run->store.count;
    sum.iterations += run->iterations;
    sum.warmup += run->thin ? run->sampling_from : run->iterations;
    for (size_t g = 0; g < run->all.group_count; g++) {
        const group *chains = &run->all.groups[g];
        const tally *now = &chains->count, *then = &run->store.keepers[g].at_sampling;
        sum.densities += now->densities;
        sum.gradients += now->gradients;
        sum.nans += now->nans;
        sum.written += run->store.keepers[g].written;
        sum.failed += run->store.keepers[g].failed.count;
        FOR_LANES_IN (k, run->thin ? chains->live : 0) {
            sum.accepted += now->accepted[k] - then->accepted[k];
            sum.proposed += now->tests - then->tests;
            sum.divergences += now->diverged[k] - then->diverged[k];
        }
    }
    return sum;
}

static const char *without_final_newline(text *lines) {
    if (lines->length && lines->chars[lines->length - 1] == '\n')
        lines->chars[--lines->length] = '\0';
    return lines->chars ? lines->chars : "";
}

static void show_texts(metro_run *run) {
    const metro_options *o = &run->options;
    text *command = &run->shown_command;
    run->shown_notes.length = command->length = 0;
    const char *data_notes = metro_target_data_notes(run->target);
    text_format(&run->shown_notes, "%s%s", data_notes, *data_notes ? "\n" : "");
    if (run->result.outcome != METRO_RUNNING)
        text_append(&run->shown_notes, run->notes.chars, run->notes.length);
    if (run->result.outcome != METRO_RUNNING)
        coordinates_describe(run, &run->shown_notes);
    if (!run->command.length)
        return;
    text_append(command, run->command.chars, run->command.length);
    if (o->draws && o->draws != run->first_draws)
        text_format(command, "\n# and then extended to %zu draws", o->draws);
    else if (o->ess != run->first_ess || o->draws != run->first_draws)
        text_format(command, "\n# and then extended to an ESS of %.15g", o->ess);
}

void result_update(metro_run *run) {
    const ensemble *all = &run->all;
    const draw_store *shown = shown_store(run);
    metro_result *result = &run->result;
    size_t draws = store_all_draws(shown).draws;
    bool judged = result->outcome != METRO_RUNNING;
    run_totals sum = totals_so_far(run);
    show_texts(run);
    *result = (metro_result){
        .outcome = result->outcome,
        .verdict = judged ? without_final_newline(&run->verdict) : "Still running.",
        .notes = without_final_newline(&run->shown_notes),
        .data_notes = metro_target_data_notes(run->target),
        .sampler = ensemble_name(all),
        .precondition = form_name(run),
        .simd = simd_levels[all->target->level].name,
        .folder = run->output.folder ? run_folder_path(run->output.folder) : NULL,
        .seed = run->options.seed,
        .chains = all->chains,
        .thin = run->thin ? run->thin
                : draws   ? run->options.thin
                          : 1,
        .draws = draws,
        .column_count = shown->columns,
        .columns = shown->names,
        .warmup = sum.warmup,
        .iterations = sum.iterations,
        .step_size = move_step(ensemble_lead(all), all->groups->steps, 0),
        .acceptance = sum.proposed ? (double)sum.accepted / (double)sum.proposed : NAN,
        .thermalisation = run->ending && run->thin ? trace_arrival(&run->path, 2) : NAN,
        .density_evaluations = sum.densities,
        .gradient_evaluations = sum.gradients,
        .nan_rejections = sum.nans,
        .divergences = sum.divergences,
        .failed_draws = sum.failed,
        .finding_count = judged ? run->found.count : 0,
        .findings = judged ? run->found.each : NULL,
    };
    tempering_describe(run, result);
}

saved_run run_as_saved(const metro_run *run) {
    if (run->recorded)
        return *run->recorded;
    const metro_result *result = &run->result;
    saved_run view = {.draws = store_all_draws(shown_store(run)),
                      .names = result->columns,
                      .finished = result->outcome != METRO_RUNNING,
                      .passed = result->outcome == METRO_CONVERGED ||
                                result->outcome == METRO_APPROXIMATE,
                      .has_findings = result->outcome != METRO_RUNNING,
                      .result = *result,
                      .plan = run->plan,
                      .version = METRO_VERSION,
                      .command = run->shown_command.length ? run->shown_command.chars : NULL,
                      .model = run->target->origin,
                      .trail = trace_course(&run->path)};
    view.draws.draws = run->options.discard_draws ? 0 : result->draws;
    return view;
}
