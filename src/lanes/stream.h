/* A counter-based stream of scalar random numbers: Philox 4x32-10 (Salmon et al. 2011). */
#ifndef METRO_LANES_STREAM_H
#define METRO_LANES_STREAM_H

#include <stdint.h>

/* Streams that differ in seed, purpose or chain are independent. */
typedef enum stream_purpose {
    STREAM_KERNEL,
    STREAM_START,
    STREAM_TRANSFORMED_DATA,
    STREAM_GENERATED_QUANTITIES,
    STREAM_NORMALS,
    STREAM_UNIFORMS,
    STREAM_LOG_UNIFORMS,
    STREAM_SHARED,
    STREAM_PROBES,
    STREAM_TREE_MOMENTA,
    STREAM_TREE_CHOICES
} stream_purpose;

typedef struct stream {
    uint64_t seed;
    uint32_t purpose, chain;
    uint64_t position; /* Uniforms drawn so far. A copy of the struct replays the stream. */
    uint64_t spare;    /* The second half of the latest block. */
} stream;

stream stream_open(uint64_t seed, stream_purpose purpose, uint32_t chain);
uint64_t stream_bits(stream *source);
double stream_uniform(stream *source); /* In (0, 1). */
double stream_normal(stream *source);

#endif
