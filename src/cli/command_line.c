/* The command that repeats a run, as a shell would take it. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "cli.h"

/* Appends to a string from malloc, which may be NULL. False if memory runs out. */
static bool append(char **whole, const char *chars, size_t length) {
    size_t used = *whole ? strlen(*whole) : 0;
    char *longer = realloc(*whole, used + length + 1);
    if (!longer)
        return false;
    memcpy(longer + used, chars, length);
    longer[used + length] = '\0';
    *whole = longer;
    return true;
}

static bool append_text(char **whole, const char *chars) {
    return append(whole, chars, strlen(chars));
}

static bool append_word(char **whole, const char *word) {
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@%";
    if (*word && !word[strspn(word, plain)])
        return append_text(whole, word);
    bool fits = append_text(whole, "'");
    for (const char *quote; fits && (quote = strchr(word, '\'')); word = quote + 1)
        fits = append(whole, word, (size_t)(quote - word)) && append_text(whole, "'\\''");
    return fits && append_text(whole, word) && append_text(whole, "'");
}

exit_status note_option(request *r, const char *name, const char *value) {
    static const char *const changes_no_draw[] = {"output",   "quiet", "all",
                                                  "max-time", "seed",  "threads"};
    for (size_t i = 0; i < COUNT_OF(changes_no_draw); i++) {
        if (strcmp(name, changes_no_draw[i]) == 0)
            return EXIT_DONE;
    }
    char **words = &r->option_words;
    bool fits = append_text(words, " --") && append_text(words, name) &&
                (!value || (append_text(words, " ") && append_word(words, value)));
    return fits ? EXIT_DONE : complain(EXIT_FAULT, "out of memory");
}

exit_status add_kept(request *r, const char *names) {
    bool fits = (!r->keep || append_text(&r->keep, ",")) && append_text(&r->keep, names);
    return fits ? EXIT_DONE : complain(EXIT_FAULT, "out of memory");
}

char *command_line(const request *r) {
    char *line = NULL, seed[32];
    bool fits = append_text(&line, "metrolane sample");
    for (size_t i = 0; fits && i < r->file_count; i++)
        fits = append_text(&line, *r->files[i] == '-' ? " ./" : " ") &&
               append_word(&line, r->files[i]);
    (void)snprintf(seed, sizeof seed, " --seed %" PRIu64, r->options.seed);
    if (fits && (!r->option_words || append_text(&line, r->option_words)) &&
        append_text(&line, seed))
        return line;
    free(line);
    return NULL;
}
