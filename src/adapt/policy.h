/* The thresholds of the tuners, each with its reason. docs/algorithms.md has them as a table. */
#ifndef METRO_ADAPT_POLICY_H
#define METRO_ADAPT_POLICY_H

/* Tails. A spread is a median absolute deviation, scaled to be the sd of a normal. */

/* A sounding goes this many spreads out. There a Student's t with 3 degrees of freedom shows an
 * index of about 2.4, and one with 5, on which scaling moves cost more than they save, of 3.6. */
static const double FAR_OUT = 30, HEAVY_INDEX = 3;

/* Besides the evaluations that find a heavy tail, it may make this share of those made so far. */
static const double SOUNDING_SHARE = 0.1;

/* A level tail that is further below the chains' log density is one that they would never reach. */
static const double DEEPEST_PLATEAU = 12;

/* The sd over the mean absolute deviation is 1.25 for a normal, 1.41 for a Laplace, and 1.57 for
 * Student's t with three degrees of freedom. Between these bounds a coordinate keeps its kind. */
static const double LIGHT_POINTS = 1.35, HEAVY_POINTS = 1.6;

/* A coordinate is on a ridge if its variance is this many times that given the others. */
static const double RIDGE = 4;

/* In spreads. The fits see a heavy coordinate drawn in to this, which no normal point exceeds. */
static const double TAME_REACH = 5.4;

#endif
