/* The plain program is one process. mpi/together.c takes this file's place in metrolane-mpi. */
#include "cli.h"

exit_status run_program(exit_status (*program)(int argc, char **argv), int argc, char **argv) {
    return program(argc, argv);
}

metro_target *make_shared_target(request *r, metro_error *error) {
    return make_target(r, error);
}
