/* A program that runs in a process group of its own, which ends with the host, however that ends.
 */
#ifndef METRO_TOOLCHAIN_PROCESS_H
#define METRO_TOOLCHAIN_PROCESS_H

#include <sys/types.h>

typedef struct process {
    pid_t id;
    int input; /* Our end of the pipe that is its standard input. */
    double started;
} process;

/* Its output and errors go to the file `messages`. Returns an errno. */
int process_start(process *child, char **argv, char **envp, const char *messages);

typedef enum process_end { PROCESS_ENDED, PROCESS_INTERRUPTED, PROCESS_OUT_OF_TIME } process_end;

/* Waits, and gives the status as waitpid does. It kills the whole group at this thread's cutoff, or
 * at that of metro_set_build_cutoff. */
process_end process_wait(const process *child, int *outcome);

#endif
