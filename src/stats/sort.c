/* Draws are spread fairly evenly over their range, so a radix sort on a 22-bit position in that
 * range all but orders them, and an insertion sort does the rest. Where the values crowd together,
 * as under heavy tails, three such radix sorts cover the whole bit pattern. Whole numbers in a
 * short range are counted. */
#include "stats/sort.h"

#include <float.h>
#include <math.h>
#include <stdbool.h>

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS, KEY_BITS = 2 * DIGIT_BITS, KEYS = 1 << KEY_BITS };
enum {
    SHORT_DIGIT_BITS = 9,
    MOST_FOR_SHORT_DIGITS = 4096
}; /* Or the tables outweigh the values. */
enum { BLOCK = 4 };
enum { MOVES_PER_VALUE = 4 }; /* Beyond this, insertion costs more than the full sort. */

/* Sets `order` to the indexes sorted by `keys`, stably. Key i belongs to the index `indexes[i]`, or
 * to i if that is NULL. Counting and scattering in separate loops is faster when there are ties. */
static inline __attribute__((always_inline)) void
sort_by_keys(const sorter *s, const uint32_t *indexes, size_t count, int bits) {
    const uint32_t digits = 1U << bits, *keys = s->keys;
    uint32_t *places = s->places;
    uint64_t *items = s->items;
    uint32_t *order = s->order;
    uint32_t low[DIGITS], high[DIGITS];
    memset(low, 0, digits * sizeof *low);
    memset(high, 0, digits * sizeof *high);
    for (size_t i = 0; i < count; i++) {
        uint32_t key = keys[i];
        places[i] = low[key % digits]++;
        high[key / digits]++;
    }
    for (uint32_t d = 0, low_total = 0, high_total = 0; d < digits; d++) {
        uint32_t low_count = low[d], high_count = high[d];
        low[d] = low_total;
        high[d] = high_total;
        low_total += low_count;
        high_total += high_count;
    }
    for (size_t i = 0; i < count; i++) {
        uint64_t key = keys[i];
        items[low[key % digits] + places[i]] = key << 32 | (indexes ? indexes[i] : i);
    }
    for (size_t i = 0; i < count; i++)
        places[i] = high[items[i] >> (32 + bits)]++;
    for (size_t i = 0; i < count; i++)
        order[places[i]] = (uint32_t)items[i];
}

/* Fills `sorted`, mending `order` on the way. Gives up if that is far from right. */
static bool gather_and_mend(const sorter *s, const double *values, size_t count) {
    double *sorted = s->sorted, greatest = -DBL_MAX;
    uint32_t *order = s->order;
    size_t moves = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t index = order[i];
        double value = values[index] + 0.0;
        if (__builtin_expect(value >= greatest, 1)) {
            sorted[i] = greatest = value;
            continue;
        }
        size_t place = i;
        for (; place > 0 && sorted[place - 1] > value; place--) {
            sorted[place] = sorted[place - 1];
            order[place] = order[place - 1];
        }
        sorted[place] = value;
        order[place] = index;
        moves += i - place;
        if (moves > MOVES_PER_VALUE * count)
            return false;
    }
    return true;
}

/* Whole blocks are what lets a compiler use vectors at -O2. */
static void find_positions(const double *values, size_t count, double least, double scale,
                           uint32_t *keys) {
    size_t i = 0;
    for (; i + BLOCK <= count; i += BLOCK) {
        for (size_t k = 0; k < BLOCK; k++)
            keys[i + k] = (uint32_t)(int32_t)((values[i + k] - least) * scale);
    }
    for (; i < count; i++)
        keys[i] = (uint32_t)(int32_t)((values[i] - least) * scale);
}

static inline __attribute__((always_inline)) bool sort_by_position(const sorter *s,
                                                                   const double *values,
                                                                   size_t count, double least,
                                                                   double most, int bits) {
    double scale = ((1 << 2 * bits) - 1) / (most - least);
    if (scale == 0 || scale > DBL_MAX)
        return false;
    find_positions(values, count, least, scale, s->keys);
    sort_by_keys(s, NULL, count, bits);
    return gather_and_mend(s, values, count);
}

/* An unsigned integer that rises with x. */
static uint64_t ordered_bits(double x) {
    uint64_t bits = bits_of(x);
    return bits ^ (-(bits >> 63) | 1ULL << 63);
}

static void sort_by_bits(const sorter *s, const double *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        s->order[i] = (uint32_t)i;
    for (int shift = 0; shift < 64; shift += KEY_BITS) {
        for (size_t i = 0; i < count; i++)
            s->keys[i] = (uint32_t)(ordered_bits(values[s->order[i]]) >> shift) % KEYS;
        sort_by_keys(s, s->order, count, DIGIT_BITS);
    }
    for (size_t i = 0; i < count; i++)
        s->sorted[i] = values[s->order[i]] + 0.0;
}

/* False unless each value is `least` and a whole number. Neighbours go to different tallies, since
 * they are often equal and would wait for each other. */
static bool sort_by_counting(const sorter *s, const double *values, size_t count, double least,
                             double most) {
    enum { TALLIES = 4, MOST_RANGE = DIGITS / TALLIES };
    if (!(most - least < MOST_RANGE) || least != floor(least) || most != floor(most))
        return false;
    const uint32_t range = (uint32_t)(most - least) + 1;
    uint32_t tallies[DIGITS], *keys = s->keys, *places = s->places;
    memset(tallies, 0, (size_t)range * TALLIES * sizeof *tallies);
    for (size_t i = 0; i < count; i++) {
        int32_t key = (int32_t)(values[i] - least);
        if (least + key != values[i])
            return false;
        keys[i] = (uint32_t)key * TALLIES + i % TALLIES;
        places[i] = tallies[keys[i]]++;
    }
    for (uint32_t key = 0, total = 0; key < range; key++) {
        const uint32_t first = total;
        for (uint32_t k = key * TALLIES; k < (key + 1) * TALLIES; k++) {
            uint32_t tally = tallies[k];
            tallies[k] = total;
            total += tally;
        }
        for (uint32_t i = first; i < total; i++)
            s->sorted[i] = least + key;
    }
    for (size_t i = 0; i < count; i++)
        s->order[tallies[keys[i]] + places[i]] = (uint32_t)i;
    return true;
}

void sort_values(const sorter *s, const double *values, size_t count, double least, double most) {
    if (sort_by_counting(s, values, count, least, most) ||
        (count <= MOST_FOR_SHORT_DIGITS &&
         sort_by_position(s, values, count, least, most, SHORT_DIGIT_BITS)) ||
        sort_by_position(s, values, count, least, most, DIGIT_BITS))
        return;
    sort_by_bits(s, values, count);
}
