/* The layout is CmdStan's, but the comments say what really ran. */
#include "io/export/export.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/try.h"
#include "io/claim.h"
#include "io/csv/out.h"
#include "io/json/out.h"
#include "io/source.h"
#include "io/whole_file.h"

enum { WORD_CHARS = 200, PATH_CHARS = PATH_MAX + 64 };

/* Readers need a version of Stan, and get that of the language. */
#define STAN_MAJOR "2"
#define STAN_MINOR "39"

typedef struct exporter {
    const saved_run *run;
    char stem[PATH_MAX];
    char model[WORD_CHARS], sampler[WORD_CHARS], version[WORD_CHARS];
    size_t step_at;     /* stepsize__ goes before this column, unless it is 0. */
    size_t own_columns; /* The sampler's, which come first. */
    bool has_divergent;
    text line;
} exporter;

typedef metro_status chain_writer(exporter *e, size_t chain, whole_file *file, metro_error *error);

/* A comment cannot be quoted, so whatever could end a line or start a cell must go. */
static void copy_word(char word[WORD_CHARS], const char *chars) {
    size_t length = 0;
    for (; chars[length] && length + 1 < WORD_CHARS; length++) {
        char c = chars[length];
        word[length] = (char)(is_letter(c) || is_digit(c) || c == '.' ? c : '_');
    }
    word[length] = '\0';
}

/* The numbers are padded, so that the files sort in the order of their chains. */
static void name_file(const exporter *e, size_t chain, const char *ending, char path[PATH_CHARS]) {
    int digits = (int)format_into(NULL, 0, "%zu", e->run->draws.chains);
    format_into(path, PATH_CHARS, "%s_%0*zu%s", e->stem, digits, chain + 1, ending);
}

static uint64_t sampling_iterations(const saved_run *run) {
    return (uint64_t)run->draws.draws * run->result.thin;
}

/* cmdstanpy 1 refuses a warm-up of 0. */
static const char *remark_on_warmup(const saved_run *run) {
    if (!saved_run_knows_tuning(run))
        return "# The run did not finish: its warm-up and thinning are unknown and given as 1.\n";
    return run->result.warmup ? "" : "# That 1 is the starting point: no warm-up was run.\n";
}

static void put_settings(exporter *e, size_t chain) {
    const metro_result *result = &e->run->result;
    text_format(
        &e->line,
        "# metrolane_version = %s\n# Stan did not run: this is the version of its language.\n"
        "# stan_version_major = " STAN_MAJOR "\n# stan_version_minor = " STAN_MINOR "\n"
        "# stan_version_patch = 0\n# model = %s\n# method = sample\n"
        "# num_samples = %" PRIu64 "\n# num_warmup = %" PRIu64 "\n%s"
        "# save_warmup = 0\n# thin = %zu\n# algorithm = %s\n# engine = metrolane\n"
        "# id = %zu\n# seed = %" PRIu64 "\n"
        "# A treedepth__ of -1 means that none is recorded.\n",
        e->version, e->model, sampling_iterations(e->run), result->warmup ? result->warmup : 1,
        remark_on_warmup(e->run), result->thin, e->sampler, chain + 1, result->seed);
}

static void put_header(exporter *e) {
    for (size_t j = 0; j < e->run->draws.columns; j++) {
        text_append(&e->line, ",", j > 0);
        csv_put_text(&e->line, e->run->names[j]);
        if (j + 1 == e->step_at)
            text_format(&e->line, ",stepsize__");
        if (j + 1 == e->own_columns)
            text_format(&e->line, "%s,treedepth__", e->has_divergent ? "" : ",divergent__");
    }
    text_append(&e->line, "\n", 1);
}

static void put_more_reals(text *line, const double *values, size_t count) {
    text_append(line, ",", count > 0);
    csv_put_reals(line, values, count);
}

static void put_draw(exporter *e, const double *values) {
    size_t own = e->own_columns, all = e->run->draws.columns;
    size_t before_step = e->step_at ? e->step_at : own ? own : all;
    csv_put_reals(&e->line, values, before_step);
    put_more_reals(&e->line, &e->run->result.step_size, e->step_at > 0);
    if (own) {
        put_more_reals(&e->line, values + before_step, own - before_step);
        text_format(&e->line, "%s,-1", e->has_divergent ? "" : ",0");
        put_more_reals(&e->line, values + own, all - own);
    }
    text_append(&e->line, "\n", 1);
}

/* cmdstanpy wants at least two comments at the end. */
static metro_status write_draws(exporter *e, size_t chain, whole_file *file, metro_error *error) {
    draws_view draws = e->run->draws;
    put_settings(e, chain);
    put_header(e);
    for (size_t t = 0; t < draws.draws; t++) {
        draws_passing(draws, t);
        put_draw(e, draws.values + (t * draws.chains + chain) * draws.columns);
        TRY(whole_file_write(file, &e->line, error));
    }
    text_format(&e->line, "#\n# %s\n#\n",
                e->run->result.outcome == METRO_CONVERGED ? "The run converged."
                : e->run->passed                          ? "The draws are approximate."
                                 : "These draws should not be trusted yet.");
    return whole_file_write(file, &e->line, error);
}

