#ifndef METRO_BASE_SPELLING_H
#define METRO_BASE_SPELLING_H

/* Starts as {.typed = word}. `best` stays NULL until a word is near enough to be what was meant. */
typedef struct nearest_word {
    const char *typed, *best;
    int distance;
} nearest_word;

void consider_word(nearest_word *nearest, const char *candidate);

#endif
