#include "ir/program/program.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/forks.h"
#include "base/try.h"
#include "ir/program/flags.h"
#include "ir/program/needs.h"
#include "ir/program/notes.h"
#include "toolchain/memo.h"

/* A unit is one shared object. The first two are built at once, side by side, and the one that
 * takes longer goes first. */
typedef enum unit_kind {
    UNIT_GRADIENT,
    UNIT_SCALAR,
    UNIT_GUARDED_GRADIENT,
    UNIT_DENSITY,
    UNIT_UNCONSTRAIN,
    UNIT_CHOSEN_WRITE,
    UNIT_COUNT
} unit_kind;
enum { EAGER_UNITS = 2 };

static const unit_kind unit_of[ENTRY_COUNT] = {[ENTRY_SETUP] = UNIT_SCALAR,
                                               [ENTRY_PREPARE] = UNIT_SCALAR,
                                               [ENTRY_WRITE] = UNIT_SCALAR,
                                               [ENTRY_GRADIENT] = UNIT_GRADIENT,
                                               [ENTRY_GUARDED_GRADIENT] = UNIT_GUARDED_GRADIENT,
                                               [ENTRY_DENSITY] = UNIT_DENSITY,
                                               [ENTRY_UNCONSTRAIN] = UNIT_UNCONSTRAIN,
                                               [ENTRY_CHOSEN_WRITE] = UNIT_CHOSEN_WRITE};

typedef struct chosen_write {
    struct chosen_write *next;
    cache_key key; /* Of its choice. */
    void *library;
    entry_point entry;
} chosen_write;

struct program {
    atomic_int references;
    pthread_mutex_t lock; /* Guards `c` and the building of units. */
    host_lock printing;
    compilation c;
    input_reader *read;
    front_end *translate;
    const void *input;         /* Until it has been translated. */
    int sources_read;          /* Before translation. */
    array_program ir, outline; /* The host may read the outline while `ir` is being made. */
    simd_level level;
    printer *print;
    void *print_user;
    void *libraries[FORM_COUNT][UNIT_COUNT];
    entry_point entries[FORM_COUNT][ENTRY_COUNT];
    const write_choice *choice; /* While its entry is being built. */
    chosen_write *chosen_writes;
};

typedef struct generation {
    program *p;
    unit_kind kind;
    entry_form form;
    c_unit unit;
    bool needs_finite_point[ENTRY_COUNT];
    arena pool; /* For one entry's loop IR. */
} generation;

/* The units that are built together, and their notes in a memo. */
typedef struct batch {
    generation *jobs;
    int count;
    serialiser bytes;
} batch;

static bool is_density(unit_kind kind) {
    return kind == UNIT_GRADIENT || kind == UNIT_GUARDED_GRADIENT || kind == UNIT_DENSITY;
}

static void run_front_end(compilation *c, void *argument) {
    program *p = argument;
    p->ir = (array_program){.global_count = HOST_GLOBAL_COUNT};
    p->translate(&(array_builder){.c = c, .program = &p->ir}, p->input);
    stop_if_reported(c);
    survey_needs(&c->pool, &p->ir);
    p->input = NULL;
    if (!p->outline.global_count)
        p->outline = (array_program){.declarations = p->ir.declarations,
                                     .global_count = p->ir.global_count,
                                     .prints = p->ir.prints};
}

static void translate_unit(compilation *c, void *argument) {
    generation *job = argument;
    program *p = job->p;
    const bool is_wide = (is_density(job->kind) && job->form != FORM_NARROW) || p->choice;
    job->unit.width = is_wide ? simd_levels[p->level].width : 1;
    for (entry_kind kind = 0; kind < ENTRY_COUNT; kind++) {
        if (unit_of[kind] != job->kind)
            continue;
        job->pool.escape = &c->escape;
        module m = {.c = c, .pool = &job->pool};
        if (p->choice)
            generate_chosen_write(&job->unit, &m, &p->ir, p->choice);
        else
            job->needs_finite_point[kind] = generate_entry(&job->unit, &m, &p->ir, kind);
        arena_free(&job->pool);
    }
    if (job->unit.source.failed)
        longjmp(c->escape, METRO_ERROR_MEMORY);
}

