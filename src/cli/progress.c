/* The progress bar. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "cli.h"

#define ERASE_LINE "\r\033[K"

enum { WIDEST_BAR = 24, NARROWEST_BAR = 6, USUAL_DETAIL = 42 };
static const double QUIET_SECONDS = 0.1; /* Most runs end sooner, and need no bar. */
static const double SECONDS_TO_JUDGE = 0.3;

static double started, time_limit;
static bool drawn; /* Guarded by the lock on stderr, since a model may print from any thread. */

/* The first report of this phase, which in a resumed run is not its start. */
static struct {
    metro_phase phase;
    double seconds, steps;
} first = {.phase = METRO_PHASE_DONE};

/* The goal moves as ESS is measured, so the pace is taken from steps and not from the fraction. */
static double seconds_left(const metro_progress *progress, double seconds) {
    bool is_warming = progress->phase == METRO_PHASE_WARMUP;
    double steps = is_warming ? (double)progress->iterations : (double)progress->draws;
    if (first.phase != progress->phase) {
        first.phase = progress->phase;
        first.seconds = seconds;
        first.steps = steps;
    }
    if (seconds - first.seconds < SECONDS_TO_JUDGE || steps <= first.steps ||
        progress->fraction <= 0)
        return NAN;
    double pace = (seconds - first.seconds) / (steps - first.steps);
    double left = pace * steps * (1 / progress->fraction - 1);
    return time_limit > 0 ? fmin(left, fmax(time_limit - seconds, 0)) : left;
}

static void spell_detail(char *out, size_t size, const metro_progress *progress, double left) {
    char ess[32] = "", time[48] = "";
    bool is_warming = progress->phase == METRO_PHASE_WARMUP;
    if (!is_warming && !isnan(progress->ess))
        (void)snprintf(ess, sizeof ess, "ESS %.0f, ", progress->ess);
    else if (!is_warming && progress->likely_ess >= 1 && isfinite(progress->likely_ess))
        (void)snprintf(ess, sizeof ess, "ESS ~%.0f, ", progress->likely_ess);
    if (!isnan(left)) {
        double unit = left > 7200 ? 3600 : left > 120 ? 60 : 1;
        (void)snprintf(time, sizeof time, "%.0f %s left, ", ceil(left / unit),
                       unit > 60  ? "h"
                       : unit > 1 ? "min"
                                  : "s");
    }
    (void)snprintf(out, size, "%s%s%" PRIu64 " %s", ess, time,
                   is_warming ? progress->iterations : progress->draws,
                   is_warming ? "iterations" : "draws");
}

static void spell_bar(char *out, int width, double fraction) {
    const char *full = wants_ascii() ? "#" : "\u2588", *empty = wants_ascii() ? "-" : "\u2591";
    *out = '\0';
    for (int i = 0; i < width; i++)
        out = stpcpy(out, i < (int)(fraction * width) ? full : empty);
}

static bool print_warning(const metro_progress *progress, void *user) {
    if (*progress->warning) {
        print_model_lines(progress->warning, user);
        print_model_lines(" Name the variables that you need with --keep.\n", user);
    }
    return true;
}

/* A line that wrapped could not be erased, so it loses its bar and then its end. */
static bool draw_progress(const metro_progress *progress, void *user) {
    print_warning(progress, user);
    double seconds = clock_seconds() - started, left = seconds_left(progress, seconds);
    if (seconds < QUIET_SECONDS || progress->phase == METRO_PHASE_DONE)
        return true;
    double fraction = fmin(fmax(progress->fraction, 0), 1);
    char head[32], detail[128], bar[3 * WIDEST_BAR + 1];
    int room = (int)terminal_width(stderr) - 1;
    int used = snprintf(head, sizeof head, "%-8s %3.0f%% ",
                        progress->phase == METRO_PHASE_WARMUP ? "warm-up" : "sampling",
                        floor(100 * fraction));
    int width = (int)fmin(room - used - USUAL_DETAIL, WIDEST_BAR);
    width = width < NARROWEST_BAR ? 0 : width;
    spell_bar(bar, width, fraction);
    spell_detail(detail, sizeof detail, progress, left);
    flockfile(stderr);
    (void)fprintf(stderr, ERASE_LINE "%.*s%s%s%.*s", room, head, bar, width ? " " : "",
                  (int)fmax(room - used - width - (width > 0), 0), detail);
    drawn = true;
    funlockfile(stderr);
    return true;
}

void show_progress(metro_options *options, bool quiet) {
    options->on_progress = print_warning;
    if (!quiet && is_terminal(stderr)) {
        options->on_progress = draw_progress;
        started = clock_seconds();
        time_limit = options->max_time;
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
