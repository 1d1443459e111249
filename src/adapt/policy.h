/* The thresholds of warm-up, with their reasons. docs/algorithms.md has the main ones as a table.
 */
#ifndef METRO_ADAPT_POLICY_H
#define METRO_ADAPT_POLICY_H

/* The schedule. Times are in iterations. */

/* Of the budget for sampling: what an automatic warm-up may spend in one region. */
static const double MOST_SPENT = 0.25;

/* Chains stay apart for the first at least, and count as arrived after the second. */
enum { LEAST_APART = 50, LONGEST_CLIMB = 1000 };

/* The time so far, over the gap between two reviews; and the least such gap. */
enum { FEWEST_REVIEWS = 8, MOST_REVIEWS = 32, LEAST_GAP = 8 };

/* The window spans so many correlation times, for each chain to forget its start, and holds so many
 * independent points. A longer run repays a better fit, so it gets one for each so much ESS. */
enum { LEAST_SPANS = 4, LEAST_POINTS = 40, ESS_FOR_POINT = 40, MOST_POINTS_FOR_ESS = 1000 };

/* The points for each dimension that it holds for a dense fit. */
enum { DENSE_POINTS_WITH_GRADIENTS = 2, DENSE_POINTS_WITHOUT = 10 };

/* The share of the time for which the fit must have held. A covariance is only as good as the
 * kernel that made the window, so it must hold longer. */
static const double STEADY_WITH_GRADIENTS = 0.1, STEADY_WITHOUT = 0.3;

/* Chains have arrived if the sd of their log density is under this, and this for each dimension. It
 * is then about sqrt(dim / 2), or up to dim in a funnel. */
enum { ARRIVED_SD = 5, ARRIVED_SD_EACH = 2 };

/* Of the time so far: what restarted chains get to part from their sources. */
static const double PARTING_SHARE = 0.25;

/* Chains that have not settled are searched for at this time, and whenever it has grown so much. */
enum { FIRST_SEARCH = 200, SEARCH_GROWTH = 4 };

/* In a warm-up of fixed length a visit needs this time, and takes one of so many parts of the rest.
 */
enum { LEAST_VISIT = 150, VISITS_IN_FIXED = 3 };

/* The shared step is tuned for this time at least; for so many tests, which measure an acceptance
 * rate to about 0.02; and for one in so many parts of the time before. It has these updates. */
enum { LEAST_POOLED = 20, POOLED_TESTS = 320, POOLED_PARTS = 10, POOLED_UPDATES = 10 };

/* Probation lasts so many correlation times. It is longer and stricter above this goal, and may
 * reopen warm-up so often. */
enum { PROBATION_SPANS = 5, LENIENT_ESS = 1000, MOST_REOPENINGS = 2 };

/* The chains had not settled after all, if the window then has under this share of its length. */
static const double REOPENING_COVERAGE = 0.5;

/* How much slower tails mix than means, under trajectories of the best length. */
static const double TAILS_SLOWER = 1.4;

/* Steps */

/* Within these, a step's square and its product with any sane scale are finite. */
static const double LEAST_STEP = 1e-100, MOST_STEP = 1e40;

/* Over the usual step, after a fit without gradients. A greater one made up for the old fit. */
static const double MOST_FITTED_STEP = 3;

/* A chain with a fixed step is trapped after so many log ratios in a row below this. */
enum { TRAPPED_REJECTIONS = 20 };
static const double TRAPPED_RATIO = -7;

/* In rejections. A second try holds up every lane; uncharged, funnels take a fifth longer. */
static const double ROUGH_CHARGE = 3;

/* Shares of the trajectories in probation, beyond which HMC and NUTS need a smaller step. */
static const double MOST_DIVERGED = 1e-4, MOST_HOPELESS = 0.01;

/* Off a normal, their probation has this many, to show divergences that would fail the run. */
static const double PROBATION_TRAJECTORIES = 5000;

/* The length of a trajectory */

/* In steps. A target that needs more needs other coordinates. */
static const double MOST_LENGTH = 256;

