/* Stan's JSON data: one object, whose members are numbers and rectangular arrays. */
#ifndef METRO_IO_STAN_JSON_H
#define METRO_IO_STAN_JSON_H

#include "metrolane.h"

metro_status json_read_variables(metro_data *data, const char *path, metro_error *error);

/* Of a file that holds the value alone. */
metro_status json_read_variable(metro_data *data, const char *name, const char *path,
                                metro_error *error);

#endif
