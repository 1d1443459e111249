/* metrolane-mpi. Rank 0 is the plain program. The others wait until it needs a target, make the
 * same one, and evaluate points for it. Only rank 0 reports errors, and only its exit status
 * counts. */
#define _GNU_SOURCE /* sched_getaffinity */
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

#include "../cli.h"
#include "metrolane_mpi.h"

/* With no command, it tells the other ranks that they are not needed. */
typedef struct summons {
    uint64_t command, seed;
} summons;

static MPI_Comm world;
static metro_ranks ranks;
static size_t spare_processors;
static bool has_summoned;

/* Ranks that are not bound to processors of their own share those of the machine. */
static size_t processors_for_each(void) {
    MPI_Comm machine;
    int neighbours = 1;
    MPI_Comm_split_type(world, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    MPI_Comm_size(machine, &neighbours);
    cpu_set_t own, all;
    if (sched_getaffinity(0, sizeof own, &own) != 0)
        CPU_ZERO(&own);
    MPI_Allreduce(&own, &all, sizeof own, MPI_BYTE, MPI_BOR, machine);
    MPI_Comm_free(&machine);
    int share = CPU_COUNT(&all) / neighbours, least = 1;
    share = share < CPU_COUNT(&own) ? share : CPU_COUNT(&own);
    MPI_Allreduce(&share, &least, 1, MPI_INT, MPI_MIN, world);
    return least > 1 ? (size_t)least : 1;
}

static void summon(summons *call) {
    MPI_Bcast(call, sizeof *call, MPI_BYTE, 0, world);
    has_summoned = true;
}

static metro_target *make_and_share(const request *r, metro_error *error) {
    metro_target *target = make_target(r, error);
    if (metro_target_share(target, &ranks, error) == METRO_OK)
        return target;
    metro_target_free(target);
    return NULL;
}

metro_target *make_shared_target(request *r, metro_error *error) {
    summon(&(summons){r->command, r->options.seed});
    r->options.threads = r->options.threads ? r->options.threads : spare_processors;
    return make_and_share(r, error);
}

/* A batch system signals every rank, and rank 0 needs the others while it stops in order. */
static void follow(int argc, char **argv) {
    (void)signal(SIGINT, SIG_IGN);
    (void)signal(SIGTERM, SIG_IGN);
    keeps_complaints = true;
    summons call;
    summon(&call);
    if (!call.command)
        return;
    request r;
    metro_error error = {METRO_ERROR_USAGE, "its command line is not that of rank 0"};
    if (argc > 0 && !parse_request(&r, (command_kind)call.command, argc, argv) &&
        (r.formula || r.file_count)) {
        r.options.seed = call.seed;
        metro_target_free(make_and_share(&r, &error));
    } else {
        (void)metro_target_share(NULL, &ranks, &error);
    }
    if (argc > 0)
        request_free(&r);
}

exit_status run_program(exit_status (*program)(int argc, char **argv), int argc, char **argv) {
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &(int){0});
    world = MPI_COMM_WORLD;
    ranks = metro_ranks_of(&world);
    spare_processors = processors_for_each();
    const char *level = metro_common_simd(&ranks);
    if (level)
        setenv("METROLANE_SIMD", level, 1);
    exit_status status = EXIT_DONE;
    if (ranks.rank)
        follow(argc, argv);
    else
        status = program(argc, argv);
    if (!has_summoned)
        summon(&(summons){0});
    (void)fflush(stdout);
    MPI_Finalize();
    return status;
}
