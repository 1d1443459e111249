/* What the parts of adapt/coordinates.c share. At z = 0 the mapped density is Laplace's
 * approximation to the marginal density of t, which is what they climb and probe. */
#ifndef METRO_ADAPT_MAP_FITTER_H
#define METRO_ADAPT_MAP_FITTER_H

#include "base/policy.h"
#include "search/climb.h"
#include "target/map.h"

typedef struct map_fitter {
    coordinate_map *map;
    group *g;
    void *workspace;
    size_t dim;
    double *mode;      /* t, and z = 0. */
    double *block;     /* The same t, and the best u so far. */
    double *gradient;  /* At the mode. */
    double *scales;    /* Likewise. */
    double *best_mode; /* Scratch. */
    lanes *is_free, *points;
    double peak, longest_step; /* The second is for climbs (climb.h). */
    lanes *modes, heights;     /* The highest modes so far; minus infinity where there is none. */
    lanes *refits, refit_heights; /* The same for those of other stand-ins, in t and u. */
    bool is_valid;
} map_fitter;

/* fitter.c */

metro_status fitter_convert(const map_fitter *f, const lanes *x, bool is_inverse,
                            mapped_points *out);
metro_status fitter_fit(const map_fitter *f, const lanes *model_x, double weight);
void fitter_go_to_mode(const map_fitter *f);
lane_set fitter_valid_lanes(const map_fitter *f);

/* Evaluates at the mode, with one coordinate moved by the offsets. */
metro_status fitter_move_along(const map_fitter *f, int mover, const lanes *offsets);

/* The model's own log density at the `points`. */
metro_status fitter_ask_model(const map_fitter *f, lanes *log_density);

/* Takes the best lane as the mode, after climbing in t if there are `rounds`. */
metro_status fitter_find_mode(map_fitter *f, int rounds);

/* Of `most` or fewer movers, evenly spaced, with the first and the last. */
size_t fitter_probe_count(const map_fitter *f, size_t most);
int fitter_probed_mover(const map_fitter *f, size_t n, size_t most);

/* newton.c. From the best of the `points`, both find a mode and fit the stand-in there. The second
 * then averages it over draws. */
metro_status find_laplace_mode(map_fitter *f);
metro_status fit_stand_in(map_fitter *f);

/* outliers.c. Refitting ends at the highest mode, and marking makes landmarks of the others. */
metro_status refit_from_afar(map_fitter *f);
metro_status mark_refits(map_fitter *f);

/* modes.c. Scanning moves to the highest mode that it finds, and climbing adds more to the `modes`.
 * Marking gives the map its landmarks. */
metro_status scan_for_modes(map_fitter *f);
metro_status climb_from_afar(map_fitter *f);
bool has_several_modes(const map_fitter *f);
metro_status mark_modes(map_fitter *f);

/* failures.c: whether the map has no value somewhere that the model finds plausible. */
metro_status find_failure(const map_fitter *f, bool *fails);

/* gain.c: by what factor the map should raise the ESS for the work. 0 if it is of no use. */
metro_status measure_gain(const map_fitter *f, double *gain);

#endif
