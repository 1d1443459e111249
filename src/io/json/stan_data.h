/* Stan's JSON data: one object, whose members are numbers and rectangular arrays. */
#ifndef METRO_IO_JSON_STAN_DATA_H
#define METRO_IO_JSON_STAN_DATA_H

#include "io/source.h"

/* With a `name`, the file holds that variable's value alone. */
metro_status json_read_data(metro_data *data, const char *name, const source *file,
                            metro_error *error);

#endif
