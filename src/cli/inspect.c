/* The commands that look at a model without sampling it. */
#include "cli.h"

static exit_status show_inferences(const char *path, const metro_data *data) {
    metro_error error;
    metro_model *model = metro_model_from_stan_file(path, &error);
    metro_target *target = model ? metro_target_from_model(model, data, 0, &error) : NULL;
    exit_status status = target ? EXIT_DONE : report_error(&error);
    print_data_notes(target);
    metro_target_free(target);
    metro_model_free(model);
    return status;
}

/* Data that cannot be read do not hide the faults of the model. */
exit_status run_check(request *r) {
    if (r->file_count == 0 || ends_with(r->files[0], ".c"))
        return complain(EXIT_USAGE, "'check' needs a Stan program, and then any data");
    exit_status status = check_files(r);
    if (status)
        return status;
    metro_error error;
    metro_data *data = NULL;
    bool has_data = r->file_count > 1 || r->data_option_count > 0;
    if (has_data && !(data = load_data(r, &error)))
        status = report_error(&error);
    if (metro_check_stan_file(r->files[0], data, &error))
        status = report_error(&error);
    if (!status && data)
        status = show_inferences(r->files[0], data);
    metro_data_free(data);
    if (!status)
        puts(has_data ? "No fault found in the model or its data."
                      : "No fault found in the model. No data were given to check.");
    return status;
}

exit_status run_logp(request *r) {
    if (!r->points)
        return complain(EXIT_USAGE, "'logp' needs --at POINTS.json; see 'metrolane logp --help'");
    metro_error error;
    metro_target *target = NULL;
    exit_status status = load_target(r, &target);
    if (!status)
        status = print_json(metro_points_evaluate(target, r->points, &error), &error);
    metro_target_free(target);
    return status;
}
