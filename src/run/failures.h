/* Counts the draws whose generated quantities failed, by the place in the model where they did. */
#ifndef METRO_RUN_FAILURES_H
#define METRO_RUN_FAILURES_H

#include "base/text.h"
#include "target/origin.h"

enum { MOST_CAUSES = 3, CAUSE_BYTES = 320 };

typedef struct failure_cause {
    uint64_t count;
    char words[CAUSE_BYTES]; /* Of its first failure. */
} failure_cause;

/* Starts as {0}. Failures at further places are in `count` alone. */
typedef struct failure_counts {
    uint64_t count;
    failure_cause causes[MOST_CAUSES];
} failure_counts;

/* `message` is as a model's errors are: "FILE:LINE:COLUMN: what", and perhaps further lines. */
void failures_add(failure_counts *seen, const model_origin *model, const char *message);
void failures_merge(failure_counts *seen, const failure_counts *more);

/* They are among the last `counted` of `draws` draws. */
void failures_describe(const failure_counts *seen, uint64_t counted, uint64_t draws, text *out);

#endif
