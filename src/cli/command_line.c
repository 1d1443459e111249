/* The command that repeats a run, as a shell would take it. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "cli.h"

static void put_word(FILE *line, const char *word) {
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@%";
    if (*word && !word[strspn(word, plain)]) {
        (void)fputs(word, line);
        return;
    }
    (void)fputc('\'', line);
    for (; *word; word++)
        (void)(*word == '\'' ? fputs("'\\''", line) : fputc(*word, line));
    (void)fputc('\'', line);
}

static void put_option(FILE *line, given_option given) {
    static const char *const changes_no_draw[] = {"output",   "quiet", "all",
                                                  "max-time", "seed",  "threads"};
    for (size_t i = 0; i < COUNT_OF(changes_no_draw); i++) {
        if (strcmp(given.name, changes_no_draw[i]) == 0)
            return;
    }
    (void)fprintf(line, " --%s%s", given.name, given.value ? " " : "");
    if (given.value)
        put_word(line, given.value);
}

char *command_line(const request *r) {
    char *chars = NULL;
    size_t length;
    FILE *line = open_memstream(&chars, &length);
    if (!line)
        return NULL;
    (void)fputs("metrolane sample", line);
    for (size_t i = 0; i < r->file_count; i++) {
        (void)fputs(*r->files[i] == '-' ? " ./" : " ", line);
        put_word(line, r->files[i]);
    }
    for (size_t i = 0; i < r->given_count; i++)
        put_option(line, r->given[i]);
    (void)fprintf(line, " --seed %" PRIu64, r->options.seed);
    bool failed = ferror(line);
    if (fclose(line) == 0 && !failed)
        return chars;
    free(chars);
    return NULL;
}
