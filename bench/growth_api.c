/* growth_api COMMAND [FILE ...] [--OPTION [VALUE] ...]
 *
 * Does a job of growth.py through the C API, given the words that the command line gets. The model
 * `callback` is growth_target.c, linked in. Draws stay in memory, except in `resume`. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "metrolane.h"

typedef struct job {
    const char *const *files;
    size_t file_count;
    const char *formula, *points, *output;
    metro_options options;
    metro_data *data;
    metro_model *model;
    metro_target *target;
    metro_run *run;
    metro_summary *summary;
    metro_error error;
} job;

static bool ends_with(const char *word, const char *ending) {
    size_t length = strlen(word), size = strlen(ending);
    return length >= size && strcmp(word + length - size, ending) == 0;
}

static void read_words(job *work, char **words) {
    work->files = (const char *const *)words;
    for (; *words && strncmp(*words, "--", 2) != 0; words++)
        work->file_count++;
    for (; *words && !work->error.status; words++) {
        const char *name = *words + 2;
        if (strcmp(name, "temper") == 0)
            work->options.temper = true;
        else if (strcmp(name, "log-density") == 0)
            work->formula = *++words;
        else if (strcmp(name, "at") == 0)
            work->points = *++words;
        else if (strcmp(name, "output") == 0)
            work->output = *++words;
        else
            metro_options_set(&work->options, name, *++words, &work->error);
    }
}

/* An array in a .npy file is given as X=FILE. */
static bool read_data(job *work) {
    work->data = metro_data_new(&work->error);
    for (size_t i = 1; i < work->file_count && !work->error.status; i++) {
        if (ends_with(work->files[i], ".npy"))
            metro_data_read_array(work->data, "X", work->files[i] + 2, &work->error);
        else
            metro_data_read(work->data, work->files[i], &work->error);
    }
    return !work->error.status;
}

static bool make_target(job *work) {
    metro_error *error = &work->error;
    metro_callbacks callbacks = {0};
    if (!read_data(work))
        return false;
    if (work->formula)
        work->model = metro_model_from_formula(work->formula, true, NULL, 0, error);
    else if (ends_with(work->files[0], ".stan"))
        work->model = metro_model_from_stan_file(work->files[0], error);
    else if (ends_with(work->files[0], ".c"))
        work->model = metro_model_from_c_file(work->files[0], error);
    else if (!metro_define_target(work->data, &callbacks, error))
        work->target = metro_target_from_callbacks(&callbacks, error);
    if (work->model)
        work->target = metro_target_from_model(work->model, work->data, 1, error);
    return work->target;
}

static void sample(job *work) {
    if (make_target(work))
        work->run = metro_sample(work->target, &work->options, &work->error);
}

static void check(job *work) {
    if (read_data(work))
        metro_check_stan_file(work->files[0], work->data, &work->error);
}

static void logp(job *work) {
    if (make_target(work))
        free(metro_points_evaluate(work->target, work->points, &work->error));
}

static void summary(job *work) {
    work->summary = ends_with(work->files[0], ".csv")
                        ? metro_summary_of_csv(work->files, work->file_count, &work->error)
                        : metro_summary_of_folder(work->files[0], &work->error);
    if (work->summary)
        free(metro_summary_to_text(work->summary, NULL, &work->error));
}

static void report(job *work) {
    if ((work->run = metro_run_load(work->files[0], NULL, &work->error)))
        metro_run_report(work->run, work->output, &work->error);
}

static void export(job *work) {
    if ((work->run = metro_run_load(work->files[0], NULL, &work->error)))
        metro_run_export(work->run, METRO_EXPORT_STAN_CSV, work->output, &work->error);
}

static void resume(job *work) {
    if ((work->target = metro_target_from_folder(work->files[0], NULL, NULL, &work->error)))
        work->run = metro_run_resume(work->files[0], work->target, &work->options, &work->error);
    if (work->run)
        metro_run_finish(work->run, &work->error);
}

static const struct {
    const char *name;
    void (*perform)(job *work);
} commands[] = {{"sample", sample}, {"check", check},   {"logp", logp},    {"summary", summary},
                {"report", report}, {"export", export}, {"resume", resume}};

int main(int argc, char **argv) {
    size_t c = 0, count = sizeof commands / sizeof *commands;
    while (argc > 2 && c < count && strcmp(argv[1], commands[c].name) != 0)
        c++;
    if (argc <= 2 || c == count) {
        (void)fputs("usage: growth_api COMMAND [FILE ...] [--OPTION [VALUE] ...]\n", stderr);
        return 2;
    }
    job work = {0};
    read_words(&work, argv + 2);
    if (!work.error.status)
        commands[c].perform(&work);
    if (work.error.status)
        (void)fprintf(stderr, "%s\n", work.error.message);
    metro_summary_free(work.summary);
    metro_run_free(work.run);
    metro_target_free(work.target);
    metro_model_free(work.model);
    metro_data_free(work.data);
    return work.error.status != METRO_OK;
}
