/* From the words of a command line to a request. */
#include <getopt.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli.h"

typedef exit_status option_action(request *r, given_option given);

static exit_status set_in(metro_options *options, const char *name, const char *value) {
    metro_error error;
    return metro_options_set(options, name, value, &error) ? report_error(&error) : EXIT_DONE;
}

static exit_status set_option(request *r, given_option given) {
    return set_in(&r->options, given.name, given.value);
}

static exit_status set_formula(request *r, given_option given) {
    if (r->formula)
        return complain(EXIT_USAGE, "give one formula, with --density or with --log-density");
    r->formula = given.value;
    r->formula_is_log = strcmp(given.name, "log-density") == 0;
    return EXIT_DONE;
}

/* The number must be followed by `follower`. With none there, `value` stays as it is. */
static bool read_number(const char *chars, char follower, double *value) {
    char *end;
    double number = strtod(chars, &end);
    if (end > chars)
        *value = number;
    return end[strspn(end, " ")] == follower && !isnan(number);
}

static exit_status add_bound(request *r, given_option given) {
    char *value = given.value;
    metro_bound bound = {.name = value, .lower = -INFINITY, .upper = INFINITY};
    char *equals = strchr(value, '='), *colon = equals ? strchr(equals, ':') : NULL;
    if (!colon || equals == value || !read_number(equals + 1, ':', &bound.lower) ||
        !read_number(colon + 1, '\0', &bound.upper))
        return complain(EXIT_USAGE, "--bound takes NAME=LOWER:UPPER, such as x=0:inf, not '%s'",
                        value);
    if (bound.lower >= bound.upper)
        return complain(EXIT_USAGE, "in --bound %s the lower bound must be below the upper", value);
    *equals = '\0';
    bound.name = trimmed(value);
    r->bounds[r->bound_count++] = bound;
    return EXIT_DONE;
}

static exit_status set_in_move(metro_move *move, metro_options *shared, char *setting) {
    char *value = strchr(setting, '=');
    if (!value)
        return complain(EXIT_USAGE, "--move takes SAMPLER,NAME=VALUE,..., and '%s' has no value",
                        setting);
    *value++ = '\0';
    const char *const borrowed[] = {"step", "accept", "leapfrog", "proposal"};
    for (size_t i = 0; i < COUNT_OF(borrowed); i++) {
        if (strcmp(setting, borrowed[i]) == 0)
            return set_in(shared, setting, value);
    }
    double number = 0;
    bool positive = read_number(value, '\0', &number) && number > 0 && isfinite(number);
    if (strcmp(setting, "weight") == 0 && positive)
        move->weight = number;
    else if (strcmp(setting, "index") == 0 && positive && number == floor(number) && number < 1e9)
        move->proposal = (size_t)number - 1;
    else
        return complain(EXIT_USAGE,
                        "--move takes step, accept, leapfrog, proposal, a positive weight and an "
                        "index from 1, not '%s=%s'",
                        setting, value);
    return EXIT_DONE;
}

static exit_status add_move(request *r, given_option given) {
    metro_move *move = &r->moves[r->options.move_count++];
    metro_options shared = {0};
    exit_status status = set_in(&shared, "sampler", strsep(&given.value, ","));
    while (!status && given.value)
        status = set_in_move(move, &shared, strsep(&given.value, ","));
    move->sampler = shared.sampler;
    move->step = shared.step;
    move->accept = shared.accept;
    move->leapfrog = shared.leapfrog;
    move->walk = shared.walk;
    r->options.moves = r->moves;
    return status;
}

static exit_status set_kept(request *r, given_option given) {
    size_t used = r->keep ? strlen(r->keep) : 0, size = used + strlen(given.value) + 2;
    char *longer = realloc(r->keep, size);
    if (!longer)
        return complain(EXIT_FAULT, "out of memory");
    (void)snprintf(longer + used, size - used, "%s%s", used ? "," : "", given.value);
    r->keep = longer;
    return EXIT_DONE;
}

