/* A model in other coordinates (Kleppe 2019). A block u of its own, which is nearly Gaussian given
 * the rest t, gives way to z, where u = m(t) + L(t)^-T z and L L' is the block's precision. The
 * target is the exact density of z and t, however poor m and L are, wherever they have a value. */
#ifndef METRO_TARGET_MAP_H
#define METRO_TARGET_MAP_H

#include "base/serialiser.h"
#include "target/target.h"

typedef struct coordinate_map coordinate_map;

/* The results of mapping a group's points. They last until the workspace is next used. */
typedef struct mapped_points {
    lanes *x;
    lanes log_jacobian;  /* Of u in z; only from to_model. */
    const lanes *scales; /* 1 / L_ii, for the block in some order. */
    lane_set singular;   /* Lanes in which rounding decides some L_ii or u_i. */
} mapped_points;

/* A smooth switch along one coordinate of t: inv_logit(steepness (t - middle)). None if that is 0.
 */
typedef struct map_switch {
    size_t coordinate;
    double middle, steepness;
} map_switch;

typedef struct map_methods {
    /* A workspace of the map's that uses one of the model's. Unwrapping frees the first and gives
     * back the second; the target's `close` frees both. */
    void *(*wrap)(const coordinate_map *map, void *model_workspace);
    void *(*unwrap)(void *workspace);
    void *(*model_workspace)(void *workspace);

    /* False if memory runs out, which it can only within run_together. */
    bool (*to_model)(void *workspace, const lanes *x, mapped_points *out);
    bool (*from_model)(void *workspace, const lanes *model_x, mapped_points *out);

    /* Moves the quadratic stand-in for the terms that are not Gaussian by `weight` of the way to
     * that which fits their slopes at these points of the model's. */
    bool (*fit)(coordinate_map *map, const lanes *model_x, double weight);
    /* Keeps the stand-in as it now is where the switch is on. Later fits hold where it is off. */
    void (*set_aside)(coordinate_map *map, map_switch where);
    /* Gives the target a landmark at this point, of its own coordinates, if it has room. */
    void (*add_mode)(coordinate_map *map, const double *x);
    void (*freeze)(coordinate_map *map);                   /* Frees the memory that fitting took. */
    void (*serialise)(serialiser *c, coordinate_map *map); /* What those change. */
} map_methods;

struct coordinate_map {
    metro_target target; /* Its `destroy` frees the map. */
    const map_methods *methods;
    const metro_target *model;
    const bool *is_mapped; /* By coordinate. */
    size_t block_size;
    const int *movers; /* The coordinates on which L depends, as the true precision does. */
    size_t mover_count;
    const bool *is_in_curve; /* By coordinate: it shapes many rows, as a peak's place does. */
    size_t mode_count;       /* Its last landmarks. */
    bool has_stand_in;
    bool needs_draws;  /* To fit it, since the block has products, and so a mode that misleads. */
    bool has_outliers; /* The latest fit met a convex term, so the block may have several modes. */
    bool hides_neck;   /* The model has one in its own coordinates, as the fit has found. */
    bool misfits_tail; /* A scale has a long upper tail, in which the stand-in is poor. */
    bool is_dear;      /* Only the budget for an exact one allowed it. */
    bool is_partial;   /* The whole block was too dear. */
};

#endif
