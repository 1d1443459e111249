/* Which of a run's columns its Stan model declares as integers. */
#ifndef METRO_STAN_INTEGER_COLUMNS_H
#define METRO_STAN_INTEGER_COLUMNS_H

#include "metrolane.h"

/* Only parses `source`. Leaves the other columns' marks as they are. */
metro_status mark_integer_columns(const char *source, const char *const *columns, size_t count,
                                  bool *is_integer, metro_error *error);

#endif
