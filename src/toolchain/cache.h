/* The user's private folder of finished builds.
 *
 * It needs no lock. A build is made in a scratch folder of its own and renamed into place, so an
 * entry appears whole or not at all, and two builds of one key are interchangeable. */
#ifndef METRO_TOOLCHAIN_CACHE_H
#define METRO_TOOLCHAIN_CACHE_H

#include "base/text.h"
#include "toolchain/files.h"

/* Starts as {0}. */
typedef struct cache_key {
    uint64_t low, high;
} cache_key;

/* The key depends on where each piece ends, as well as on the bytes. */
void cache_key_add(cache_key *key, const void *bytes, size_t length);
void cache_key_add_string(cache_key *key, const char *string);

/* Finds the folder, making it if need be. One that another user could write to is refused. */
metro_status cache_open(folder *cache, metro_error *error);

/* Makes an empty folder to build in. Release it with folder_remove. */
metro_status cache_scratch(const folder *cache, folder *scratch, metro_error *error);

file_path cache_entry(const folder *cache, cache_key key, const char *extension);

#define CACHED_CODE "so"

/* Reads an entry into `bytes`, which starts empty, and marks it as used. False if it is absent or
 * damaged. */
bool cache_read(const folder *cache, cache_key key, const char *extension, text *bytes);

/* For an entry that can be done without, so that a failure is of no interest. */
void cache_write(const folder *cache, cache_key key, const char *extension, const text *bytes);

/* Moves the shared object `built` from a scratch folder into the cache, reading it as above. */
metro_status cache_store(const folder *cache, cache_key key, const char *built, text *code,
                         metro_error *error);

enum { CACHE_MAX_ENTRIES = 2000, CACHE_MAX_BYTES = 256 << 20, SCRATCH_MAX_SECONDS = 3600 };

/* Removes what killed builds left behind, and the least recently used entries over the limits. */
void cache_trim(const folder *cache);

#endif