static metro_status generate_unit(build_unit *unit, metro_error *error) {
    generation *job = unit->context;
    TRY(compilation_run_deep(&job->p->c, translate_unit, job, error));
    unit->source = job->unit.source.chars;
    unit->most_objects = job->unit.most_objects;
    choose_flags(unit, is_density(job->kind));
    return METRO_OK;
}

static metro_status open_entries(program *p, const generation *job, void *library,
                                 metro_error *error) {
    p->libraries[job->form][job->kind] = library;
    for (entry_kind kind = 0; kind < ENTRY_COUNT; kind++) {
        entry_point *entry = &p->entries[job->form][kind];
        if (unit_of[kind] != job->kind)
            continue;
        entry->width = job->unit.width;
        entry->needs_finite_point = job->needs_finite_point[kind];
        entry->stack_bytes = job->unit.stack_bytes;
        entry->length = job->unit.length;
        entry->sites = job->unit.sites.at;
        entry->density = job->unit.density;
        *(void **)&entry->run = file_symbol(library, entry_symbols[kind]);
        if (!entry->run)
            return fail(error, METRO_ERROR_COMPILER, "the built model lacks %s",
                        entry_symbols[kind]);
    }
    return METRO_OK;
}

static cache_key choice_key(const program *p, const write_choice *choice) {
    const int settings[] = {choice->last_stage, choice->on_lanes};
    cache_key key = {0};
    cache_key_add(&key, settings, sizeof settings);
    cache_key_add(&key, choice->wanted, (size_t)p->outline.declarations.count);
    return key;
}

/* Within one build of the library, a front end is known by its distance from this function. */
static cache_key memo_key(const generation *first) {
    const program *p = first->p;
    const uintptr_t choices[] = {(uintptr_t)p->translate - (uintptr_t)memo_key, first->kind,
                                 first->form};
    cache_key key = p->choice ? choice_key(p, p->choice) : (cache_key){0};
    cache_key_add(&key, choices, sizeof choices);
    for (int k = 0; k < p->c.sources.count; k++) {
        const source_file *source = p->c.sources.at[k];
        cache_key_add_string(&key, source->name);
        cache_key_add_string(&key, source->text);
    }
    return key;
}

static void serialise_notes(compilation *c, void *argument) {
    batch *memo = argument;
    program *p = memo->jobs->p;
    notes n = {memo->bytes, c};
    if (memo->count == EAGER_UNITS)
        serialise_outline(&n, &p->outline);
    for (generation *job = memo->jobs; job < memo->jobs + memo->count; job++) {
        serialise_unit(&n, &job->unit);
        SERIALISE(&n.bytes, job->needs_finite_point);
    }
    memo->bytes = n.bytes;
}

static void put_notes(void *out, const void *bytes, size_t size) {
    text_append(out, bytes, size);
}

static void remember(program *p, generation *jobs, const build_unit *units, int count) {
    text saved = {0};
    batch memo = {jobs, count, {.put = put_notes, .sink = &saved}};
    serialise_notes(&p->c, &memo);
    if (!memo.bytes.failed)
        memo_write(memo_key(jobs), p->level, units, (size_t)count, &saved);
    text_free(&saved);
}

static metro_status generate(program *p, generation *jobs, build_unit *units, int count,
                             metro_error *error) {
    if (p->input)
        TRY(compilation_run_deep(&p->c, run_front_end, p, error));
    for (int k = 0; k < count; k++)
        units[k] = (build_unit){.generate = generate_unit, .context = &jobs[k]};
    TRY(build_units(units, (size_t)count, p->level, error));
    if (p->c.sources.count == p->sources_read)
        remember(p, jobs, units, count);
    return METRO_OK;
}

static metro_status recall_or_generate(program *p, generation *jobs, build_unit *units, int count,
                                       metro_error *error) {
    text saved = {0};
    if (!memo_read(memo_key(jobs), p->level, units, (size_t)count, &saved))
        return generate(p, jobs, units, count, error);
    batch memo = {jobs, count, {.from = saved.chars, .limit = saved.length}};
    metro_status status = compilation_run(&p->c, serialise_notes, &memo, error);
    if (status)
        unload_units(units, (size_t)count);
    text_free(&saved);
    return status;
}

