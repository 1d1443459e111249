/* Every threshold of the verdict and of the stopping rule. docs/diagnostics.md lists them too. */
#ifndef METRO_DIAGNOSE_POLICY_H
#define METRO_DIAGNOSE_POLICY_H

/* Mixing, as Vehtari et al. (2021) advise. A run has its own goal for the ESS. */
#define ADVISED_ESS 400.0
#define ADVISED_RHAT 1.01
#define LEAST_ROUND_TRIPS 100 /* Each is an independent choice of mode. */
#define NORMALISER_ERROR 0.04 /* Wanted of the log normalising constant. */
#define FAR_FROM_BULK 10.0    /* In sd: a chain that is so far out is still on its way. */
#define MODES_APART 2.0       /* Between two chains' means, over the sum of their sd. */

/* Failed transitions. */
#define LEAST_FROZEN 30 /* Fewer rejections in a row are mere chance. */
#define LEAST_STALLS 4
#define LONG_STALL 15
#define COLLAPSED_STEP 1e-12
#define LEAST_DEEP 3
#define ENOUGH_DEEP 200
#define DEEP_SHARE 0.01 /* Of the rough trajectories. */

/* Going on past the goal. */
#define PROLONGATION 5 /* How many times longer a run in doubt becomes. */
#define MOST_PROLONGATIONS 2
#define MOST_SKEW 0.3    /* Of the log density, which has a ceiling at a peak and none in a neck. */
#define HEAVY_TAILS 0.42 /* sd / (q95 - q5): 0.30 for a normal, and 0.37 for Student's t(3). */

/* Floating point. */
#define HUGE_VALUE 1e13       /* In a run that has failed anyway. */
#define EDGE_OF_RANGE 1e140   /* Its square nearly overflows. */
#define ROUNDING 1e-14        /* Relative: a few dozen steps from one number to the next. */
#define HUGE_LOG_DENSITY 1e15 /* Rounding then decides the accept test. */
#define MOST_PILED 0.1        /* Of the draws, within rounding of the end of their range. */
#define MOST_TIES 0.125       /* Of pairs of draws that are half a run apart. */

/* Budgets. */
#define MOST_VALUES 134217728.0 /* A gigabyte of draws, unless the goal needs more. */

/* A region with a share of the draws under this over sqrt(ESS) is lost in the error of a 1% tail.
 */
static const double SLIGHT_SHARE = 0.1;

/* Jumps have failed if after so many iterations a region's weight has less than this ESS. */
enum { FAIR_JUMPS = 2000, LEAST_WEIGHT_ESS = 5 };

#endif
