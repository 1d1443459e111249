/* The readers of run folders. An input changes one of a few sound folders and then uses it. It is a
 * byte for the folder, a byte for the use, and changes parted by SEPARATOR, each a name, a zero
 * byte and new content.
 *
 * The name is a file's; or FILE:RECORD, and then the checksums are made to fit. With no content the
 * file or record goes. The record "state" is an image of the sampler's memory, which nothing but
 * the checksum vouches for, so it is only cut, lengthened or exchanged for another folder's. */
#define _GNU_SOURCE /* NOLINT: for memmem. */
#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/arena.h"
#include "harness.h"
#include "io/folder/run_folder.h"

#define WORK "work"
#define RUN WORK "/run"

enum { MOST_FILES = 12, MOST_EVALUATIONS = 20000, STEPS = 25 };
static const char SEPARATOR[] = "\x1E\x1E\x1E\x1E";
typedef enum use { SUMMARISE, REPORT, EXPORT, RESUME, EXTEND, USES } use;
typedef enum target_kind { CALLBACKS, STAN, FORMULA, TARGET_KINDS } target_kind;

typedef struct sound_folder {
    target_kind kind;
    metro_options options;
    uint64_t stops_at; /* An iteration, or 0 to finish. */
    const char *keep;
    struct sound_file {
        char name[32];
        text bytes;
    } files[MOST_FILES];
} sound_folder;

static const metro_move MOVES[] = {{METRO_SAMPLER_HMC, .leapfrog = 2},
                                   {METRO_SAMPLER_DE, .step = 1}};
static const double MATRIX[] = {2, 1, 1, 2}, START[] = {0.5, 0.25};

static sound_folder folders[] = {
    {STAN, .keep = "alpha"},
    {FORMULA, .keep = NULL},
    {CALLBACKS, {METRO_SAMPLER_NUTS, .matrix = MATRIX, .start = START}, .stops_at = 35},
    {CALLBACKS, {METRO_SAMPLER_MALA, .temper = true}, .stops_at = 36},
    {CALLBACKS, {.moves = MOVES, .move_count = COUNT_OF(MOVES)}, .stops_at = 10},
    {CALLBACKS, {METRO_SAMPLER_COMPONENTWISE, .init_file = WORK "/init.json"}, .keep = "x.2"},
};
static metro_target *targets[TARGET_KINDS];
static size_t evaluations;

/* No folder here is worth the wait for the device. */
int fdatasync(int fildes) {
    (void)fildes;
    return 0;
}

static double log_density(const double *x, void *user) {
    (void)user;
    evaluations++;
    return -(x[0] * x[0] + x[1] * x[1]) / 2;
}

static void gradient(const double *x, double *slopes, void *user) {
    (void)user;
    slopes[0] = -x[0];
    slopes[1] = -x[1];
}

/* Changed options may ask for any amount of work. */
static metro_status limit_work(void *user, metro_error *error) {
    (void)user, (void)error;
    return evaluations > MOST_EVALUATIONS ? METRO_ERROR_MODEL : METRO_OK;
}

static metro_target *target_of(metro_model *model, const metro_data *data) {
    metro_target *target = model ? metro_target_from_model(model, data, 1, NULL) : NULL;
    metro_model_free(model);
    return target;
}

static void make_targets(void) {
    static const char TABLE[] = "y,city\n1.5,Oslo\n2,Rome\n0.5,Oslo\n",
                      PROGRAM[] = "data { int N; int<upper=99> J; vector[N] y; array[N] int city; }"
                                  "parameters { vector[J] alpha; real b; }"
                                  "model { y ~ normal(alpha[city], 1); b ~ std_normal(); }";
    metro_data *data = metro_data_new(NULL);
    fuzz_write_file(WORK "/data.csv", TABLE, strlen(TABLE));
    REQUIRE(data && !metro_data_read(data, WORK "/data.csv", NULL));
    targets[STAN] = target_of(metro_model_from_stan(PROGRAM, NULL, NULL), data);
    targets[FORMULA] =
        target_of(metro_model_from_formula("-x", true, &(metro_bound){"x", 0, 9}, 1, NULL), NULL);
    targets[CALLBACKS] =
        metro_target_from_callbacks(&(metro_callbacks){2, .log_density = log_density,
                                                       .gradient = gradient, .fault = limit_work},
                                    NULL);
    metro_data_free(data);
}

