/* For a model with no parameters, whose generated quantities are all that changes. */
#include "kernels/kernel.h"

static metro_status advance(group *chains, const move *self) {
    record_of_move(chains, self)->met.accepted = chains->live;
    return METRO_OK;
}

const kernel fixed_kernel = {.name = "fixed_param", .advance = advance};
