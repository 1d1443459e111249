#define _GNU_SOURCE /* NOLINT: for sched_getaffinity. */
#include "base/pool.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/cutoff.h"
#include "base/stack.h"

/* About 100 us: what waking a thread can take. */
enum { YIELDS_BEFORE_SLEEP = 300 };
enum { THREAD_STACK_BYTES = 8 << 20 }; /* The default can be too little for a recursive model. */

struct thread_pool {
    pthread_mutex_t lock; /* Guards all that follows but the threads. */
    pthread_cond_t work_posted, work_done;
    pool_task *task;
    void *context;
    size_t count, claimed, finished;
    atomic_size_t posts, rounds_done; /* A stop counts as a post. Read without the lock too. */
    size_t workers_named;
    bool stopping;
    cutoff inherited; /* That of the thread which started the pool. */
    size_t thread_count;
    pthread_t threads[];
};

size_t processor_count(void) {
#ifdef __linux__
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return (size_t)CPU_COUNT(&allowed);
#endif
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 1 ? (size_t)online : 1;
}

/* This and the next are called and left with the lock held. */
static void await_change(thread_pool *pool, const atomic_size_t *counter, size_t from,
                         pthread_cond_t *signal) {
    pthread_mutex_unlock(&pool->lock);
    for (int k = 0; k < YIELDS_BEFORE_SLEEP && *counter == from; k++)
        sched_yield();
    pthread_mutex_lock(&pool->lock);
    while (*counter == from)
        pthread_cond_wait(signal, &pool->lock);
}

static void run_unclaimed(thread_pool *pool, size_t worker) {
    while (pool->claimed < pool->count) {
        size_t index = pool->claimed++;
        pthread_mutex_unlock(&pool->lock);
        pool->task(pool->context, index, worker);
        pthread_mutex_lock(&pool->lock);
        if (++pool->finished == pool->count) {
            pool->rounds_done++;
            pthread_cond_signal(&pool->work_done);
        }
    }
}

static void *serve(void *argument) {
    thread_pool *pool = argument;
    cutoff_swap(pool->inherited);
    pthread_mutex_lock(&pool->lock);
    size_t worker = ++pool->workers_named;
    for (run_unclaimed(pool, worker); !pool->stopping; run_unclaimed(pool, worker))
        await_change(pool, &pool->posts, pool->posts, &pool->work_posted);
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

thread_pool *pool_start(size_t workers) {
    thread_pool *pool = calloc(1, sizeof *pool + workers * sizeof(pthread_t));
    if (!pool)
        return NULL;
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->work_posted, NULL);
    pthread_cond_init(&pool->work_done, NULL);
    pool->inherited = cutoff_now();
    while (pool->thread_count + 1 < workers &&
           thread_start(&pool->threads[pool->thread_count], THREAD_STACK_BYTES, serve, pool))
        pool->thread_count++;
    return pool;
}

void pool_stop(thread_pool *pool) {
    if (!pool)
        return;
    pthread_mutex_lock(&pool->lock);
    pool->stopping = true;
    pool->posts++;
    pthread_cond_broadcast(&pool->work_posted);
    pthread_mutex_unlock(&pool->lock);
    for (size_t i = 0; i < pool->thread_count; i++)
        pthread_join(pool->threads[i], NULL);
    pthread_cond_destroy(&pool->work_done);
    pthread_cond_destroy(&pool->work_posted);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}

void pool_run(thread_pool *pool, pool_task *task, void *context, size_t count) {
    if (!pool) {
        for (size_t index = 0; index < count; index++)
            task(context, index, 0);
        return;
    }
    pthread_mutex_lock(&pool->lock);
    pool->task = task;
    pool->context = context;
    pool->count = count;
    pool->claimed = pool->finished = 0;
    pool->posts++;
    pthread_cond_broadcast(&pool->work_posted);
    run_unclaimed(pool, 0);
    if (pool->finished < count)
        await_change(pool, &pool->rounds_done, pool->rounds_done, &pool->work_done);
    pthread_mutex_unlock(&pool->lock);
}
