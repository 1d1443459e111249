/* What warm-up can ask of MAMS, and what MAMS shares with its vector code. */
#ifndef METRO_KERNELS_MAMS_MAMS_H
#define METRO_KERNELS_MAMS_MAMS_H

#include "kernels/kernel.h"

/* A probing trajectory passes marks at 1/2, 1/sqrt(2), 1, sqrt(2) and 2 times its length, and notes
 * at each how far it would have jumped had it ended there. */
enum { MARKS = 5 };

double mark_factor(int mark);

/* Sums over a group's probing trajectories. A jump is squared, and weighted by the probability of
 * accepting it. */
typedef struct mark_record {
    lanes *steps;  /* Taken to reach the mark. */
    lanes *plain;  /* dim jumps of x... */
    lanes *folded; /* ...and of |x - centre|, on which spreads and tails depend. */
} mark_record;

/* Whoever asks for probes owns these. Each group adds to its own part of the sums. */
typedef struct probe_records {
    double *centre;
    lanes *sums;
} probe_records;

/* The lanes of `sums` for each group. */
static inline size_t mark_memory(size_t dim) {
    return MARKS * (1 + 2 * dim);
}

static inline mark_record mark_record_of(const probe_records *probes, const group *chains,
                                         int mark) {
    size_t index = chains->first_chain / LANES * MARKS + (size_t)mark;
    lanes *first = probes->sums + index * (1 + 2 * chains->dim);
    return (mark_record){first, first + 1, first + 1 + chains->dim};
}

/* These two are false for a move of any other kernel. */
bool mams_refines(const move *self); /* Whether it gives rough trajectories a second try. */
bool mams_is_probing(const move *self);

/* Its trajectories probe, and add to these records, until it is given NULL. */
void mams_lend_probes(move *self, const probe_records *probes);

/* `most_steps` is for a second try (refine.h); with 0 there are none. */
void mams_allow_refining(move *self, size_t most_steps);

/* Steps come in pairs (trajectory.h) or singly, and the least length is one such unit. */
void mams_pair_steps(move *self, bool paired);
double mams_least_length(const move *self);

typedef struct mams_ops {
    /* A lane whose `log_ratio` is NaN adds nothing. */
    void (*add_jumps)(size_t dim, const lanes *log_ratio, const lanes *from, const lanes *to,
                      const double *centre, mark_record record);
} mams_ops;

SIMD_DECLARE(mams_ops, mams_op_table);

#endif
