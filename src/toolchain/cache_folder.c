/* Where the cache lives. Code is loaded from it, so nobody else may be able to write there. */
#define _GNU_SOURCE /* ST_NOEXEC */
#include "toolchain/cache.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/text.h"

/* Leaves room for the name of a scratch folder. */
enum { MAX_CACHE_PATH = sizeof(folder) - 64 };

static const char *absolute_setting(const char *name) {
    const char *value = getenv(name);
    return value && value[0] == '/' ? value : NULL;
}

/* As mkdir -p. `path` is changed and put back. */
static bool make_folders(char *path) {
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, S_IRWXU);
        *slash = '/';
    }
    return mkdir(path, S_IRWXU) == 0 || errno == EEXIST;
}

/* Why the folder cannot serve, or NULL. */
static const char *objection(const char *path) {
    struct stat about;
    struct statvfs mount;
    if (strlen(path) > MAX_CACHE_PATH)
        return "its path is too long";
    if (stat(path, &about) || !S_ISDIR(about.st_mode))
        return "it is not a folder";
    if (about.st_uid != geteuid())
        return "another user owns it";
    if (about.st_mode & (S_IWGRP | S_IWOTH))
        return "other users can write to it (chmod 700 stops that)";
    if (statvfs(path, &mount) == 0 && (mount.f_flag & ST_NOEXEC))
        return "its file system does not allow code to run";
    return NULL;
}

static metro_status open_at(folder *cache, const char *base, const char *rest, metro_error *error) {
    char wanted[PATH_MAX], real[PATH_MAX];
    const char *reason = "its path is too long";
    if (format_into(wanted, sizeof wanted, "%s%s", base, rest) < sizeof wanted) {
        /* With links resolved, the folder that is checked is the folder that is used. */
        if (!realpath(wanted, real) && !(make_folders(wanted) && realpath(wanted, real)))
            return fail_file(error, "make the build cache", wanted);
        reason = objection(real);
    }
    if (reason)
        return fail(error, METRO_ERROR_FILE,
                    "cannot keep builds in '%.1000s': %s. Set METROLANE_CACHE to a private folder",
                    wanted, reason);
    format_into(cache->path, sizeof cache->path, "%s", real);
    return METRO_OK;
}

static bool open_in_home(folder *cache) {
    const char *caches = absolute_setting("XDG_CACHE_HOME"), *home = absolute_setting("HOME");
    if (!caches && !home)
        return false;
    metro_status status = caches ? open_at(cache, caches, "/metrolane", NULL)
                                 : open_at(cache, home, "/.cache/metrolane", NULL);
    return !status && access(cache->path, W_OK) == 0;
}

metro_status cache_open(folder *cache, metro_error *error) {
    const char *chosen = getenv("METROLANE_CACHE");
    if (chosen && *chosen)
        return open_at(cache, chosen, "", error);
    if (open_in_home(cache))
        return METRO_OK;
    const char *temporary = absolute_setting("TMPDIR");
    char name[64];
    format_into(name, sizeof name, "/metrolane-%lu", (unsigned long)geteuid());
    return open_at(cache, temporary ? temporary : "/tmp", name, error);
}
