/* Chooses the command. */
#include <errno.h>
#include <string.h>

#include "cli.h"

typedef struct command {
    const char *name;
    command_kind kind;
    exit_status (*run)(request *r);
    const char *help;
} command;

static const command commands[] = {
    {"sample", SAMPLE, run_sample, sample_help},     {"logp", LOGP, run_logp, logp_help},
    {"summary", SUMMARY, run_summary, summary_help}, {"check", CHECK, run_check, check_help},
    {"report", REPORT, run_report, report_help},     {"export", EXPORT, run_export, export_help},
    {"resume", RESUME, run_resume, resume_help},
};

static exit_status refuse_command(const char *word) {
    const char *words[2 + COUNT_OF(commands)] = {"--help", "--version"};
    size_t count = 2;
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        words[count++] = commands[i].name;
    const char *meant = metro_nearest_word(word, words, count);
    if (meant)
        return complain(EXIT_USAGE, "there is no command '%s'; did you mean '%s'?", word, meant);
    return complain(EXIT_USAGE,
                    "there is no command '%s'; 'metrolane --help' lists them. To fit a model:\n"
                    "    metrolane sample model.stan data.json",
                    word);
}

static exit_status run_command(int argc, char **argv, bool wants_help) {
    const command *c = commands;
    while (c < commands + COUNT_OF(commands) && strcmp(c->name, argv[0]) != 0)
        c++;
    if (c == commands + COUNT_OF(commands))
        return refuse_command(argv[0]);
    request r;
    exit_status status = parse_request(&r, c->kind, argc, argv);
    if (!status && (wants_help || r.help)) {
        (void)fputs(c->help, stdout);
        if (c->kind == SAMPLE)
            print_samplers();
    } else if (!status) {
        status = c->run(&r);
    }
    request_free(&r);
    return status;
}

static exit_status dispatch(int argc, char **argv) {
    if (argc == 0) {
        (void)fputs(general_help, stderr);
        return EXIT_USAGE;
    }
    if (strcmp(argv[0], "--version") == 0) {
        puts("metrolane " METRO_VERSION);
        return EXIT_DONE;
    }
    if (strcmp(argv[0], "--help") != 0 && strcmp(argv[0], "-h") != 0 &&
        strcmp(argv[0], "help") != 0)
        return run_command(argc, argv, false);
    if (argc > 1)
        return run_command(argc - 1, argv + 1, true);
    (void)fputs(general_help, stdout);
    return EXIT_DONE;
}

int main(int argc, char **argv) {
    handle_signals();
    exit_status status = run_program(dispatch, argc > 0 ? argc - 1 : 0, argv + 1);
    if (fflush(stdout) != 0 || ferror(stdout))
        status = complain(EXIT_FAULT, "cannot write to standard output: %s", strerror(errno));
    return (int)status;
}
