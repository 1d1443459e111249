/* A memo is a cache entry that holds the caller's notes, and then the key of each unit. */
#define _GNU_SOURCE /* dl_iterate_phdr */
#include "toolchain/memo.h"

#include <link.h>
#include <string.h>

#include "base/forks.h"
#include "toolchain/compiler.h"

#define MEMO "memo"

/* A memo can be new when no build is, so now and then it trims the cache too. */
enum { MEMOS_PER_TRIM = 32 };

typedef ElfW(Phdr) segment;

static const char *segment_start(const struct dl_phdr_info *object, const segment *part) {
    return (const char *)(object->dlpi_addr + part->p_vaddr); // NOLINT(performance-no-int-to-ptr)
}

static bool holds_this_code(const struct dl_phdr_info *object) {
    static const char here = 1;
    for (const segment *part = object->dlpi_phdr; part < object->dlpi_phdr + object->dlpi_phnum;
         part++) {
        if (part->p_type == PT_LOAD &&
            (uintptr_t)&here - (uintptr_t)segment_start(object, part) < part->p_memsz)
            return true;
    }
    return false;
}

static bool add_build_id_in(const char *notes, const segment *part, cache_key *key) {
    size_t slack = part->p_align == 8 ? 7 : 3;
    ElfW(Nhdr) note;
    for (size_t at = 0; at + sizeof note <= part->p_memsz;) {
        memcpy(&note, notes + at, sizeof note);
        size_t content = (at + sizeof note + note.n_namesz + slack) & ~slack;
        if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof ELF_NOTE_GNU &&
            memcmp(notes + at + sizeof note, ELF_NOTE_GNU, sizeof ELF_NOTE_GNU) == 0) {
            cache_key_add(key, notes + content, note.n_descsz);
            return true;
        }
        at = (content + note.n_descsz + slack) & ~slack;
    }
    return false;
}

/* The linker's hash of the program or shared library that this code is in. */
static int add_build_id(struct dl_phdr_info *object, size_t size, void *key) {
    (void)size;
    for (int k = 0; k < object->dlpi_phnum; k++) {
        const segment *part = &object->dlpi_phdr[k];
        if (part->p_type == PT_NOTE && holds_this_code(object) &&
            add_build_id_in(segment_start(object, part), part, key))
            return true;
    }
    return false;
}

static bool locate_memo(cache_key *key, simd_level level, folder *cache) {
    compiler cc;
    forks_hold();
    bool has_build_id = dl_iterate_phdr(add_build_id, key);
    forks_release();
    if (!has_build_id || compiler_find(&cc, level, NULL))
        return false;
    cache_key_add(key, &cc.identity, sizeof cc.identity);
    return !cache_open(cache, NULL);
}

void memo_write(cache_key input, simd_level level, const build_unit *units, size_t count,
                const text *notes) {
    folder cache;
    if (notes->failed || !locate_memo(&input, level, &cache))
        return;
    text memo = {0};
    text_append(&memo, notes->chars, notes->length);
    for (size_t i = 0; i < count; i++)
        text_append(&memo, (const char *)&units[i].key, sizeof units[i].key);
    cache_write(&cache, input, MEMO, &memo);
    if (input.low % MEMOS_PER_TRIM == 0)
        cache_trim(&cache);
    text_free(&memo);
}

bool memo_read(cache_key input, simd_level level, build_unit *units, size_t count, text *notes) {
    folder cache;
    bool whole = locate_memo(&input, level, &cache) && cache_read(&cache, input, MEMO, notes) &&
                 notes->length >= count * sizeof(cache_key);
    for (size_t i = count; i-- > 0;) {
        units[i].handle = NULL;
        if (whole) {
            notes->length -= sizeof(cache_key);
            memcpy(&units[i].key, notes->chars + notes->length, sizeof(cache_key));
            whole = load_unit(&cache, &units[i]);
        }
    }
    if (!whole) {
        unload_units(units, count);
        text_free(notes);
    }
    return whole;
}
