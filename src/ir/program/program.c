#include "ir/program/program.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "toolchain/build.h"

/* A unit is one shared object. The first two are built at once, side by side. */
typedef enum unit_kind {
    UNIT_SCALAR,
    UNIT_GRADIENT,
    UNIT_DENSITY,
    UNIT_UNCONSTRAIN,
    UNIT_COUNT
} unit_kind;
enum { EAGER_UNITS = 2 };

static const unit_kind unit_of[ENTRY_COUNT] = {
    [ENTRY_SETUP] = UNIT_SCALAR,    [ENTRY_PREPARE] = UNIT_SCALAR,
    [ENTRY_WRITE] = UNIT_SCALAR,    [ENTRY_GRADIENT] = UNIT_GRADIENT,
    [ENTRY_DENSITY] = UNIT_DENSITY, [ENTRY_UNCONSTRAIN] = UNIT_UNCONSTRAIN};

struct program {
    atomic_int references;
    pthread_mutex_t lock; /* Guards `c`, the building of units, and printing. */
    compilation c;
    array_program ir;
    simd_level level;
    printer *print;
    void *print_user;
    void *libraries[UNIT_COUNT];
    entry_point entries[ENTRY_COUNT];
};

typedef struct translation {
    program *p;
    front_end *translate;
    const void *input;
} translation;

typedef struct generation {
    program *p;
    unit_kind kind;
    c_unit unit;
    arena pool; /* For one entry's loop IR. */
} generation;

static bool is_density(unit_kind kind) {
    return kind == UNIT_GRADIENT || kind == UNIT_DENSITY;
}

static void run_front_end(compilation *c, void *argument) {
    const translation *job = argument;
    job->p->ir.global_count = HOST_GLOBAL_COUNT;
    job->translate(&(array_builder){.c = c, .program = &job->p->ir}, job->input);
}

static void generate_unit(compilation *c, void *argument) {
    generation *job = argument;
    program *p = job->p;
    job->unit.width = is_density(job->kind) ? simd_levels[p->level].width : 1;
    for (entry_kind kind = 0; kind < ENTRY_COUNT; kind++) {
        if (unit_of[kind] != job->kind)
            continue;
        job->pool.escape = &c->escape;
        p->entries[kind].needs_finite_point =
            generate_entry(&job->unit, &(module){.c = c, .pool = &job->pool}, &p->ir, kind);
        arena_free(&job->pool);
    }
    if (job->unit.source.failed)
        longjmp(c->escape, METRO_ERROR_MEMORY);
}

static metro_status open_entries(program *p, const generation *job, void *library,
                                 metro_error *error) {
    p->libraries[job->kind] = library;
    for (entry_kind kind = 0; kind < ENTRY_COUNT; kind++) {
        entry_point *entry = &p->entries[kind];
        if (unit_of[kind] != job->kind)
            continue;
        entry->width = job->unit.width;
        entry->sites = job->unit.sites.at;
        *(void **)&entry->run = dlsym(library, entry_symbols[kind]);
        if (!entry->run)
            return fail(error, METRO_ERROR_COMPILER, "the built model lacks %s",
                        entry_symbols[kind]);
    }
    return METRO_OK;
}

static metro_status build(program *p, unit_kind first, int count, metro_error *error) {
    generation jobs[EAGER_UNITS] = {0};
    build_unit units[EAGER_UNITS] = {0};
    metro_status status = METRO_OK;
    for (int k = 0; k < count && !status; k++) {
        jobs[k] = (generation){.p = p, .kind = first + k};
        status = compilation_run(&p->c, generate_unit, &jobs[k], error);
        units[k].source = jobs[k].unit.source.chars;
        units[k].flags = is_density(jobs[k].kind) ? "-O2 -fno-strict-aliasing"
                                                  : "-O1 -fno-strict-aliasing -ffp-contract=off";
    }
    if (!status)
        status = build_units(units, (size_t)count, p->level, error);
    bool is_loaded = !status;
    for (int k = 0; k < count; k++) {
        if (is_loaded && open_entries(p, &jobs[k], units[k].handle, error))
            status = METRO_ERROR_COMPILER;
        text_free(&jobs[k].unit.source);
        arena_free(&jobs[k].pool);
    }
    return status;
}

program *program_compile(front_end *translate, const void *input, metro_error *error) {
    program *p = calloc(1, sizeof *p);
    if (!p) {
        fail_memory(error);
        return NULL;
    }
    atomic_init(&p->references, 1);
    pthread_mutex_init(&p->lock, NULL);
    translation job = {.p = p, .translate = translate, .input = input};
    if (simd_choose(&p->level, error) || compilation_run(&p->c, run_front_end, &job, error) ||
        build(p, UNIT_SCALAR, EAGER_UNITS, error)) {
        program_release(p);
        return NULL;
    }
    return p;
}

program *program_retain(program *p) {
    atomic_fetch_add(&p->references, 1);
    return p;
}

void program_release(program *p) {
    if (atomic_fetch_sub(&p->references, 1) > 1)
        return;
    for (unit_kind kind = 0; kind < UNIT_COUNT; kind++) {
        if (p->libraries[kind])
            dlclose(p->libraries[kind]);
    }
    arena_free(&p->c.pool);
    pthread_mutex_destroy(&p->lock);
    free(p);
}

const array_program *program_ir(const program *p) {
    return &p->ir;
}

simd_level program_level(const program *p) {
    return p->level;
}

void program_set_printer(program *p, printer *print, void *user) {
    pthread_mutex_lock(&p->lock);
    p->print = print;
    p->print_user = user;
    pthread_mutex_unlock(&p->lock);
}

void program_print(program *p, const char *lines) {
    pthread_mutex_lock(&p->lock);
    if (p->print)
        p->print(lines, p->print_user);
    pthread_mutex_unlock(&p->lock);
}

const entry_point *program_entry(program *p, entry_kind kind, metro_error *error) {
    pthread_mutex_lock(&p->lock);
    bool is_ready = p->entries[kind].run || build(p, unit_of[kind], 1, error) == METRO_OK;
    pthread_mutex_unlock(&p->lock);
    return is_ready ? &p->entries[kind] : NULL;
}
