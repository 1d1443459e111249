#ifndef METRO_TARGET_NEED_H
#define METRO_TARGET_NEED_H

#include "target/data.h"

enum { NO_NEED = -1, ANY_RANK = -1 };

/* What a model says of one of its variables. It refers to others by their numbers. */
typedef struct data_need {
    const char *name;
    bool is_data; /* The others are listed for their labels. */
    bool is_integer;
    int rank;
    int sizes[MAX_RANK]; /* The data variables that are its sizes, or NO_NEED. */
    bool is_size;        /* Some size is computed from it. */

    /* For integers: */
    int counter;      /* The J of 1..J, from its upper bound or what it indexes; or NO_NEED. */
    bool is_code;     /* It is an index, or is bounded as one, rather than a count. */
    bool is_from_one; /* Its lower bound is 1. */
    bool is_binary;   /* Its upper bound is 1. */
    int index_set;    /* The same for all whose values the model treats as codes of one thing. */
    int order_line; /* A line on which the order of its codes counts; or 0 if any order will do. */
} data_need;

#endif
