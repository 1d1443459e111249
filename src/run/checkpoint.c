/* A checkpoint has two parts. The portable records are few, and let any build go on. The record
 * "state" is everything, and lets the build that wrote it go on to the same bytes. */
#include <math.h>
#include <string.h>

#include "run/run.h"
#include "run/tempering.h"

#define TOTAL(member) WORD_FIELD(#member, run_totals, member)
static const word_field total_fields[] = {TOTAL(draws),       TOTAL(iterations), TOTAL(warmup),
                                          TOTAL(densities),   TOTAL(gradients),  TOTAL(nans),
                                          TOTAL(divergences), TOTAL(accepted),   TOTAL(proposed)};

static const word_field goal_fields[] = {WORD_FIELD("goal/ess", metro_options, ess),
                                         WORD_FIELD("goal/draws", metro_options, draws),
                                         WORD_FIELD("goal/thin", metro_options, thin)};

void findings_carry(carrier *c, metro_run *run) {
    carry_text(c, &run->notes);
    if (run->summary)
        summary_carry(c, run->summary);
}

/* An interrupt from on_draw can leave draws that are made but not yet counted. */
static void carry_waiting_draws(carrier *c, metro_run *run) {
    draw_store *store = &run->store;
    size_t made = draws_made(run);
    c->failed |= made < store->count || (c->from && store_reserve(store, made, made, NULL));
    if (!c->failed && made > store->count)
        carry(c, store_recent(store, store->count),
              (made - store->count) * store_draw_size(store) * sizeof(double));
}

static void carry_run(carrier *c, metro_run *run) {
    carry(c, &run->ending, sizeof *run - offsetof(metro_run, ending));
    if (c->from && run->thin)
        warmup_close(&run->warm);
    ensemble_carry(c, &run->all);
    if (run->temper)
        ladders_carry(c, &run->temper->ladders);
    warmup_carry(c, &run->warm, &run->all);
    trail_carry(c, &run->path);
    CARRY_ARRAY(c, run->store.keepers, run->all.group_count);
    findings_carry(c, run);
    carry_waiting_draws(c, run);
}

/* A chain's place is its log density, and then its coordinates or its opaque state. */
static size_t place_bytes(const ensemble *all) {
    size_t opaque = target_callbacks(all->target)->opaque.size;
    return sizeof(double) + (opaque ? opaque : all->dim * sizeof(double));
}

static void write_places(record_writer *out, const metro_run *run) {
    const ensemble *all = &run->all;
    double *x = run->workers[0].lent.x;
    record_begin(out, "", "places", all->chains * place_bytes(all));
    for (size_t c = 0; c < all->chains; c++) {
        const group *chains = &all->groups[c / LANES];
        int lane = (int)(c % LANES);
        lane_get(chains->now.x, lane, all->dim, x);
        record_put(out, &chains->now.log_density->at[lane], sizeof(double));
        record_put(out, chains->now.opaque ? group_opaque(chains, &chains->now, lane) : x,
                   place_bytes(all) - sizeof(double));
    }
}

typedef struct checkpoint_job {
    metro_run *run;
    const run_output *files;
} checkpoint_job;

static void write_portable(record_writer *out, const metro_run *run, const run_output *files) {
    run_totals totals = totals_so_far(run);
    metro_options goal = run->options;
    goal.thin = run->thin ? run->thin : goal.thin;
    draws_view course = trail_course(&run->path);
    record_write_word(out, "inputs_checksum", files->inputs_sum);
    record_write_word(out, "draws_checksum", checksum_so_far(files->draws.sum));
    if (run->chosen.columns)
        record_write_word(out, "judged_checksum", checksum_so_far(files->judged.sum));
    record_write_word(out, "finished", run_is_finished(run));
    record_write_fields(out, total_fields, COUNT_OF(total_fields), &totals);
    record_write_fields(out, goal_fields, COUNT_OF(goal_fields), &goal);
    record_write(out, "notes", run->notes.chars, run->notes.length);
    write_places(out, run);
    record_write(out, "scales", run->all.shape.scales, run->all.dim * sizeof(double));
    record_write_word(out, "trail_chains", course.chains);
    record_write(out, "trail", course.values,
                 course.draws * course.chains * course.columns * sizeof(double));
}

