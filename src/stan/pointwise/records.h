/* What the pointwise build of a model writes for one draw: every term of the target, with the rows
 * of the data that it is a density of. translate.c writes these, and observations.c reads them. */
#ifndef METRO_STAN_POINTWISE_RECORDS_H
#define METRO_STAN_POINTWISE_RECORDS_H

#include "ir/compilation.h"

/* The point is these numbers, and then the parameter columns of a draw. */
enum { POINT_CAPACITY, POINT_WANTS_TOTAL, POINT_PARAMETERS };

/* The output is these numbers, and then records. The length counts both, and if it is over the
 * capacity then records were left out. The total is that of the model block as it was written. */
enum { OUTPUT_LENGTH, OUTPUT_TOTAL, OUTPUT_RECORDS };

/* A record is its kind, and then these numbers. */
typedef enum record_kind {
    RECORD_VARIABLE,  /* Table, rank, sizes. Variables that are declared alike share a table. */
    RECORD_STATEMENT, /* Loop and pass, from 1 or else 0; the source of the condition around it. */
    RECORD_TERM,      /* Of the latest statement: its number, offset in the text, flags, weight. */
    RECORD_ELEMENT,   /* Of the latest term: source, value. */
    RECORD_JOIN       /* Two sources. Joins are numbered from 1. */
} record_kind;

/* A source says where a value comes from. It is one of these, or SOURCE_TAGS * n + a tag. For a
 * row, n is 2^32 * (the variable's number, from 1) + (the element's, from 0, last index fastest).
 * library/sources.stan has the same numbers. */
enum { SOURCE_NONE, SOURCE_PARAMETER, SOURCE_SEVERAL_ROWS, SOURCE_ROWS_AND_PARAMETERS };
enum {
    TAG_ROW,
    TAG_FIRST_ROW, /* It was computed from that row and others. */
    TAG_TAIL,      /* A cumulative function at that row. */
    TAG_JOIN,      /* It was computed from the two densities of that join. */
    SOURCE_TAGS
};
enum { ELEMENT_BITS = 32 };

/* What the text says of a term. Whole densities hide the data that are their arguments. */
enum {
    TERM_READS_PARAMETER = 1 << 0,
    TERM_READS_DATA = 1 << 1,
    TERM_READS_ROWS = 1 << 2,
    TERM_HAS_FIXED_OUTCOME = 1 << 3, /* As in 1 ~ bernoulli(p). */
    TERM_IS_DENSITY = 1 << 4,        /* One call of a whole density. */
    TERM_IS_SUBTRACTED = 1 << 5,
    TERM_IS_WEIGHTED = 1 << 6,       /* It has a factor of data. */
    TERM_IS_UNDER_ROWS = 1 << 7,     /* Rows decide whether it counts. */
    TERM_IS_IN_SUM = 1 << 8,         /* In a loop, it is added up with a density or rows. */
    TERM_IS_REPEATED = 1 << 9,       /* Its statement is the same in each pass of a loop. */
    TERM_IS_IN_LIKELIHOOD = 1 << 10, /* It is inside a user's density of data, */
    TERM_IS_IN_PRIOR = 1 << 11,      /* or of parameters. */
    TERM_HAS_ELEMENTS = 1 << 12      /* It is a container, or a density of an array of outcomes. */
};

/* observations.c */
_Noreturn void refuse_pointwise(compilation *c, place where, const char *reason);

#endif
