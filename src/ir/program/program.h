/* A compiled model: its array IR, and the entry points that have been built from it. */
#ifndef METRO_IR_PROGRAM_PROGRAM_H
#define METRO_IR_PROGRAM_PROGRAM_H

#include "ir/program/pipeline.h"

typedef struct program program;

typedef struct entry_point {
    model_entry *run;
    int width;
    bool needs_finite_point;
    size_t stack_bytes, length;     /* As for its c_unit. */
    const fault_site *const *sites; /* Site n is sites[n - 1]. */
    listing density;
} entry_point;

/* Makes sources in `c` of all that `input` says, and gives a form of it that lasts as long as `c`.
 */
typedef const void *input_reader(compilation *c, const void *input);

/* Fills b->program from what a reader gave. */
typedef void front_end(array_builder *b, const void *input);

/* Builds the entry points that every run needs. Sources that were built before are not translated
 * again, unless the front end adds to them. The program starts with one reference. */
program *program_compile(input_reader *read, front_end *translate, const void *input,
                         metro_error *error);

program *program_retain(program *p);
void program_release(program *p);

/* Only the declarations and the number of globals are there. */
const array_program *program_ir(const program *p);
simd_level program_level(const program *p);

/* What the model prints goes to the printer, one thread at a time. With none it is dropped. */
typedef void printer(const char *lines, void *user);
void program_set_printer(program *p, printer *print, void *user);
void program_print(program *p, const char *lines);

/* Only a density has more than the first. The last is of width 1. */
typedef enum entry_form { FORM_WHOLE, FORM_IN_PARTS, FORM_NARROW, FORM_COUNT } entry_form;

/* Builds it on first use. NULL on failure. Safe in threads. */
const entry_point *program_entry(program *p, entry_kind kind, entry_form form, metro_error *error);

/* Likewise ENTRY_CHOSEN_WRITE, once for each choice. */
const entry_point *program_chosen_write(program *p, const write_choice *choice, metro_error *error);

/* target.c: runs set-up on the data. */
metro_target *program_target(program *p, const metro_data *data, uint64_t seed, metro_error *error);

#endif
