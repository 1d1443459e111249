/* A target is all that a sampler knows of a model: a log density on R^dim, for a group of lanes. */
#ifndef METRO_TARGET_TARGET_H
#define METRO_TARGET_TARGET_H

#include "base/pool.h"
#include "lanes/lanes.h"
#include "lanes/stream.h"
#include "target/origin.h"

/* Methods after `close` work on a workspace, which serves one thread at a time and carries nothing
 * from call to call that changes a result. A status other than METRO_OK ends the run. */
typedef struct target_methods {
    void (*destroy)(metro_target *target);
    void *(*open)(const metro_target *target, metro_error *error);
    void (*close)(void *workspace);

    /* x and gradient have dim entries; gradient may be NULL. A lane's results depend on its own
     * point alone, bit for bit. Lanes outside `wanted` may hold anything, coming and going. A
     * rejected point has any gradient. Its log density is minus infinity if the model rules it out,
     * and NaN if the computation failed there, which says nothing of the support. */
    metro_status (*evaluate)(void *workspace, const lanes *x, lane_set wanted, lanes *log_density,
                             lanes *gradient, metro_error *error);

    /* Optional. Between a call with `true` and one with `false`, points are tentative: nobody
     * expected them, so one that would end the run gives NaN instead, and nothing is printed. So
     * does one that takes far more work than the latest evaluation before the switch, which is the
     * one thing that a workspace remembers. Do not switch within run_together. */
    void (*set_tentative)(void *workspace, bool tentative);

    /* Optional. Ends any threads that the workspace has started, and lets later evaluations use
     * `most`, the caller's included. At first that is 1. No result depends on it. */
    void (*use_threads)(void *workspace, size_t most);

    /* Optional. Gives back scratch memory, until the workspace is next used. */
    void (*rest)(void *workspace);

    /* Optional. Runs a task for each group, all as worker 0, and joins their evaluations. If it
     * gives false it has run none. */
    bool (*run_together)(void *workspace, pool_task *task, void *context, size_t count);

    /* Optional. Says why the latest evaluation rejected a lane; false if it does not know. */
    bool (*explain)(void *workspace, int lane, metro_error *reason);

    /* The column_count values that a run saves for one unconstrained point. If the model refuses to
     * make some, they are NaN and `error` says why, though the status is METRO_OK. */
    metro_status (*write)(void *workspace, const double *x, stream *random, double *columns,
                          metro_error *error);

    /* Optional. Roughly, the operations that the latest `write` took, with its random numbers. */
    double (*write_cost)(void *workspace);

    /* Overwrites the coordinates of x for the parameters that `values` gives on the constrained
     * scale. A name that is no parameter, or a value outside its bounds, is an error. If x is
     * NULL, only the names are checked. */
    metro_status (*unconstrain)(void *workspace, const metro_data *values, double *x,
                                metro_error *error);
} target_methods;

/* Values from the data, which the coordinates from `first` on may well take in some mode. */
typedef struct landmark {
    size_t first, count;
    const double *values;
    size_t stride;
} landmark;

struct coordinate_map;

/* The operations that a map may add to an evaluation; and those for an exact one of the whole
 * block. */
typedef struct map_budget {
    double any, exact;
} map_budget;
struct draw_writer;

/* The first member of each kind of target. */
struct metro_target {
    const target_methods *methods;
    simd_level level;
    size_t dim;
    bool has_gradient;
    bool thread_safe; /* Whether several workspaces may be in use at once. */
    size_t column_count;
    size_t parameter_column_count; /* These come first, and decide when sampling ends. */
    const char *const *column_names;
    metro_levels *levels; /* From malloc, or NULL. */
    double cost; /* Roughly, one lane's operations in an evaluation with gradient; 0 if unknown. */
    const struct target_extras *extras; /* What only callbacks offer (extras.h); or NULL. */
    const landmark *landmarks;
    size_t landmark_count;
    const bool *is_whitened; /* Or NULL. By coordinate: nearly N(0, 1), whatever the others. */
    double laplace_error; /* In log mass: how far it may err in those, where the others differ. */
    model_origin origin;
    /* Optional. Makes the same target with none of its constant terms dropped. */
    metro_target *(*with_constants)(const metro_target *target, metro_error *error);
    /* Optional. Sets `map` to the target in other coordinates (map.h), or to NULL if it finds none.
     * The log density must be finite at x. The same arguments
     * give the same map. */
    metro_status (*make_map)(const metro_target *target, const double *x, map_budget budget,
                             struct coordinate_map **map, metro_error *error);
    /* Optional. Makes a writer (writer.h) of the `count` columns `picks`, which rise and must
     * outlast it; or of all, if that is NULL. */
    struct draw_writer *(*new_writer)(const metro_target *target, const size_t *picks, size_t count,
                                      metro_error *error);
};

#endif
