#include "io/saved_run.h"

#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "io/json_in.h"
#include "io/npy.h"
#include "io/run_folder.h"

typedef enum member { FORMAT, CHAINS, DRAWS, STATUS, VERDICT, COLUMNS, OTHER } member;
static const char *const member_keys[OTHER] = {"format", "chains",  "draws",
                                               "status", "verdict", "columns"};

static const struct {
    const char *name;
    bool finished, passed;
} statuses[] = {{"converged", true, true},
                {"approximate", true, true},
                {"not_converged", true, false},
                {"interrupted", true, false},
                {"running", false, false}};

/* What run.json says. */
typedef struct record {
    arena *memory;
    member current;
    double numbers[OTHER]; /* NaN where there is none. */
    const char *texts[OTHER];
    LIST(const char *) names;
} record;

static metro_status take_name(record *r, const json_event *event, metro_error *error) {
    if (event->kind != JSON_TEXT || r->names.count == INT_MAX / 2)
        return fail(error, METRO_ERROR_DATA, "\"columns\" must be an array of names");
    const char *name = arena_string(r->memory, event->chars, event->length);
    r->names.at = arena_grow(r->memory, (void *)r->names.at, r->names.count, sizeof name);
    if (!name || !r->names.at)
        return fail_memory(error);
    r->names.at[r->names.count++] = name;
    return METRO_OK;
}

static metro_status take_event(void *context, const json_event *event, metro_error *error) {
    record *r = context;
    if (event->depth == 1 && event->kind == JSON_KEY) {
        for (r->current = 0; r->current < OTHER && !json_is_key(event, member_keys[r->current]);)
            r->current++;
    } else if (event->depth > 1 && r->current == COLUMNS) {
        return take_name(r, event, error);
    } else if (event->depth == 1 && r->current != OTHER && event->kind == JSON_NUMBER) {
        r->numbers[r->current] = event->number;
    } else if (event->depth == 1 && r->current != OTHER && event->kind == JSON_TEXT) {
        r->texts[r->current] = arena_string(r->memory, event->chars, event->length);
        return r->texts[r->current] ? METRO_OK : fail_memory(error);
    }
    return METRO_OK;
}

/* Opening a pipe or a device could block for ever. */
static metro_status find_file(saved_run *run, const char *folder, const char *name,
                              const char **path, metro_error *error) {
    struct stat facts;
    *path = arena_format(&run->memory, "%s/%s", folder, name);
    if (!*path)
        return fail_memory(error);
    if (stat(*path, &facts) != 0) {
        fail_file(error, "read", *path);
        return error ? fail(error, METRO_ERROR_FILE, "'%s' is not a whole run folder: %s", folder,
                            error->message)
                     : METRO_ERROR_FILE;
    }
    return S_ISREG(facts.st_mode) ? METRO_OK
                                  : fail(error, METRO_ERROR_FILE, "'%s' is not a file", *path);
}

static metro_status read_record(saved_run *run, const char *folder, record *r, metro_error *error) {
    const char *path;
    metro_status status = find_file(run, folder, RECORD_FILE, &path, error);
    if (status || (status = json_read(path, take_event, r, error)))
        return status;
    if (isnan(r->numbers[FORMAT]))
        return fail(error, METRO_ERROR_DATA, "%s: there is no \"format\"", path);
    if (r->numbers[FORMAT] != RUN_FORMAT)
        return fail(error, METRO_ERROR_DATA,
                    "%s: this is format %g, and this version reads format %d", path,
                    r->numbers[FORMAT], RUN_FORMAT);
    if (r->names.count == 0)
        return fail(error, METRO_ERROR_DATA, "%s: \"columns\" is missing or empty", path);
    run->names = r->names.at;
    run->verdict = r->texts[VERDICT];
    for (size_t i = 0; r->texts[STATUS] && i < COUNT_OF(statuses); i++) {
        if (strcmp(r->texts[STATUS], statuses[i].name) == 0) {
            run->finished = statuses[i].finished;
            run->passed = statuses[i].passed;
            return METRO_OK;
        }
    }
    return fail(error, METRO_ERROR_DATA, "%s: \"status\" is missing or unknown", path);
}

/* A live run's header may count draws that came after the size was taken, so the header is copied
 * first and the size taken second. */
static metro_status map_draws(saved_run *run, const char *path, metro_error *error) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return fail_file(error, "read", path);
    char head[NPY_MOST_HEADER_BYTES] = {0};
    struct stat facts;
    size_t start = 0;
    metro_status status = METRO_OK;
    const char *fault = NULL;
    if (read(file, head, sizeof head) < 0 || fstat(file, &facts) != 0) {
        status = fail_file(error, "read", path);
    } else if ((fault = npy_read_header(head, (size_t)facts.st_size, &run->draws, &start))) {
        status = fail(error, METRO_ERROR_DATA, "%s is damaged: %s", path, fault);
    } else {
        char *mapping = mmap(NULL, (size_t)facts.st_size, PROT_READ, MAP_PRIVATE, file, 0);
        if (mapping == MAP_FAILED) {
            status = fail_file(error, "read", path);
        } else {
            run->mapping = mapping;
            run->mapped_bytes = (size_t)facts.st_size;
            run->draws.values = (const void *)(mapping + start);
        }
    }
    close(file);
    return status;
}

static metro_status check_shape(const saved_run *run, const record *r, const char *path,
                                metro_error *error) {
    draws_view draws = run->draws;
    double recorded_draws = r->numbers[DRAWS];
    if (!run->finished || isnan(recorded_draws))
        recorded_draws = (double)draws.draws;
    if (draws.chains > 0 && (double)draws.chains == r->numbers[CHAINS] &&
        draws.columns == (size_t)r->names.count && (double)draws.draws == recorded_draws)
        return METRO_OK;
    return fail(error, METRO_ERROR_DATA,
                "%s has the shape (%zu, %zu, %zu), but " RECORD_FILE " says (%.0f, %.0f, %d)", path,
                draws.draws, draws.chains, draws.columns, recorded_draws, r->numbers[CHAINS],
                r->names.count);
}

metro_status saved_run_read(saved_run *run, const char *path, metro_error *error) {
    *run = (saved_run){0};
    record r = {.memory = &run->memory, .current = OTHER, .numbers = {NAN, NAN, NAN}};
    const char *draws_path;
    metro_status status = read_record(run, path, &r, error);
    if (status || (status = find_file(run, path, DRAWS_FILE, &draws_path, error)) ||
        (status = map_draws(run, draws_path, error)))
        return status;
    return check_shape(run, &r, draws_path, error);
}

void saved_run_free(saved_run *run) {
    if (run->mapping)
        munmap(run->mapping, run->mapped_bytes);
    arena_free(&run->memory);
}
