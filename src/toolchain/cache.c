#include "toolchain/cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* METROLANE_CACHE may name a folder with other things in it. Only these names are ever removed. */
#define ENTRY_PREFIX "metrolane-entry-"
#define SCRATCH_PREFIX "metrolane-scratch-"

void cache_key_add(cache_key *key, const void *bytes, size_t length) {
    XXH128_hash_t pair[2] = {{key->low, key->high}, XXH3_128bits(bytes, length)};
    XXH128_hash_t mixed = XXH3_128bits(pair, sizeof pair);
    *key = (cache_key){mixed.low64, mixed.high64};
}

void cache_key_add_string(cache_key *key, const char *string) {
    cache_key_add(key, string, strlen(string));
}

metro_status cache_scratch(const folder *cache, folder *scratch, metro_error *error) {
    format_into(scratch->path, sizeof scratch->path, "%s/" SCRATCH_PREFIX "XXXXXX", cache->path);
    if (!mkdtemp(scratch->path))
        return fail_file(error, "write to the build cache", cache->path);
    return METRO_OK;
}

file_path cache_entry(const folder *cache, cache_key key, const char *extension) {
    char name[NAME_MAX];
    format_into(name, sizeof name, ENTRY_PREFIX "%016" PRIx64 "%016" PRIx64 ".%s", key.high,
                key.low, extension);
    return folder_file(cache, name);
}

/* dlopen crashes on a damaged file, so each ends in a seal: the hash of its key and its bytes. */
bool cache_read(const folder *cache, cache_key key, const char *extension, text *bytes) {
    file_path entry = cache_entry(cache, key, extension);
    if (!text_read_file(bytes, entry.path, CACHE_MAX_BYTES, NULL) && bytes->length > sizeof key) {
        bytes->length -= sizeof key;
        cache_key_add(&key, bytes->chars, bytes->length);
        if (memcmp(bytes->chars + bytes->length, &key, sizeof key) == 0) {
            utimensat(AT_FDCWD, entry.path, NULL, 0);
            return true;
        }
    }
    text_free(bytes);
    return false;
}

/* `draft` is a file in a scratch folder, and holds `bytes`. */
static metro_status seal_and_publish(const char *draft, const text *bytes, cache_key key,
                                     const char *entry, metro_error *error) {
    cache_key_add(&key, bytes->chars, bytes->length);
    metro_status status = file_append(draft, &key, sizeof key, error);
    if (!status && (chmod(draft, S_IRUSR | S_IWUSR) || rename(draft, entry)))
        status = fail_file(error, "write", entry);
    return status;
}

void cache_write(const folder *cache, cache_key key, const char *extension, const text *bytes) {
    folder scratch;
    if (bytes->failed || cache_scratch(cache, &scratch, NULL))
        return;
    file_path draft = folder_file(&scratch, extension);
    if (!file_append(draft.path, bytes->chars, bytes->length, NULL))
        seal_and_publish(draft.path, bytes, key, cache_entry(cache, key, extension).path, NULL);
    folder_remove(scratch.path);
}

metro_status cache_store(const folder *cache, cache_key key, const char *built, text *code,
                         metro_error *error) {
    file_path entry = cache_entry(cache, key, CACHED_CODE);
    metro_status status = text_read_file(code, built, CACHE_MAX_BYTES, error);
    return status ? status : seal_and_publish(built, code, key, entry.path, error);
}

typedef struct entry_use {
    struct timespec time;
    off_t size;
    char name[NAME_MAX + 1];
} entry_use;

static int newest_first(const void *left, const void *right) {
    struct timespec a = ((const entry_use *)left)->time, b = ((const entry_use *)right)->time;
    if (a.tv_sec != b.tv_sec)
        return a.tv_sec > b.tv_sec ? -1 : 1;
    return (a.tv_nsec < b.tv_nsec) - (a.tv_nsec > b.tv_nsec);
}

static bool starts_with(const char *name, const char *prefix) {
    return strncmp(name, prefix, strlen(prefix)) == 0;
}

/* Removes stale scratch folders, and appends an entry_use for each entry. */
static void sweep(const folder *cache, DIR *listing, text *uses) {
    time_t stale = time(NULL) - SCRATCH_MAX_SECONDS;
    for (const struct dirent *item; (item = readdir(listing));) {
        const char *name = item->d_name;
        struct stat about;
        if (fstatat(dirfd(listing), name, &about, AT_SYMLINK_NOFOLLOW))
            continue;
        if (S_ISDIR(about.st_mode) && starts_with(name, SCRATCH_PREFIX) && about.st_mtime < stale) {
            folder_remove(folder_file(cache, name).path);
        } else if (S_ISREG(about.st_mode) && starts_with(name, ENTRY_PREFIX)) {
            entry_use use = {.time = about.st_mtim, .size = about.st_size};
            memcpy(use.name, name, strlen(name) + 1);
            text_append(uses, (const char *)&use, sizeof use);
        }
    }
}

void cache_trim(const folder *cache) {
    DIR *listing = opendir(cache->path);
    if (!listing)
        return;
    text found = {0};
    sweep(cache, listing, &found);
    entry_use *uses = (entry_use *)found.chars;
    size_t count = found.length / sizeof *uses;
    if (count)
        qsort(uses, count, sizeof *uses, newest_first);
    off_t total = 0;
    for (size_t i = 0; i < count; i++) {
        total += uses[i].size;
        if (i >= CACHE_MAX_ENTRIES || total > CACHE_MAX_BYTES)
            unlinkat(dirfd(listing), uses[i].name, 0); /* Code that is loaded stays mapped. */
    }
    text_free(&found);
    closedir(listing);
}
