/* The one way in which both sides' gradients are timed. It compiles as C and as C++. */
#ifndef METRO_BENCH_STOPWATCH_H
#define METRO_BENCH_STOPWATCH_H

#include <time.h>

static inline double batch_seconds(void (*call)(void *), void *context, long calls) {
    struct timespec start, end;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
    for (long i = 0; i < calls; i++)
        call(context);
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &end);
    return (double)(end.tv_sec - start.tv_sec) + 1e-9 * (double)(end.tv_nsec - start.tv_nsec);
}

/* Processor time for one call, in the fastest of 25 batches of at least 5 ms. */
static inline double seconds_per_call(void (*call)(void *), void *context) {
    long calls = 1;
    double best = batch_seconds(call, context, calls);
    while (best < 0.005) {
        calls *= 2;
        best = batch_seconds(call, context, calls);
    }
    for (int batch = 1; batch < 25; batch++) {
        double seconds = batch_seconds(call, context, calls);
        best = seconds < best ? seconds : best;
    }
    return best / (double)calls;
}

#endif
