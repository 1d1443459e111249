/* Holds the files of a run folder against its checksums. run.json has its own and those of the
 * draws and the results. A checkpoint has those of its draws and of inputs.bin, which has those of
 * the model and the labels. */
#include <fcntl.h>
#include <limits.h>
#include <string.h>

#include "base/try.h"
#include "io/folder/draws_file.h"
#include "io/folder/levels_json.h"
#include "io/folder/saved_run.h"
#include "io/npy.h"

#define WRONG_SUM "its checksum is wrong"
#define OTHER_RUN "it belongs to another run"

enum { ALWAYS_CHECKED_BYTES = 256 << 10 };

metro_status saved_run_fail(const saved_run *run, const char *name, const char *why,
                            metro_error *error) {
    return fail(error, METRO_ERROR_DATA, "%s/%s has been changed or damaged: %s",
                run->result.folder, name, why);
}

static metro_status verify_file(saved_run *run, const char *name, uint64_t sum,
                                metro_error *error) {
    mapped_file now = {0};
    TRY(saved_run_map(run, name, &now, error));
    bool same = checksum_of(now.size ? now.bytes : "", now.size) == sum;
    unmap_file(&now);
    return same ? METRO_OK : saved_run_fail(run, name, "it is not what the run began with", error);
}

static metro_status verify_model_file(saved_run *run, const model_file *file, metro_error *error) {
    return verify_file(run, file->name, checksum_of(file->chars, file->length), error);
}

metro_status saved_run_verify_records(saved_run *run, const char *name, mapped_file *file,
                                      metro_error *error) {
    TRY(saved_run_open_records(run, name, file, error));
    return records_are_whole(file) ? METRO_OK : saved_run_fail(run, name, WRONG_SUM, error);
}

metro_status saved_run_verify_levels(saved_run *run, metro_error *error) {
    if (saved_run_open_records(run, INPUTS_FILE, &run->inputs_file, NULL) == METRO_ERROR_MEMORY)
        return fail_memory(error);
    record sum = record_find(&run->inputs_file, "checksum/" LEVELS_FILE);
    return sum.name ? verify_file(run, LEVELS_FILE, word_of(sum), error) : METRO_OK;
}

metro_status saved_run_verify_judged(saved_run *run, mapped_file *mapping, draws_view *draws,
                                     checksum **sum, metro_error *error) {
    const mapped_file *checkpoint = &run->checkpoint_file;
    size_t count = record_word(checkpoint, "draws");
    TRY(saved_run_array(run, JUDGED_FILE, mapping, draws, error));
    if (draws->draws < count)
        return saved_run_fail(run, JUDGED_FILE, "draws are missing", error);
    if (!(*sum = checksum_new()))
        return fail_memory(error);
    checksum_add_draws(*sum, *draws, 0, count);
    return !count || checksum_so_far(*sum) == record_word(checkpoint, "judged_checksum")
               ? METRO_OK
               : saved_run_fail(run, JUDGED_FILE, WRONG_SUM, error);
}

static bool checkpoint_has_other_inputs(const saved_run *run) {
    return run->checkpoint_file.bytes && run->inputs_file.bytes &&
           record_word(&run->checkpoint_file, "inputs_checksum") !=
               records_checksum(&run->inputs_file);
}

static bool inputs_have_other_seed(const saved_run *run) {
    return run->inputs_file.bytes &&
           record_word(&run->inputs_file, "option/seed") != run->result.seed;
}

metro_status saved_run_verify(saved_run *run, metro_error *error) {
    if (!saved_run_has(run, INPUTS_FILE))
        return fail(error, METRO_ERROR_FILE,
                    "'%s' has no " INPUTS_FILE ", which holds the model and the options, so its "
                    "draws can be read but the run cannot go on",
                    run->result.folder);
    TRY(saved_run_verify_records(run, INPUTS_FILE, &run->inputs_file, error));
    TRY(saved_run_read_model(run, error));
    if (inputs_have_other_seed(run))
        return saved_run_fail(run, INPUTS_FILE, "its seed is not that of " RECORD_FILE, error);
    if (run->checkpoint || saved_run_has(run, CHECKPOINT_FILE))
        TRY(saved_run_verify_records(run, CHECKPOINT_FILE, &run->checkpoint_file, error));
    if (checkpoint_has_other_inputs(run))
        return saved_run_fail(run, CHECKPOINT_FILE, "it belongs to another " INPUTS_FILE, error);
    for (size_t i = 0; i < run->model.file_count; i++)
        TRY(verify_model_file(run, &run->model.files[i], error));
    return saved_run_verify_levels(run, error);
}

