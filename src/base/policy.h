/* The statistical thresholds of the sampler, with their reasons, in three parts: warm-up, the
 * search for regions, and the verdict. docs/algorithms.md and docs/diagnostics.md give them as
 * tables. */
#ifndef METRO_BASE_POLICY_H
#define METRO_BASE_POLICY_H

/* ==== Warm-up ==== */

/* Fitting a coordinate map. Newton's steps and climbs end at these gains in log density. Slopes for
 * a step are taken this many sds from the point. */
enum { MOST_MAP_TURNS = 8, MOST_NEWTON_STEPS = 30, MAP_CLIMB_ROUNDS = 60, AVERAGING_ROUNDS = 3 };
enum { DRAW_SETS = 6 }; /* Of eight draws each, for a stand-in that is fitted to the chains. */
static const double MAP_NEWTON_GAIN = 0.5, MAP_CLIMB_GAIN = 0.05, NEWTON_SPREAD = 0.01;

/* Its gain is measured along so many coordinates, as far as the marginal log density falls by so
 * much. Each unit of change that it takes away is held to repay so many times a step's cost, which
 * is the model's and these operations. */
enum { MOST_MOVERS = 12, PLAUSIBLE_FALL = 10, STEP_COST = 300, STEP_COST_EACH = 30 };
static const double GAIN_FOR_CHANGE = 2.5;

/* A group whose counts are all 0 has an effect that widens with its scale, as no stand-in does. So
 * a run is in doubt if, where the marginal has fallen by under the first, some z is pulled back by
 * under the second's share of what it should be. Such runs otherwise miss a fifth of the scale's
 * upper 5%. */
static const double LONG_TAIL_FALL = 6, SLACK_PULL = 0.15;

/* As written there is a neck if some effect grows so many times narrower before the marginal has
 * fallen by so much. It would put the run in doubt, and so make it this many times longer. */
static const double NECK_NARROWING = 2.5, NECK_FALL = 8, GAIN_FOR_NECK = 5;

/* Other modes of its marginal density are looked for along so many, and with outliers it is fitted
 * anew along so many. */
enum { MOST_MODE_PROBES = 6 };
enum { MOST_REFIT_MOVERS = 3 };
/* That starts where an sd is 60,000 times what it was, and climbs back in short steps. */
static const double REFIT_OFFSET = 11, REFIT_STEP = 1.5;
static const double SWITCH_SPAN =
    40; /* In logits, from one mode with its own stand-in to the other. */
static const double SAME_MAP_MODE = 0.3; /* In log density. */

/* With less change than this, scales move by under a third in one sd, and any sampler copes. */
static const double LEAST_CHANGE = 0.2;

/* The first map may cost so many steps of the model, or the second in operations; no map may cost
 * more than the third. A stand-in that makes a step dearer than the last waits for a pilot. */
static const double FIRST_MAP_COST = 20, SLIGHT_MAP_COST = 5e4, MOST_MAP_COST = 3e7;
static const double DEAR_STAND_IN = 25;

/* An exact map is scanned for modes if it costs up to this, which takes some tenths of a second. */
static const double EXACT_MAP_COST = 8e6;

/* In a climb towards a mode of its marginal, so that a narrow basin is not stepped over. */
static const double MAP_CLIMB_STEP = 1;

/* Pilots. A nearly normal target takes under the first of these many steps in all, which grow as
 * the fourth root of any dimension over PILOT_DIM. Other coordinates are tried if the work ahead
 * would pay for the second of theirs, for the third's share of it, and again whenever it has grown
 * by the fourth. */
static const double FIRST_PILOT_STEPS = 6000, PILOT_STEPS_AHEAD = 2500, PILOT_SHARE = 0.2;
static const double PILOT_GROWTH = 4, PILOT_DIM = 1000;
enum { MOST_COORDINATE_CHANGES = 3 }; /* Each gives warm-up a new budget. */

/* The model's own coordinates must be so many times cheaper, since the map is the safer. */
static const double LEAVING_MARGIN = 3;

/* The work ahead: R-hat needs this ESS of each chain, and the slowest tail takes so many of the
 * window's correlation times for a draw. Before the chains settle, it is believed up to so many
 * times the work so far. */
