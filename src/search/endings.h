/* What the end of a climb is: part of a known region, a known candidate, or a new one. */
#ifndef METRO_SEARCH_ENDINGS_H
#define METRO_SEARCH_ENDINGS_H

#include "search/peaks.h"

typedef enum climb_origin {
    FROM_CHAINS,
    WITH_SCALES_HELD,
    AT_ZEROS,
    BY_PROBES,
    ALONG_ALL_AXES,
    AT_LANDMARKS,
    ALONG_A_SCALE,
    BY_CROSSING,
    FROM_LEADS,
    FROM_RAYS,
    FROM_ANYWHERE
} climb_origin;

typedef struct endings {
    climb_origin origin;
    lane_set climbers, arrived;
    lane_set stalled; /* Of those that arrived: it was on a ridge, and at no peak. */
    bool is_provisional;
    bool seeks_spikes;   /* One may look like any point of its region. */
    bool scores_hits;    /* The starts did not favour the present region. */
    const double *falls; /* See search.h. */
} endings;

/* Takes note of where the explorer's lanes have climbed to. */
metro_status peaks_add_endings(peak_list *peaks, explorer *e, region *here, endings batch);

/* Removes the candidates that are part of a new region. */
metro_status peaks_absorb(peak_list *peaks, explorer *e, region *here, const double *falls);

/* A mode of a scale's marginal density, with its log density and log mass. */
metro_status peaks_add_marginal_mode(peak_list *peaks, explorer *e, const region *here,
                                     const double *x, candidate found);

/* The same for a mode that a map with a stand-in has found. */
metro_status peaks_add_mapped_mode(peak_list *peaks, explorer *e, const region *here,
                                   const double *x, double log_density);

#endif
