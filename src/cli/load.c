/* From the command line's model and data to a target. */
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "cli.h"

enum { LONGEST_NAME = 256 };

bool ends_with(const char *path, const char *ending) {
    size_t length = strlen(path), tail = strlen(ending);
    return length >= tail && strcasecmp(path + length - tail, ending) == 0;
}

/* The kind of a data file that cannot be read yet, or NULL. */
static const char *unavailable_kind(const char *path) {
    return ends_with(path, ".csv") || ends_with(path, ".tsv") ? "CSV" : NULL;
}

exit_status check_files(const request *r) {
    if (r->formula && r->file_count > 0)
        return complain(EXIT_USAGE,
                        "a formula takes no files, but '%s' was given; if that is part of the "
                        "formula, put it all in quotes",
                        r->files[0]);
    if (r->formula)
        return EXIT_DONE;
    if (r->file_count == 0)
        return complain(EXIT_USAGE,
                        "name a model (.stan or .c), or give --density or --log-density");
    if (r->bound_count > 0)
        return complain(EXIT_USAGE, "--bound is for a formula; a model declares its own bounds");
    if (ends_with(r->files[0], ".json") || unavailable_kind(r->files[0]))
        return complain(EXIT_USAGE, "'%s' looks like data; the model comes first", r->files[0]);
    for (size_t i = 1; i < r->file_count; i++) {
        if (unavailable_kind(r->files[i]))
            return complain(EXIT_USAGE,
                            "data in %s files ('%s') is not available yet; use Stan JSON",
                            unavailable_kind(r->files[i]), r->files[i]);
    }
    return EXIT_DONE;
}

static metro_model *load_model(const request *r, metro_error *error) {
    if (r->formula)
        return metro_model_from_formula(r->formula, r->formula_is_log, r->bounds, r->bound_count,
                                        error);
    return ends_with(r->files[0], ".c") ? metro_model_from_c_file(r->files[0], error)
                                        : metro_model_from_stan_file(r->files[0], error);
}

/* A word is a path, or NAME=PATH unless a file has that very name. */
static metro_status read_word(metro_data *data, const char *word, metro_error *error) {
    char name[LONGEST_NAME];
    size_t length = strcspn(word, "=/.");
    if (word[length] != '=' || length == 0 || length >= sizeof name || access(word, F_OK) == 0)
        return metro_data_read(data, word, error);
    (void)snprintf(name, sizeof name, "%.*s", (int)length, word);
    return metro_data_read_array(data, name, word + length + 1, error);
}

metro_data *load_data(const request *r, metro_error *error) {
    metro_data *data = metro_data_new(error);
    for (size_t i = 1; data && i < r->file_count; i++) {
        if (read_word(data, r->files[i], error)) {
            metro_data_free(data);
            return NULL;
        }
    }
    return data;
}

exit_status load_target(const request *r, metro_target **target) {
    exit_status status = check_files(r);
    if (status)
        return status;
    metro_error error;
    metro_model *model = load_model(r, &error);
    if (model)
        metro_model_set_printer(model, print_model_lines, NULL);
    metro_data *data = model ? load_data(r, &error) : NULL;
    *target = data ? metro_target_from_model(model, data, r->options.seed, &error) : NULL;
    metro_data_free(data);
    metro_model_free(model);
    return *target ? EXIT_DONE : report_error(&error);
}

void name_after_model(const request *r, char *stem, size_t size) {
    const char *path = r->formula ? "formula" : r->files[0], *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    name += strspn(name, ".-");
    const char *dot = strrchr(name, '.');
    size_t length = dot ? (size_t)(dot - name) : strlen(name);
    if (length == 0 || length >= size)
        (void)snprintf(stem, size, "model");
    else
        (void)snprintf(stem, size, "%.*s", (int)length, name);
}