/* From version 2, cmdstanpy reads the settings from this file. It insists on max_depth. */
static metro_status write_config(exporter *e, size_t chain, whole_file *file, metro_error *error) {
    const metro_result *result = &e->run->result;
    char path[PATH_CHARS];
    name_file(e, chain, ".csv", path);
    const char *slash = strrchr(path, '/');
    json_out name;
    json_start(&name, false);
    json_text(&name, slash ? slash + 1 : path);
    char *quoted = json_finish(&name, error);
    if (!quoted)
        return METRO_ERROR_MEMORY;
    text_format(&e->line,
                "{\"metrolane_version\": \"%s\", \"model_name\": \"%s\", \"id\": %zu,\n"
                " \"stan_major_version\": \"" STAN_MAJOR "\", \"stan_minor_version\": \"" STAN_MINOR
                "\","
                " \"stan_patch_version\": \"0\",\n"
                " \"method\": {\"value\": \"sample\", \"sample\": {\n"
                "  \"algorithm\": \"%s\", \"num_samples\": %" PRIu64 ", \"num_warmup\": %" PRIu64
                ",\n  \"save_warmup\": false, \"thin\": %zu, \"max_depth\": 0}},\n"
                " \"output\": {\"file\": %.*s}}\n",
                e->version, e->model, chain + 1, e->sampler, sampling_iterations(e->run),
                result->warmup, result->thin, (int)strcspn(quoted, "\n"), quoted);
    free(quoted);
    return whole_file_write(file, &e->line, error);
}

static const struct {
    const char *ending;
    chain_writer *write;
} parts[] = {{".csv", write_draws}, {"_config.json", write_config}};

static void name_part(const exporter *e, size_t part, char path[PATH_CHARS]) {
    name_file(e, part / COUNT_OF(parts), parts[part % COUNT_OF(parts)].ending, path);
}

/* Some of the chains could pass for all of them, so a failure removes what came before it. */
static metro_status write_parts(exporter *e, metro_error *error) {
    char path[PATH_CHARS];
    for (size_t part = 0; part < e->run->draws.chains * COUNT_OF(parts); part++) {
        whole_file file;
        name_part(e, part, path);
        metro_status status = whole_file_open(&file, path, false, error);
        if (!status)
            status = parts[part % COUNT_OF(parts)].write(e, part / COUNT_OF(parts), &file, error);
        if ((status = whole_file_close(&file, status, error))) {
            while (part--) {
                name_part(e, part, path);
                (void)unlink(path);
            }
            return status;
        }
    }
    return METRO_OK;
}

/* CmdStan has stepsize__ after accept_stat__. cmdstanr fails without divergent__ and treedepth__,
 * and cmdstanpy 1 takes no more than six such columns without a metric. */
static void place_columns(exporter *e) {
    const saved_run *run = e->run;
    for (; e->own_columns < run->draws.columns; e->own_columns++) {
        const char *name = run->names[e->own_columns];
        if (strlen(name) < 2 || strcmp(name + strlen(name) - 2, "__") != 0)
            break;
        e->has_divergent |= strcmp(name, "divergent__") == 0;
    }
    bool knows_step = saved_run_knows_tuning(run) && isfinite(run->result.step_size);
    e->step_at = knows_step && e->own_columns >= 2 && run->draws.columns > 2 ? 2 : 0;
}

metro_status export_stan(const saved_run *run, const char *path, metro_error *error) {
    exporter e = {.run = run};
    place_columns(&e);
    copy_word(e.model, origin_short_title(&run->model));
    copy_word(e.sampler, run->result.sampler);
    copy_word(e.version, run->version);
    size_t length = strlen(path), tail = strlen(".csv");
    if (length + sizeof "/chain" > sizeof e.stem)
        return fail(error, METRO_ERROR_FILE, "the path '%.40s...' is too long", path);
    claim folder = {.descriptor = -1};
    metro_status status = METRO_OK;
    if (length > tail && is_word(path + length - tail, tail, ".csv"))
        format_into(e.stem, sizeof e.stem, "%.*s", (int)(length - tail), path);
    else if (!(status = claim_folder(&folder, path, NULL, error)))
        format_into(e.stem, sizeof e.stem, "%s/chain",
                    folder.stage.length ? folder.stage.chars : folder.path.chars);
    if (status || (status = write_parts(&e, error)) || (status = claim_publish(&folder, error)))
        claim_undo(&folder);
    claim_release(&folder);
    text_free(&e.line);
    return status;
}
