/* From the command line's model and data to a target. */
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli.h"

bool ends_with(const char *path, const char *ending) {
    size_t length = strlen(path), tail = strlen(ending);
    return length >= tail && strcasecmp(path + length - tail, ending) == 0;
}

bool is_folder(const char *path) {
    struct stat facts;
    return stat(path, &facts) == 0 && S_ISDIR(facts.st_mode);
}

static bool looks_like_data(const char *path) {
    return ends_with(path, ".json") || ends_with(path, ".csv") || ends_with(path, ".tsv") ||
           ends_with(path, ".npy");
}

/* What a word that stands in the model's place is more likely to be, or NULL. */
static const char *mistaken_model(const char *word) {
    if (looks_like_data(word))
        return "looks like data; the model comes first";
    if (ends_with(word, ".py"))
        return "is Python; import metrolane there, and call metrolane.sample";
    if (is_folder(word))
        return "is a folder, not a model; 'metrolane resume' goes on with a run";
    if (strpbrk(word, "(^*") && !ends_with(word, ".stan") && !ends_with(word, ".c") &&
        access(word, F_OK) != 0)
        return "is no file; give a formula with --density or --log-density";
    return NULL;
}

static const char *mistaken_data(const char *word) {
    if (ends_with(word, ".stan"))
        return "is a second model; give one, and then its data";
    const char *equals = strchr(word, '=');
    bool sets_number = equals && equals[1] && !equals[1 + strspn(equals + 1, "0123456789.-e")];
    if (sets_number && access(word, F_OK) != 0 && access(equals + 1, F_OK) != 0)
        return "is no file; --set NAME=VALUE gives a datum, and options start with --";
    return NULL;
}

exit_status check_files(const request *r) {
    if (r->formula && r->file_count > 0)
        return complain(EXIT_USAGE,
                        "a formula takes no files, but '%s' was given; if that is part of the "
                        "formula, put it all in quotes",
                        r->files[0]);
    if (r->formula && r->data_option_count > 0)
        return complain(
            EXIT_USAGE,
            "a formula takes no data, so it has no use for --%s; write the numbers into it",
            r->data_options[0].name);
    if (r->formula)
        return EXIT_DONE;
    if (r->file_count == 0)
        return complain(EXIT_USAGE,
                        "name a model (.stan or .c), or give --density or --log-density");
    if (r->bound_count > 0)
        return complain(EXIT_USAGE, "--bound is for a formula; a model declares its own bounds");
    for (size_t i = 0; i < r->file_count; i++) {
        const char *mistake = (i ? mistaken_data : mistaken_model)(r->files[i]);
        if (mistake)
            return complain(EXIT_USAGE, "'%s' %s", r->files[i], mistake);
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

static metro_target *build_target(const request *r, metro_error *error) {
    if (r->command == RESUME)
        return metro_target_from_folder(r->files[0], print_model_lines, NULL, error);
    metro_model *model = load_model(r, error);
    if (model)
        metro_model_set_printer(model, print_model_lines, NULL);
    metro_data *data = model ? load_data(r, error) : NULL;
    metro_target *target = data ? metro_target_from_model_until(model, data, r->options.seed, NULL,
                                                                r->options.max_time, error)
                                : NULL;
    metro_data_free(data);
    metro_model_free(model);
    return target;
}

metro_target *make_target(const request *r, metro_error *error) {
    metro_set_build_cutoff(NULL, r->options.max_time);
    metro_target *target = build_target(r, error);
    metro_set_build_cutoff(NULL, 0);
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
