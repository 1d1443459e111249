/* Going on with a saved run. */
#include "cli.h"

const char resume_help[] =
    "Usage: metrolane resume FOLDER [OPTIONS]\n"
    "\n"
    "Goes on with a run that was interrupted, killed or stopped by a full disk, to\n"
    "the same draws as if it had never stopped. With a larger goal it extends a\n"
    "finished run. It needs only the folder, and builds and runs the model in it.\n"
    "\n"
    "  --ess N              a new goal for each parameter's bulk and tail ESS\n"
    "  --draws N            or this many draws for each chain, saved ones included\n"
    "  --max-time SECONDS   stop then, and keep what there is\n"
    "  --threads N          the most to use; no draw depends on it\n"
    "  --all                show every element of long arrays\n"
    "  -q, --quiet          no progress bar or table\n"
    "\n"
    "Examples:\n"
    "  metrolane resume model-run\n"
    "  metrolane resume model-run --ess 8000\n"
    "\n" EXIT_STATUSES;

exit_status run_resume(request *r) {
    double started = clock_seconds();
    if (r->file_count != 1)
        return complain(EXIT_USAGE, "'resume' needs one run folder; see 'metrolane resume --help'");
    prepare_heap();
    metro_error error;
    r->options.output = r->files[0];
    metro_target *target = make_shared_target(r, &error);
    if (!target) {
        (void)report_error(&error);
        return EXIT_FAULT;
    }
    metro_options options = attended_options(r);
    metro_run *run = metro_run_resume(r->files[0], target, &options, &error);
    exit_status status = finish_and_report(r, run, &error, started);
    metro_target_free(target);
    return status;
}
