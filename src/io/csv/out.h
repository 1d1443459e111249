/* The cells of the CSV files that we write. */
#ifndef METRO_IO_CSV_OUT_H
#define METRO_IO_CSV_OUT_H

#include "base/text.h"

/* Whether a spreadsheet would run the text, once any apostrophes and spaces before it are gone. */
bool csv_is_formula(const char *chars);

/* Appends a user's text. If it could pass for a formula, it gets one more leading apostrophe. */
void csv_put_text(text *out, const char *chars);

/* Appends numbers that read back exactly, parted by commas. */
void csv_put_reals(text *out, const double *values, size_t count);

#endif
