/* What MAMS can be told, besides its step and its length. */
#ifndef METRO_KERNELS_MAMS_SETTINGS_H
#define METRO_KERNELS_MAMS_SETTINGS_H

#include <stdbool.h>
#include <stddef.h>

typedef struct mams_settings {
    bool paired;   /* Its steps come in pairs: see trajectory.h. */
    size_t finest; /* The most steps in a second try (refine.h); 0 for no such tries. */
    double accept; /* Its aim, which is kept here while MALA stands in. */
    const struct probe_records *probes; /* Lent while the length is being tuned: see mams.h. */
} mams_settings;

#endif
