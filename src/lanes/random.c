#include "lanes/random.h"

#include <string.h>

void lane_stream_open(lane_stream *random, simd_level level, stream source) {
    const random_fills *fills = SIMD_PICK(random_fill_table, level);
    random->source = source;
    random->fill = source.purpose == STREAM_NORMALS    ? fills->normals
                   : source.purpose == STREAM_UNIFORMS ? fills->uniforms
                                                       : fills->log_uniforms;
}

void lane_stream_seek(lane_stream *random, uint64_t position) {
    random->source.position = position - position % RANDOM_BATCH;
    if (position % RANDOM_BATCH)
        random->fill(&random->source, random->batch);
    random->source.position = position;
}

void lane_stream_serialise(serialiser *c, lane_stream *random) {
    SERIALISE(c, random->source);
    if (c->from)
        lane_stream_seek(random, random->source.position);
}

void lane_stream_draw(lane_stream *random, lanes *out, size_t count) {
    while (count) {
        size_t index = random->source.position % RANDOM_BATCH;
        size_t taken = count < RANDOM_BATCH - index ? count : RANDOM_BATCH - index;
        if (taken == RANDOM_BATCH) {
            random->fill(&random->source, out);
        } else {
            if (index == 0)
                random->fill(&random->source, random->batch);
            memcpy(out, random->batch + index, taken * sizeof *out);
        }
        random->source.position += taken;
        out += taken;
        count -= taken;
    }
}
