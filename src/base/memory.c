#include "base/memory.h"

#include <sys/resource.h>
#include <unistd.h>

size_t memory_size(void) {
    size_t size = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    struct rlimit cap;
    return getrlimit(RLIMIT_AS, &cap) == 0 && cap.rlim_cur < size ? cap.rlim_cur : size;
}
