/* Tells a point that the model rules out from one where arithmetic failed. */
#include <math.h>

#include "ir/program/host.h"

/* The first real that a check shows is what it judges, and any later values are its limits, which
 * may well be infinite. A value that fails by lying exactly on a limit was rounded onto it; the
 * limits that go unshown are 0 and 1. */
static bool shows_lost_value(const fault_record *fault) {
    const unsigned compared = fault->site->compared, limits = compared & (compared - 1);
    if (!compared)
        return false;
    const double judged = fault->values[__builtin_ctz(compared)];
    for (unsigned rest = limits; rest; rest &= rest - 1) {
        const double limit = fault->values[__builtin_ctz(rest)];
        if (isnan(limit) || limit == judged)
            return true;
    }
    return !isfinite(judged) || (!limits && (judged == 0 || judged == 1));
}

bool is_failed_computation(const fault_record *fault) {
    const fault_meaning meaning = fault->site->meaning;
    return meaning == FAULT_OF_ARITHMETIC ||
           (meaning == FAULT_OF_DOMAIN && shows_lost_value(fault));
}
