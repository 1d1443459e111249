/* What the climbs have found: the regions, candidates for others, and peaks of no account. */
#ifndef METRO_SEARCH_PEAKS_H
#define METRO_SEARCH_PEAKS_H

#include "density/region.h"
#include "search/explorer.h"

enum { MOST_CANDIDATES = 2 * MOST_REGIONS, MINOR_PEAKS_KEPT = 256 };

/* The points after the candidates' are scratch, and where the chains were last sent. */
enum { VISITED_POINT = MOST_CANDIDATES + 1 };

typedef struct candidate {
    double log_density, log_mass;
    double peak_log_mass; /* By Laplace's approximation alone, or minus infinity at no true peak. */
    double least_width;   /* Of a mode, over that of the region from which it was found. */
    double mass_error;    /* What log_mass may lack, beyond the usual. */
    size_t hits;
    bool is_mode;     /* Otherwise the climb ended on its way, perhaps into a neck. */
    bool is_rough;    /* It was weighed in the shape of chains that had not settled. */
    bool is_stall;    /* It only seemed to be one, on a curved ridge. */
    bool is_cut_off;  /* By a valley, from the summit of the chains' region. */
    bool is_remote;   /* No valley cuts it off, but it is a lower peak beyond every extent. */
    bool is_inner;    /* It is within a region's extent. */
    bool is_marginal; /* A mode of a scale's marginal density, and perhaps no peak at all. */
    bool is_narrow;   /* Far too narrow, along some axis, for that region's steps to find. */
    bool was_visited; /* A narrow one stays a candidate until a region holds it. */
} candidate;

static inline bool candidate_is_peak(const candidate *each) {
    return each->is_mode && !each->is_stall && !each->is_marginal;
}

typedef struct peak_list {
    region_list *regions; /* Those that chains have settled in. */
    size_t dim;
    double *points; /* One for each candidate, and one of scratch. */
    struct peak_state {
        candidate candidates[MOST_CANDIDATES];
        size_t count;
        double minor[MINOR_PEAKS_KEPT]; /* Log densities. */
        size_t minor_count;
        candidate left; /* The heaviest that chains went to, and left. */
    } state;
} peak_list;

metro_status peaks_open(peak_list *peaks, region_list *regions, size_t dim, metro_error *error);
void peaks_close(peak_list *peaks);
void peaks_serialise(serialiser *c, peak_list *peaks);

static inline double *candidate_point(const peak_list *peaks, size_t index) {
    return peaks->points + index * peaks->dim;
}

void peaks_add(peak_list *peaks, const double *x, candidate found);

/* A mode too light to matter is known by its height alone. */
void peaks_add_minor(peak_list *peaks, double log_density);
bool peaks_has_minor(const peak_list *peaks, double log_density);

/* Whether any known mode is this high. */
bool peaks_has_height(const peak_list *peaks, double log_density);

void peaks_remove(peak_list *peaks, size_t index);

/* Over the regions and the modes. */
double peaks_greatest_log_mass(const peak_list *peaks);

/* Whether it is worth a visit. */
bool candidate_matters(const peak_list *peaks, const candidate *each);

/* The heaviest that matters, or the number of candidates. */
size_t peaks_best(const peak_list *peaks);

/* The candidates that need regions of their own. */
size_t peaks_notable_count(const peak_list *peaks);

/* Those that a pass cannot do without, once the visits are over. */
size_t peaks_missing_count(const peak_list *peaks);

/* All the modes, but of the minor ones only those within this depth of the highest. */
size_t peaks_count_within(const peak_list *peaks, double depth);

/* Whether each heavy mode has been reached often enough. */
bool peaks_are_hit(const peak_list *peaks);

#endif
