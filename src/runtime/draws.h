/* The random variates from which the Stan library builds the others. */
#ifndef METRO_RUNTIME_DRAWS_H
#define METRO_RUNTIME_DRAWS_H

#include "lanes/stream.h"

typedef enum draw_kind {
    DRAW_UNIFORM,   /* On (0, 1). */
    DRAW_NORMAL,    /* Standard. */
    DRAW_LOG_GAMMA, /* The log of a gamma of shape a and rate 1, which a small shape cannot round to
                       0. */
    DRAW_POISSON,   /* Of mean a. */
    DRAW_BINOMIAL,  /* a trials of chance b. */
    DRAW_NEG_BINOMIAL /* Of mean a and shape b, in a time that grows with a and with a / b. */
} draw_kind;

enum { DRAW_KINDS = DRAW_NEG_BINOMIAL + 1 };

/* The arguments must be finite and in range. */
double draw_variate(stream *source, draw_kind kind, double a, double b);

#endif
