#include "toolchain/files.h"

#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/forks.h"
#include "base/text.h"

file_path folder_file(const folder *parent, const char *name) {
    file_path file;
    format_into(file.path, sizeof file.path, "%s/%s", parent->path, name);
    return file;
}

void folder_remove(const char *path) {
    DIR *listing = opendir(path);
    if (!listing)
        return;
    for (const struct dirent *item; (item = readdir(listing));)
        unlinkat(dirfd(listing), item->d_name, 0);
    closedir(listing);
    rmdir(path);
}

metro_status file_append(const char *path, const void *bytes, size_t length, metro_error *error) {
    FILE *file = fopen(path, "abe");
    if (!file)
        return fail_file(error, "write", path);
    bool whole = fwrite(bytes, 1, length, file) == length;
    return fclose(file) == 0 && whole ? METRO_OK : fail_file(error, "write", path);
}

void *file_load(const char *path, metro_error *error) {
    forks_hold();
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        fail(error, METRO_ERROR_COMPILER, "cannot load the compiled model: %s", dlerror());
    forks_release();
    return library;
}

void *file_symbol(void *library, const char *name) {
    forks_hold();
    void *symbol = dlsym(library, name);
    forks_release();
    return symbol;
}

void file_unload(void *library) {
    if (!library)
        return;
    forks_hold();
    dlclose(library);
    forks_release();
}
