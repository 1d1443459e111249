/* The data that a command line gives. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli.h"

exit_status add_data_option(request *r, given_option given) {
    size_t length = strcspn(given.value, "=");
    bool is_set = strcmp(given.name, "set") == 0;
    if ((is_set || strcmp(given.name, "columns") == 0) && (length == 0 || !given.value[length]))
        return complain(EXIT_USAGE, "--%s takes %s, not '%s'", given.name,
                        is_set ? "NAME=VALUE, such as K=3"
                               : "NAME=COLUMN,..., such as X=1,age,dose",
                        given.value);
    r->data_options[r->data_option_count++] = given;
    return EXIT_DONE;
}

static metro_status run_out(metro_error *error) {
    *error = (metro_error){METRO_ERROR_MEMORY, "out of memory"};
    return error->status;
}

/* A word is a path, or NAME=PATH unless a file has that very name. */
static metro_status read_word(metro_data *data, const char *word, metro_error *error) {
    size_t length = strcspn(word, "=/.");
    if (word[length] != '=' || length == 0 || access(word, F_OK) == 0)
        return metro_data_read(data, word, error);
    char *name = strndup(word, length);
    metro_status status =
        name ? metro_data_read_array(data, name, word + length + 1, error) : run_out(error);
    free(name);
    return status;
}

char *trimmed(char *word) {
    word += strspn(word, " ");
    for (size_t length = strlen(word); length > 0 && word[length - 1] == ' ';)
        word[--length] = '\0';
    return word;
}

/* `words` has room for each word of `value`, which is cut up. */
static metro_status apply(metro_data *data, const char *option, char *value, const char **words,
                          metro_error *error) {
    if (strcmp(option, "labels") == 0)
        return metro_data_use_as_labels(data, trimmed(value), error);
    const char *name = trimmed(strsep(&value, "="));
    if (strcmp(option, "set") == 0)
        return metro_data_assign(data, name, value, error);
    size_t count = 0;
    while (value)
        words[count++] = trimmed(strsep(&value, ","));
    return strcmp(option, "factor") == 0 ? metro_data_use_levels(data, name, words, count, error)
                                         : metro_data_use_columns(data, name, words, count, error);
}

static metro_status apply_option(metro_data *data, given_option given, metro_error *error) {
    char *value = strdup(given.value);
    const char **words = calloc(strlen(given.value) + 1, sizeof *words);
    metro_status status =
        value && words ? apply(data, given.name, value, words, error) : run_out(error);
    free(value);
    free(words);
    return status;
}

/* The faults of all but the last step to fail are printed. */
static void keep_fault(metro_status status, const metro_error *fault, bool *failed,
                       metro_error *error) {
    if (!status)
        return;
    if (*failed)
        (void)report_error(error);
    *error = *fault;
    *failed = true;
}

/* A file that cannot be read does not hide the faults of the next. Factors are named before the
 * files are read, and values are set after. */
metro_data *load_data(const request *r, metro_error *error) {
    metro_data *data = metro_data_new(error);
    metro_error fault;
    bool failed = !data || (r->every_row && metro_data_use_every_row(data, error));
    for (int is_set = 0; data && is_set < 2; is_set++) {
        for (size_t i = 1; is_set && i < r->file_count; i++)
            keep_fault(read_word(data, r->files[i], &fault), &fault, &failed, error);
        for (size_t i = 0; i < r->data_option_count; i++) {
            if ((strcmp(r->data_options[i].name, "set") == 0) == is_set)
                keep_fault(apply_option(data, r->data_options[i], &fault), &fault, &failed, error);
        }
    }
    if (failed)
        metro_data_free(data);
    return failed ? NULL : data;
}

void print_data_notes(const metro_target *target) {
    const char *notes = metro_target_data_notes(target);
    if (!*notes)
        return;
    print_safely(stdout, notes);
    printf("\n\n");
    (void)fflush(stdout);
}
