/* Shares a target's evaluations among the ranks of an MPI communicator. The library itself links no
 * MPI, so this works with any. */
#ifndef METROLANE_MPI_H
#define METROLANE_MPI_H

#include <mpi.h>
#include <sys/select.h>

#include "metrolane.h"

/* Nothing else may use this tag on the communicator. */
#define METRO_MPI_TAG 19532

/* MPI counts in ints. */
#define METRO_MPI_MOST_BYTES ((size_t)1 << 30)

/* MPI's own wait spins, and would take a processor from a rank that has work. After 20 us this
 * sleeps, each time for a 32nd of the wait so far, and at most a millisecond. */
static inline void metro_mpi_wait(MPI_Request *pending) {
    double start = MPI_Wtime();
    for (int done = 0; MPI_Test(pending, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !done;) {
        double waited = 1e6 * (MPI_Wtime() - start);
        struct timeval pause = {0, waited < 32000 ? 1 + (int)waited / 32 : 1000};
        if (waited > 20)
            select(0, NULL, NULL, NULL, &pause);
    }
}

static inline void metro_mpi_send(int to, const void *bytes, size_t size, void *communicator) {
    for (size_t done = 0, part; done < size; done += part) {
        MPI_Request pending;
        part = size - done < METRO_MPI_MOST_BYTES ? size - done : METRO_MPI_MOST_BYTES;
        MPI_Isend((const char *)bytes + done, (int)part, MPI_BYTE, to, METRO_MPI_TAG,
                  *(MPI_Comm *)communicator, &pending);
        metro_mpi_wait(&pending);
    }
}

static inline void metro_mpi_receive(int from, void *bytes, size_t size, void *communicator) {
    for (size_t done = 0, part; done < size; done += part) {
        MPI_Request pending;
        part = size - done < METRO_MPI_MOST_BYTES ? size - done : METRO_MPI_MOST_BYTES;
        MPI_Irecv((char *)bytes + done, (int)part, MPI_BYTE, from, METRO_MPI_TAG,
                  *(MPI_Comm *)communicator, &pending);
        metro_mpi_wait(&pending);
    }
}

/* For metro_target_share. `communicator` must outlast the target, and keep MPI's default of ending
 * the job when a message fails. */
static inline metro_ranks metro_ranks_of(MPI_Comm *communicator) {
    metro_ranks ranks = {0, 0, metro_mpi_send, metro_mpi_receive, communicator};
    MPI_Comm_rank(*communicator, &ranks.rank);
    MPI_Comm_size(*communicator, &ranks.count);
    return ranks;
}

#endif
