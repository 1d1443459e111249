/* A small run spends a sixth of its time on page faults, which one huge page all but removes. The
 * heap belongs to the host, so the program asks for this and the library does not. */
#include <stdlib.h>
#include <sys/mman.h>

#include "cli.h"

#if defined(__GLIBC__) && defined(MADV_HUGEPAGE)
#include <malloc.h>

enum { HUGE_PAGE = 2 << 20, HEAP = 8 * HUGE_PAGE };

static void *volatile small_pages; /* Kept, so that later blocks come after it. */

void prepare_heap(void) {
    if (!mallopt(M_MMAP_THRESHOLD, HEAP + HUGE_PAGE) || !mallopt(M_TRIM_THRESHOLD, 2 * HEAP))
        return;
    char *block = malloc(HEAP);
    if (!block)
        return;
    size_t lead = HUGE_PAGE - (uintptr_t)block % HUGE_PAGE;
    (void)madvise(block + lead, HEAP - HUGE_PAGE, MADV_HUGEPAGE);
    small_pages = realloc(block, lead + 1);
}
#else
void prepare_heap(void) {}
#endif
