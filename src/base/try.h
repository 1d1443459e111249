#ifndef METRO_BASE_TRY_H
#define METRO_BASE_TRY_H

#include "metrolane.h"

/* Returns from the calling function with the status of `call`, unless that is METRO_OK. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        metro_status tried_ = (call);                                                              \
        if (tried_)                                                                                \
            return tried_;                                                                         \
    } while (0)

#endif
