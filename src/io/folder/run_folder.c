#define _GNU_SOURCE /* renameat2 */
#include "io/folder/run_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/try.h"
#include "io/claim.h"

enum { FILE_MODE = 0666, FOLDER_MODE = 0777, OWN_FILE = O_RDWR | O_CLOEXEC | O_NOFOLLOW };

typedef struct made_file {
    struct made_file *previous;
    char name[];
} made_file;

struct run_folder {
    claim place;
    int lock;         /* It is on draws.npy, since NFS locks no folders. */
    char *resting_at; /* Its absolute path, while it holds no descriptor. */
    bool is_lasting;
    made_file *latest; /* Until the folder is lasting. */
};

metro_status run_folder_fail(const run_folder *folder, const char *name, metro_error *error) {
    int cause = errno;
    char path[PATH_MAX];
    format_into(path, sizeof path, "%s/%s", folder->place.path.chars, name);
    errno = cause;
    return fail_file(error, "write", path);
}

/* What cannot be noted is removed at once. Then it returns false, and sets errno. */
static bool note_made(run_folder *folder, const char *name) {
    for (const made_file *file = folder->latest; file; file = file->previous) {
        if (strcmp(file->name, name) == 0)
            return true;
    }
    if (folder->is_lasting)
        return true;
    size_t size = strlen(name) + 1;
    made_file *file = malloc(sizeof *file + size);
    if (!file) {
        run_folder_remove(folder, name);
        errno = ENOMEM;
        return false;
    }
    file->previous = folder->latest;
    memcpy(file->name, name, size);
    folder->latest = file;
    return true;
}

static void forget_made(run_folder *folder, void (*action)(run_folder *, const char *)) {
    for (made_file *file; (file = folder->latest); free(file)) {
        if (action)
            action(folder, file->name);
        folder->latest = file->previous;
    }
}

