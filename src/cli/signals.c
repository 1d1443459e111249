/* Ctrl-C and SIGTERM. */
#include <signal.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

#include "cli.h"

static volatile sig_atomic_t deferred, interrupted;

/* Tools often send a signal twice at once, so only a later one gives up on stopping in order. */
static void on_interrupt(int signal_number) {
    (void)signal_number;
    static _Atomic double first; /* The handler may run on several threads at once. */
    double now = clock_seconds(), earlier = 0;
    bool is_first = atomic_compare_exchange_strong(&first, &earlier, now);
    if (!deferred || (!is_first && now - earlier > 1))
        _exit(EXIT_INTERRUPTED);
    __atomic_store_n(&interrupted, 1, __ATOMIC_RELAXED);
}

void handle_signals(void) {
    struct sigaction action = {.sa_handler = on_interrupt, .sa_flags = SA_RESTART};
    sigfillset(&action.sa_mask);
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    action.sa_handler = SIG_IGN; /* A file-size limit then gives an error that can be reported. */
    sigaction(SIGXFSZ, &action, NULL);
}

const volatile sig_atomic_t *defer_interrupts(void) {
    deferred = 1;
    return &interrupted;
}

double clock_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}