/* ---- For readers, which can do without all but the draws and run.json -------------------------
 */

typedef struct inspection {
    saved_run *run;
    bool with_model;
    metro_error fault;
} inspection;

static void note(inspection *in, metro_status status) {
    text *damage = &in->run->damage;
    if (status == METRO_ERROR_MEMORY)
        damage->failed = true;
    else if (status)
        text_format(damage, "%s%s. It is not used.", damage->length ? "\n" : "", in->fault.message);
}

static void set_aside(inspection *in, const char *name, mapped_file *file, const char *why) {
    note(in, saved_run_fail(in->run, name, why, &in->fault));
    unmap_file(file);
}

/* Bytes that a reader does not use are checked all the same, if that adds little to its time. */
static bool is_cheap(const saved_run *run, const mapped_file *file) {
    return file->size <= ALWAYS_CHECKED_BYTES + run->draws_file.size / 2;
}

static void inspect_records(inspection *in, const char *name, mapped_file *file) {
    if (!file->bytes && saved_run_has(in->run, name))
        note(in, saved_run_open_records(in->run, name, file, &in->fault));
    if (file->bytes && (is_cheap(in->run, file) ? !records_are_whole(file)
                                                : in->with_model && !records_head_is_whole(file)))
        set_aside(in, name, file, WRONG_SUM);
}

/* One pass gives the sums of the draws that run.json and the checkpoint each count. */
static metro_status sum_draws(saved_run *run, size_t in_checkpoint, uint64_t *of_recorded,
                              metro_error *error) {
    size_t recorded = run->checked.draws,
           fewer = recorded < in_checkpoint ? recorded : in_checkpoint;
    checksum *shorter = checksum_new();
    if (shorter)
        checksum_add_draws(shorter, run->draws, 0, fewer);
    checksum *longer = shorter ? checksum_copy(shorter) : NULL;
    if (longer) {
        checksum_add_draws(longer, run->draws, fewer, recorded + in_checkpoint - fewer);
        *of_recorded = checksum_so_far(recorded == fewer ? shorter : longer);
    }
    run->sum_at_checkpoint = recorded == fewer ? longer : shorter;
    checksum_free(recorded == fewer ? shorter : longer);
    return longer ? METRO_OK : fail_memory(error);
}

static metro_status fail_draws(const saved_run *run, size_t expected, metro_error *error) {
    return saved_run_fail(run, DRAWS_FILE,
                          expected > run->draws.draws ? "draws are missing" : WRONG_SUM, error);
}

static bool has_usual_header(const saved_run *run) {
    char header[NPY_HEADER_BYTES];
    npy_write_header(run->draws, header);
    return run->draws_file.size >= sizeof header &&
           memcmp(header, run->draws_file.bytes, sizeof header) == 0;
}

/* Where the draws and the checkpoint disagree, the other files tell which is at fault. */
static metro_status inspect_draws(inspection *in, metro_error *error) {
    saved_run *run = in->run;
    mapped_file *checkpoint = &run->checkpoint_file;
    draws_sum said = {record_word(checkpoint, "draws"), record_word(checkpoint, "draws_checksum")};
    bool has_enough = said.draws <= run->draws.draws;
    uint64_t found = 0;
    if (run->checked.draws > run->draws.draws)
        return fail_draws(run, run->checked.draws, error);
    TRY(sum_draws(run, has_enough ? said.draws : 0, &found, error));
    if (run->checked.draws && found != run->checked.sum)
        return fail_draws(run, 0, error);
    if (!said.draws || (has_enough && checksum_so_far(run->sum_at_checkpoint) == said.sum)) {
        run->checked = said.draws > run->checked.draws ? said : run->checked;
        return METRO_OK;
    }
    checksum_free(run->sum_at_checkpoint);
    run->sum_at_checkpoint = NULL;
    if (!records_are_whole(checkpoint))
        set_aside(in, CHECKPOINT_FILE, checkpoint, WRONG_SUM);
    else if (run->checked.draws >= said.draws || (run->has_checksum && run->finished) ||
             checkpoint_has_other_inputs(run))
        set_aside(in, CHECKPOINT_FILE, checkpoint, OTHER_RUN);
    else
        return fail_draws(run, said.draws, error);
    return METRO_OK;
}