/* Some file systems have no locks, and a run must work on them too. */
metro_status run_folder_lock(run_folder *folder, metro_error *error) {
    if (flock(folder->lock, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
        return METRO_OK;
    return fail(error, METRO_ERROR_FILE,
                "another run is writing in '%s'; wait for it to end, or stop it",
                folder->place.path.chars);
}

void run_folder_unlock(run_folder *folder) {
    if (folder->is_lasting) /* The files have reached the device, and now their names do. */
        (void)fsync(folder->place.descriptor);
    (void)flock(folder->lock, LOCK_UN);
}

/* Of two runs that find one folder empty, only one can make the file. */
static metro_status open_lock(run_folder *folder, int flags, metro_error *error) {
    folder->lock = openat(folder->place.descriptor, DRAWS_FILE, OWN_FILE | flags, FILE_MODE);
    if (folder->lock < 0)
        return errno == EEXIST ? fail_occupied(&folder->place, error)
                               : run_folder_fail(folder, DRAWS_FILE, error);
    return note_made(folder, DRAWS_FILE) ? run_folder_lock(folder, error) : fail_memory(error);
}

static bool is_same_file(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

bool run_folder_rest(run_folder *folder) {
    struct stat opened, named;
    char *path = folder->resting_at ? NULL : realpath(folder->place.path.chars, NULL);
    if (!path || fstat(folder->place.descriptor, &opened) != 0 || stat(path, &named) != 0 ||
        !is_same_file(&opened, &named)) {
        free(path);
        return false;
    }
    close(folder->lock);
    close(folder->place.descriptor);
    folder->lock = folder->place.descriptor = -1;
    folder->resting_at = path;
    return true;
}

bool run_folder_wake(run_folder *folder) {
    if (!folder->resting_at)
        return true;
    int place = open(folder->resting_at, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (place < 0)
        return false;
    if ((folder->lock = openat(place, DRAWS_FILE, OWN_FILE)) < 0) {
        close(place);
        return false;
    }
    folder->place.descriptor = place;
    free(folder->resting_at);
    folder->resting_at = NULL;
    return true;
}

static run_folder *new_folder(bool is_lasting, metro_error *error) {
    run_folder *folder = malloc(sizeof *folder);
    if (folder)
        *folder = (run_folder){.place = {.descriptor = -1}, .lock = -1, .is_lasting = is_lasting};
    else
        fail_memory(error);
    return folder;
}

run_folder *run_folder_create(const char *path, const char *stem, metro_error *error) {
    run_folder *folder = new_folder(false, error);
    if (folder && !claim_folder(&folder->place, path, stem, error) &&
        !open_lock(folder, O_CREAT | O_EXCL, error))
        return folder;
    run_folder_abandon(folder);
    return NULL;
}

run_folder *run_folder_reopen(const char *path, metro_error *error) {
    run_folder *folder = new_folder(true, error);
    if (folder && !claim_existing(&folder->place, path, error) && !open_lock(folder, 0, error))
        return folder;
    run_folder_close(folder);
    return NULL;
}

metro_status run_folder_publish(run_folder *folder, metro_error *error) {
    return claim_publish(&folder->place, error);
}

const char *run_folder_path(const run_folder *folder) {
    return folder->place.path.chars;
}

int run_folder_descriptor(const run_folder *folder) {
    return folder->place.descriptor;
}

static void sync_file(run_folder *folder, const char *name) {
    int file = openat(folder->place.descriptor, name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file >= 0) {
        (void)fsync(file);
        close(file);
    }
}

void run_folder_make_lasting(run_folder *folder) {
    if (folder->is_lasting)
        return;
    folder->is_lasting = true;
    forget_made(folder, sync_file);
    sync_file(folder, ".");
    sync_file(folder, "..");
}

bool run_folder_is_lasting(const run_folder *folder) {
    return folder->is_lasting;
}

metro_status run_folder_open(run_folder *folder, const char *name, int *file, metro_error *error) {
    *file = note_made(folder, name)
                ? openat(folder->place.descriptor, name, OWN_FILE | O_CREAT, FILE_MODE)
                : -1;
    return *file < 0 ? run_folder_fail(folder, name, error) : METRO_OK;
}

static bool make_folders_for(run_folder *folder, const char *name) {
    char prefix[PATH_MAX];
    for (const char *slash = name; (slash = strchr(slash, '/')); slash++) {
        format_into(prefix, sizeof prefix, "%.*s", (int)(slash - name), name);
        if (mkdirat(folder->place.descriptor, prefix, FOLDER_MODE) == 0 &&
            !note_made(folder, prefix))
            return false;
    }
    return true;
}

/* Nobody sees a folder on its stage, so there a file can have its own name from the start. */
static const char *working_name(const run_folder *folder, const char *name) {
    return folder->place.stage.length ? name : UNFINISHED_FILE;
}

static int begin_file(run_folder *folder, const char *name) {
    if (!make_folders_for(folder, name) || !note_made(folder, name))
        return -1;
    if (folder->is_lasting) /* What a killed run left there may be a file that somebody reads. */
        (void)unlinkat(folder->place.descriptor, UNFINISHED_FILE, 0);
    return openat(folder->place.descriptor, working_name(folder, name),
                  OWN_FILE | O_CREAT | O_TRUNC, FILE_MODE);
}

/* Renaming one file over another makes ext4 start writing it out, which takes as long as all else
 * that a short run does to its folder. Swapping the two does not. */
static bool move_into_place(int place, const char *from, const char *to) {
#ifdef RENAME_EXCHANGE
    if (renameat2(place, from, place, to, RENAME_EXCHANGE) == 0)
        return unlinkat(place, from, 0) == 0;
#endif
    return renameat(place, from, place, to) == 0;
}

static metro_status end_file(run_folder *folder, const char *name, int file, bool is_written,
                             metro_error *error) {
    int place = folder->place.descriptor;
    const char *working = working_name(folder, name);
    metro_status status = METRO_OK;
    if (!is_written || (folder->is_lasting && fdatasync(file) != 0))
        status = run_folder_fail(folder, name, error);
    if (file >= 0 && close(file) != 0 && !status)
        status = run_folder_fail(folder, name, error);
    if (!status && working != name && !move_into_place(place, working, name))
        status = run_folder_fail(folder, name, error);
    if (status)
        (void)unlinkat(place, working, 0);
    return status;
}

metro_status run_folder_put(run_folder *folder, const char *name, const void *bytes, size_t size,
                            metro_error *error) {
    int file = begin_file(folder, name);
    return end_file(folder, name, file, file >= 0 && write_at(file, bytes, size, 0) == size, error);
}

metro_status run_folder_put_records(run_folder *folder, const char *name,
                                    void (*write)(record_writer *out, void *context), void *context,
                                    uint64_t *sum, metro_error *error) {
    int file = begin_file(folder, name);
    record_writer out;
    if (file >= 0) {
        records_start(&out, file);
        write(&out, context);
    }
    return end_file(folder, name, file, file >= 0 && records_finish(&out, sum), error);
}

uint64_t run_folder_checksum(const run_folder *folder, const char *name) {
    uint64_t sum = 0;
    int file = openat(folder->place.descriptor, name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return 0;
    if (lseek(file, -(off_t)sizeof sum, SEEK_END) < 0 || read(file, &sum, sizeof sum) < 0)
        sum = 0;
    close(file);
    return sum;
}

void run_folder_remove(run_folder *folder, const char *name) {
    if (unlinkat(folder->place.descriptor, name, 0) != 0 && errno != ENOENT)
        (void)unlinkat(folder->place.descriptor, name, AT_REMOVEDIR);
}

void run_folder_close(run_folder *folder) {
    if (!folder)
        return;
    forget_made(folder, NULL);
    if (folder->lock >= 0)
        close(folder->lock);
    claim_release(&folder->place);
    free(folder->resting_at);
    free(folder);
}

void run_folder_abandon(run_folder *folder) {
    if (folder && !folder->is_lasting) {
        forget_made(folder, run_folder_remove);
        claim_undo(&folder->place);
    }
    run_folder_close(folder);
}
