#include <fcntl.h>

#include "toolchain/sandbox.h"

static void assert_cache_is(const char *name) {
    folder cache;
    struct stat found, wanted;
    assert_int_equal(cache_open(&cache, &problem), METRO_OK);
    assert_int_equal(stat(cache.path, &found), 0);
    assert_int_equal(stat(name, &wanted), 0);
    assert_int_equal(found.st_ino, wanted.st_ino);
    assert_int_equal(found.st_mode & 0777, 0700);
}

static void assert_cache_refused(const char *reason) {
    folder cache;
    assert_int_equal(cache_open(&cache, &problem), METRO_ERROR_FILE);
    assert_contains(problem.message, reason);
}

static void the_folder_follows_the_settings_in_order(UNUSED_STATE) {
    setenv("HOME", folder_file(&sandbox, "home").path, 1);
    setenv("XDG_CACHE_HOME", folder_file(&sandbox, "deep/caches").path, 1);
    assert_cache_is("cache");
    unsetenv("METROLANE_CACHE");
    assert_cache_is("deep/caches/metrolane");
    setenv("XDG_CACHE_HOME", "relative/paths/are/void", 1);
    assert_cache_is("home/.cache/metrolane");
}

static void an_unusable_home_falls_back_to_a_private_folder(UNUSED_STATE) {
    write_file("home", "a file, in which not even root can make a folder");
    unsetenv("METROLANE_CACHE");
    unsetenv("XDG_CACHE_HOME");
    setenv("HOME", folder_file(&sandbox, "home").path, 1);
    setenv("TMPDIR", sandbox.path, 1);
    char name[64];
    format_into(name, sizeof name, "metrolane-%lu", (unsigned long)geteuid());
    assert_cache_is(name);
    assert_int_equal(chmod(name, 0777), 0);
    assert_cache_refused("other users can write");
}

static void a_folder_that_others_control_is_refused(UNUSED_STATE) {
    assert_cache_is("cache");
    assert_int_equal(chmod("cache", 0770), 0);
    assert_cache_refused("other users can write");
    assert_int_equal(chmod("cache", 0700), 0);
    if (geteuid() == 0)
        assert_int_equal(chown("cache", 1, 1), 0);
    else
        setenv("METROLANE_CACHE", "/", 1);
    assert_cache_refused("another user owns it");
}

static void a_file_is_no_cache(UNUSED_STATE) {
    write_file("cache", "");
    assert_cache_refused("not a folder");
    setenv("METROLANE_CACHE", "cache/below", 1);
    assert_cache_refused("cache/below");
}

static void keys_tell_where_pieces_end(UNUSED_STATE) {
    cache_key left = {0}, right = {0};
    cache_key_add_string(&left, "ab");
    cache_key_add_string(&left, "c");
    cache_key_add_string(&right, "a");
    cache_key_add_string(&right, "bc");
    assert_memory_not_equal(&left, &right, sizeof left);
}

/* The file is sparse, and was last used `n` seconds into 1970. */
static void make_old_file(const char *path, int n, off_t size) {
    write_file(path, "");
    assert_int_equal(truncate(path, size), 0);
    const struct timespec times[2] = {{.tv_sec = n}, {.tv_sec = n}};
    assert_int_equal(utimensat(AT_FDCWD, path, times, 0), 0);
}

static file_path numbered_entry(const folder *cache, int n) {
    return cache_entry(cache, (cache_key){.low = (uint64_t)n}, "so");
}

static void assert_trim_keeps(int count, off_t size) {
    folder cache;
    assert_int_equal(cache_open(&cache, NULL), METRO_OK);
    for (int n = 0; n < count + 2; n++)
        make_old_file(numbered_entry(&cache, n).path, n, size);
    make_old_file("cache/thesis.tex", 0, CACHE_MAX_BYTES);
    make_old_file(numbered_entry(&cache, 0).path, count + 2, size);
    cache_trim(&cache);
    for (int n = 0; n < count + 2; n++)
        assert_int_equal(access(numbered_entry(&cache, n).path, F_OK), n == 1 || n == 2 ? -1 : 0);
    assert_int_equal(access("cache/thesis.tex", F_OK), 0);
}

static void reading_an_entry_makes_it_the_newest(UNUSED_STATE) {
    folder cache;
    struct stat about;
    text bytes = {0};
    assert_int_equal(cache_open(&cache, NULL), METRO_OK);
    cache_write(&cache, (cache_key){0}, "so", &(text){.chars = "code", .length = 4});
    file_path entry = numbered_entry(&cache, 0);
    assert_int_equal(utimensat(AT_FDCWD, entry.path, (struct timespec[2]){0}, 0), 0);
    assert_true(cache_read(&cache, (cache_key){0}, "so", &bytes));
    assert_int_equal(stat(entry.path, &about), 0);
    assert_true(about.st_mtime > 0);
    text_free(&bytes);
}

static void trimming_bounds_the_bytes(UNUSED_STATE) {
    assert_trim_keeps(4, CACHE_MAX_BYTES / 4);
}

static void trimming_bounds_the_entries(UNUSED_STATE) {
    assert_trim_keeps(CACHE_MAX_ENTRIES, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SANDBOXED(the_folder_follows_the_settings_in_order),
        SANDBOXED(an_unusable_home_falls_back_to_a_private_folder),
        SANDBOXED(a_folder_that_others_control_is_refused),
        SANDBOXED(a_file_is_no_cache),
        SANDBOXED(keys_tell_where_pieces_end),
        SANDBOXED(reading_an_entry_makes_it_the_newest),
        SANDBOXED(trimming_bounds_the_bytes),
        SANDBOXED(trimming_bounds_the_entries),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