static const double LEAST_CHAIN_ESS = 100, SPANS_FOR_DRAW = 2, UNSETTLED_REACH = 4;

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

/* The log density drifts if its mean over the last third of the window differs from that over the
 * first by so many sd. */
static const double MOST_DRIFT = 1.5;

/* A point belongs to the climb if its log density is below the latest by this and so many sd. */
static const double CLIMB_DEPTH = 5, CLIMB_SPREADS = 4;

/* A smaller correlation in the window is taken for noise. */
static const double LEAST_CORRELATION = 0.15;

/* Strays. Log densities and masses are taken from those of the heaviest chain. */

/* A chain is restarted if its log mass is lower by this and the dimension, and its log density
 * differs by this and so many times the root of the dimension. */
static const double NO_MASS = 12, DEPTH_SPREADS = 3;

/* It is left to climb if it closes this share of that gap between the halves of the window. */
static const double CLIMBING_SHARE = 0.1;

/* Two chains are in different modes if they are so many times the sum of their widths apart... */
static const double WIDTHS_APART = 2.5;

/* ...and each mixes: the squared shift of a coordinate between the halves of the window, over its
 * variance, is always under the first and on average under the second. */
static const double WALKING_SHIFT = 2, MIXED_SHIFT = 0.4;

/* Steps */

/* Within these, a step's square and its product with any sane scale are finite. */
static const double LEAST_STEP = 1e-100, MOST_STEP = 1e40;

/* Over the usual step, after a fit without gradients. A greater one made up for the old fit. */
static const double MOST_FITTED_STEP = 3;

/* A chain with a fixed step is trapped after so many log ratios in a row below this. */
enum { TRAPPED_REJECTIONS = 20 };
static const double TRAPPED_RATIO = -7;

/* A trajectory is rough if its energy changes by the first, and diverges if it rises by the second.
 */
static const double ROUGH_ENERGY = 4, DIVERGENT_ENERGY = 1000;

/* Of the iterations: those in which a rough trajectory gets a second try. */
static const double RETRY_SHARE = 1.0 / 3;

/* In rejections. A second try holds up every lane; uncharged, funnels take a fifth longer. */
static const double ROUGH_CHARGE = 3;

/* A trajectory with a lower log ratio had next to no chance. */
static const double HOPELESS_RATIO = -5;

/* Shares of the trajectories in probation, beyond which HMC and NUTS need a smaller step. */
static const double MOST_DIVERGED = 1e-4, MOST_HOPELESS = 0.01;

/* Off a normal, their probation has this many, to show divergences that would fail the run. */
static const double PROBATION_TRAJECTORIES = 5000;

/* The length of a trajectory */

/* With fewer dimensions a step is limited by stability, where pairs are worse, not by accuracy. */
enum { LEAST_PAIRED_DIM = 200 };

/* In steps. A target that needs more needs other coordinates. */
static const double MOST_LENGTH = 256;

/* Trajectories, for a mean squared jump that is good to about a fifth. */
static const double LEAST_PROBES = 64;

/* One jump understates the correlation time of a coordinate that diffuses, above all in its tails.
 * Without this factor, hierarchical models take up to a quarter longer. */
static const double DIFFUSION_SLOWER = 1.5;

/* A power that stands in for a maximum, with less noise. */
static const double SOFT_MAXIMUM = 12;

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

/* Of a variance, either way: the range in which a low-rank fit takes a direction. */
static const double LEAST_STRETCH = 1.5, MOST_STRETCH = 1e12;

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

/* Of the mixture: the weight of the Cauchy, and the gain in log density for each dimension below
 * which one t will do. */
static const double CAUCHY_WEIGHT = 0.1, LEAST_MIXTURE_GAIN = 0.01;

/* Of Akaike's, once the sample is known not to be normal. A tail that has no component of its own
 * costs far more than its share of the likelihood shows. */
static const double LATER_PENALTY = 0.1;

/* A jump is a poor measure in the tails, where only local moves work, so each kind keeps a share.
 * The tries before a fit keep this much of their weight. */
static const double LEAST_KIND_SHARE = 0.04, WORTH_KEPT = 0.3;

/* Squared. A jump far into a heavy tail is worth no more. */
static const double LONGEST_JUMP = 4;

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

