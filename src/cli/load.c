/* From the command line's model and data to a target. */
#include <string.h>
#include <strings.h>

#include "cli.h"

bool ends_with(const char *path, const char *ending) {
    size_t length = strlen(path), tail = strlen(ending);
    return length >= tail && strcasecmp(path + length - tail, ending) == 0;
}

static bool looks_like_data(const char *path) {
    return ends_with(path, ".json") || ends_with(path, ".csv") || ends_with(path, ".tsv") ||
           ends_with(path, ".npy");
}

exit_status check_files(const request *r) {
    if (r->formula && r->file_count > 0)
        return complain(EXIT_USAGE,
                        "a formula takes no files, but '%s' was given; if that is part of the "
                        "formula, put it all in quotes",
                        r->files[0]);
    if (r->formula && r->data_option_count > 0)
        return complain(EXIT_USAGE, "a formula takes no data, so it has no use for --%s",
                        r->data_options[0].name);
    if (r->formula)
        return EXIT_DONE;
    if (r->file_count == 0)
        return complain(EXIT_USAGE,
                        "name a model (.stan or .c), or give --density or --log-density");
    if (r->bound_count > 0)
        return complain(EXIT_USAGE, "--bound is for a formula; a model declares its own bounds");
    if (looks_like_data(r->files[0]))
        return complain(EXIT_USAGE, "'%s' looks like data; the model comes first", r->files[0]);
    return EXIT_DONE;
}

static metro_model *load_model(const request *r, metro_error *error) {
    if (r->formula)
        return metro_model_from_formula(r->formula, r->formula_is_log, r->bounds, r->bound_count,
                                        error);
    return ends_with(r->files[0], ".c") ? metro_model_from_c_file(r->files[0], error)
                                        : metro_model_from_stan_file(r->files[0], error);
}

metro_target *make_target(const request *r, metro_error *error) {
    if (r->command == RESUME)
        return metro_target_from_folder(r->files[0], print_model_lines, NULL, error);
    metro_model *model = load_model(r, error);
    if (model)
        metro_model_set_printer(model, print_model_lines, NULL);
    metro_data *data = model ? load_data(r, error) : NULL;
    metro_target *target =
        data ? metro_target_from_model(model, data, r->options.seed, error) : NULL;
    metro_data_free(data);
    metro_model_free(model);
    return target;
}

exit_status load_target(request *r, metro_target **target) {
    exit_status status = check_files(r);
    if (status)
        return status;
    metro_error error;
    *target = make_shared_target(r, &error);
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
