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
#define LEAST_FROZEN 30       /* Fewer rejections in a row are mere chance. */
#define UNREFINED_WEIGHT 20.0 /* Of a divergence, if a tuned kernel has no second try. */
#define COLLAPSED_STEP 1e-12

/* Tails. Ordinary posteriors keep over half of their acceptance rate in every outer tail, and the
 * neck of a centred hierarchy under 0.3 of it. */
#define OUTER_SHARE 0.01  /* Of the draws. */
#define STICKY_SHARE 0.5  /* Of the usual acceptance rate... */
#define STICKY_Z 4.0      /* ...and so many standard errors below it. */
#define BLOCKED_SHARE 0.3 /* Below this, a kernel without second tries cannot enter a neck. */
#define STEEP_FALL 1.0    /* Of the log density. In a normal's outer tail it falls by 3. */
#define NECK_RISE 1.5     /* In sd of the log density. Beside a wall it is up to 1. */
#define TAIL_MARGIN 4.0   /* A sticky tail needs this times the goal's ESS, up to USUAL_ESS. */
#define USUAL_ESS 1000.0
#define HEAVY_TAILS 0.42 /* sd / (q95 - q5): 0.30 for a normal, and 0.37 for Student's t(3). */
#define MOST_SKEW 0.13   /* (q95 + q5 - 2 q50) / (q95 - q5), whose error is 0.03 at USUAL_ESS. */
#define PROLONGATION 5.0 /* How many times longer a run in doubt becomes... */
#define CHEAP_PROLONGATION 25.0 /* ...or up to this, within a FAIR_TRY. */

/* Transformed parameters and generated quantities. */
#define DERIVED_ESS_SHARE 0.25 /* Of the goal. */
#define DERIVED_RHAT 1.05

/* Floating point. */
#define HUGE_VALUE 1e13       /* In a run that has failed anyway. */
#define EDGE_OF_RANGE 1e140   /* Its square nearly overflows. */
#define ROUNDING 1e-14        /* Relative: a few dozen steps from one number to the next. */
#define HUGE_LOG_DENSITY 1e15 /* Rounding then decides the accept test. */
#define MOST_PILED 0.1        /* Of the draws, within rounding of the end of their range. */
#define MOST_TIES 0.125       /* Of pairs of draws that are half a run apart. */

/* Budgets. The first three are in units of the usual one, which is a second or two of work. */
#define FAIR_TRY 0.1
#define BUDGET_ON_COURSE 100.0
#define BUDGET_IF_STICKY 5.0
#define LEAST_FAIR_TRY 1000.0   /* Iterations. */
#define FAR_SHORT 30.0          /* Times the length of the run so far. */
#define MOST_SETBACK 4.0        /* Of the length that is foreseen, over the least that ever was. */
#define MOST_VALUES 134217728.0 /* A gigabyte of draws, unless the goal needs more. */

/* A region with a share of the draws under this over sqrt(ESS) is lost in the error of a 1% tail.
 */
static const double SLIGHT_SHARE = 0.1;

/* Jumps have failed if after so many iterations a region's weight has less than this ESS. */
enum { FAIR_JUMPS = 2000, LEAST_WEIGHT_ESS = 5 };

#endif
