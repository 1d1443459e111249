#ifndef METRO_IO_CSV_TABLE_H
#define METRO_IO_CSV_TABLE_H

#include "io/source.h"
#include "target/table.h"

/* If `variable` is set the table fills that alone, and needs no header. */
metro_status csv_read_table(metro_data *data, const char *variable, const source *file,
                            metro_error *error);

#endif
