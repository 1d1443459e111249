#include <stdarg.h>
#include <string.h>

#include "cli.h"

enum { LONGEST_WORD = 32, DELETE = 127 };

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

exit_status complain(exit_status status, const char *format, ...) {
    char message[sizeof(metro_error)];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    (void)fputs("metrolane: ", stderr);
    print_safely(stderr, message);
    (void)fputs("\n", stderr);
    return status;
}

exit_status report_error(const metro_error *error) {
    return complain(error->status == METRO_ERROR_USAGE ? EXIT_USAGE : EXIT_FAULT, "%s",
                    error->message);
}

static size_t lesser(size_t a, size_t b) {
    return a < b ? a : b;
}

/* Letters added, dropped, changed or swapped with a neighbour. */
static size_t edit_distance(const char *a, size_t m, const char *b, size_t n) {
    size_t d[LONGEST_WORD + 1][LONGEST_WORD + 1];
    for (size_t i = 0; i <= m; i++) {
        for (size_t j = 0; j <= n; j++) {
            d[i][j] = i + j;
            if (i > 0 && j > 0)
                d[i][j] = lesser(lesser(d[i - 1][j], d[i][j - 1]) + 1,
                                 d[i - 1][j - 1] + (a[i - 1] != b[j - 1]));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                d[i][j] = lesser(d[i][j], d[i - 2][j - 2] + 1);
        }
    }
    return d[m][n];
}

void consider(near_miss *miss, const char *candidate) {
    size_t length = strcspn(miss->word, "="), candidate_length = strlen(candidate);
    if (length > LONGEST_WORD || candidate_length > LONGEST_WORD)
        return;
    size_t distance = edit_distance(miss->word, length, candidate, candidate_length);
    if (distance <= (length + 2) / 3 && (!miss->best || distance < miss->distance)) {
        miss->best = candidate;
        miss->distance = distance;
    }
}
