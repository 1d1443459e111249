/* The facts of a run, for the caller and for run.json. */
#include <math.h>

#include "run/run.h"

static double step_size(const ensemble *all) {
    const move *first = all->moves;
    size_t slots = first->needs.slots;
    if (first->settings.step > 0 || slots == 1)
        return first->settings.step > 0 ? first->settings.step : *ensemble_step(all, 0, 0);
    double log_sum = 0;
    for (size_t slot = 0; slot < slots; slot++)
        log_sum += log(*ensemble_step(all, 0, slot));
    return exp(log_sum / (double)slots);
}

static const char *sampler_name(const ensemble *all) {
    for (size_t m = 1; m < all->move_count; m++) {
        if (all->moves[m].kernel != &mh_kernel || all->moves[0].kernel != &mh_kernel)
            return all->mixture ? "mixture" : "cycle";
    }
    return all->moves->kernel->name;
}

static void add_counts(const metro_run *run, metro_result *result) {
    double accepted = 0, tests = 0;
    for (size_t g = 0; g < run->all.group_count; g++) {
        const group *chains = &run->all.groups[g];
        const tally *now = &chains->count, *then = &run->store.keepers[g].at_sampling;
        result->density_evaluations += now->densities;
        result->gradient_evaluations += now->gradients;
        result->nan_rejections += now->nans;
        FOR_LANES_IN (k, run->thin ? chains->live : 0) {
            accepted += (double)(now->accepted[k] - then->accepted[k]);
            tests += (double)(now->tests - then->tests);
            result->divergences += now->diverged[k] - then->diverged[k];
        }
    }
    result->acceptance = tests > 0 ? accepted / tests : NAN;
}

static const char *without_final_newline(text *lines) {
    if (lines->length && lines->chars[lines->length - 1] == '\n')
        lines->chars[--lines->length] = '\0';
    return lines->chars ? lines->chars : "";
}

void result_update(metro_run *run) {
    const ensemble *all = &run->all;
    metro_result *result = &run->result;
    bool judged = result->outcome != METRO_RUNNING;
    *result = (metro_result){
        .outcome = result->outcome,
        .verdict = judged ? without_final_newline(&run->verdict) : "Still running.",
        .notes = judged ? without_final_newline(&run->notes) : "",
        .sampler = sampler_name(all),
        .precondition = run->shape_given ? "given" : precondition_names[all->shape.form],
        .simd = simd_levels[all->target->level].name,
        .folder = run->folder ? run_folder_path(run->folder) : NULL,
        .seed = all->seed,
        .chains = all->chains,
        .thin = run->thin ? run->thin : 1,
        .draws = run->store.count,
        .column_count = run->store.columns,
        .columns = run->store.names,
        .warmup = run->thin ? run->sampling_from : run->iterations,
        .iterations = run->iterations,
        .step_size = step_size(all),
        .thermalisation = run->ending && run->thin ? trail_arrival(&run->path, 2) : NAN,
    };
    add_counts(run, result);
}

metro_status result_describe(metro_run *run, metro_error *error) {
    static const char *const outcomes[] = {[METRO_RUNNING] = "running",
                                           [METRO_CONVERGED] = "converged",
                                           [METRO_NOT_CONVERGED] = "not_converged",
                                           [METRO_APPROXIMATE] = "approximate",
                                           [METRO_INTERRUPTED] = "interrupted"};
    const metro_result *result = &run->result;
    const run_field fields[] = {
        TEXT_FIELD("status", outcomes[result->outcome]),
        TEXT_FIELD("verdict", result->verdict),
        TEXT_FIELD("notes", result->notes),
        TEXT_FIELD("sampler", result->sampler),
        TEXT_FIELD("precondition", result->precondition),
        TEXT_FIELD("simd", result->simd),
        INTEGER_FIELD("seed", result->seed),
        INTEGER_FIELD("warmup", result->warmup),
        INTEGER_FIELD("thin", result->thin),
        INTEGER_FIELD("iterations", result->iterations),
        REAL_FIELD("step_size", result->step_size),
        REAL_FIELD("acceptance", result->acceptance),
        REAL_FIELD("thermalisation", result->thermalisation),
        INTEGER_FIELD("density_evaluations", result->density_evaluations),
        INTEGER_FIELD("gradient_evaluations", result->gradient_evaluations),
        INTEGER_FIELD("nan_rejections", result->nan_rejections),
        INTEGER_FIELD("divergences", result->divergences),
    };
    return run->folder ? run_folder_describe(run->folder, fields, COUNT_OF(fields), error)
                       : METRO_OK;
}
