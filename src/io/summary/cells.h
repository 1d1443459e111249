/* A summary's names and numbers as people read them, with the digits that mean something. */
#ifndef METRO_IO_SUMMARY_CELLS_H
#define METRO_IO_SUMMARY_CELLS_H

#include "base/text.h"

enum { CELLS = 10, CELL_CHARS = 32, LABEL_CHARS = 128 };

extern const char *const cell_headings[CELLS];

void spell_row(const metro_statistics *row, char cells[CELLS][CELL_CHARS]);

/* The length of "beta" in beta.1.2 or beta[1,2], with the character after it; or 0. */
size_t stem_length(const char *name);

/* Appends a column's name and any label, such as "alpha.2 Boston". */
void spell_name(text *out, const char *column, const metro_levels *levels);

#endif
