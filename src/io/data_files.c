/* Hands a data file to the reader of its kind. */
#include <string.h>

#include "base/arena.h"
#include "base/arguments.h"
#include "base/try.h"
#include "io/csv/table.h"
#include "io/json/stan_data.h"
#include "io/npy.h"

/* `endings` are in lower case, each after its point. */
static bool has_ending(const char *path, const char *endings) {
    const char *point = strrchr(path, '.');
    char ending[16] = {0};
    for (size_t i = 0; point && point[i] && i + 2 < sizeof ending; i++)
        ending[i] = (char)lower_case(point[i]);
    ending[strlen(ending)] = '.';
    return point && strstr(endings, ending);
}

static metro_status refuse_foreign(const char *path, metro_error *error) {
    static const struct {
        const char *endings, *advice;
    } kinds[] = {
        {".xlsx.xls.xlsm.ods.numbers.", "save the sheet as CSV"},
        {".parquet.feather.arrow.dta.sav.sas7bdat.h5.pkl.", "save the table as CSV"},
        {".rds.rda.rdata.r.rdump.", "write it from R as CSV or as Stan JSON"},
        {".npz.", "save each array with numpy.save, and give it as NAME=FILE.npy"},
        {".gz.zip.bz2.xz.zst.", "unpack it first"},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (has_ending(path, kinds[i].endings))
            return fail(error, METRO_ERROR_DATA,
                        "%s: data are read from JSON, CSV and .npy files; %s", path,
                        kinds[i].advice);
    }
    return METRO_OK;
}

/* A pipe has no ending, and then JSON shows by its bracket. */
static metro_status read_text(metro_data *data, const char *name, const char *path,
                              metro_error *error) {
    TRY(refuse_foreign(path, error));
    source file;
    metro_status status = source_read(&file, path, error);
    if (!status) {
        char first = file.start[strspn(file.start, " \t\r\n")];
        bool is_json = has_ending(path, ".json.") ||
                       (!has_ending(path, ".csv.tsv.") && (first == '{' || first == '['));
        status = (is_json ? json_read_data : csv_read_table)(data, name, &file, error);
    }
    text_free(&file.bytes);
    return status;
}

metro_status metro_data_read(metro_data *data, const char *path, metro_error *error) {
    TRY(CHECK_GIVEN(error, data, path));
    if (has_ending(path, ".npy."))
        return fail(error, METRO_ERROR_USAGE, "say which variable '%s' holds, as in X=%s", path,
                    path);
    return read_text(data, NULL, path, error);
}

metro_status metro_data_read_array(metro_data *data, const char *name, const char *path,
                                   metro_error *error) {
    TRY(CHECK_GIVEN(error, data, name, path));
    return (has_ending(path, ".npy.") ? npy_read_array : read_text)(data, name, path, error);
}