void write_build(record_writer *out, const metro_run *run) {
    record_write_text(out, "build", build_fingerprint);
    record_write_text(out, "simd", simd_levels[run->target->level].name);
}

/* An error strikes in the middle of an iteration, where only the chains' places make sense. */
static void write_records(record_writer *out, void *context) {
    const checkpoint_job *job = context;
    write_portable(out, job->run, job->files);
    if (job->run->ending == ENDED_BY_ERROR)
        return;
    write_build(out, job->run);
    carrier measure = {0};
    carry_run(&measure, job->run);
    record_begin(out, "", "state", measure.size);
    carry_run(&(carrier){.put = record_put, .sink = out}, job->run);
}

metro_status checkpoint_write(metro_run *run, run_output *files, metro_error *error) {
    uint64_t sum;
    TRY(run_folder_put_records(files->folder, CHECKPOINT_FILE, write_records,
                               &(checkpoint_job){run, files}, &sum, error));
    files->checkpoint_sum = sum;
    return METRO_OK;
}

static bool has_text(const mapped_file *file, const char *name, const char *chars) {
    const char *saved = record_text(record_find(file, name));
    return saved && strcmp(saved, chars) == 0;
}

bool checkpoint_is_exact(const mapped_file *file) {
    return has_text(file, "build", build_fingerprint);
}

static metro_status fail_other_target(metro_error *error) {
    return fail(error, METRO_ERROR_USAGE,
                "this target is not that of the saved run: it has other callbacks, blocks or "
                "sizes");
}

/* Puts a group's saved places in `next`. Gives the log densities that they had. */
static lanes propose_places(const ensemble *all, group *chains, const char *places) {
    lanes saved = {0};
    size_t size = place_bytes(all) - sizeof(double);
    FOR_LANES_IN (k, chains->live) {
        const char *place = places + (chains->first_chain + (size_t)k) * place_bytes(all);
        double *x = chains->worker->x;
        memcpy(&saved.at[k], place, sizeof(double));
        memcpy(chains->next.opaque ? group_opaque(chains, &chains->next, k) : x,
               place + sizeof(double), size);
        if (!chains->next.opaque)
            lane_put(chains->next.x, k, all->dim, x);
    }
    return saved;
}

typedef enum agreement { SAME_BITS, SAME_BUT_ROUNDING, DIFFERENT } agreement;

static agreement compare_densities(const lanes *a, const lanes *b, lane_set live) {
    agreement worst = SAME_BITS;
    FOR_LANES_IN (k, live) {
        if (!(fabs(a->at[k] - b->at[k]) <= 1e-6 * (1 + fabs(a->at[k]))))
            return DIFFERENT;
        worst = a->at[k] == b->at[k] ? worst : SAME_BUT_ROUNDING;
    }
    return worst;
}

/* A target that disagrees with itself is an estimate, which nothing can be held against. */
static metro_status evaluate_places(const ensemble *all, group *chains, const char *places,
                                    agreement *found) {
    point_extent extent = all->needs_gradient ? WITH_GRADIENT : WITH_DENSITY;
    lanes saved = propose_places(all, chains, places);
    tally before = chains->count;
    TRY(group_evaluate(chains, &chains->next, extent, chains->live));
    lanes fresh = *chains->next.log_density;
    *found = compare_densities(&saved, &fresh, chains->live);
    if (*found == DIFFERENT && all->ops->finite(1, &fresh) & chains->live) {
        TRY(group_evaluate(chains, &chains->next, extent, chains->live));
        if (compare_densities(&fresh, chains->next.log_density, chains->live) == DIFFERENT)
            *found = SAME_BUT_ROUNDING;
    }
    chains->count = before;
    return METRO_OK;
}

/* Leaves the places in each group's `next`, and finds how the target agrees with the saved one. */
static metro_status try_places(metro_run *run, const mapped_file *file, agreement *worst,
                               metro_error *error) {
    const ensemble *all = &run->all;
    const char *places = record_of_size(file, "places", all->chains * place_bytes(all));
    if (!places)
        return fail_other_target(error);
    worker *work = &run->workers[0].lent;
    *worst = SAME_BITS;
    for (group *chains = all->groups; chains < all->groups + all->group_count; chains++) {
        agreement own;
        chains->worker = work;
        if (evaluate_places(all, chains, places, &own))
            return fail(error, work->error.status, "%s", work->error.message);
        *worst = own > *worst ? own : *worst;
    }
    return METRO_OK;
}

