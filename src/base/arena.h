/* Many allocations that are freed together. */
#ifndef METRO_BASE_ARENA_H
#define METRO_BASE_ARENA_H

#include <setjmp.h>
#include <stddef.h>

#include "base/error.h"

/* Starts as {0}. When memory runs out, an arena jumps to `escape` with METRO_ERROR_MEMORY if that
 * is set, and returns NULL if not. */
typedef struct arena {
    struct arena_chunk *chunks;
    char *next;
    size_t room, total;
    jmp_buf *escape;
} arena;

/* Zeroed, and aligned to 16 bytes. */
void *arena_alloc(arena *pool, size_t count, size_t size);
void *arena_copy(arena *pool, const void *source, size_t size);
char *arena_string(arena *pool, const char *chars, size_t length);
char *arena_format(arena *pool, const char *format, ...) PRINTF_LIKE(2, 3);
void arena_free(arena *pool);

#define ARENA_NEW(pool, type) ((type *)arena_alloc(pool, 1, sizeof(type)))
#define ARENA_ARRAY(pool, type, count) ((type *)arena_alloc(pool, (size_t)(count), sizeof(type)))

/* A growing array in an arena that has an `escape`. Starts as {0}. */
#define LIST(type)                                                                                 \
    struct {                                                                                       \
        type *at;                                                                                  \
        int count;                                                                                 \
    }

/* `item` is evaluated first, so computing it may itself push to the list. */
#define LIST_PUSH(pool, list, item)                                                                \
    do {                                                                                           \
        __typeof__(*(list).at) pushed_ = (item);                                                   \
        (list).at = arena_grow(pool, (list).at, (list).count, sizeof(__typeof__(pushed_)));        \
        (list).at[(list).count++] = pushed_;                                                       \
    } while (0)

/* Returns `items`, or a larger copy, with room for item number `count`. */
void *arena_grow(arena *pool, void *items, int count, size_t size);

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

#endif