static void remember_files(sound_folder *folder, const char *path) {
    DIR *listing = opendir(path);
    REQUIRE(listing);
    struct sound_file *file = folder->files;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        char whole[64];
        if (*entry->d_name == '.')
            continue;
        format_into(file->name, sizeof file->name, "%s", entry->d_name);
        format_into(whole, sizeof whole, "%s/%s", path, file->name);
        REQUIRE(!text_read_file(&file++->bytes, whole, SIZE_MAX, NULL));
    }
    closedir(listing);
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place) {
    (void)facts, (void)kind, (void)place;
    return remove(path);
}

static void remove_tree(const char *path) {
    (void)nftw(path, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

/* It stays on disk as sound/NUMBER, which is where the seeds come from. */
static void make_folder(sound_folder *folder) {
    char path[32];
    format_into(path, sizeof path, "sound/%td", folder - folders);
    metro_options options = folder->options;
    options.chains = 2;
    options.warmup = 30;
    options.draws = 12;
    options.seed = options.threads = 1;
    options.output = folder->stops_at ? NULL : path;
    evaluations = 0;
    REQUIRE(targets[folder->kind]);
    metro_run *run = metro_run_new_saving(targets[folder->kind], &options,
                                          &(metro_saving){folder->keep, "a command"}, NULL);
    REQUIRE(run && !metro_run_step(run, folder->stops_at ? folder->stops_at : UINT64_MAX, NULL));
    REQUIRE(!folder->stops_at || !metro_run_save(run, path, NULL));
    metro_run_free(run);
    remember_files(folder, path);
}

static void start_afresh(void) {
    remove_tree(WORK);
    REQUIRE(mkdir(WORK, S_IRWXU) == 0 && mkdir(RUN, S_IRWXU) == 0);
    if (targets[CALLBACKS])
        return;
    remove_tree("sound");
    fuzz_write_file(WORK "/init.json", "{\"x\": [1, 2]}", strlen("{\"x\": [1, 2]}"));
    make_targets();
    for (size_t f = 0; f < COUNT_OF(folders); f++)
        make_folder(&folders[f]);
}

static const text *sound_bytes(const sound_folder *folder, const char *name) {
    for (const struct sound_file *file = folder->files; *file->name; file++) {
        if (strcmp(file->name, name) == 0)
            return &file->bytes;
    }
    return NULL;
}

static void put_file(const char *name, const void *bytes, size_t size) {
    char path[64];
    format_into(path, sizeof path, RUN "/%s", name);
    (void)unlink(path);
    if (size)
        fuzz_write_file(path, bytes, size);
}

/* Writes a file of records again with one changed, and returns its new checksum. */
static uint64_t put_record(const char *path, record changed) {
    mapped_file old = {0};
    if (records_open(&old, path, NULL))
        return 0;
    REQUIRE(unlink(path) == 0);
    int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, S_IRWXU);
    record_writer out;
    records_start(&out, file);
    for (record at = {0}; records_next(&old, "", &at);) {
        if (strcmp(at.name, changed.name) != 0)
            record_write(&out, at.name, at.bytes, at.size);
    }
    if (changed.size)
        record_write(&out, changed.name, changed.bytes, changed.size);
    uint64_t sum;
    REQUIRE(records_finish(&out, &sum) && close(file) == 0);
    unmap_file(&old);
    return sum;
}

static void put_input(record changed) {
    uint64_t sum = put_record(RUN "/" INPUTS_FILE, changed);
    put_record(RUN "/" CHECKPOINT_FILE, (record){"inputs_checksum", &sum, sizeof sum});
}

/* The content chooses a folder, and the words to cut from the end of its state. */
static void put_state(const uint8_t *content, size_t size) {
    const text *bytes =
        sound_bytes(&folders[size ? *content % COUNT_OF(folders) : 0], CHECKPOINT_FILE);
    record state = record_find(&(mapped_file){bytes->chars, bytes->length}, "state");
    size_t cut = size > 2 ? sizeof(double) * (content[1] + 256U * content[2]) : 0;
    state.size = state.size + (size > 3) - (cut < state.size ? cut : state.size);
    put_record(RUN "/" CHECKPOINT_FILE, state);
}

static void change(const sound_folder *folder, char *name, const uint8_t *content, size_t size) {
    const char *file = strsep(&name, ":");
    if (!sound_bytes(folder, file))
        return;
    if (name && strcmp(file, INPUTS_FILE) == 0)
        put_input((record){name, content, size});
    else if (name && strcmp(name, "state") == 0)
        put_state(content, size);
    else if (name)
        put_record(RUN "/" CHECKPOINT_FILE, (record){name, content, size});
    else
        put_file(file, content, size);
    uint64_t sum = checksum_of(content, size);
    if (!name && strcmp(file, "levels.json") == 0)
        put_input((record){"checksum/levels.json", &sum, sizeof sum});
}

static void make_changes(const sound_folder *folder, const uint8_t *at, const uint8_t *end) {
    for (int count = 0; at < end && count < MOST_FILES; count++) {
        const uint8_t *next = memmem(at, (size_t)(end - at), SEPARATOR, strlen(SEPARATOR));
        size_t size = (size_t)((next ? next : end) - at);
        char *name = fuzz_string(at, size);
        size_t start = strlen(name) + 1;
        if (start <= size)
            change(folder, name, at + start, size - start);
        free(name);
        at = next ? next + strlen(SEPARATOR) : end;
    }
}

static metro_status summarise(metro_error *error) {
    metro_levels *levels = metro_levels_of_folder(RUN, error);
    metro_summary *summary = levels ? metro_summary_of_folder(RUN, error) : NULL;
    if (summary)
        fuzz_print_summary(summary, levels);
    metro_summary_free(summary);
    metro_levels_free(levels);
    return summary ? METRO_OK : METRO_ERROR_DATA;
}

static metro_status write_out(use what, metro_error *error) {
    metro_run *run = metro_run_load(RUN, NULL, error);
    bool failed =
        !run ||
        (what == REPORT ? metro_run_report(run, NULL, error)
                        : metro_run_export(run, METRO_EXPORT_CSV, WORK "/a.csv", error) ||
                              metro_run_export(run, METRO_EXPORT_STAN_CSV, WORK "/b", error));
    metro_run_free(run);
    return failed ? METRO_ERROR_DATA : METRO_OK;
}

/* A changed formula would be compiled each time, and only callbacks can limit their work. */
static metro_status go_on(target_kind kind, use what, metro_error *error) {
    metro_target *own = kind == STAN ? metro_target_from_folder(RUN, NULL, NULL, error) : NULL;
    const metro_target *target = kind == STAN ? own : targets[kind];
    metro_options more = {.draws = what == EXTEND ? 16 : 0, .threads = 1};
    evaluations = 0;
    metro_run *run = !target          ? NULL
                     : what == RESUME ? metro_run_resume(RUN, target, &more, error)
                                      : metro_run_load(RUN, target, error);
    bool failed = !run || (what == EXTEND && metro_run_extend(run, &more, error)) ||
                  metro_run_step(run, kind == CALLBACKS ? STEPS : 0, error) ||
                  (what == EXTEND && metro_run_save(run, WORK "/copy", error));
    metro_run_free(run);
    metro_target_free(own);
    return failed ? METRO_ERROR_DATA : METRO_OK;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    start_afresh();
    if (size < 2)
        return 0;
    const sound_folder *folder = &folders[bytes[0] % COUNT_OF(folders)];
    for (const struct sound_file *file = folder->files; *file->name; file++)
        put_file(file->name, file->bytes.chars, file->bytes.length);
    make_changes(folder, bytes + 2, bytes + size);
    use what = bytes[1] % USES;
    metro_error error = {0};
    if (what == SUMMARISE ? summarise(&error)
        : what < RESUME   ? write_out(what, &error)
                          : go_on(folder->kind, what, &error)) {
        fuzz_check_refusal(&error);
        REQUIRE(error.status != METRO_ERROR_MEMORY);
        REQUIRE(size > 2 || strstr(error.message, "no draws"));
    }
    return 0;
}
