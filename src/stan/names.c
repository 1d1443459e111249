#include <string.h>

#include "base/spelling.h"
#include "stan/ast.h"

const char *const block_names[BLOCK_COUNT] = {"functions",
                                              "data",
                                              "transformed data",
                                              "parameters",
                                              "transformed parameters",
                                              "model",
                                              "generated quantities"};

const char *const operator_spellings[STAN_OPERATOR_COUNT] = {
    "",  "||", "&&", "==", "!=", "<",   "<=", ">", ">=", "+", "-",
    "*", "/",  ".*", "./", "%",  "%/%", "\\", "^", ".^", "!", "'"};

symbol *intern(stan_program *program, const char *chars, size_t length) {
    size_t hash = 0;
    for (size_t i = 0; i < length; i++)
        hash = hash * 31 + (unsigned char)chars[i];
    symbol **first = &program->symbols[hash % SYMBOL_BUCKETS];
    for (symbol *known = *first; known; known = known->next) {
        if (strncmp(known->text, chars, length) == 0 && !known->text[length])
            return known;
    }
    symbol *fresh = ARENA_NEW(&program->c->pool, symbol);
    *fresh = (symbol){.text = arena_string(&program->c->pool, chars, length), .next = *first};
    return *first = fresh;
}

symbol *symbol_named(stan_program *program, const char *name) {
    return intern(program, name, strlen(name));
}

bool has_suffix(const char *name, const char *suffix) {
    size_t length = strlen(name), tail = strlen(suffix);
    return length >= tail && strcmp(name + length - tail, suffix) == 0;
}

const char *suggest(stan_program *program, const char *name, bool function) {
    nearest_word nearest = {.typed = name};
    for (int k = 0; k < SYMBOL_BUCKETS; k++) {
        for (const symbol *known = program->symbols[k]; known; known = known->next) {
            if ((function ? known->functions.count : !!known->variable) &&
                !has_suffix(known->text, "__"))
                consider_word(&nearest, known->text);
        }
    }
    return nearest.best ? arena_format(&program->c->pool, "; did you mean '%s'?", nearest.best)
                        : "";
}
