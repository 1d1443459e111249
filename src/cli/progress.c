#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "cli.h"

#define ERASE_LINE "\r\033[K"

static const char FULL_BAR[] = "########################";
static const double QUIET_SECONDS = 0.1; /* Most runs end sooner, and need no bar. */

static double started;
static bool drawn; /* Guarded by the lock on stderr, since a model may print from any thread. */

/* A line that wrapped could not be erased. */
static int terminal_room(void) {
    struct winsize size;
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col - 1 : 79;
}

static bool draw_progress(const metro_progress *progress, void *user) {
    (void)user;
    double seconds = clock_seconds() - started;
    if (seconds < QUIET_SECONDS || progress->phase == METRO_PHASE_DONE)
        return true;
    bool warming = progress->phase == METRO_PHASE_WARMUP;
    double fraction = fmin(fmax(progress->fraction, 0), 1);
    int width = (int)strlen(FULL_BAR);
    char detail[64], line[160];
    if (warming)
        (void)snprintf(detail, sizeof detail, "%" PRIu64 " iterations", progress->iterations);
    else if (isnan(progress->ess))
        (void)snprintf(detail, sizeof detail, "%zu draws", progress->draws);
    else
        (void)snprintf(detail, sizeof detail, "%zu draws, ESS %.0f", progress->draws,
                       progress->ess);
    (void)snprintf(line, sizeof line, "%-8s [%-*.*s] %3.0f%%  %s, %.0f s",
                   warming ? "warm-up" : "sampling", width, (int)(fraction * width), FULL_BAR,
                   floor(100 * fraction), detail, seconds);
    flockfile(stderr);
    (void)fprintf(stderr, ERASE_LINE "%.*s", terminal_room(), line);
    drawn = true;
    funlockfile(stderr);
    return true;
}

void show_progress_if_terminal(metro_options *options) {
    const char *terminal = getenv("TERM");
    if (isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0)) {
        options->on_progress = draw_progress;
        started = clock_seconds();
    }
}

void erase_progress(void) {
    if (drawn)
        (void)fputs(ERASE_LINE, stderr);
    drawn = false;
}

void print_model_lines(const char *lines, void *user) {
    (void)user;
    flockfile(stderr);
    erase_progress();
    print_safely(stderr, lines);
    funlockfile(stderr);
}
