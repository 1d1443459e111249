/* Writes a module as C. No text of the user's goes into it: names become numbers, and messages stay
 * in the table of sites. */
#ifndef METRO_IR_EMIT_EMIT_H
#define METRO_IR_EMIT_EMIT_H

#include "ir/graph/listing.h"

/* One file of C. Site number n is sites.at[n - 1], which lives in the compilation's arena. */
typedef struct c_unit {
    text source;
    int width;           /* Doubles in a vector, or 1 for plain scalar code. */
    bool in_parts;       /* The host may run a density's independent loops in parts. */
    size_t stack_bytes;  /* A bound on what an entry takes. */
    size_t length;       /* In instructions. */
    int definitions;     /* Of functions that may go to any object. */
    size_t most_objects; /* See build_unit. */
    LIST(const fault_site *) sites;
    listing density; /* Only with the whole gradient. */
} c_unit;

/* Defines the model_entry `symbol`. Above width 1, the marks of find_varying must be up to date. */
void emit_module(c_unit *unit, module *m, const char *symbol);

#endif
