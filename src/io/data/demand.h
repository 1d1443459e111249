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
} data_demand;

metro_status demand_open(data_demand *demand, metro_error *error);

/* Hands the levels and notes to the target, if there is one. */
void demand_close(data_demand *demand, metro_target *target);

#endif
