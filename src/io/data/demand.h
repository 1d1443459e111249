/* A model written in C declares nothing, so its data are settled one by one as it asks for them. */
#ifndef METRO_IO_DATA_DEMAND_H
#define METRO_IO_DATA_DEMAND_H

#include "target/levels.h"
#include "target/table.h"

/* Starts as {.given}, which may be NULL. Then `asked` comes to hold what was asked for. */
typedef struct data_demand {
    const metro_data *given;
    metro_data *asked;
    metro_levels *levels;
    text notes;
    name_set names; /* All that were asked for, found or not. */
    arena pool;
} data_demand;

metro_status demand_open(data_demand *demand, metro_error *error);

/* After the last question: a value that was set by name, and never asked for, is misspelt. */
metro_status demand_check(const data_demand *demand, metro_error *error);

void demand_close(data_demand *demand);

#endif
