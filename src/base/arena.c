#include "base/arena.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"

/* AddressSanitizer sees only whole chunks, so under it each allocation is followed by a gap that it
 * guards. */
#if defined(METRO_SANITIZE) && __has_include(<sanitizer/asan_interface.h>)
#include <sanitizer/asan_interface.h>
enum { GAP_BYTES = 16 };
#else
#define ASAN_POISON_MEMORY_REGION(start, size) ((void)(start), (void)(size))
enum { GAP_BYTES = 0 };
#endif

enum { ALIGNMENT = 16, FIRST_LIST_CAPACITY = 4 };

/* Chunks grow from the first to the second, since a program may hold many small arenas. */
enum { FIRST_CHUNK_BYTES = 2048, CHUNK_BYTES = 64 * 1024 };

struct arena_chunk {
    struct arena_chunk *previous;
    _Alignas(ALIGNMENT) char bytes[];
};

static void *out_of_memory(arena *pool) {
    if (pool->escape)
        longjmp(*pool->escape, METRO_ERROR_MEMORY);
    return NULL;
}

static char *new_chunk(arena *pool, size_t bytes) {
    struct arena_chunk *chunk = calloc(1, sizeof *chunk + bytes);
    if (!chunk)
        return out_of_memory(pool);
    chunk->previous = pool->chunks;
    pool->chunks = chunk;
    pool->total += bytes;
    return chunk->bytes;
}

void *arena_alloc(arena *pool, size_t count, size_t size) {
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX / 2)
        return out_of_memory(pool);
    const size_t wanted = bytes;
    if (bytes > CHUNK_BYTES / 4)
        return new_chunk(pool, bytes);
    bytes = bytes ? (bytes + GAP_BYTES + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT : ALIGNMENT;
    if (bytes > pool->room) {
        size_t room = FIRST_CHUNK_BYTES;
        while (room < CHUNK_BYTES && room < pool->total + bytes)
            room *= 2;
        char *fresh = new_chunk(pool, room);
        if (!fresh)
            return NULL;
        pool->next = fresh;
        pool->room = room;
    }
    char *result = pool->next;
    ASAN_POISON_MEMORY_REGION(result + wanted, bytes - wanted);
    pool->next += bytes;
    pool->room -= bytes;
    return result;
}

static void *copy_into_larger(arena *pool, const void *source, size_t size, size_t capacity) {
    void *copy = arena_alloc(pool, capacity, 1);
    return copy && size ? memcpy(copy, source, size) : copy;
}

void *arena_copy(arena *pool, const void *source, size_t size) {
    return copy_into_larger(pool, source, size, size);
}

char *arena_string(arena *pool, const char *chars, size_t length) {
    return copy_into_larger(pool, chars, length, length + 1);
}

char *arena_format(arena *pool, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t size = format_list(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *chars = arena_alloc(pool, size, 1);
    if (chars) {
        va_start(arguments, format);
        format_list(chars, size, format, arguments);
        va_end(arguments);
    }
    return chars;
}

/* Capacities are powers of two, so the count alone tells when a list is full. */
void *arena_grow(arena *pool, void *items, int count, size_t size) {
    if (items && (count < FIRST_LIST_CAPACITY || (count & (count - 1))))
        return items;
    size_t capacity = count < FIRST_LIST_CAPACITY ? FIRST_LIST_CAPACITY : 2 * (size_t)count;
    return copy_into_larger(pool, items, items ? (size_t)count * size : 0, capacity * size);
}

void arena_free(arena *pool) {
    while (pool->chunks) {
        struct arena_chunk *previous = pool->chunks->previous;
        free(pool->chunks);
        pool->chunks = previous;
    }
    *pool = (arena){0};
}
