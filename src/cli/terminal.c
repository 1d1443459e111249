/* What the terminal can show, and the summary table on it. */
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "cli.h"

static const char *setting(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

bool is_terminal(FILE *stream) {
    return isatty(fileno(stream)) && !(setting("TERM") && strcmp(setting("TERM"), "dumb") == 0);
}

size_t terminal_width(FILE *stream) {
    struct winsize size;
    if (!isatty(fileno(stream)))
        return 0;
    return ioctl(fileno(stream), TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

bool wants_colour(FILE *stream) {
    return !setting("NO_COLOR") && is_terminal(stream);
}

/* Containers often set no locale, and their terminals take UTF-8. */
bool wants_ascii(void) {
    const char *locale = setting("LC_ALL");
    locale = locale ? locale : setting("LC_CTYPE");
    locale = locale ? locale : setting("LANG");
    return locale && !strstr(locale, "UTF") && !strstr(locale, "utf");
}

exit_status print_table(const metro_summary *summary, const char *folder, bool all_rows) {
    metro_error error;
    metro_levels *levels = folder ? metro_levels_of_folder(folder, &error) : NULL;
    if (folder && !levels)
        complain(EXIT_DONE, "the levels cannot be shown: %s", error.message);
    metro_table_style style = {.levels = levels,
                               .width = terminal_width(stdout),
                               .all_rows = all_rows,
                               .colour = wants_colour(stdout),
                               .ascii = wants_ascii()};
    char *table = metro_summary_to_text(summary, &style, &error);
    metro_levels_free(levels);
    if (!table)
        return report_error(&error);
    printf("%s%s\n", table,
           strstr(table, "  ... ") ? "--all shows the rows that are folded.\n" : "");
    free(table);
    return EXIT_DONE;
}
