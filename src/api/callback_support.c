/* What the user's callbacks may call. */
#include "target/data.h"
#include "target/extras.h"

double metro_random_uniform(metro_random *random) {
    return stream_uniform(&random->source);
}

double metro_random_normal(metro_random *random) {
    return stream_normal(&random->source);
}

/* Bits from the incomplete last cycle of remainders are drawn again, so there is no bias. */
size_t metro_random_index(metro_random *random, size_t count) {
    if (count < 2)
        return 0;
    uint64_t bits, index;
    do {
        bits = stream_bits(&random->source);
        index = bits % count;
    } while (bits - index > UINT64_MAX - (count - 1));
    return index;
}

metro_status metro_data_get(const metro_data *data, const char *name, metro_array *array,
                            metro_error *error) {
    const data_variable *variable = data_find(data, name);
    if (!variable)
        return fail(error, METRO_ERROR_DATA, "the data have no variable '%s'", name);
    if (variable->fault)
        return fail(error, METRO_ERROR_DATA, "%s", variable->fault);
    *array = (metro_array){.values = variable->values,
                           .count = variable->count,
                           .rank = variable->rank,
                           .shape = variable->shape};
    return METRO_OK;
}
