#include "base/serialiser.h"

#include <string.h>

void serialise(serialiser *c, void *bytes, size_t size) {
    c->failed |= c->from && size > c->limit - c->size;
    if (c->failed || !size)
        return;
    if (c->from)
        memcpy(bytes, c->from + c->size, size);
    else if (c->put)
        c->put(c->sink, bytes, size);
    c->size += size;
}

void serialise_around(serialiser *c, void *start, const void *end, const serialise_gap *gaps) {
    for (char *at = start; at < (const char *)end;) {
        serialise_gap next = {end, 0};
        for (const serialise_gap *gap = gaps; gap->size; gap++) {
            if ((const char *)gap->start >= at && gap->start < next.start)
                next = *gap;
        }
        size_t length = (size_t)((const char *)next.start - at);
        serialise(c, at, length);
        at += length + next.size;
    }
}

size_t serialise_number(serialiser *c, size_t number, size_t most) {
    size_t saved = number;
    SERIALISE(c, saved);
    c->failed |= saved > most;
    return c->failed ? number : saved;
}

void serialise_same(serialiser *c, size_t size) {
    if (serialise_number(c, size, SIZE_MAX) != size)
        c->failed = true;
}

void serialise_text(serialiser *c, text *words) {
    size_t length = serialise_number(c, words->length, SIZE_MAX);
    if (!c->from) {
        serialise(c, words->chars, length);
    } else if (!(c->failed |= length > c->limit - c->size)) {
        words->length = 0;
        text_append(words, c->from + c->size, length);
        c->size += length;
    }
}