/* Trajectories, for a mean squared jump that is good to about a fifth. */
static const double LEAST_PROBES = 64;

/* One jump understates the correlation time of a coordinate that diffuses, above all in its tails.
 * Without this factor, hierarchical models take up to a quarter longer. */
static const double DIFFUSION_SLOWER = 1.5;

/* A power that stands in for a maximum, with less noise. */
static const double SOFT_MAXIMUM = 12;

/* The length has settled if it changes by less than the ratio of two marks. */
static const double STEADY_LENGTH = 1.414;

/* If this share of the probes meet a wall, the length is halved. If they cross a jump in the
 * density, and have grown to these steps, MALA takes over. Either saves a factor of 25 or more. */
static const double TROUBLED_SHARE = 0.1, LONG_FOR_JUMPS = 12;

/* The preconditioner */

/* A fit trusts no variance to be more than this many times what the chains have covered. */
static const double MOST_REACH = 1e4;

/* The most that a chain counts for in a fit, over the median chain. */
static const double HEAVIEST_CHAIN = 3;

/* Correlations are halved if there are this many independent points for each dimension. Gradients
 * make the fit exact for a normal target, so with them far fewer will do. */
static const double DOUBT_WITH_GRADIENTS = 0.005, DOUBT_WITHOUT = 0.5;

/* Of the iterations so far: the latest part, which alone shows where climbing chains are. */
static const double CLIMBING_WINDOW = 0.125;

/* Chains whose correlation time is this many times the iterations are not closing their gaps. */
static const double STUCK_TAU = 50;

/* A scale that changes by less has not changed. Those of heavy tails go on changing, and without
 * this check warm-up often ends before it has seen them. */
static const double STEADY_SCALE = 1.5;

/* In operations: a few milliseconds. Such a fit is made at every review. */
static const double SMALL_FIT = 1e8;

/* Another form must be cheaper by this factor, since a smaller saving may be noise. A dense one
 * needs these points for each dimension. */
static const double FORM_MARGIN = 1.25, LEAST_DENSE_POINTS = 1.5;

/* Independence proposals */

/* The sd of log(target / proposal). A chain sticks where that is high, so beyond this it loses. */
static const double MOST_MISFIT = 0.5;

/* The archive of de and blend */

/* It is first filled at this iteration, and again when they have grown by this factor. */
enum { FIRST_ARCHIVE = 40 };
static const double ARCHIVE_GROWTH = 1.2;

/* A jump is a poor measure in the tails, where only local moves work, so each kind keeps a share.
 * The tries before a fit keep this much of their weight. */
static const double LEAST_KIND_SHARE = 0.04, WORTH_KEPT = 0.3;

/* Tails. A spread is a median absolute deviation, scaled to be the sd of a normal. */

/* A tail probe goes this many spreads out. There a Student's t with 3 degrees of freedom shows an
 * index of about 2.4, and one with 5, on which scaling moves cost more than they save, of 3.6. */
static const double FAR_OUT = 30, HEAVY_INDEX = 3;

/* Besides the evaluations that find a heavy tail, it may make this share of those made so far. */
static const double TAIL_PROBE_SHARE = 0.1;

/* A level tail is followed from this iteration on, when stray chains have been gathered. With a
 * heavy tail, warm-up does not end before such a tail probe. */
enum { FIRST_FOLLOWING = 150 };

/* A level tail that is further below the chains' log density is one that they would never reach. */
static const double DEEPEST_PLATEAU = 12;

/* The sd over the mean absolute deviation is 1.25 for a normal, 1.41 for a Laplace, and 1.57 for
 * Student's t with three degrees of freedom. Between these bounds a coordinate keeps its kind. */
static const double LIGHT_POINTS = 1.35, HEAVY_POINTS = 1.6;

/* A coordinate is on a ridge if its variance is this many times that given the others. */
static const double RIDGE = 4;

/* In spreads. The fits see a heavy coordinate clipped to this, which no normal point exceeds. */
static const double WINSOR_LIMIT = 5.4;

#endif
