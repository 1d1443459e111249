#include "toolchain/build.h"

#include <string.h>

#include "toolchain/compiler.h"

/* Linking the C library and its start files would add a half to the time of a small build. */
static const char unit_flags[] = "-nostdlib -fno-stack-protector";

/* With sanitizers, optimising takes several times as long and checks no more. */
#ifdef METRO_SANITIZE
static const char last_flags[] = "-O0 -g0";
#else
static const char last_flags[] = "";
#endif

enum { MAX_JOBS = 4 };

typedef struct job {
    build_unit *unit;
    folder scratch;
    process child;
} job;

static cache_key unit_key(const compiler *cc, const build_unit *unit) {
    cache_key key = cc->identity;
    cache_key_add_string(&key, unit_flags);
    cache_key_add_string(&key, unit->flags);
    cache_key_add_string(&key, unit->source);
    return key;
}

static metro_status start_job(job *work, const compiler *cc, const folder *cache,
                              metro_error *error) {
    metro_status status = cache_scratch(cache, &work->scratch, error);
    if (status)
        return status;
    file_path source = folder_file(&work->scratch, "model.c");
    text arguments = {0};
    add_flags(&arguments, unit_flags);
    add_flags(&arguments, work->unit->flags);
    add_flags(&arguments, last_flags);
    add_argument(&arguments, source.path);
    status = file_append(source.path, work->unit->source, strlen(work->unit->source), error);
    if (!status)
        status = compiler_start(cc, &arguments, &work->scratch, &work->child, error);
    if (status)
        folder_remove(work->scratch.path);
    text_free(&arguments);
    return status;
}

static metro_status finish_job(const job *work, const compiler *cc, const folder *cache,
                               metro_error *error) {
    text code = {0};
    metro_status status =
        compiler_finish(cc, &work->child, &work->scratch, "the generated code", error);
    if (!status)
        status = cache_store(cache, work->unit->key,
                             folder_file(&work->scratch, COMPILER_OUTPUT).path, &code, error);
    text_free(&code);
    folder_remove(work->scratch.path);
    if (status)
        return status;
    work->unit->handle = file_load(cache_entry(cache, work->unit->key, CACHED_CODE).path, error);
    return work->unit->handle ? METRO_OK : METRO_ERROR_COMPILER;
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
    job jobs[MAX_JOBS];
    size_t started = 0;
    metro_status status = METRO_OK;
    for (size_t i = 0; i < count && !status; i++) {
        units[i].key = unit_key(cc, &units[i]);
        if (load_unit(cache, &units[i]))
            continue;
        jobs[started] = (job){.unit = &units[i]};
        status = start_job(&jobs[started], cc, cache, error);
        started += !status;
    }
    if (started)
        cache_trim(cache); /* While the compilers work. */
    for (size_t i = 0; i < started; i++) {
        metro_status outcome = finish_job(&jobs[i], cc, cache, status ? NULL : error);
        status = status ? status : outcome;
    }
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
