/* State on its way into or out of a checkpoint. One function names each piece of an object's state,
 * and serves for both directions. The bytes mean something only to the build that wrote them. */
#ifndef METRO_BASE_SERIALISER_H
#define METRO_BASE_SERIALISER_H

#include "base/text.h"

/* With `from` it restores. With `put` it saves. With neither it only counts bytes. */
typedef struct serialiser {
    const char *from;
    size_t limit; /* The bytes at `from`. */
    void (*put)(void *sink, const void *bytes, size_t size);
    void *sink;
    size_t size;        /* So far. */
    bool failed;        /* The bytes do not fit the object. Nothing more is restored. */
    bool lacked_memory; /* That is why it failed. */
} serialiser;

void serialise(serialiser *c, void *bytes, size_t size);

#define SERIALISE(c, value) serialise(c, &(value), sizeof(value))
#define SERIALISE_ARRAY(c, array, count)                                                           \
    serialise(c, array, (array) ? (count) * sizeof *(array) : 0)

/* Carries a whole struct but for the members that are named with EXCEPT, which must include all its
 * pointers. So a plain member cannot be forgotten. */
#define SERIALISE_STRUCT(c, whole, ...)                                                            \
    serialise_around(c, whole, (whole) + 1, (const serialise_gap[]){__VA_ARGS__, {NULL, 0}})
#define EXCEPT(member)                                                                             \
    { &(member), sizeof(__typeof__(member)) }

typedef struct serialise_gap {
    const void *start;
    size_t size;
} serialise_gap;

/* `gaps` is in any order, and ends with one of size 0. */
void serialise_around(serialiser *c, void *start, const void *end, const serialise_gap *gaps);

/* Gives the number that was saved, which must be at most `most`. */
size_t serialise_number(serialiser *c, size_t number, size_t most);

/* For a size that the restored object must have already. */
void serialise_same(serialiser *c, size_t size);

void serialise_text(serialiser *c, text *words);

#endif
