/* Printing that the commands share. */
#include <stdarg.h>
#include <stdlib.h>

#include "cli.h"

enum { DELETE = 127 };

void print_safely(FILE *out, const char *chars) {
    while (*chars) {
        size_t safe = 0;
        while (((unsigned char)chars[safe] >= ' ' && chars[safe] != DELETE) ||
               chars[safe] == '\n' || chars[safe] == '\t')
            safe++;
        (void)fprintf(out, "%.*s%s", (int)safe, chars, chars[safe] ? "?" : "");
        chars += safe + (chars[safe] != '\0');
    }
}

void print_lines(const char *lines, bool trouble) {
    if (!*lines)
        return;
    FILE *out = trouble ? stderr : stdout;
    if (trouble)
        (void)fflush(stdout);
    print_safely(out, lines);
    (void)fputc('\n', out);
}

void print_size(size_t chains, size_t draws) {
    printf("%zu chain%s x %zu draws", chains, chains == 1 ? "" : "s", draws);
}

exit_status print_json(char *json, const metro_error *error) {
    if (!json)
        return report_error(error);
    (void)fputs(json, stdout);
    free(json);
    return EXIT_DONE;
}

bool keeps_complaints;

exit_status complain(exit_status status, const char *format, ...) {
    if (keeps_complaints)
        return status;
    char message[sizeof(metro_error)];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    (void)fputs(wants_colour(stderr) ? "\033[1;31mmetrolane:\033[0m " : "metrolane: ", stderr);
    print_safely(stderr, message);
    (void)fputs("\n", stderr);
    return status;
}

exit_status report_error(const metro_error *error) {
    return complain(error->status == METRO_ERROR_USAGE ? EXIT_USAGE : EXIT_FAULT, "%s",
                    error->message);
}
