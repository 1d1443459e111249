#include "runtime/pass_table.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

typedef struct pass_hash {
    XXH128_hash_t bits;
} pass_hash;

enum { HASH_WORDS = sizeof(pass_hash) / sizeof(double) };

static void hash_waiting(pass_table *table) {
    pass_hash *hash = &table->hashes[table->starts - 1];
    hash->bits = XXH3_128bits(table->waiting, table->waiting_count * sizeof(double));
    memcpy(table->waiting, hash, sizeof *hash);
    table->waiting_count = HASH_WORDS;
}

static void start_pass(pass_table *table) {
    if (table->starts)
        hash_waiting(table);
    if (table->starts == table->capacity) {
        table->capacity = 2 * table->capacity + 64;
        pass_hash *more = realloc(table->hashes, table->capacity * sizeof *more);
        table->lacks_memory = !more;
        if (!more)
            return;
        table->hashes = more;
    }
    table->starts++;
    memcpy(table->waiting, &(pass_hash){0}, sizeof(pass_hash));
    table->waiting_count = HASH_WORDS;
}

static void extend_key(pass_table *table, double value) {
    if (table->waiting_count == PASS_BATCH)
        hash_waiting(table);
    table->waiting[table->waiting_count++] = value;
}

void pass_table_note(pass_table *table, pass_event event, double value) {
    if (table->lacks_memory)
        return;
    if (event == PASS_STARTS)
        start_pass(table);
    else if (event == PASS_KEY)
        extend_key(table, value);
    else
        table->has_strays = true;
}

/* `seen` is an empty hash table of passes, from 1. Returns the number of classes. */
static size_t classify(const pass_table *table, size_t *seen, size_t places, double *class_of) {
    size_t count = 0;
    for (size_t pass = 0; pass + 1 < table->starts; pass++) {
        const XXH128_hash_t key = table->hashes[pass].bits;
        size_t at = key.low64 & (places - 1);
        while (seen[at] && !XXH128_isEqual(table->hashes[seen[at] - 1].bits, key))
            at = (at + 1) & (places - 1);
        class_of[pass] = seen[at] && !table->has_strays ? class_of[seen[at] - 1] : (double)count++;
        seen[at] = pass + 1;
    }
    return count;
}

static void list_classes(pass_table *table, size_t count, const double *class_of) {
    const size_t passes = table->starts - 1;
    for (size_t pass = passes; pass-- > 0;) {
        double *fields = table->classes + (size_t)class_of[pass] * CLASS_FIELDS;
        fields[CLASS_FIRST_PASS] = (double)pass;
        fields[CLASS_SIZE]++;
    }
    memcpy(table->classes + count * CLASS_FIELDS, class_of, passes * sizeof *class_of);
    table->classes[count * CLASS_FIELDS + passes] = (double)count;
}

double pass_table_finish(pass_table *table) {
    size_t places = 2, count = 0;
    while (places < 2 * table->starts)
        places *= 2;
    size_t *seen = calloc(places, sizeof *seen);
    double *class_of = calloc(table->starts + 1, sizeof *class_of);
    if (seen && class_of && !table->lacks_memory) {
        count = classify(table, seen, places, class_of);
        table->classes = calloc(count * CLASS_FIELDS + table->starts + 1, sizeof *table->classes);
    }
    if (table->classes && class_of)
        list_classes(table, count, class_of);
    free(seen);
    free(class_of);
    free(table->hashes);
    table->hashes = NULL;
    return table->classes ? (double)count : INFINITY;
}

void pass_table_free(pass_table *table) {
    free(table->hashes);
    free(table->classes);
    *table = (pass_table){0};
}
