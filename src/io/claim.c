#include "io/claim.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/try.h"

enum { FOLDER_MODE = 0777 };

static bool exists(const char *path) {
    return lstat(path, &(struct stat){0}) == 0;
}

static metro_status number_path(claim *folder, metro_error *error) {
    size_t number = 0;
    do {
        folder->path.length = 0;
        text_format(&folder->path, "%s-run", folder->stem);
        if (++number > 1)
            text_format(&folder->path, "-%zu", number);
    } while (!folder->path.failed && exists(folder->path.chars));
    return folder->path.failed ? fail_memory(error) : METRO_OK;
}

static metro_status take_path(claim *folder, const char *path, metro_error *error) {
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    text_append(&folder->path, path, length);
    return folder->path.failed ? fail_memory(error) : METRO_OK;
}

static metro_status make_parents(claim *folder, metro_error *error) {
    char *path = folder->path.chars;
    metro_status status = METRO_OK;
    for (size_t length = 1; !status && length < folder->path.length; length++) {
        if (path[length] != '/')
            continue;
        path[length] = '\0';
        if (mkdir(path, FOLDER_MODE) == 0)
            folder->made_length = folder->made_length ? folder->made_length : length;
        else if (errno != EEXIST)
            status = fail_file(error, "make the folder", path);
        path[length] = '/';
    }
    return status;
}

/* False on failure, and errno says why. */
static bool make_stage(claim *folder) {
    const char *path = folder->path.chars, *slash = strrchr(path, '/');
    for (size_t number = 0;; number++) {
        folder->stage.length = 0;
        text_format(&folder->stage, "%.*smetrolane-starting-%ld-%zu",
                    slash ? (int)(slash + 1 - path) : 0, path, (long)getpid(), number);
        if (folder->stage.failed)
            errno = ENOMEM;
        else if (mkdir(folder->stage.chars, FOLDER_MODE) == 0)
            return true;
        if (errno != EEXIST) {
            folder->stage.length = 0;
            return false;
        }
    }
}

metro_status fail_occupied(const claim *folder, metro_error *error) {
    return fail(error, METRO_ERROR_FILE,
                "the folder '%s' is not empty, and is never overwritten; name another or remove it",
                folder->path.chars);
}

static metro_status check_empty(const claim *folder, metro_error *error) {
    DIR *listing = opendir(folder->path.chars);
    if (!listing)
        return fail_file(error, "use as a folder", folder->path.chars);
    bool empty = true;
    for (const struct dirent *entry; empty && (entry = readdir(listing));)
        empty = strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0;
    closedir(listing);
    return empty ? METRO_OK : fail_occupied(folder, error);
}

static metro_status open_folder(claim *folder, metro_error *error) {
    const char *path = folder->stage.length ? folder->stage.chars : folder->path.chars;
    folder->descriptor = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return folder->descriptor < 0 ? fail_file(error, "open", folder->path.chars) : METRO_OK;
}

metro_status claim_folder(claim *folder, const char *path, const char *stem, metro_error *error) {
    folder->stem = path ? NULL : stem;
    TRY(path ? take_path(folder, path, error) : number_path(folder, error));
    if (path && (!*path || exists(folder->path.chars))) {
        TRY(check_empty(folder, error));
    } else if (!make_stage(folder)) {
        TRY(make_parents(folder, error));
        if (!make_stage(folder))
            return fail_file(error, "make the folder", folder->path.chars);
    }
    return open_folder(folder, error);
}

metro_status claim_publish(claim *folder, metro_error *error) {
    if (!folder->stage.length)
        return METRO_OK;
    while (rename(folder->stage.chars, folder->path.chars) != 0) {
        if (errno != EEXIST && errno != ENOTEMPTY)
            return fail_file(error, "make the folder", folder->path.chars);
        TRY(folder->stem ? number_path(folder, error) : fail_occupied(folder, error));
    }
    folder->stage.length = 0;
    folder->made_length = folder->made_length ? folder->made_length : folder->path.length;
    return METRO_OK;
}

metro_status claim_existing(claim *folder, const char *path, metro_error *error) {
    TRY(take_path(folder, path, error));
    return open_folder(folder, error);
}

void claim_undo(claim *folder) {
    char *path = folder->path.chars;
    if (folder->stage.length)
        (void)rmdir(folder->stage.chars);
    for (size_t end = folder->path.length; folder->made_length && end >= folder->made_length;
         end--) {
        if (path[end] == '\0' || path[end] == '/') {
            path[end] = '\0';
            (void)rmdir(path);
        }
    }
}

void claim_release(claim *folder) {
    if (folder->descriptor >= 0)
        close(folder->descriptor);
    text_free(&folder->path);
    text_free(&folder->stage);
}
