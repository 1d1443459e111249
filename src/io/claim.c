#include "io/claim.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FOLDER_MODE = 0777 };

static metro_status make_numbered(claim *folder, const char *stem, metro_error *error) {
    for (size_t number = 1;; number++) {
        folder->path.length = 0;
        text_format(&folder->path, "%s-run", stem);
        if (number > 1)
            text_format(&folder->path, "-%zu", number);
        if (folder->path.failed)
            return fail_memory(error);
        if (mkdir(folder->path.chars, FOLDER_MODE) == 0)
            break;
        if (errno != EEXIST)
            return fail_file(error, "make the folder", folder->path.chars);
    }
    folder->made_length = folder->path.length;
    return METRO_OK;
}

static metro_status make_prefix(claim *folder, size_t length, metro_error *error) {
    char *path = folder->path.chars, next = path[length];
    metro_status status = METRO_OK;
    path[length] = '\0';
    if (mkdir(path, FOLDER_MODE) == 0)
        folder->made_length = folder->made_length ? folder->made_length : length;
    else if (errno != EEXIST)
        status = fail_file(error, "make the folder", path);
    path[length] = next;
    return status;
}

static metro_status make_named(claim *folder, const char *path, metro_error *error) {
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    text_append(&folder->path, path, length);
    if (folder->path.failed)
        return fail_memory(error);
    if (make_prefix(folder, length, NULL) == METRO_OK)
        return METRO_OK;
    metro_status status = METRO_OK;
    for (size_t i = 1; !status && i < length; i++) {
        if (path[i] == '/')
            status = make_prefix(folder, i, error);
    }
    return status ? status : make_prefix(folder, length, error);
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

metro_status claim_folder(claim *folder, const char *path, const char *stem, metro_error *error) {
    metro_status status =
        path ? make_named(folder, path, error) : make_numbered(folder, stem, error);
    if (!status)
        status = check_empty(folder, error);
    if (status)
        return status;
    folder->descriptor = open(folder->path.chars, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return folder->descriptor < 0 ? fail_file(error, "open", folder->path.chars) : METRO_OK;
}

void claim_undo(claim *folder) {
    char *path = folder->path.chars;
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
}
