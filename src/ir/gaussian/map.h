/* The coordinate map (target/map.h) of a compiled model. */
#ifndef METRO_IR_GAUSSIAN_MAP_H
#define METRO_IR_GAUSSIAN_MAP_H

#include "ir/gaussian/border.h"
#include "ir/gaussian/states.h"
#include "ir/graph/trace.h"
#include "target/map.h"

/* For each predictor p, b p + c p^2 stands in for the remainder of the log density. */
typedef struct stand_in {
    circuit predictors;     /* From the model's coordinates. */
    circuit remainder;      /* From those, and after them the predictors. */
    unsigned char *colours; /* Predictors that meet in a term differ in these, where they can. */
    size_t predictor_count;
    double *coefficients; /* b and c for each. */
    map_switch aside;     /* Where the next hold instead. */
    double *aside_coefficients;
    double *exact; /* The entries' constants without it. */
    entry_share *shares;
    size_t share_count, entry_count;
    lanes *work; /* Until it is frozen. */
} stand_in;

enum { MOST_MODES = 8 };

typedef struct gaussian_map {
    coordinate_map base;
    arena kept;
    circuit weights; /* The nodes in the entries. */
    assembly entries, aside_entries;
    sparse_pattern pattern;
    matrix_border border;
    stand_in quadratic;
    state_change states;
    landmark *landmarks;
    double *modes; /* Room for MOST_MODES points, which are the last landmarks. */
    int *others;   /* The coordinates outside the block. */
} gaussian_map;

/* build.c. Leaves `map` NULL if the model has no block worth mapping. */
metro_status gaussian_map_new(const metro_target *model, const listing *code, trace_input input,
                              map_budget budget, coordinate_map **map, metro_error *error);

/* stand_in.c */
void stand_in_build(stand_in *s, arena *kept, graph *g, const gaussian_block *members,
                    const density_forms *forms);
bool stand_in_fit(coordinate_map *base, const lanes *model_x, double weight);
void stand_in_set_aside(coordinate_map *base, map_switch where);
void stand_in_freeze(coordinate_map *base);
void stand_in_serialise(serialiser *c, coordinate_map *base);
void stand_in_apply(gaussian_map *map); /* After its coefficients have changed. */

/* mapped_target.c: fills in the map's target and methods. */
void mapped_target_open(gaussian_map *map, double added_cost);

#endif