/* The chains have run away beyond the first, which is far past any scale that a preconditioner can
 * take and short of where a square overflows; or on a ridge that is so many times as long as wide.
 */
static const double RUNAWAY_VALUE = 1e100, LONGEST_RIDGE = 1e13;

/* The sd over the mean absolute deviation is 1.25 for a normal, 1.41 for a Laplace, and 1.57 for
 * Student's t with three degrees of freedom. Between these bounds a coordinate keeps its kind. */
static const double LIGHT_POINTS = 1.35, HEAVY_POINTS = 1.6;

/* A coordinate is on a ridge if its variance is this many times that given the others. */
static const double RIDGE = 4;

/* In spreads. The fits see a heavy coordinate clipped to this, which no normal point exceeds. */
static const double WINSOR_LIMIT = 5.4;

/* Tempering */

/* The ladder that it starts with: its tiers of eight rungs, and its hottest beta. */
enum { FIRST_TIERS = 2 };
static const double FIRST_BETA = 1e-3;

/* Turning a rung's density into V divides its rounding errors by beta. */
static const double LEAST_BETA = 1e-9;

/* The shortest round of tuning; the rounds for which the ladder must keep its size; and the
 * iteration as of which steps are tuned in each. */
enum { LEAST_ROUND = 16, STEADY_ROUNDS = 3, GENTLENESS = 50 };

/* The reference stays wide for these iterations, round trips or share of the budget, at most. */
enum { MOST_FAR = 2000, FAR_TRIPS = 1000 };
static const double MOST_SPENT_FAR = 0.1;

/* The iterations that a tuned ladder gets to settle, and the correlation time that it may have. */
enum { LEAST_AFTER_READY = 30, HOPED_FOR_TAU = 3 };

/* ==== The search for regions. Densities and masses are logs. ==== */

/* A dip that divides two points. Chains seldom cross a deeper one. */
static const double VALLEY = 3;

/* How far a first guess at a mass may be below the greatest and still be worth a visit. The wider
 * margin is for a point beyond a valley, where nothing else would ever lead the chains. */
static const double COMPARABLE = 3, WORTH_A_LOOK = 8;

/* Laplace's approximation errs alike for each effect that is not normal, by up to this for a
 * Cauchy. So the errors add up, and differ between modes of the effects' scale. */
static const double LAPLACE_ERROR_EACH = 0.6;

/* A mode with a greater share than this must be sampled; one with a smaller than the second need
 * not be jumped to. */
static const double NOTABLE = 4.5, NEGLIGIBLE = 7;

/* A peak's width over its region's. Chains that leave a narrower one seldom come back. */
static const double NARROW = 0.02;

/* Peaks within this of the highest are its rivals: the more there are, the longer the search. */
static const double WITHIN_SIGHT = 16;

/* A scale is held this far from where the chains have it, and twice as far. One that has grown to
 * excuse a misfit stops doing so once it is a few times smaller. */
static const double HELD_AT = 3.5;

/* A coordinate is a scale if the log density falls this many times as far on one side as on the
 * other. A normal location's falls differ by 2 z sqrt(their sum), from z sd off its mode, so they
 * must also differ by more than that at this z. */
static const double LEAST_SKEW = 1.5, SKEW_BY_CHANCE = 3.5;

/* The ratio of the falls is 180 for the log of a standard deviation, and 11 for that of a rate. */
static const double SD_SKEW = 40;

/* The coordinates that are probed one by one. */
enum { MOST_PROBED = 256 };

/* In logs. Three passes reach 3,000 times as far out as the chains. */
static const double RADIAL_SPACING = 0.35;

/* The steepest scales are profiled: two always, any standard deviations, and more as the search
 * goes on. */
enum { LEAST_PROFILES = 2, MOST_PROFILES = 8, BATCHES_PER_PROFILE = 4 };

/* So many of them are exchanged in pairs, if their logs are this far apart. Each of two crossed
 * factors can absorb an offset, and no move of one scale alone leads from one mode to the other. */
enum { MOST_EXCHANGED = 4, EXCHANGE_ROUNDS = 300 };
static const double EXCHANGE_GAP = 2;

