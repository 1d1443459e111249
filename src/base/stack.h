/* Room on the stack, whatever thread a host calls us from. */
#ifndef METRO_BASE_STACK_H
#define METRO_BASE_STACK_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

bool thread_start(pthread_t *thread, size_t stack_bytes, void *(*run)(void *), void *argument);

/* Calls `job` on this thread if that has so many bytes of stack left, and else on a new one. False,
 * having called nothing, if that cannot start. */
bool call_with_stack(size_t bytes, void (*job)(void *), void *argument);

#endif
