/* Copies the files of a saved run that are its own, and no others. It runs nothing. */
#include <string.h>

#include "base/try.h"
#include "io/folder/draws_file.h"
#include "io/folder/levels_json.h"
#include "io/folder/saved_run.h"

/* The file may have been written over since it was checked. */
static metro_status copy_draws(const saved_run *run, run_folder *folder, const char *name,
                               draws_view draws, draws_sum checked, metro_error *error) {
    draws_file file;
    draws_view none = {.chains = draws.chains, .columns = draws.columns};
    metro_status status = draws_file_open(&file, folder, name, none, checksum_new(), error);
    if (!status)
        status = draws_file_append(&file, draws.values, checked.draws, error);
    if (!status && checked.draws && checksum_so_far(file.sum) != checked.sum)
        status = saved_run_fail(run, name, "its checksum is wrong", error);
    if (!status)
        status = draws_file_hold(&file, draws, error);
    draws_file_close(&file);
    return status;
}

static metro_status copy_judged(saved_run *run, run_folder *folder, metro_error *error) {
    const mapped_file *checkpoint = &run->checkpoint_file;
    bool is_in_use = checkpoint->bytes ? record_find(checkpoint, "judged_checksum").name
                                       : record_find(&run->inputs_file, "keep").name;
    if (!is_in_use || !saved_run_has(run, JUDGED_FILE))
        return METRO_OK;
    draws_sum checked = {record_word(checkpoint, "draws"),
                         record_word(checkpoint, "judged_checksum")};
    mapped_file mapping = {0};
    draws_view draws;
    metro_status status = saved_run_array(run, JUDGED_FILE, &mapping, &draws, error);
    if (!status && (draws.draws < checked.draws || !draws.chains || !draws.columns))
        status = saved_run_fail(run, JUDGED_FILE, "draws are missing", error);
    if (!status)
        status = copy_draws(run, folder, JUDGED_FILE, draws, checked, error);
    unmap_file(&mapping);
    return status;
}

static metro_status copy_records(saved_run *run, run_folder *folder, const char *name,
                                 mapped_file *file, metro_error *error) {
    if (!file->bytes && !saved_run_has(run, name))
        return METRO_OK;
    TRY(saved_run_verify_records(run, name, file, error));
    return run_folder_put(folder, name, file->bytes, file->size, error);
}

static metro_status copy_file(saved_run *run, run_folder *folder, const char *name,
                              metro_error *error) {
    mapped_file file = {0};
    TRY(saved_run_map(run, name, &file, error));
    metro_status status = run_folder_put(folder, name, file.bytes, file.size, error);
    unmap_file(&file);
    return status;
}

/* The names come from a stranger's file. */
static bool stays_inside(const char *name) {
    int depth = *name == '/' ? -1 : 0;
    for (const char *slash; depth >= 0 && (slash = strchr(name, '/')); name = slash + 1) {
        if (strncmp(name, "../", 3) == 0)
            depth--;
        else if (slash > name && strncmp(name, "./", 2) != 0)
            depth++;
    }
    return depth >= 0;
}

static metro_status copy_model(saved_run *run, run_folder *folder, metro_error *error) {
    for (size_t i = 0; i < run->model.file_count; i++) {
        const model_file *file = &run->model.files[i];
        if (!stays_inside(file->name))
            return saved_run_fail(run, INPUTS_FILE, "it names a file outside the folder", error);
        TRY(run_folder_put(folder, file->name, file->chars, file->length, error));
    }
    if (!saved_run_has(run, LEVELS_FILE))
        return METRO_OK;
    TRY(saved_run_verify_levels(run, error));
    return copy_file(run, folder, LEVELS_FILE, error);
}

static metro_status fill(saved_run *run, run_folder *folder, metro_error *error) {
    TRY(copy_records(run, folder, INPUTS_FILE, &run->inputs_file, error));
    TRY(copy_records(run, folder, CHECKPOINT_FILE, &run->checkpoint_file, error));
    TRY(copy_model(run, folder, error));
    TRY(copy_draws(run, folder, DRAWS_FILE, run->draws, run->checked, error));
    TRY(copy_judged(run, folder, error));
    for (result_file kind = 0; kind < RESULT_FILES; kind++) {
        if (saved_run_owner(run, kind) == OWNER_RUN)
            TRY(copy_file(run, folder, result_file_name(kind), error));
    }
    TRY(run_folder_put(folder, RECORD_FILE, run->record.chars, run->record.length, error));
    return run_folder_publish(folder, error);
}

metro_status saved_run_copy(saved_run *run, const char *path, metro_error *error) {
    run_folder *folder = run_folder_create(path, NULL, error);
    if (!folder)
        return error->status;
    metro_status status = fill(run, folder, error);
    (status ? run_folder_abandon : run_folder_close)(folder);
    return status;
}
