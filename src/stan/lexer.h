#ifndef METRO_STAN_LEXER_H
#define METRO_STAN_LEXER_H

#include "ir/compilation.h"

typedef enum token_kind {
    TOKEN_END,
    TOKEN_WORD,
    TOKEN_INTEGER,
    TOKEN_REAL,
    TOKEN_IMAGINARY,
    TOKEN_STRING,
    TOKEN_MARK
} token_kind;

typedef struct token {
    token_kind kind;
    place where;
    int length;
    double number;
} token;

/* The first token at or after `from`. */
token scan_token(compilation *c, place from);

static inline const char *token_chars(const token *t) {
    return t->where.file->text + t->where.offset;
}

static inline place token_end(const token *t) {
    return (place){t->where.file, t->where.offset + t->length};
}

/* Appends the source with each #include replaced by the text of its file. */
void splice_includes(compilation *c, const source_file *source, text *out);

bool token_is(const token *t, const char *spelling);

#endif
