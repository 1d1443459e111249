#include "base/arguments.h"

#include <string.h>

#include "base/error.h"

metro_status check_given(const char *function, const char *names, const void *const *pointers,
                         metro_error *error) {
    for (; *names; pointers++) {
        size_t length = strcspn(names, ",");
        if (!*pointers)
            return fail(error, METRO_ERROR_USAGE, "%s: %.*s is NULL", function, (int)length, names);
        names += length + strspn(names + length, ", ");
    }
    return METRO_OK;
}

metro_status check_texts(const char *function, const char *name, const char *const *texts,
                         size_t count, metro_error *error) {
    for (size_t i = 0; i < count; i++) {
        if (!texts)
            return fail(error, METRO_ERROR_USAGE, "%s: %s is NULL", function, name);
        if (!texts[i])
            return fail(error, METRO_ERROR_USAGE, "%s: %s[%zu] is NULL", function, name, i);
    }
    return METRO_OK;
}
