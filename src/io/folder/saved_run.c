#include "io/folder/saved_run.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/try.h"
#include "io/folder/inputs.h"
#include "io/folder/run_folder.h"
#include "io/npy.h"

enum { MOST_ATTEMPTS = 4 };

const char *saved_run_file(saved_run *run, const char *name) {
    return arena_format(&run->memory, "%s/%s", run->result.folder, name);
}

static metro_status find_file(saved_run *run, const char *name, const char **path,
                              metro_error *error) {
    struct stat facts;
    if (!(*path = saved_run_file(run, name)))
        return fail_memory(error);
    if (stat(*path, &facts) != 0) {
        fail_file(error, "read", *path);
        return error ? fail(error, METRO_ERROR_FILE, "'%s' is not a whole run folder: %s",
                            run->result.folder, error->message)
                     : METRO_ERROR_FILE;
    }
    return check_is_file(&facts, *path, error);
}

bool saved_run_has(saved_run *run, const char *name) {
    const char *path = saved_run_file(run, name);
    return !path || access(path, F_OK) == 0;
}

metro_status saved_run_map(saved_run *run, const char *name, mapped_file *mapping,
                           metro_error *error) {
    const char *path;
    TRY(find_file(run, name, &path, error));
    return map_file(mapping, path, error);
}

/* After a power cut, the header of a run that was going may count draws that never reached the
 * device. Returns whether it does, and leaves in `array` those that did. */
static bool take_whole_draws(const char *head, size_t size, draws_view *array, size_t *start) {
    if (npy_read_header(head, SIZE_MAX, array, start) || *start > size)
        return false;
    array->draws = (size - *start) / sizeof(double) / array->chains / array->columns;
    return true;
}

/* A live run's header may count draws that came after the size was taken, so the header is copied
 * first and the size taken second. */
metro_status saved_run_array(saved_run *run, const char *name, mapped_file *mapping,
                             draws_view *array, metro_error *error) {
    const char *path;
    char head[NPY_MOST_HEADER_BYTES] = {0};
    TRY(find_file(run, name, &path, error));
    TRY(map_file(mapping, path, error));
    if (mapping->size)
        memcpy(head, mapping->bytes, mapping->size < sizeof head ? mapping->size : sizeof head);
    TRY(map_file(mapping, path, error));
    size_t start = 0;
    const char *fault = npy_read_header(head, mapping->size, array, &start);
    if (fault && run->names && !run->finished &&
        take_whole_draws(head, mapping->size, array, &start))
        text_format(&run->damage, "%s%s has been cut short. Only its first %zu draws are there.",
                    run->damage.length ? "\n" : "", path, array->draws);
    else if (fault)
        return fail(error, METRO_ERROR_DATA, "%s is damaged: %s", path, fault);
    array->values = array->mapped = (const void *)(mapping->bytes + start);
    return METRO_OK;
}

static metro_status check_shape(saved_run *run, metro_error *error) {
    draws_view draws = run->draws;
    metro_result *said = &run->result;
    if (!run->finished || said->draws == SIZE_MAX)
        said->draws = draws.draws;
    if (draws.chains > 0 && draws.chains == said->chains && draws.columns == said->column_count &&
        draws.draws == said->draws)
        return METRO_OK;
    return fail(error, METRO_ERROR_DATA,
                "%s/" DRAWS_FILE " has the shape (%zu, %zu, %zu), but " RECORD_FILE
                " says (%zu, %zu, %zu)",
                said->folder, draws.draws, draws.chains, draws.columns, said->draws, said->chains,
                said->column_count);
}

metro_status saved_run_open_records(saved_run *run, const char *name, mapped_file *file,
                                    metro_error *error) {
    if (file->bytes)
        return METRO_OK;
    const char *path;
    TRY(find_file(run, name, &path, error));
    return records_open(file, path, error);
}

metro_status saved_run_read_model(saved_run *run, metro_error *error) {
    if (run->has_model)
        return METRO_OK;
    metro_status status = inputs_read_origin(&run->inputs_file, &run->model, error);
    run->has_model = !status;
    if (status) {
        arena_free(&run->model.memory);
        run->model = (model_origin){0};
    }
    return status;
}

static void find_trail(saved_run *run) {
    record trail = record_find(&run->checkpoint_file, "trail");
    size_t chains = record_word(&run->checkpoint_file, "trail_chains");
    if (chains && chains <= run->draws.chains)
        run->trail = (draws_view){trail.bytes, trail.size / sizeof(double[TRAIL_COLUMNS]) / chains,
                                  chains, TRAIL_COLUMNS, NULL};
}

/* The draws come last, so that those of a live run include all that the other files count. */
metro_status saved_run_open(saved_run *run, const char *path, metro_error *error) {
    *run = (saved_run){0};
    metro_result *result = &run->result;
    if (!(result->folder = arena_string(&run->memory, path, strlen(path))))
        return fail_memory(error);
    struct stat facts;
    if (stat(path, &facts) == 0 && !S_ISDIR(facts.st_mode))
        return fail(error, METRO_ERROR_FILE, "'%s' is a file; name the run's folder", path);
    TRY(find_file(run, RECORD_FILE, &path, error));
    TRY(run_record_read(run, path, error));
    run->names = result->columns;
    run->finished = result->outcome != METRO_RUNNING;
    run->passed = result->outcome == METRO_CONVERGED || result->outcome == METRO_APPROXIMATE;
    if (!run->finished || !result->verdict)
        result->verdict =
            run->finished ? "" : "The run has not finished: it is still going, or was killed.";
    if (saved_run_open_records(run, CHECKPOINT_FILE, &run->checkpoint_file, NULL) ==
        METRO_ERROR_MEMORY)
        return fail_memory(error);
    TRY(saved_run_array(run, DRAWS_FILE, &run->draws_file, &run->draws, error));
    return check_shape(run, error);
}

/* Files that were read at different moments of a live run may disagree, though none is damaged. */
static bool may_be_live(saved_run *run) {
    mapped_file now = {0};
    bool is_live = run->names && !saved_run_map(run, RECORD_FILE, &now, NULL) &&
                   (!run->finished || now.size != run->record.length ||
                    memcmp(now.bytes, run->record.chars, now.size) != 0);
    unmap_file(&now);
    return is_live;
}

static metro_status read_checked(saved_run *run, const char *path, bool with_model,
                                 metro_error *error) {
    for (int attempt = 1;; attempt++) {
        metro_status status = saved_run_open(run, path, error);
        if (!status)
            status = saved_run_inspect(run, with_model, error);
        bool disagrees = status == METRO_ERROR_DATA || (!status && run->damage.length);
        if (!disagrees || attempt == MOST_ATTEMPTS || !may_be_live(run))
            return status;
        saved_run_free(run);
    }
}

metro_status saved_run_read(saved_run *run, const char *path, metro_error *error) {
    TRY(read_checked(run, path, true, error));
    find_trail(run);
    return METRO_OK;
}

metro_status saved_run_read_draws(saved_run *run, const char *path, metro_error *error) {
    return read_checked(run, path, false, error);
}

void saved_run_free(saved_run *run) {
    unmap_file(&run->draws_file);
    unmap_file(&run->inputs_file);
    unmap_file(&run->checkpoint_file);
    checksum_free(run->sum_at_checkpoint);
    text_free(&run->damage);
    text_free(&run->record);
    arena_free(&run->model.memory);
    arena_free(&run->memory);
}