/* A run.json with no checksum can be held against the checkpoint that was written with it. After an
 * error, which leaves a run not converged, that may be an older one. */
static bool record_contradicts_checkpoint(const saved_run *run) {
    const mapped_file *file = &run->checkpoint_file;
    const metro_result *said = &run->result;
    double acceptance =
        (double)record_word(file, "accepted") / (double)record_word(file, "proposed");
    return inputs_have_other_seed(run) ||
           (run->passed && run->checkpoint && record_word(file, "draws") == said->draws &&
            (record_word(file, "iterations") != said->iterations ||
             record_word(file, "warmup") != said->warmup ||
             record_word(file, "divergences") != said->divergences ||
             acceptance < said->acceptance || acceptance > said->acceptance));
}

static metro_status inspect_kinship(inspection *in, metro_error *error) {
    saved_run *run = in->run;
    bool fits_draws = record_word(&run->checkpoint_file, "draws") > 0;
    if (inputs_have_other_seed(run) && !records_are_whole(&run->inputs_file))
        set_aside(in, INPUTS_FILE, &run->inputs_file, WRONG_SUM);
    if (!run->has_checksum && fits_draws && !checkpoint_has_other_inputs(run) &&
        record_contradicts_checkpoint(run) && records_are_whole(&run->checkpoint_file))
        return saved_run_fail(run, RECORD_FILE,
                              "it disagrees with " INPUTS_FILE " or " CHECKPOINT_FILE, error);
    if (inputs_have_other_seed(run) || (fits_draws && checkpoint_has_other_inputs(run)))
        set_aside(in, INPUTS_FILE, &run->inputs_file, OTHER_RUN);
    else if (checkpoint_has_other_inputs(run))
        set_aside(in, CHECKPOINT_FILE, &run->checkpoint_file, OTHER_RUN);
    return METRO_OK;
}

static void inspect_model(inspection *in) {
    saved_run *run = in->run;
    if (!run->inputs_file.bytes || !(in->with_model || is_cheap(run, &run->inputs_file)))
        return;
    note(in, saved_run_read_model(run, &in->fault));
    for (size_t i = 0; i < run->model.file_count; i++) {
        if (saved_run_has(run, run->model.files[i].name))
            note(in, verify_model_file(run, &run->model.files[i], &in->fault));
    }
    if (in->with_model && saved_run_has(run, LEVELS_FILE))
        note(in, saved_run_verify_levels(run, &in->fault));
}

static void inspect_judged(inspection *in) {
    saved_run *run = in->run;
    mapped_file file = {0};
    draws_view draws;
    checksum *sum = NULL;
    if (record_find(&run->checkpoint_file, "judged_checksum").name &&
        !saved_run_map(run, JUDGED_FILE, &file, NULL) && is_cheap(run, &file))
        note(in, saved_run_verify_judged(run, &file, &draws, &sum, &in->fault));
    checksum_free(sum);
    unmap_file(&file);
}

file_owner saved_run_owner(const saved_run *run, result_file kind) {
    char path[PATH_MAX];
    if (!run->result_sums[kind] &&
        (run->has_checksum || (kind == RESULT_DENSITY && run->model.kind != ORIGIN_FORMULA)))
        return OWNER_NONE;
    format_into(path, sizeof path, "%s/%s", run->result.folder, result_file_name(kind));
    return owner_of_result(AT_FDCWD, path, kind, run->result_sums[kind]);
}

metro_status saved_run_inspect(saved_run *run, bool with_model, metro_error *error) {
    inspection in = {.run = run, .with_model = with_model};
    inspect_records(&in, INPUTS_FILE, &run->inputs_file);
    inspect_records(&in, CHECKPOINT_FILE, &run->checkpoint_file);
    TRY(inspect_draws(&in, error));
    if (run->checked.draws && run->finished && !has_usual_header(run))
        return saved_run_fail(run, DRAWS_FILE, "its header is not as it was written", error);
    TRY(inspect_kinship(&in, error));
    inspect_model(&in);
    inspect_judged(&in);
    for (result_file kind = 0; kind < RESULT_FILES; kind++) {
        if (run->result_sums[kind] && saved_run_owner(run, kind) == OWNER_USER)
            note(&in, saved_run_fail(run, result_file_name(kind), WRONG_SUM, &in.fault));
    }
    return run->damage.failed ? fail_memory(error) : METRO_OK;
}
