#include "base/carrier.h"

#include <string.h>

void carry(carrier *c, void *bytes, size_t size) {
    c->failed |= c->from && size > c->limit - c->size;
    if (c->failed || !size)
        return;
    if (c->from)
        memcpy(bytes, c->from + c->size, size);
    else if (c->put)
        c->put(c->sink, bytes, size);
    c->size += size;
}

void carry_around(carrier *c, void *start, const void *end, const carry_gap *gaps) {
    for (char *at = start; at < (const char *)end;) {
        carry_gap next = {end, 0};
        for (const carry_gap *gap = gaps; gap->size; gap++) {
            if ((const char *)gap->start >= at && gap->start < next.start)
                next = *gap;
        }
        size_t length = (size_t)((const char *)next.start - at);
        carry(c, at, length);
        at += length + next.size;
    }
}

size_t carry_number(carrier *c, size_t number, size_t most) {
    size_t saved = number;
    CARRY(c, saved);
    c->failed |= saved > most;
    return c->failed ? number : saved;
}

void carry_same(carrier *c, size_t size) {
    if (carry_number(c, size, SIZE_MAX) != size)
        c->failed = true;
}

void carry_text(carrier *c, text *words) {
    size_t length = carry_number(c, words->length, SIZE_MAX);
    if (!c->from) {
        carry(c, words->chars, length);
    } else if (!(c->failed |= length > c->limit - c->size)) {
        words->length = 0;
        text_append(words, c->from + c->size, length);
        c->size += length;
    }
}
