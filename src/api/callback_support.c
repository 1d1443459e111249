/* What the user's callbacks may call. */
#include "target/extras.h"

double metro_random_uniform(metro_random *random) {
    return stream_uniform(&random->source);
}

double metro_random_normal(metro_random *random) {
    return stream_normal(&random->source);
}

/* Bits from the incomplete last cycle of remainders are drawn again, so there is no bias. */
size_t metro_random_index(metro_random *random, size_t count) {
    if (count < 2)
        return 0;
    uint64_t bits, index;
    do {
        bits = stream_bits(&random->source);
        index = bits % count;
    } while (bits - index > UINT64_MAX - (count - 1));
    return index;
}
