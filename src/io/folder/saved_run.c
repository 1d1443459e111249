#include "io/folder/saved_run.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/try.h"
#include "io/folder/inputs.h"
#include "io/folder/run_folder.h"
#include "io/npy.h"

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
    if (fault)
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

static metro_status open_records(saved_run *run, const char *name, mapped_file *file,
                                 metro_error *error) {
    const char *path;
    TRY(find_file(run, name, &path, error));
    return file->bytes ? METRO_OK : records_open(file, path, error);
}

static metro_status read_model(saved_run *run, metro_error *error) {
    TRY(open_records(run, INPUTS_FILE, &run->inputs_file, error));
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

/* The draws can be used without these files, so a fault in them waits for saved_run_verify. */
static metro_status read_extras(saved_run *run, metro_error *error) {
    if (read_model(run, NULL) == METRO_ERROR_MEMORY ||
        open_records(run, CHECKPOINT_FILE, &run->checkpoint_file, NULL) == METRO_ERROR_MEMORY)
        return fail_memory(error);
    record trail = record_find(&run->checkpoint_file, "trail");
    size_t chains = record_word(&run->checkpoint_file, "trail_chains");
    if (chains && chains <= run->draws.chains)
        run->trail = (draws_view){trail.bytes, trail.size / sizeof(double[TRAIL_COLUMNS]) / chains,
                                  chains, TRAIL_COLUMNS, NULL};
    return METRO_OK;
}

metro_status saved_run_read(saved_run *run, const char *path, metro_error *error) {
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
    TRY(saved_run_array(run, DRAWS_FILE, &run->draws_file, &run->draws, error));
    TRY(check_shape(run, error));
    return read_extras(run, error);
}

metro_status saved_run_fail(saved_run *run, const char *name, const char *why, metro_error *error) {
    return fail(error, METRO_ERROR_DATA, "%s/%s has been changed or damaged: %s",
                run->result.folder, name, why);
}

static metro_status verify_records(saved_run *run, const char *name, mapped_file *file,
                                   metro_error *error) {
    TRY(open_records(run, name, file, error));
    return records_are_whole(file) ? METRO_OK
                                   : saved_run_fail(run, name, "its checksum is wrong", error);
}

static metro_status verify_file(saved_run *run, const char *name, uint64_t sum,
                                metro_error *error) {
    const char *path;
    mapped_file now = {0};
    TRY(find_file(run, name, &path, error));
    TRY(map_file(&now, path, error));
    bool same = checksum_of(now.size ? now.bytes : "", now.size) == sum;
    unmap_file(&now);
    return same ? METRO_OK : saved_run_fail(run, name, "it is not what the run began with", error);
}

static metro_status verify_files(saved_run *run, metro_error *error) {
    const model_origin *model = &run->model;
    for (size_t i = 0; i < model->file_count; i++) {
        const model_file *file = &model->files[i];
        TRY(verify_file(run, file->name, checksum_of(file->chars, file->length), error));
    }
    const char *name;
    for (record at = {0}; (name = records_next(&run->inputs_file, "checksum/", &at));)
        TRY(verify_file(run, name, word_of(at), error));
    return METRO_OK;
}

static bool has_file(saved_run *run, const char *name) {
    const char *path = saved_run_file(run, name);
    return !path || access(path, F_OK) == 0;
}

metro_status saved_run_verify(saved_run *run, metro_error *error) {
    if (!has_file(run, INPUTS_FILE))
        return fail(error, METRO_ERROR_FILE,
                    "'%s' has no " INPUTS_FILE ", which holds the model and the options, so its "
                    "draws can be read but the run cannot go on",
                    run->result.folder);
    TRY(verify_records(run, INPUTS_FILE, &run->inputs_file, error));
    TRY(read_model(run, error));
    if (record_word(&run->inputs_file, "option/seed") != run->result.seed)
        return saved_run_fail(run, RECORD_FILE, "its seed is not that of " INPUTS_FILE, error);
    TRY(verify_files(run, error));
    if (!run->checkpoint && !has_file(run, CHECKPOINT_FILE))
        return METRO_OK;
    TRY(verify_records(run, CHECKPOINT_FILE, &run->checkpoint_file, error));
    if (record_word(&run->checkpoint_file, "inputs_checksum") !=
        records_checksum(&run->inputs_file))
        return saved_run_fail(run, CHECKPOINT_FILE, "it belongs to another " INPUTS_FILE, error);
    return METRO_OK;
}

void saved_run_free(saved_run *run) {
    unmap_file(&run->draws_file);
    unmap_file(&run->inputs_file);
    unmap_file(&run->checkpoint_file);
    arena_free(&run->model.memory);
    arena_free(&run->memory);
}
