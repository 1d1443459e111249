/* The numbers in a CSV file's cells. A file may use a decimal point or a decimal comma. */
#ifndef METRO_IO_CSV_NUMBERS_H
#define METRO_IO_CSV_NUMBERS_H

#include "io/csv/records.h"
#include "target/table.h"

/* With either mark; also NaN, the infinities, true and false. */
bool cell_number(const char *cell, double *value);

/* For a cell of the latest record. `column` names it in messages. */
metro_status csv_read_number(const csv_file *file, decimal_mark *seen, const char *cell,
                             const char *column, double *value, metro_error *error);

/* Says that a cell of the latest record is empty, or no number. */
metro_status csv_refuse_cell(const csv_file *file, const char *cell, const char *column,
                             metro_error *error);

/* Call it at the end of the file. */
metro_status csv_check_mark(const csv_file *file, const decimal_mark *seen, metro_error *error);

/* The fast way through a file: if the next line is just `count` plain numbers, reads them and moves
 * on. If not, `values` is spoilt and the line is left for csv_read_record. */
bool csv_read_plain_numbers(csv_file *file, const decimal_mark *seen, size_t count, double *values);

#endif
