#include "stan/lexer.h"

#include <string.h>

/* Not those of <ctype.h>, which follow the locale. */
static bool is_digit(char x) {
    return x >= '0' && x <= '9';
}

static bool is_letter(char x) {
    return (x >= 'a' && x <= 'z') || (x >= 'A' && x <= 'Z');
}

static bool continues_word(char x) {
    return is_letter(x) || is_digit(x) || x == '_';
}

static place skip_blanks(compilation *c, place at) {
    for (;;) {
        const char *p = at.file->text + at.offset;
        if (*p == ' ' || (*p >= '\t' && *p <= '\r')) {
            at.offset++;
        } else if (p[0] == '/' && p[1] == '/') {
            at.offset += (int)strcspn(p, "\r\n");
        } else if (p[0] == '/' && p[1] == '*') {
            const char *end = strstr(p + 2, "*/");
            if (!end)
                report_and_stop(c, at, "this comment is never closed");
            at.offset += (int)(end + 2 - p);
        } else {
            return at;
        }
    }
}

static const char *skip_digits(const char *p) {
    while (is_digit(*p) || (*p == '_' && is_digit(p[1])))
        p++;
    return p;
}

static void scan_number(compilation *c, token *t) {
    const char *start = token_chars(t), *p = skip_digits(start);
    t->kind = TOKEN_INTEGER;
    if (*p == '.') {
        t->kind = TOKEN_REAL;
        p = is_digit(p[1]) ? skip_digits(p + 1) : p + 1;
    }
    const char *exponent = *p == 'e' || *p == 'E' ? p + 1 + (p[1] == '+' || p[1] == '-') : "";
    if (is_digit(*exponent)) {
        t->kind = TOKEN_REAL;
        p = skip_digits(exponent);
    }
    t->length = (int)(p - start);
    if (*p == 'i' && !continues_word(p[1]))
        report_and_stop(c, t->where, "complex numbers are not supported");
    char *plain = arena_string(&c->pool, start, (size_t)t->length), *kept = plain;
    for (const char *q = plain; (*kept = *q); q++)
        kept += *q != '_';
    t->number = parse_real(plain, NULL);
}

static void scan_string(compilation *c, token *t) {
    const char *start = token_chars(t), *p = start + 1;
    while (*p != '"' && ((unsigned char)*p >= ' ' || *p == '\t'))
        p++;
    if (*p != '"')
        report_and_stop(c, t->where, "this string is not closed on its line");
    t->kind = TOKEN_STRING;
    t->length = (int)(p + 1 - start);
}

static int mark_length(const char *p) {
    static const char *const long_marks[] = {"%/%", ".*=", "./=", ".*", "./", ".^", "&&", "||",
                                             "==",  "!=",  "<=",  ">=", "+=", "-=", "*=", "/="};
    if (strchr("(){}[],;:?~^'\\", *p))
        return 1;
    for (size_t k = 0; k < COUNT_OF(long_marks); k++) {
        if (*p == *long_marks[k] && strncmp(p, long_marks[k], strlen(long_marks[k])) == 0)
            return (int)strlen(long_marks[k]);
    }
    return strchr("<>=+-*/%!|", *p) != NULL;
}

static _Noreturn void refuse_character(compilation *c, const token *t) {
    const char *p = token_chars(t);
    if (strncmp(p, "#include", 8) == 0)
        report_and_stop(c, t->where, "'#include' is not supported yet");
    if (*p == '#')
        report_and_stop(c, t->where, "comments start with '//', not '#'");
    if ((unsigned char)*p > '~' || *p < ' ')
        report_and_stop(c, t->where,
                        "only comments and strings may hold this character (byte 0x%02X)",
                        (unsigned char)*p);
    report_and_stop(c, t->where, "unexpected character '%c'", *p);
}

token scan_token(compilation *c, place from) {
    token t = {.where = skip_blanks(c, from)};
    const char *p = token_chars(&t);
    if (is_letter(*p)) {
        t.kind = TOKEN_WORD;
        while (continues_word(p[t.length]))
            t.length++;
    } else if (is_digit(*p) || (*p == '.' && is_digit(p[1]))) {
        scan_number(c, &t);
    } else if (*p == '"') {
        scan_string(c, &t);
    } else if (*p) {
        t.kind = TOKEN_MARK;
        t.length = mark_length(p);
        if (t.length == 0)
            refuse_character(c, &t);
    }
    return t;
}

bool token_is(const token *t, const char *spelling) {
    const char *chars = token_chars(t);
    return *chars == *spelling && strncmp(chars, spelling, (size_t)t->length) == 0 &&
           !spelling[t->length];
}