/* A compiled model is known by its source, and its constants and roundings may change. */
static metro_status check_agreement(const metro_run *run, agreement found, bool same_code,
                                    metro_error *error) {
    if (found != DIFFERENT || (!same_code && !run->target->extras))
        return METRO_OK;
    return fail(error, METRO_ERROR_USAGE,
                "this target is not that of the saved run: its log density is different where the "
                "chains stand");
}

static metro_status restore_state(metro_run *run, const mapped_file *file, metro_error *error) {
    record state = record_find(file, "state"), course = record_find(file, "trail");
    carrier c = {.from = state.bytes, .limit = state.size};
    TRY(run_open_warmup(run, error));
    carry_run(&c, run);
    if (c.failed || c.size != state.size ||
        !trail_set_course(&run->path, course.bytes, course.size))
        return fail_other_target(error);
    const char *level = simd_levels[run->target->level].name;
    bool same_level = has_text(file, "simd", level);
    agreement found = SAME_BITS;
    TRY(try_places(run, file, &found, error));
    TRY(check_agreement(run, found, same_level, error));
    /* Several moves may have reached one density by different code. */
    if (!same_level)
        text_format(&run->resumed,
                    "Resumed on another instruction set (%s), so the bytes will differ from those "
                    "of an unbroken run.\n",
                    level);
    else if (found != SAME_BITS && run->all.move_count == 1 && !run->temper)
        text_format(&run->resumed, "The target does not repeat its results bit for bit, so the "
                                   "bytes will differ from those of an unbroken run.\n");
    return METRO_OK;
}

static void restore_scales(preconditioner *shape, const double *scales) {
    for (size_t i = 0; scales && i < shape->dim; i++) {
        shape->scales[i] = scales[i];
        if (shape->factor)
            shape->factor[i * shape->dim + i] = scales[i];
    }
}

/* Any sampler can be tuned anew from chains that have settled, whatever its state has become. */
static metro_status restore_places(metro_run *run, const mapped_file *file, metro_error *error) {
    ensemble *all = &run->all;
    record notes = record_find(file, "notes");
    record_read_fields(file, total_fields, COUNT_OF(total_fields), &run->earlier);
    text_append(&run->notes, notes.bytes, notes.size);
    if (!run->shape_given && all->shape.form != METRO_PRECONDITION_NONE)
        restore_scales(&all->shape, record_of_size(file, "scales", all->dim * sizeof(double)));
    uint64_t fresh_seed = all->seed;
    all->seed = run->options.seed; /* It is known to give valid starts. */
    run->options.init = METRO_INIT_RANDOM;
    TRY(run_find_starts(run, error));
    all->seed = fresh_seed;
    agreement found = SAME_BITS;
    TRY(try_places(run, file, &found, error));
    TRY(check_agreement(run, found, false, error));
    for (group *chains = all->groups; chains < all->groups + all->group_count; chains++) {
        group_accept(chains, chains->live, all->needs_gradient ? WITH_GRADIENT : WITH_DENSITY);
        chains->last_mover = NULL;
    }
    text_format(
        &run->resumed,
        "Resumed after %llu draws in each chain, from %s. Any warm-up began again from where "
        "the chains stood, and the bytes will differ from those of an unbroken run.\n",
        (unsigned long long)run->earlier.draws,
        record_find(file, "build").name ? "the checkpoint of another build" : "an error");
    TRY(run_set_out(run, error));
    run->ending = record_word(file, "finished") ? ENDED_AT_GOAL : ENDED_NOT_YET;
    return METRO_OK;
}

metro_status checkpoint_restore(metro_run *run, const mapped_file *file, metro_error *error) {
    record_read_fields(file, goal_fields, COUNT_OF(goal_fields), &run->options);
    return checkpoint_is_exact(file) ? restore_state(run, file, error)
                                     : restore_places(run, file, error);
}

metro_status checkpoint_do_without(metro_run *run, const mapped_file *inputs, metro_error *error) {
    if (!checkpoint_is_exact(inputs) ||
        !has_text(inputs, "simd", simd_levels[run->target->level].name))
        text_format(&run->resumed,
                    "The run had no checkpoint yet, and began again on another build or "
                    "instruction set, so the bytes will differ from those of an unbroken run.\n");
    return run_start(run, error);
}
