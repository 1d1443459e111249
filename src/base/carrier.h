/* State on its way into or out of a checkpoint. One function names each piece of an object's state,
 * and serves for both directions. The bytes mean something only to the build that wrote them. */
#ifndef METRO_BASE_CARRIER_H
#define METRO_BASE_CARRIER_H

#include "base/text.h"

/* With `from` it restores. With `put` it saves. With neither it only counts bytes. */
typedef struct carrier {
    const char *from;
    size_t limit; /* The bytes at `from`. */
    void (*put)(void *sink, const void *bytes, size_t size);
    void *sink;
    size_t size; /* So far. */
    bool failed; /* The bytes do not fit the object. Nothing more is restored. */
} carrier;

void carry(carrier *c, void *bytes, size_t size);

#define CARRY(c, value) carry(c, &(value), sizeof(value))
#define CARRY_ARRAY(c, array, count) carry(c, array, (array) ? (count) * sizeof *(array) : 0)

/* Carries a whole struct but for the members that are named with APART, which must include all its
 * pointers. So a plain member cannot be forgotten. */
#define CARRY_STRUCT(c, whole, ...)                                                                \
    carry_around(c, whole, (whole) + 1, (const carry_gap[]){__VA_ARGS__, {NULL, 0}})
#define APART(member)                                                                              \
    { &(member), sizeof(__typeof__(member)) }

typedef struct carry_gap {
    const void *start;
    size_t size;
} carry_gap;

/* `gaps` is in any order, and ends with one of size 0. */
void carry_around(carrier *c, void *start, const void *end, const carry_gap *gaps);

/* Gives the number that was saved, which must be at most `most`. */
size_t carry_number(carrier *c, size_t number, size_t most);

/* For a size that the restored object must have already. */
void carry_same(carrier *c, size_t size);

void carry_text(carrier *c, text *words);

#endif