static metro_status build(program *p, unit_kind first, int count, entry_form form,
                          metro_error *error) {
    generation jobs[EAGER_UNITS] = {0};
    build_unit units[EAGER_UNITS] = {0};
    for (int k = 0; k < count; k++)
        jobs[k] = (generation){
            .p = p, .kind = first + k, .form = form, .unit.in_parts = form == FORM_IN_PARTS};
    metro_status status = recall_or_generate(p, jobs, units, count, error);
    bool is_loaded = !status;
    for (int k = 0; k < count; k++) {
        if (is_loaded && open_entries(p, &jobs[k], units[k].handle, error))
            status = METRO_ERROR_COMPILER;
        text_free(&jobs[k].unit.source);
        arena_free(&jobs[k].pool);
    }
    return status;
}

static void read_input(compilation *c, void *argument) {
    program *p = argument;
    p->input = p->read(c, p->input);
    p->sources_read = c->sources.count;
}

program *program_compile(input_reader *read, front_end *translate, const void *input,
                         metro_error *error) {
    program *p = calloc(1, sizeof *p);
    if (!p) {
        fail_memory(error);
        return NULL;
    }
    atomic_init(&p->references, 1);
    pthread_mutex_init(&p->lock, NULL);
    p->read = read;
    p->translate = translate;
    p->input = input;
    if (simd_choose(&p->level, error) || compilation_run(&p->c, read_input, p, error) ||
        build(p, UNIT_GRADIENT, EAGER_UNITS, FORM_WHOLE, error)) {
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
    for (int k = 0; k < FORM_COUNT * UNIT_COUNT; k++)
        file_unload(p->libraries[k % FORM_COUNT][k / FORM_COUNT]);
    for (chosen_write *built; (built = p->chosen_writes); free(built)) {
        p->chosen_writes = built->next;
        file_unload(built->library);
    }
    arena_free(&p->c.pool);
    pthread_mutex_destroy(&p->lock);
    free(p);
}

const array_program *program_ir(const program *p) {
    return &p->outline;
}

simd_level program_level(const program *p) {
    return p->level;
}

void program_set_printer(program *p, printer *print, void *user) {
    host_lock_take(&p->printing);
    p->print = print;
    p->print_user = user;
    host_lock_release(&p->printing);
}

void program_print(program *p, const char *lines) {
    host_lock_take(&p->printing);
    if (p->print)
        p->print(lines, p->print_user);
    host_lock_release(&p->printing);
}

const entry_point *program_entry(program *p, entry_kind kind, entry_form form, metro_error *error) {
    if (!is_density(unit_of[kind]) || simd_levels[p->level].width == 1)
        form = FORM_WHOLE;
    const entry_point *entry = &p->entries[form][kind];
    forks_hold();
    pthread_mutex_lock(&p->lock);
    bool is_ready = entry->run || build(p, unit_of[kind], 1, form, error) == METRO_OK;
    pthread_mutex_unlock(&p->lock);
    forks_release();
    return is_ready ? entry : NULL;
}

static chosen_write *build_chosen_write(program *p, const write_choice *choice,
                                        metro_error *error) {
    chosen_write *built = calloc(1, sizeof *built);
    p->choice = choice;
    metro_status status =
        built ? build(p, UNIT_CHOSEN_WRITE, 1, FORM_WHOLE, error) : fail_memory(error);
    p->choice = NULL;
    if (!built || status) {
        free(built);
        return NULL;
    }
    *built = (chosen_write){p->chosen_writes, choice_key(p, choice),
                            p->libraries[FORM_WHOLE][UNIT_CHOSEN_WRITE],
                            p->entries[FORM_WHOLE][ENTRY_CHOSEN_WRITE]};
    p->libraries[FORM_WHOLE][UNIT_CHOSEN_WRITE] = NULL;
    return p->chosen_writes = built;
}

const entry_point *program_chosen_write(program *p, const write_choice *choice,
                                        metro_error *error) {
    const cache_key key = choice_key(p, choice);
    forks_hold();
    pthread_mutex_lock(&p->lock);
    chosen_write *built = p->chosen_writes;
    while (built && memcmp(&built->key, &key, sizeof key) != 0)
        built = built->next;
    built = built ? built : build_chosen_write(p, choice, error);
    pthread_mutex_unlock(&p->lock);
    forks_release();
    return built ? &built->entry : NULL;
}
