#include "io/export/export.h"

#include "base/try.h"
#include "io/csv/out.h"
#include "io/whole_file.h"

/* R's posterior knows these names, and no variable of a Stan program can have one. */
static const char INDEX_COLUMNS[] = ".chain,.iteration,.draw";

static metro_status write_table(const saved_run *run, whole_file *file, text *line,
                                metro_error *error) {
    draws_view draws = run->draws;
    text_format(line, INDEX_COLUMNS);
    for (size_t j = 0; j < draws.columns; j++) {
        text_append(line, ",", 1);
        csv_put_text(line, run->names[j]);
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