static exit_status set_points(request *r, given_option given) {
    r->points = given.value;
    return EXIT_DONE;
}

static exit_status set_format(request *r, given_option given) {
    r->format = given.value;
    return EXIT_DONE;
}

typedef struct option_entry {
    const char *name;
    unsigned commands;
    option_action *action; /* For an option with a value; */
    size_t flag;           /* or else the offset of its flag in a request. */
} option_entry;

#define FLAG(field) NULL, offsetof(request, field)

/* The first ones have the letters of SHORT_OPTIONS too. */
static const char SHORT_OPTIONS[] = ":hqo:";
static const option_entry entries[] = {
    {"help", SAMPLE | LOGP | SUMMARY | CHECK | RESUME | EXPORT | REPORT, FLAG(help)},
    {"quiet", SAMPLE | RESUME | EXPORT | REPORT, FLAG(quiet)},
    {"output", SAMPLE | EXPORT | REPORT, set_option, 0},
    {"density", SAMPLE | LOGP, set_formula, 0},
    {"log-density", SAMPLE | LOGP, set_formula, 0},
    {"bound", SAMPLE | LOGP, add_bound, 0},
    {"set", SAMPLE | LOGP | CHECK, add_data_option, 0},
    {"columns", SAMPLE | LOGP | CHECK, add_data_option, 0},
    {"factor", SAMPLE | LOGP | CHECK, add_data_option, 0},
    {"labels", SAMPLE | LOGP | CHECK, add_data_option, 0},
    {"every-row", SAMPLE | LOGP | CHECK, FLAG(every_row)},
    {"sampler", SAMPLE, set_option, 0},
    {"step", SAMPLE, set_option, 0},
    {"accept", SAMPLE, set_option, 0},
    {"leapfrog", SAMPLE, set_option, 0},
    {"proposal", SAMPLE, set_option, 0},
    {"move", SAMPLE, add_move, 0},
    {"mixture", SAMPLE, FLAG(options.mixture)},
    {"temper", SAMPLE, FLAG(options.temper)},
    {"as-written", SAMPLE, FLAG(options.as_written)},
    {"one-mode", SAMPLE, FLAG(options.one_mode)},
    {"precondition", SAMPLE, set_option, 0},
    {"init", SAMPLE, set_option, 0},
    {"ess", SAMPLE | RESUME, set_option, 0},
    {"draws", SAMPLE | RESUME, set_option, 0},
    {"warmup", SAMPLE, set_option, 0},
    {"thin", SAMPLE, set_option, 0},
    {"chains", SAMPLE, set_option, 0},
    {"keep", SAMPLE, set_kept, 0},
    {"threads", SAMPLE | RESUME, set_option, 0},
    {"max-time", SAMPLE | RESUME, set_option, 0},
    {"seed", SAMPLE | LOGP, set_option, 0},
    {"format", EXPORT, set_format, 0},
    {"at", LOGP, set_points, 0},
    {"json", SUMMARY, FLAG(json)},
    {"all", SAMPLE | RESUME | SUMMARY, FLAG(all)},
};

enum { FIRST_CODE = 256 };

static const option_entry *entry_of(int code) {
    return code >= FIRST_CODE ? &entries[code - FIRST_CODE]
                              : &entries[strchr(SHORT_OPTIONS, code) - SHORT_OPTIONS - 1];
}

/* What users of other samplers will try. */
static const char *advice_on(const char *name) {
    static const char *const rows[][2] = {
        {" data ", "name data files after the model, with no option"},
        {" iter iterations samples num_samples iter_sampling nsteps ",
         "--ess N sets the goal, or --draws N the draws of each chain"},
        {" burnin burn-in num_warmup iter_warmup tune ", "warm-up is automatic, or --warmup N"},
        {" adapt_delta adapt-delta target_accept ", "did you mean '--accept'?"},
        {" cores jobs parallel_chains ", "did you mean '--threads'?"},
        {" force overwrite ", "nothing is overwritten, so remove it or name another"},
    };
    char word[32];
    (void)snprintf(word, sizeof word, " %s ", name);
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        if (strstr(rows[i][0], word))
            return rows[i][1];
    }
    return NULL;
}

