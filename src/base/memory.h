#ifndef METRO_BASE_MEMORY_H
#define METRO_BASE_MEMORY_H

#include <stddef.h>

/* In bytes: the machine's, or the cap on this process's address space if that is less. */
size_t memory_size(void);

#endif
