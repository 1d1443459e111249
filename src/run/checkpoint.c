/* A checkpoint has two parts. The portable records are few, and let any build go on. The record
 * "state" is everything, and lets the build that wrote it go on to the same bytes. */
#include <string.h>

#include "run/places.h"
#include "run/tempering.h"

static const double MOST_CHANGE = 0.1;

#define TOTAL(member) WORD_FIELD(#member, run_totals, member)
static const word_field total_fields[] = {TOTAL(draws),       TOTAL(iterations), TOTAL(warmup),
                                          TOTAL(densities),   TOTAL(gradients),  TOTAL(nans),
                                          TOTAL(divergences), TOTAL(accepted),   TOTAL(proposed),
                                          TOTAL(written),     TOTAL(failed)};

static const word_field goal_fields[] = {WORD_FIELD("goal/ess", metro_options, ess),
                                         WORD_FIELD("goal/draws", metro_options, draws),
                                         WORD_FIELD("goal/thin", metro_options, thin)};

static const word_field offset_field = WORD_FIELD("lp_offset", metro_run, lp_offset);

void verdict_state_serialise(serialiser *c, metro_run *run) {
    serialise_text(c, &run->notes);
    if (run->summary)
        summary_serialise(c, run->summary);
}

/* An interrupt from on_draw can leave draws that are made but not yet counted. */
static void serialise_waiting_draws(serialiser *c, metro_run *run) {
    draw_store *store = &run->store;
    size_t made = draws_made(run);
    c->failed |= made < store->count || (c->from && store_reserve(store, made, made, NULL));
    if (!c->failed && made > store->count)
        serialise(c, store_recent(store, store->count),
                  (made - store->count) * store_draw_size(store) * sizeof(double));
}

static void serialise_run(serialiser *c, metro_run *run) {
    serialise(c, &run->ending, sizeof *run - offsetof(metro_run, ending));
    if (c->from && run->thin)
        warmup_close(&run->warm);
    coordinates_serialise(c, run);
    ensemble_serialise(c, &run->all);
    if (run->temper)
        ladders_serialise(c, &run->temper->ladders);
    warmup_serialise(c, &run->warm, &run->all);
    trace_serialise(c, &run->path);
    SERIALISE_ARRAY(c, run->store.keepers, run->all.group_count);
    verdict_state_serialise(c, run);
    serialise_waiting_draws(c, run);
}

typedef struct checkpoint_job {
    metro_run *run;
    const run_output *files;
} checkpoint_job;

static void write_portable(record_writer *out, const metro_run *run, const run_output *files) {
    run_totals totals = totals_so_far(run);
    metro_options goal = run->options;
    goal.thin = run->thin ? run->thin : goal.thin;
    draws_view course = trace_course(&run->path);
    record_write_word(out, "inputs_checksum", files->inputs_sum);
    record_write_word(out, "draws_checksum", checksum_so_far(files->draws.sum));
    if (run->chosen.columns)
        record_write_word(out, "judged_checksum", checksum_so_far(files->judged.sum));
    record_write_word(out, "finished", run_is_finished(run));
    record_write_fields(out, total_fields, COUNT_OF(total_fields), &totals);
    record_write_fields(out, goal_fields, COUNT_OF(goal_fields), &goal);
    record_write_fields(out, &offset_field, 1, run);
    record_write(out, "notes", run->notes.chars, run->notes.length);
    record_write_word(out, "trail_chains", course.chains);
    record_write(out, "trail", course.values,
                 course.draws * course.chains * course.columns * sizeof(double));
    records_end_head(out);
    record_begin(out, "", "places", places_bytes(run));
    places_put(out, run);
    record_write(out, "scales", run->all.shape.scales, run->all.dim * sizeof(double));
    record_write_word(out, "rescaled", run->map != NULL);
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
    serialiser measure = {0};
    serialise_run(&measure, job->run);
    record_begin(out, "", "state", measure.size);
    serialise_run(&(serialiser){.put = record_put, .sink = out}, job->run);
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

static metro_status try_places(metro_run *run, const mapped_file *file, agreement *worst,
                               metro_error *error) {
    const char *places = record_of_size(file, "places", places_bytes(run));
    return places ? places_try(run, places, worst, error) : fail_other_target(error);
}

/* A compiled model is known by its source, and other code may give it another constant and other
 * roundings. A log density that changes by d between draws moves means by up to about d sd. */
static metro_status check_agreement(metro_run *run, const mapped_file *file, agreement found,
                                    bool same_code, metro_error *error) {
    if (found != DIFFERENT)
        return METRO_OK;
    if (run->target->extras)
        return fail_other_density(error);
    double least, most;
    places_measure_change(run, record_find(file, "places").bytes, &least, &most);
    if (most - least <= MOST_CHANGE) {
        run->lp_offset += same_code ? 0 : least / 2 + most / 2;
        return METRO_OK;
    }
    return fail(error, METRO_ERROR_MODEL,
                "the build that saved this run gave its model another log density than this one "
                "does, by more than a constant, so the saved draws are of another distribution; "
                "start a new run");
}

static metro_status restore_state(metro_run *run, const mapped_file *file, metro_error *error) {
    record state = record_find(file, "state"), course = record_find(file, "trail");
    serialiser c = {.from = state.bytes, .limit = state.size};
    agreement found = SAME_BITS;
    TRY(run_open_warmup(run, error));
    serialise_run(&c, run);
    if (c.lacked_memory)
        return fail_memory(error);
    if (c.failed || c.size != state.size ||
        !trace_set_course(&run->path, course.bytes, course.size))
        return fail_other_target(error);
    if (run->thin)
        run_outline_plan(run);
    const char *level = simd_levels[run->target->level].name;
    bool same_level = has_text(file, "simd", level);
    TRY(try_places(run, file, &found, error));
    TRY(check_agreement(run, file, found, same_level, error));
    /* Several moves may have reached one density by different code. */
    if (!same_level)
        text_format(&run->resumed,
                    "Resumed on another instruction set (%s), so the bytes will differ from those "
                    "of an unbroken run.\n",
                    level);
    else if (found != SAME_BITS && ensemble_has_one_move(&run->all) && !run->temper && !run->map)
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
    record_read_fields(file, &offset_field, 1, run);
    text_append(&run->notes, notes.bytes, notes.size);
    if (!run->shape_given && all->shape.form != METRO_PRECONDITION_NONE &&
        !record_word(file, "rescaled"))
        restore_scales(&all->shape, record_of_size(file, "scales", all->dim * sizeof(double)));
    uint64_t fresh_seed = all->seed;
    all->seed = run->options.seed; /* It is known to give valid starts. */
    run->options.init = METRO_INIT_RANDOM;
    TRY(run_find_starts(run, error));
    all->seed = fresh_seed;
    run->has_chosen_starts = true;
    agreement found = SAME_BITS;
    TRY(try_places(run, file, &found, error));
    TRY(check_agreement(run, file, found, false, error));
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
    TRY(run_start(run, error));
    return places_check_last_draw(run, error);
}
