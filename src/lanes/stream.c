#include "lanes/stream.h"

#include <Random123/philox.h>
#include <math.h>

stream stream_open(uint64_t seed, stream_purpose purpose, uint32_t chain) {
    return (stream){.seed = seed, .purpose = purpose, .chain = chain};
}

uint64_t stream_bits(stream *source) {
    uint64_t block = source->position / 2;
    if (source->position++ % 2)
        return source->spare;
    philox4x32_ctr_t counter = {
        {(uint32_t)block, (uint32_t)(block >> 32), source->chain, source->purpose}};
    philox4x32_key_t key = {{(uint32_t)source->seed, (uint32_t)(source->seed >> 32)}};
    philox4x32_ctr_t words = philox4x32(counter, key);
    source->spare = (uint64_t)words.v[3] << 32 | words.v[2];
    return (uint64_t)words.v[1] << 32 | words.v[0];
}

double stream_uniform(stream *source) {
    return ((double)(stream_bits(source) >> 12) + 0.5) * 0x1p-52;
}

/* Box and Muller (1958). */
double stream_normal(stream *source) {
    double radius = sqrt(-2 * log(stream_uniform(source)));
    return radius * cos(2 * M_PI * stream_uniform(source));
}
