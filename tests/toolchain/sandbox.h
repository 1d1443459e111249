/* Runs a test in a folder of its own, with an empty cache. Every path has awkward characters. */
#ifndef METRO_TESTS_SANDBOX_H
#define METRO_TESTS_SANDBOX_H

#include <dirent.h>
#include <dlfcn.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "support/check.h"
#include "toolchain/build.h"
#include "toolchain/cache.h"

#define SANDBOXED(test) cmocka_unit_test_setup_teardown(test, enter_sandbox, leave_sandbox)

static folder sandbox;
static metro_error problem;

static inline void write_file(const char *path, const char *contents) {
    (void)remove(path);
    assert_int_equal(file_append(path, contents, strlen(contents), NULL), METRO_OK);
}

/* Makes ./cc the compiler: a script that counts its runs, does `first`, and calls the real one. */
static inline void use_compiler(const char *first) {
    char script[1024];
    format_into(script, sizeof script, "#!/bin/sh\necho >>runs\n%s\nexec cc \"$@\"\n", first);
    write_file("cc", script);
    assert_int_equal(chmod("cc", S_IRWXU), 0);
    setenv("METROLANE_CC", folder_file(&sandbox, "cc").path, 1);
}

static inline int file_size(const char *path) {
    struct stat about;
    return stat(path, &about) ? 0 : (int)about.st_size;
}

static inline int compiler_runs(void) {
    return file_size("runs");
}

/* Counts the names in ./cache that hold `part`. `last`, if given, gets the path of one. */
static inline int count_in_cache(const char *part, file_path *last) {
    DIR *listing = opendir("cache");
    int count = 0;
    for (const struct dirent *item; listing && (item = readdir(listing));) {
        if (!strstr(item->d_name, part))
            continue;
        count++;
        if (last)
            format_into(last->path, sizeof last->path, "cache/%s", item->d_name);
    }
    if (listing)
        closedir(listing);
    return count;
}

static inline int call_answer(void *library) {
    int (*answer)(void) = (int (*)(void))dlsym(library, "answer");
    return answer ? answer() : -1;
}

static inline int enter_sandbox(UNUSED_STATE) {
    sandbox = (folder){"/tmp/metrolane test $x;'#, XXXXXX"};
    if (!mkdtemp(sandbox.path) || chdir(sandbox.path))
        return -1;
    setenv("METROLANE_CACHE", folder_file(&sandbox, "cache").path, 1);
    use_compiler("");
    return 0;
}

static inline int remove_item(const char *path, const struct stat *about, int kind,
                              struct FTW *place) {
    (void)about, (void)kind, (void)place;
    return remove(path);
}

static inline int leave_sandbox(UNUSED_STATE) {
    return chdir("/") || nftw(sandbox.path, remove_item, 8, FTW_DEPTH | FTW_PHYS);
}

#endif
