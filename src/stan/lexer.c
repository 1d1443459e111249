#include "stan/lexer.h"

#include <string.h>
#include <unistd.h>

#include "base/ascii.h"

/* Each include counts for some bytes of its own, so that empty files cannot multiply without end.
 */
enum { MAX_INCLUDE_DEPTH = 32, INCLUDE_OVERHEAD = 1024 };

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
                report_fatal(c, at, "this comment is never closed");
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
        t->kind = TOKEN_IMAGINARY;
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
        report_fatal(c, t->where, "this string is not closed on its line");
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
    if (*p == '#')
        report_fatal(c, t->where, "comments start with '//', not '#'");
    if ((unsigned char)*p > '~' || *p < ' ')
        report_fatal(c, t->where, "only comments and strings may hold this character (byte 0x%02X)",
                     (unsigned char)*p);
    report_fatal(c, t->where, "unexpected character '%c'", *p);
}

/* A name is looked for beside the file that has the #include, and then beside those above it. */
static const char *find_included(compilation *c, const source_file *from, const char *name) {
    const char *first = NULL;
    for (; from && *name != '/'; from = from->includer) {
        const char *slash = strrchr(from->name, '/');
        const char *path = arena_format(
            &c->pool, "%.*s%s", slash ? (int)(slash + 1 - from->name) : 0, from->name, name);
        if (access(path, F_OK) == 0)
            return path;
        first = first ? first : path;
    }
    return first ? first : name;
}

/* include = "#include" (name | "\"" name "\"" | "<" name ">") */
static place enter_include(compilation *c, place at) {
    const char *start = at.file->text + at.offset + strlen("#include");
    start += strspn(start, " \t");
    bool is_quoted = *start == '"' || *start == '<';
    start += is_quoted;
    size_t length = strcspn(start, is_quoted ? "\">\r\n" : " \t\r\n");
    if (length == 0 || (is_quoted && start[length] != '"' && start[length] != '>'))
        report_fatal(c, at, "'#include' needs the name of a file");
    int resume_at = (int)(start + length + is_quoted - at.file->text);
    for (int k = 0; k < c->sources.count; k++) { /* The file may since have changed, or gone. */
        const source_file *read = c->sources.at[k];
        if (read->includer == at.file && read->resume_at == resume_at)
            return (place){read, 0};
    }
    int depth = 0;
    for (const source_file *file = at.file; file; file = file->includer)
        depth++;
    if (depth > MAX_INCLUDE_DEPTH)
        report_fatal(c, at, "includes are nested over %d deep; does a file include itself?",
                     MAX_INCLUDE_DEPTH);
    source_file *file =
        source_load(c, find_included(c, at.file, arena_string(&c->pool, start, length)), at);
    c->source_bytes += INCLUDE_OVERHEAD;
    file->includer = at.file;
    file->resume_at = resume_at;
    return (place){file, 0};
}

static place skip_to_token(compilation *c, place at) {
    for (;;) {
        at = skip_blanks(c, at);
        const char *p = at.file->text + at.offset;
        if (*p == '#' && strncmp(p, "#include", strlen("#include")) == 0 && !at.file->is_formula)
            at = enter_include(c, at);
        else if (!*p && at.file->includer)
            at = (place){at.file->includer, at.file->resume_at};
        else
            return at;
    }
}

token scan_token(compilation *c, place from) {
    token t = {.where = skip_to_token(c, from)};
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

static void append_between(text *out, place start, place end) {
    text_append(out, start.file->text + start.offset, (size_t)(end.offset - start.offset));
}

void splice_includes(compilation *c, const source_file *source, text *out) {
    for (place at = {source, 0};;) {
        place next = skip_blanks(c, at);
        append_between(out, at, next);
        char first = next.file->text[next.offset];
        if (!first && !next.file->includer)
            return;
        if (first == '#') {
            at = enter_include(c, next);
        } else if (!first) {
            text_append(out, "\n", 1);
            at = (place){next.file->includer, next.file->resume_at};
        } else {
            token t = scan_token(c, next);
            at = token_end(&t);
            append_between(out, next, at);
        }
        text_append(out, "\n", first == '#' && out->length && out->chars[out->length - 1] != '\n');
    }
}
