/* yajl uses what it allocates unchecked, so it gets an arena that jumps when memory runs out. */
#ifndef METRO_IO_JSON_MEMORY_H
#define METRO_IO_JSON_MEMORY_H

#include <yajl/yajl_common.h>

#include "base/arena.h"

/* `pool` must have an `escape` whenever yajl may allocate. Freeing it frees all of yajl's. */
yajl_alloc_funcs json_allocator(arena *pool);

#endif
