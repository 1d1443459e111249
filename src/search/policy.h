/* The thresholds of the search for regions. Densities and masses are logs. */
#ifndef METRO_SEARCH_POLICY_H
#define METRO_SEARCH_POLICY_H

/* A dip that divides two points. Chains seldom cross a deeper one. */
static const double VALLEY = 3;

/* How far a first guess at a mass may be below the greatest and still be worth a visit. The wider
 * margin is for a point beyond a valley, where nothing else would ever lead the chains. */
static const double COMPARABLE = 3, WORTH_A_LOOK = 8;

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

/* The points on a ray are from 4 to 3,000 standard deviations out. */
static const double NEAREST_ON_RAY = 4, RAY_RATIO = 2.3;
enum { RAYS = 18 };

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

#endif
