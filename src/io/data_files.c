/* Hands a data file to the reader of its kind. */
#include <string.h>

#include "base/arena.h"
#include "io/csv_layout.h"
#include "io/npy.h"
#include "io/stan_json.h"

/* `endings` are in lower case, each after its point. */
static bool has_ending(const char *path, const char *endings) {
    const char *point = strrchr(path, '.');
    char ending[16] = {0};
    for (size_t i = 0; point && point[i] && i + 2 < sizeof ending; i++)
        ending[i] = (char)lower_case(point[i]);
    ending[strlen(ending)] = '.';
    return point && strstr(endings, ending);
}

static bool is_table(const char *path) {
    return has_ending(path, ".csv.tsv.tab.txt.");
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

metro_status metro_data_read(metro_data *data, const char *path, metro_error *error) {
    if (refuse_foreign(path, error))
        return METRO_ERROR_DATA;
    if (has_ending(path, ".npy."))
        return fail(error, METRO_ERROR_USAGE, "say which variable '%s' holds, as in X=%s", path,
                    path);
    return is_table(path) ? csv_read_table(data, path, NULL, error)
                          : json_read_variables(data, path, error);
}

metro_status metro_data_read_array(metro_data *data, const char *name, const char *path,
                                   metro_error *error) {
    if (refuse_foreign(path, error))
        return METRO_ERROR_DATA;
    if (has_ending(path, ".json."))
        return json_read_variable(data, name, path, error);
    return is_table(path) ? csv_read_table(data, path, name, error)
                          : npy_read_array(data, name, path, error);
}