/* A scale's marginal has a plateau if a share of e^-PLATEAU_DEPTH lies beyond so many times the
 * region's extent. Its log mass is taken to be known to within the third. */
static const double PLATEAU_DEPTH = 5.5, PLATEAU_EDGE = 1.5, PLATEAU_ERROR = 0.5;

/* Chains come of themselves to a tail whose sd is under this many of their region's, or of that
 * under a prior that is finite at 0, which is 1. A level one is taken to have the second length. */
static const double SHORTEST_PLATEAU = 2, LONGEST_PLATEAU = 100;

/* A rough profile is believed if it gives the region's own log mass to within this. */
static const double PROFILE_MISFIT = 2;

/* A mode is the image of a region if the log ratios of their densities agree to within this. */
static const double IMAGE_MISFIT = 2;

/* The points on a ray are from 4 to 3,000 standard deviations out. */
static const double NEAREST_ON_RAY = 4, RAY_RATIO = 2.3;
static const double AXIS_RATIO = 3; /* All axes together go out to 9,000. */
enum { RAYS = 18 };

/* With no bounds, the range of a parameter is this many times the rms of the region's centre. */
static const double RANGE_REACH = 2.2;

/* Once climbs from random points find nothing new, single points get this many times their work. */
static const double PROBES_FOR_CLIMB = 3;

/* A climb ends after steps that gain less, or after these rounds. */
static const double SLIGHT_GAIN = 0.02, PROFILE_GAIN = 0.4, LEAST_GAIN = 1e-4;
static const double SAME_PEAK = 0.1, SAME_MINOR_PEAK = 0.02;
enum { CLIMB_ROUNDS = 50, HELD_ROUNDS = 15 };

/* Peaks that seem within this of one another may be mirror images. They are then climbed until
 * steps gain less than the second. */
static const double ROUGH_PEAK = 1, FINE_GAIN = 1e-5;

/* In standard deviations, which eight points give only roughly: within the first a column has the
 * same value at two peaks, and within the second two modes share a centre. */
static const double SAME_PLACE = 0.25, SAME_CENTRE = 1.5;

/* When each region of note has been reached so often, another with as wide a basin would have been
 * missed with a chance of e^-8. */
enum { ENOUGH_HITS = 8 };

/* The search's budgets: a share of warm-up's evaluations; or these operations; or for a callback of
 * unknown cost these evaluations of each lane. It spends the least on any target, and up to the
 * most while new modes appear. */
static const double LEAST_SHARE = 0.1, LEAST_OPERATIONS = 1e6, LEAST_CALLBACK_PASSES = 400;
static const double MOST_SHARE = 4, MOST_OPERATIONS = 5e8, MOST_CALLBACK_PASSES = 1e4;

/* ==== The verdict and the stopping rule ==== */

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
#define NECK_RISE 1.5     /* In sd of the log density. Beside a wall it is up to 1. */
#define TAIL_MARGIN 4.0   /* A sticky tail needs this times the goal's ESS, up to USUAL_ESS. */
#define USUAL_ESS 1000.0

/* Of (q95 + q5 - 2 q50) / (q95 - q5), whose error at USUAL_ESS is the second. Runs on curved ridges
 * that stop in spite of it are biased by about their Monte Carlo error. It allows for chance among
 * so many parameters, and is raised by what more of them add. */
#define MOST_SKEW 0.13
#define SKEW_ERROR 0.03
#define SKEWS_ALLOWED_FOR 30.0
#define PROLONGATION 5.0        /* How many times longer a run in doubt becomes... */
#define CHEAP_PROLONGATION 25.0 /* ...or up to this, within a FAIR_TRY. */

/* How far the log density falls in a tail that MALA sticks in but covers. On the log of a gamma it
 * falls by 1.6 or more where the draws are right, and by about 1 where they miss half of the tail.
 */
#define STEEP_FALL 1.5

/* Two shares of the way to where the arithmetic fails, and the fall in log density between them
 * beyond which it vanishes there. A density that goes as distance^k falls by 14 k. */
static const double EDGE_NEAR = 1e-6, EDGE_NEAREST = 1e-12, EDGE_FALL = 0.5;

/* In scales: how far a density that is level there is taken to go on. */
static const double MOST_EDGE_REACH = 100;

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
