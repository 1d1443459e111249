#include <sys/random.h>
#include <time.h>
#include <unistd.h>

#include "lanes/stream.h"
#include "metrolane.h"

/* The clock and the process's id are mixed in, in case the system has no entropy to give. */
uint64_t metro_fresh_seed(void) {
    uint64_t entropy = 0;
    struct timespec now;
    if (getentropy(&entropy, sizeof entropy))
        entropy = 0;
    clock_gettime(CLOCK_REALTIME, &now);
    entropy ^= (uint64_t)now.tv_sec << 30 | (uint64_t)now.tv_nsec;
    stream mixer = stream_open(entropy, STREAM_START, (uint32_t)getpid());
    return stream_bits(&mixer) >> 11;
}
