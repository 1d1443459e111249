#include "io/csv/numbers.h"

#include <string.h>

#include "io/number.h"

static const char DIGITS[] = "0123456789";

bool cell_number(const char *cell, double *value) {
    size_t length = strlen(cell);
    if (scan_decimal(cell, strchr(cell, ',') ? ',' : '.', value) == cell + length)
        return true;
    *value = is_word(cell, length, "true");
    return *value == 1 || is_word(cell, length, "false") || read_special(cell, length, value);
}

static bool could_part_thousands(const char *cell) {
    cell += *cell == '-' || *cell == '+';
    size_t before = strspn(cell, DIGITS);
    return before >= 1 && before <= 3 && *cell != '0' && strspn(cell + before + 1, DIGITS) == 3 &&
           cell[before + 4] == '\0';
}

metro_status csv_refuse_cell(const csv_file *file, const char *cell, const char *column,
                             metro_error *error) {
    size_t length = strlen(cell);
    if (length == 0 || is_word(cell, length, "na"))
        return csv_fail(file, error, "the value of '%s' is missing", column);
    return csv_fail(file, error, "the value of '%s' is '%.*s', which is not a number", column,
                    quoted_length(cell, length), cell);
}

metro_status csv_read_number(const csv_file *file, decimal_mark *seen, const char *cell,
                             const char *column, double *value, metro_error *error) {
    if (!cell_number(cell, value))
        return csv_refuse_cell(file, cell, column, error);
    const char *mark = strpbrk(cell, ".,");
    if (!mark)
        return METRO_OK;
    if (!seen->mark) {
        *seen = (decimal_mark){.mark = *mark, .line = file->line};
        format_into(seen->example, sizeof seen->example, "%s", cell);
    }
    if (*mark != seen->mark)
        return csv_fail(file, error,
                        "the value of '%s' is '%.*s', but line %zu has '%c' as its decimal mark; "
                        "use one mark, and no thousands separators",
                        column, quoted_length(cell, strlen(cell)), cell, seen->line, seen->mark);
    /* Those who part thousands with points also part cells with semicolons. */
    seen->certain |= !could_part_thousands(cell) || (*mark == '.' && file->delimiter != ';');
    return METRO_OK;
}

metro_status csv_check_mark(const csv_file *file, const decimal_mark *seen, metro_error *error) {
    if (!seen->mark || seen->certain)
        return METRO_OK;
    return fail(error, METRO_ERROR_DATA,
                "%s:%zu: in '%s' the '%c' may be a decimal mark or part thousands; save the file "
                "with commas between cells, decimal points and no thousands separators",
                file->text.path, seen->line, seen->example, seen->mark);
}

bool csv_read_plain_numbers(csv_file *file, const decimal_mark *seen, size_t count,
                            double *values) {
    if (!seen->certain || seen->mark == file->delimiter)
        return false;
    const char *at = scan_decimal(file->next.at, seen->mark, values);
    for (size_t i = 1; at && i < count; i++)
        at = *at == file->delimiter ? scan_decimal(at + 1, seen->mark, values + i) : NULL;
    if (!at || (*at != '\n' && *at != '\r' && *at != '\0'))
        return false;
    file->line = file->next.line;
    csv_leave_line(file, at);
    return true;
}
