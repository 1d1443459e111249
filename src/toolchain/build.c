#include "toolchain/build.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/pool.h"
#include "base/try.h"
#include "toolchain/compiler.h"

/* Linking the C library and its start files would add a half to the time of a small build. */
static const char unit_flags[] = "-nostdlib -fno-stack-protector";

/* With sanitizers, optimising takes several times as long and checks no more. */
#ifdef METRO_SANITIZE
static const char last_flags[] = "-O0 -g0";
#else
static const char last_flags[] = "";
#endif

enum { MAX_JOBS = 4, MAX_OBJECTS = 8 };

#define SOURCE "model.c"
#define SUBJECT "the generated code"

typedef struct compiler_run {
    folder scratch;
    process child;
} compiler_run;

/* The scratch folder of `whole` holds the source, and gets the objects. */
typedef struct job {
    build_unit *unit;
    const compiler *cc;
    const folder *cache;
    compiler_run whole, objects[MAX_OBJECTS];
    size_t object_count;
} job;

static const char *flags_for(const compiler *cc, const build_unit *unit) {
    return cc->is_gcc && unit->gcc_flags ? unit->gcc_flags : unit->flags;
}

static cache_key unit_key(const compiler *cc, const build_unit *unit) {
    cache_key key = cc->identity;
    cache_key_add_string(&key, unit_flags);
    cache_key_add_string(&key, flags_for(cc, unit));
    cache_key_add_string(&key, unit->source);
    return key;
}

static file_path object_file(const job *work, size_t number) {
    char name[32];
    format_into(name, sizeof name, "%zu.o", number);
    return folder_file(&work->whole.scratch, name);
}

/* Its input is the source, or else the objects. */
static metro_status start_run(const job *work, compiler_run *run, const char *more_flags,
                              bool links_objects, metro_error *error) {
    text arguments = {0};
    add_flags(&arguments, unit_flags);
    add_flags(&arguments, flags_for(work->cc, work->unit));
    add_flags(&arguments, last_flags);
    add_flags(&arguments, more_flags);
    for (size_t k = 0; links_objects && k < work->object_count; k++)
        add_argument(&arguments, object_file(work, k).path);
    if (!links_objects)
        add_argument(&arguments, folder_file(&work->whole.scratch, SOURCE).path);
    metro_status status = compiler_start(work->cc, &arguments, &run->scratch, &run->child, error);
    text_free(&arguments);
    return status;
}

/* Waits for them all, whatever fails. */
static metro_status finish_objects(const job *work, metro_error *error) {
    metro_status status = METRO_OK;
    for (size_t k = 0; k < work->object_count; k++) {
        const compiler_run *run = &work->objects[k];
        metro_status outcome =
            compiler_finish(work->cc, &run->child, &run->scratch, SUBJECT, status ? NULL : error);
        status = status ? status : outcome;
        file_path object = object_file(work, k);
        if (!status && rename(folder_file(&run->scratch, COMPILER_OUTPUT).path, object.path))
            status = fail_file(error, "write", object.path);
        folder_remove(run->scratch.path);
    }
    return status;
}

static metro_status start_objects(job *work, size_t count, metro_error *error) {
    metro_status status = METRO_OK;
    while (work->object_count < count && !status) {
        compiler_run *run = &work->objects[work->object_count];
        char flags[64];
        format_into(flags, sizeof flags, "-c -DOBJECTS=%zu -DOBJECT=%zu", count,
                    work->object_count);
        status = cache_scratch(work->cache, &run->scratch, error);
        if (!status && (status = start_run(work, run, flags, false, error)))
            folder_remove(run->scratch.path);
        work->object_count += !status;
    }
    if (status)
        (void)finish_objects(work, NULL);
    return status;
}

static size_t objects_for(const build_unit *unit) {
    size_t count = processor_count();
    count = count < MAX_OBJECTS ? count : MAX_OBJECTS;
    return count < unit->most_objects ? count : unit->most_objects;
}

static metro_status start_job(job *work, metro_error *error) {
    const char *source = work->unit->source;
    TRY(cache_scratch(work->cache, &work->whole.scratch, error));
    metro_status status =
        file_append(folder_file(&work->whole.scratch, SOURCE).path, source, strlen(source), error);
    size_t objects = objects_for(work->unit);
    if (!status)
        status = objects > 1 ? start_objects(work, objects, error)
                             : start_run(work, &work->whole, "", false, error);
    if (status)
        folder_remove(work->whole.scratch.path);
    return status;
}

static metro_status finish_job(job *work, metro_error *error) {
    const compiler_run *whole = &work->whole;
    build_unit *unit = work->unit;
    text code = {0};
    metro_status status = finish_objects(work, error);
    if (!status && work->object_count)
        status = start_run(work, &work->whole, "", true, error);
    if (!status)
        status = compiler_finish(work->cc, &whole->child, &whole->scratch, SUBJECT, error);
    if (!status)
        status = cache_store(work->cache, unit->key,
                             folder_file(&whole->scratch, COMPILER_OUTPUT).path, &code, error);
    text_free(&code);
    folder_remove(whole->scratch.path);
    if (status)
        return status;
    unit->handle = file_load(cache_entry(work->cache, unit->key, CACHED_CODE).path, error);
    return unit->handle ? METRO_OK : METRO_ERROR_COMPILER;
}

bool load_unit(const folder *cache, build_unit *unit) {
    text code = {0};
    bool whole = cache_read(cache, unit->key, CACHED_CODE, &code);
    text_free(&code);
    unit->handle = whole ? file_load(cache_entry(cache, unit->key, CACHED_CODE).path, NULL) : NULL;
    return unit->handle != NULL;
}

void unload_units(build_unit *units, size_t count) {
    for (size_t i = 0; i < count; i++) {
        file_unload(units[i].handle);
        units[i].handle = NULL;
    }
}

/* Builds at most MAX_JOBS units. Every compiler that starts is waited for, whatever fails. */
static metro_status build_batch(build_unit *units, size_t count, const compiler *cc,
                                const folder *cache, metro_error *error) {
    job *jobs = malloc(count * sizeof *jobs);
    if (!jobs)
        return fail_memory(error);
    size_t started = 0;
    metro_status status = METRO_OK;
    for (size_t i = 0; i < count && !status; i++) {
        if (units[i].generate && (status = units[i].generate(&units[i], error)))
            break;
        units[i].key = unit_key(cc, &units[i]);
        if (load_unit(cache, &units[i]))
            continue;
        jobs[started] = (job){.unit = &units[i], .cc = cc, .cache = cache};
        status = start_job(&jobs[started], error);
        started += !status;
    }
    if (started)
        cache_trim(cache); /* While the compilers work. */
    for (size_t i = 0; i < started; i++) {
        metro_status outcome = finish_job(&jobs[i], status ? NULL : error);
        status = status ? status : outcome;
    }
    free(jobs);
    return status;
}

metro_status build_units(build_unit *units, size_t count, simd_level level, metro_error *error) {
    for (size_t i = 0; i < count; i++)
        units[i].handle = NULL;
    compiler cc;
    folder cache;
    metro_status status = compiler_find(&cc, level, error);
    if (!status)
        status = cache_open(&cache, error);
    for (size_t first = 0; first < count && !status; first += MAX_JOBS) {
        size_t left = count - first;
        status = build_batch(units + first, left < MAX_JOBS ? left : MAX_JOBS, &cc, &cache, error);
    }
    if (status)
        unload_units(units, count);
    return status;
}