static exit_status refuse_option(const request *r, const char *command, char *word) {
    if (optopt >= FIRST_CODE)
        return complain(EXIT_USAGE, "--%s takes no value", entry_of(optopt)->name);
    if (optopt)
        return complain(EXIT_USAGE,
                        "there is no option '-%c', and long ones take two dashes; see 'metrolane "
                        "%s --help'",
                        optopt, command);
    const char *names[COUNT_OF(entries)];
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(entries); i++) {
        if (entries[i].commands & r->command)
            names[count++] = entries[i].name;
    }
    word[strcspn(word, "=")] = '\0';
    const char *name = word + strspn(word, "-"), *advice = advice_on(name);
    if (advice)
        return complain(EXIT_USAGE, "there is no option '%s'; %s", word, advice);
    const char *meant = metro_nearest_word(name, names, count);
    if (meant)
        return complain(EXIT_USAGE, "there is no option '%s'; did you mean '--%s'?", word, meant);
    return complain(EXIT_USAGE, "there is no option '%s'; see 'metrolane %s --help'", word,
                    command);
}

static exit_status apply(request *r, const char *command, const option_entry *entry) {
    if (!(entry->commands & r->command))
        return complain(EXIT_USAGE, "--%s is not an option of '%s'", entry->name, command);
    if (entry->action) {
        char *typed = strdup(optarg); /* The action may cut its own up. */
        if (!typed)
            return complain(EXIT_FAULT, "out of memory");
        r->given[r->given_count++] = (given_option){entry->name, typed};
        return entry->action(r, (given_option){entry->name, optarg});
    }
    bool *flag = (bool *)((char *)r + entry->flag);
    if (!*flag) /* A word such as -qqq must not take more room than any other. */
        r->given[r->given_count++] = (given_option){entry->name, NULL};
    *flag = true;
    return EXIT_DONE;
}

exit_status parse_request(request *r, command_kind command, int argc, char **argv) {
    *r = (request){.command = command,
                   .given = calloc((size_t)argc + sizeof SHORT_OPTIONS, sizeof *r->given),
                   .bounds = calloc((size_t)argc, sizeof *r->bounds),
                   .data_options = calloc((size_t)argc, sizeof *r->data_options),
                   .moves = calloc((size_t)argc, sizeof *r->moves)};
    if (!r->given || !r->bounds || !r->data_options || !r->moves)
        return complain(EXIT_FAULT, "out of memory");
    struct option options[COUNT_OF(entries) + 1] = {0};
    for (size_t i = 0; i < COUNT_OF(entries); i++)
        options[i] =
            (struct option){entries[i].name, entries[i].action ? required_argument : no_argument,
                            NULL, FIRST_CODE + (int)i};
    exit_status status = EXIT_DONE;
    for (int code;
         !status && (code = getopt_long(argc, argv, SHORT_OPTIONS, options, NULL)) != -1;) {
        if (code == '?')
            status = refuse_option(r, argv[0], argv[optind - 1]);
        else if (code == ':')
            status = complain(EXIT_USAGE, "%s needs a value", argv[optind - 1]);
        else
            status = apply(r, argv[0], entry_of(code));
    }
    r->files = argv + optind;
    r->file_count = (size_t)(argc - optind);
    return status;
}

void request_free(request *r) {
    free(r->data_options);
    free(r->bounds);
    free(r->moves);
    free(r->keep);
    for (size_t i = 0; i < r->given_count; i++)
        free(r->given[i].value);
    free(r->given);
}
