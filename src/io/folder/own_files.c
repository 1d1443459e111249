#include "io/folder/own_files.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "base/arena.h"
#include "io/folder/levels_json.h"
#include "io/folder/run_folder.h"

#define SUM_OPENING "<!-- XXH3 "
#define SUM_ENDING " -->\n"

enum {
    SUM_DIGITS = 16,
    REPORT_HEAD = sizeof(REPORT_OPENING SUM_OPENING SUM_ENDING) - 1 + SUM_DIGITS
};

static const struct {
    const char *name, *opening;
} results[RESULT_FILES] = {[RESULT_SUMMARY] = {SUMMARY_FILE, "variable,mean,mcse,sd,q5,"},
                           [RESULT_DENSITY] = {DENSITY_FILE, "\x93NUMPY"}};

const char *result_file_name(result_file kind) {
    return results[kind].name;
}

/* `opening` is no longer than a report's head. */
static bool begins_with(int file, const char *opening) {
    char found[REPORT_HEAD];
    size_t length = strlen(opening);
    return pread(file, found, length, 0) == (ssize_t)length && memcmp(found, opening, length) == 0;
}

/* Opens a plain file, and gives -1 for any other. */
static int open_plain(int folder, const char *path, file_owner *otherwise) {
    struct stat facts;
    *otherwise = fstatat(folder, path, &facts, AT_SYMLINK_NOFOLLOW) == 0 ? OWNER_USER : OWNER_NONE;
    return *otherwise == OWNER_USER && S_ISREG(facts.st_mode)
               ? openat(folder, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)
               : -1;
}

file_owner owner_of_result(int folder, const char *path, result_file kind, uint64_t sum) {
    file_owner otherwise;
    int file = open_plain(folder, path, &otherwise);
    if (file < 0)
        return otherwise;
    bool is_own = sum ? checksum_of_file(file, 0) == sum : begins_with(file, results[kind].opening);
    close(file);
    return is_own ? OWNER_RUN : OWNER_USER;
}

static void spell_head(char head[REPORT_HEAD + 1], uint64_t sum) {
    format_into(head, REPORT_HEAD + 1, REPORT_OPENING SUM_OPENING "%016" PRIx64 SUM_ENDING, sum);
}

void report_begin(text *page) {
    text_format(page, "%*s", REPORT_HEAD, "");
}

void report_end(text *page) {
    char head[REPORT_HEAD + 1];
    if (page->failed)
        return;
    spell_head(head, checksum_of(page->chars + REPORT_HEAD, page->length - REPORT_HEAD));
    memcpy(page->chars, head, REPORT_HEAD);
}

/* Version 0.1.0 wrote no checksum. */
static bool is_unedited_report(int file) {
    char head[REPORT_HEAD + 1];
    if (!begins_with(file, REPORT_OPENING SUM_OPENING))
        return begins_with(file, REPORT_OPENING "<html");
    spell_head(head, checksum_of_file(file, REPORT_HEAD));
    return begins_with(file, head);
}

file_owner owner_of_report(int folder, const char *path) {
    file_owner otherwise;
    int file = open_plain(folder, path, &otherwise);
    if (file < 0)
        return otherwise;
    bool is_own = is_unedited_report(file);
    close(file);
    return is_own ? OWNER_RUN : OWNER_USER;
}

static bool has_beside(const char *path, const char *name, const char *other) {
    char beside[PATH_MAX];
    format_into(beside, sizeof beside, "%.*s%s", (int)(name - path), path, other);
    return access(beside, F_OK) == 0;
}

metro_status check_not_reserved(const char *path, metro_error *error) {
    static const char *const reserved[] = {DRAWS_FILE,  JUDGED_FILE,     RECORD_FILE,
                                           INPUTS_FILE, CHECKPOINT_FILE, SUMMARY_FILE,
                                           LEVELS_FILE, DENSITY_FILE,    UNFINISHED_FILE};
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    for (size_t i = 0; i < COUNT_OF(reserved); i++) {
        if (strcmp(name, reserved[i]) == 0 && has_beside(path, name, RECORD_FILE) &&
            has_beside(path, name, DRAWS_FILE))
            return fail(error, METRO_ERROR_FILE,
                        "'%s' is the name of one of that run's own files, which are never "
                        "overwritten; name another",
                        path);
    }
    return METRO_OK;
}
