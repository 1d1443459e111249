#include "io/export/export.h"

#include <string.h>

#include "base/try.h"
#include "io/csv/out.h"
#include "io/source.h"
#include "io/whole_file.h"

/* R's posterior knows these names, and no variable of a Stan program can have one. */
static const char INDEX_COLUMNS[] = ".chain,.iteration,.draw";

/* Where the indexes of a name such as L.2.1 begin; its length if it has none. */
static size_t start_of_indexes(const char *name) {
    size_t start = strlen(name);
    for (size_t at = start; at > 1; at--) {
        if (name[at - 1] == '.' && at < start && name[at] != '0')
            start = at - 1;
        else if (!is_digit(name[at - 1]))
            break;
    }
    return start;
}

/* L.2.1 as L[2,1], which is how R's posterior knows an element. */
static void put_name(text *line, const char *name) {
    size_t start = start_of_indexes(name);
    text indexed = {0};
    text_format(&indexed, "%s%s", name, name[start] ? "]" : "");
    for (size_t at = start; !indexed.failed && name[at]; at++) {
        if (name[at] == '.')
            indexed.chars[at] = at == start ? '[' : ',';
    }
    line->failed |= indexed.failed;
    csv_put_text(line, indexed.chars ? indexed.chars : "");
    text_free(&indexed);
}

static metro_status write_table(const saved_run *run, whole_file *file, text *line,
                                metro_error *error) {
    draws_view draws = run->draws;
    text_format(line, INDEX_COLUMNS);
    for (size_t j = 0; j < draws.columns; j++) {
        text_append(line, ",", 1);
        put_name(line, run->names[j]);
    }
    text_append(line, "\n", 1);
    for (size_t c = 0; c < draws.chains; c++) {
        for (size_t t = 0; t < draws.draws; t++) {
            draws_passing(draws, t);
            text_format(line, "%zu,%zu,%zu,", c + 1, t + 1, c * draws.draws + t + 1);
            csv_put_reals(line, draws.values + (t * draws.chains + c) * draws.columns,
                          draws.columns);
            text_append(line, "\n", 1);
            TRY(whole_file_write(file, line, error));
        }
    }
    return METRO_OK;
}

metro_status export_tidy(const saved_run *run, const char *path, metro_error *error) {
    whole_file file;
    text line = {0};
    metro_status status = whole_file_open(&file, path, false, error);
    if (!status)
        status = write_table(run, &file, &line, error);
    text_free(&line);
    return whole_file_close(&file, status, error);
}
