#include "io/csv/cmdstan_comments.h"

#include <math.h>
#include <string.h>

#include "io/number.h"

static bool starts_with(const char *chars, const char *prefix) {
    return strncmp(chars, prefix, strlen(prefix)) == 0;
}

/* What follows "KEY =", or "". */
static const char *setting(const char *line, const char *key) {
    if (!starts_with(line, key))
        return "";
    line += strlen(key);
    line += strspn(line, " ");
    return *line == '=' ? line + 1 + strspn(line + 1, " ") : "";
}

void cmdstan_note_comment(cmdstan_comments *said, const char *comment, size_t rows) {
    const char *line = comment + strspn(comment, "# "), *saves = setting(line, "save_warmup");
    scan_decimal(setting(line, "num_warmup"), '.', &said->warmup);
    scan_decimal(setting(line, "thin"), '.', &said->thin);
    said->saves_warmup |= starts_with(saves, "1") || starts_with(saves, "true");
    said->has_no_warmup |= starts_with(setting(line, "algorithm"), "fixed_param");
    if (!said->adapted && starts_with(line, "Adaptation terminated")) {
        said->adapted = true;
        said->rows_before_adapted = rows;
    }
}

size_t cmdstan_warmup_rows(const cmdstan_comments *said, size_t rows) {
    if (said->adapted)
        return said->rows_before_adapted;
    if (!said->saves_warmup || said->has_no_warmup || said->warmup < 0)
        return 0;
    return (size_t)fmin(ceil(said->warmup / fmax(said->thin, 1)), (double)rows);
}
