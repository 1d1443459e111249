#include "stats/draws.h"

#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

enum { WINDOW_BYTES = 4 << 20, LEAST_WINDOWS = 8 };

/* The pages stay in the system's cache, and come back if they are read again. */
void draws_let_go(draws_view draws, size_t draw) {
    size_t draw_bytes = draws.chains * draws.columns * sizeof(double);
    size_t window = WINDOW_BYTES / draw_bytes + 1;
    if (draw % window || draws.draws * draw_bytes < (size_t)LEAST_WINDOWS * WINDOW_BYTES)
        return;
    size_t end = draw ? draw : draws.draws, first = end > 2 * window ? end - 2 * window : 0;
    char *start = (char *)draws.values + first * draw_bytes;
    size_t lead = (uintptr_t)start % (size_t)sysconf(_SC_PAGESIZE);
    (void)madvise(start - lead, lead + (end - first) * draw_bytes, MADV_DONTNEED);
}
