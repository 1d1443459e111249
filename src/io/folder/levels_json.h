/* levels.json, in a run folder. */
#ifndef METRO_IO_FOLDER_LEVELS_JSON_H
#define METRO_IO_FOLDER_LEVELS_JSON_H

#include "target/levels.h"

#define LEVELS_FILE "levels.json"

/* Release the result with free(). */
char *levels_to_json(const metro_levels *levels, metro_error *error);

#endif
