#include "io/json/memory.h"

#include <string.h>

typedef struct block {
    size_t size;
    _Alignas(16) char bytes[];
} block;

static void *allocate(void *pool, size_t size) {
    block *fresh = arena_alloc(pool, 1, sizeof *fresh + size);
    fresh->size = size;
    return fresh->bytes;
}

static void *reallocate(void *pool, void *bytes, size_t size) {
    size_t old = bytes ? ((const block *)bytes - 1)->size : 0;
    void *fresh = allocate(pool, size);
    return old ? memcpy(fresh, bytes, old < size ? old : size) : fresh;
}

static void leave_to_arena(void *pool, void *bytes) {
    (void)pool, (void)bytes;
}

yajl_alloc_funcs json_allocator(arena *pool) {
    return (yajl_alloc_funcs){allocate, reallocate, leave_to_arena, pool};
}
