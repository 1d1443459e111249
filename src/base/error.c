#include "base/error.h"

#include <errno.h>
#include <string.h>

#include "base/text.h"

metro_status fail(metro_error *error, metro_status status, const char *format, ...) {
    if (error) {
        char message[sizeof error->message]; /* An argument may be the old message. */
        va_list arguments;
        va_start(arguments, format);
        format_list(message, sizeof message, format, arguments);
        va_end(arguments);
        memcpy(error->message, message, strlen(message) + 1);
        error->status = status;
    }
    return status;
}

metro_status fail_memory(metro_error *error) {
    return fail(error, METRO_ERROR_MEMORY, "out of memory");
}

metro_status fail_file(metro_error *error, const char *action, const char *path) {
    char reason[128] = "unknown error";
    metro_status status = errno == ENOMEM ? METRO_ERROR_MEMORY : METRO_ERROR_FILE;
    (void)strerror_r(errno, reason, sizeof reason);
    return fail(error, status, "cannot %s '%s': %s", action, path, reason);
}
