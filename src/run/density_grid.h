/* The exact density of a formula in one variable, tabulated so that a report need run no code. */
#ifndef METRO_RUN_DENSITY_GRID_H
#define METRO_RUN_DENSITY_GRID_H

#include "io/folder/run_folder.h"
#include "io/npy.h"

enum { GRID_POINTS = 1024 };
enum { GRID_X, GRID_DENSITY, GRID_COLUMNS };

/* The bytes of that file. x rises, and the density is normalised. */
typedef struct density_grid {
    char header[NPY_HEADER_BYTES];
    double points[GRID_POINTS][GRID_COLUMNS];
} density_grid;

/* Works it out, or reads it from the folder that the run came from. Returns a view of `grid`, which
 * has no draws if there is no such density. */
draws_view density_grid_of(density_grid *grid, const metro_run *run);

/* The same with its header. Returns the size of the file, or 0. */
size_t density_grid_file(density_grid *grid, const metro_run *run);

bool density_grid_suits(const metro_target *target);

#endif
