/* Numbers in files. Nothing here depends on the locale. */
#ifndef METRO_IO_NUMBER_H
#define METRO_IO_NUMBER_H

#include <stddef.h>

#include "base/ascii.h"

/* Reads the decimal number at `start`, such as -1.5e3 or .5, correctly rounded. `mark` is the
 * decimal mark. Returns the end of the number, or NULL if there is none or it overflows. The text
 * must go on to some character that is no part of a number. */
const char *scan_decimal(const char *start, char mark, double *value);

/* Whether the text is NaN, Inf or Infinity, in any case and with any sign. */
bool read_special(const char *chars, size_t length, double *value);

enum { REAL_CHARS = 32 };

/* A short spelling of a finite number that reads back exactly. Returns its length. */
size_t spell_real(double x, char chars[REAL_CHARS]);

/* As "%.*g" for up to 15 digits, but that a near tie may round either way. */
size_t spell_rounded(double x, size_t digits, char chars[REAL_CHARS]);

#endif
