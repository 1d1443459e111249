/* Random numbers for a lane group. Number n of a chain depends only on n, the seed, the purpose and
 * the chain, and its bits are those of the scalar stream with the same three. */
#ifndef METRO_LANES_RANDOM_H
#define METRO_LANES_RANDOM_H

#include "base/serialiser.h"
#include "lanes/lanes.h"
#include "lanes/stream.h"

enum { RANDOM_BATCH = 32 };

/* `source.chain` is the first lane's. `source.position` counts numbers handed out, and is all that
 * a checkpoint needs. */
typedef struct lane_stream {
    lanes batch[RANDOM_BATCH];
    stream source;
    void (*fill)(const stream *source, lanes *batch);
} lane_stream;

/* The purpose is STREAM_NORMALS, STREAM_UNIFORMS (in (0, 1)) or STREAM_LOG_UNIFORMS. */
void lane_stream_open(lane_stream *random, simd_level level, stream source);

/* Makes number `position` the next. */
void lane_stream_seek(lane_stream *random, uint64_t position);

/* The stream must be open already, for the same purpose. */
void lane_stream_serialise(serialiser *c, lane_stream *random);

void lane_stream_draw(lane_stream *random, lanes *out, size_t count);

/* The next number, which lasts until the stream is used again. */
static inline const lanes *lane_stream_next(lane_stream *random) {
    size_t index = random->source.position % RANDOM_BATCH;
    if (index == 0)
        random->fill(&random->source, random->batch);
    random->source.position++;
    return &random->batch[index];
}

/* Each makes the RANDOM_BATCH numbers from `source->position`, a multiple of that, onwards. */
typedef struct random_fills {
    void (*normals)(const stream *source, lanes *batch);
    void (*uniforms)(const stream *source, lanes *batch);
    void (*log_uniforms)(const stream *source, lanes *batch);
} random_fills;

SIMD_DECLARE(random_fills, random_fill_table);

#endif
