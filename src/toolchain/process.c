#define _GNU_SOURCE /* pipe2, F_SETSIG */
#include "toolchain/process.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/cutoff.h"
#include "metrolane.h"

/* A build that is killed is not cached, so a short time limit could never be met without these. */
static const double LEAST_SECONDS = 1.5, LEAST_SECONDS_IF_INTERRUPTED = 0.5;
enum { POLL_MILLISECONDS = 20, FIRST_PAUSE_MICROSECONDS = 20 };

static _Thread_local cutoff build_cutoff;

void metro_set_build_cutoff(const volatile sig_atomic_t *interrupt, double max_time) {
    build_cutoff = cutoff_after(interrupt, seconds_now(), max_time);
}

/* The host may block or ignore signals that the program needs. */
static int spawn_with(pid_t *id, const posix_spawn_file_actions_t *files, char **argv,
                      char **envp) {
    posix_spawnattr_t attributes;
    int problem = posix_spawnattr_init(&attributes);
    if (problem)
        return problem;
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigaddset(&signals, SIGCHLD);
    sigaddset(&signals, SIGPIPE);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setpgroup(&attributes, 0);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                              POSIX_SPAWN_SETPGROUP);
    problem = posix_spawn(id, argv[0], files, &attributes, argv, envp);
    posix_spawnattr_destroy(&attributes);
    return problem;
}

static int spawn(pid_t *id, char **argv, char **envp, int input, const char *messages) {
    posix_spawn_file_actions_t files;
    int problem = posix_spawn_file_actions_init(&files);
    if (problem)
        return problem;
    if (posix_spawn_file_actions_adddup2(&files, input, STDIN_FILENO) ||
        posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, messages,
                                         O_WRONLY | O_CREAT | O_TRUNC, S_IRUSR | S_IWUSR) ||
        posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO))
        problem = ENOMEM;
    else
        problem = spawn_with(id, &files, argv, envp);
    posix_spawn_file_actions_destroy(&files);
    return problem;
}

/* Nothing is written to the pipe, so its only event is that our end closes, as it does when this
 * process dies. The kernel then sends the chosen signal to the owner of the other end (fcntl(2)).
 */
static void kill_on_hangup(int reading_end, pid_t group) {
#ifdef F_SETSIG
    if (fcntl(reading_end, F_SETOWN, -group) == 0 && fcntl(reading_end, F_SETSIG, SIGKILL) == 0)
        (void)fcntl(reading_end, F_SETFL, O_ASYNC | O_NONBLOCK);
#else
    (void)reading_end, (void)group;
#endif
}

int process_start(process *child, char **argv, char **envp, const char *messages) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) != 0)
        return errno;
    *child = (process){.input = ends[1], .started = seconds_now()};
    int problem = spawn(&child->id, argv, envp, ends[0], messages);
    if (problem)
        close(ends[1]);
    else
        kill_on_hangup(ends[0], child->id);
    close(ends[0]);
    return problem;
}

static process_end look_at_cutoff(const process *child) {
    double seconds = seconds_now() - child->started;
    if (cutoff_is_interrupted() && seconds > LEAST_SECONDS_IF_INTERRUPTED)
        return PROCESS_INTERRUPTED;
    return cutoff_is_due() && seconds > LEAST_SECONDS ? PROCESS_OUT_OF_TIME : PROCESS_ENDED;
}

static process_end look_at_both_cutoffs(const process *child) {
    cutoff of_thread = cutoff_swap(build_cutoff);
    process_end end = look_at_cutoff(child);
    cutoff_swap(of_thread);
    return end ? end : look_at_cutoff(child);
}

/* The pipe loses its last reader just before the program can be waited for. */
process_end process_wait(const process *child, int *outcome) {
    process_end end = PROCESS_ENDED;
    double pause = FIRST_PAUSE_MICROSECONDS;
    while (waitpid(child->id, outcome, WNOHANG) == 0 && !(end = look_at_both_cutoffs(child))) {
        if (poll(&(struct pollfd){.fd = child->input}, 1, POLL_MILLISECONDS) > 0) {
            usleep((useconds_t)pause);
            pause = fmin(2 * pause, 1000.0 * POLL_MILLISECONDS);
        }
    }
    if (end) {
        (void)kill(-child->id, SIGKILL);
        while (waitpid(child->id, outcome, 0) < 0 && errno == EINTR)
            continue;
    }
    close(child->input);
    return end;
}
