#include "io/json/in.h"

#include <string.h>
#include <yajl/yajl_parse.h>

#include "io/json/memory.h"
#include "io/number.h"

enum { MOST_DEPTH = 100, LONGEST_RUN = 256 };

typedef struct parser {
    yajl_handle handle;
    json_listener *listener;
    void *context;
    bool in_runs;
    size_t depth;
    metro_status status;
    metro_error error;
    const char *fault_at;
} parser;

static int tell(parser *p, json_event event) {
    event.depth = p->depth;
    p->status = p->listener(p->context, &event, &p->error);
    return p->status == METRO_OK;
}

static int on_null(void *p) {
    return tell(p, (json_event){.kind = JSON_NULL});
}

static int on_boolean(void *p, int truth) {
    return tell(p, (json_event){.kind = JSON_NUMBER, .number = truth != 0});
}

/* yajl's own buffer, which holds a number that ends a piece of input, is terminated too. */
static int on_number(void *p, const char *chars, size_t length) {
    json_event event = {.chars = chars, .length = length};
    event.kind = scan_decimal(chars, '.', &event.number) ? JSON_NUMBER : JSON_HUGE;
    return tell(p, event);
}

static int on_text(void *p, const unsigned char *chars, size_t length) {
    return tell(p, (json_event){.kind = JSON_TEXT, .chars = (const char *)chars, .length = length});
}

static int on_key(void *p, const unsigned char *chars, size_t length) {
    return tell(p, (json_event){.kind = JSON_KEY, .chars = (const char *)chars, .length = length});
}

static int enter(parser *p, json_kind kind) {
    if (p->depth == MOST_DEPTH) {
        p->status = fail(&p->error, METRO_ERROR_DATA, "nested more than %d deep", MOST_DEPTH);
        return false;
    }
    int carry_on = tell(p, (json_event){.kind = kind});
    p->depth++;
    return carry_on;
}

static int leave(parser *p, json_kind kind) {
    p->depth--;
    return tell(p, (json_event){.kind = kind});
}

static int on_object(void *p) {
    return enter(p, JSON_OBJECT);
}

static int on_object_end(void *p) {
    return leave(p, JSON_OBJECT_END);
}

static int on_array(void *p) {
    return enter(p, JSON_ARRAY);
}

static int on_array_end(void *p) {
    return leave(p, JSON_ARRAY_END);
}

static const yajl_callbacks callbacks = {
    .yajl_null = on_null,
    .yajl_boolean = on_boolean,
    .yajl_number = on_number,
    .yajl_string = on_text,
    .yajl_start_map = on_object,
    .yajl_map_key = on_key,
    .yajl_end_map = on_object_end,
    .yajl_start_array = on_array,
    .yajl_end_array = on_array_end,
};

/* yajl says "lexical error: CAUSE.\n" or "parse error: CAUSE\n". */
static void take_syntax_error(parser *p) {
    unsigned char *message = yajl_get_error(p->handle, 0, NULL, 0);
    const char *cause = message ? strstr((const char *)message, ": ") : NULL;
    cause = cause ? cause + 2 : "a syntax error";
    p->status = fail(&p->error, METRO_ERROR_DATA, "not valid JSON: %.*s",
                     (int)strcspn(cause, ".\n"), cause);
}

static bool feed(parser *p, const char *start, const char *end) {
    if (yajl_parse(p->handle, (const unsigned char *)start, (size_t)(end - start)) ==
        yajl_status_ok)
        return true;
    /* The count includes the last byte of a token, and leaves out a byte that starts none. */
    size_t consumed = yajl_get_bytes_consumed(p->handle);
    p->fault_at = start + (consumed ? consumed - 1 : 0);
    return false;
}

static bool feed_quoted(parser *p, const char *start, const char *end) {
    char quoted[sizeof "\"-Infinity\""];
    size_t length = format_into(quoted, sizeof quoted, "\"%.*s\"", (int)(end - start), start);
    bool fed = feed(p, quoted, quoted + length);
    p->fault_at = start;
    return fed;
}

static const char *skip_string(const char *at) {
    for (at++; *(at += strcspn(at, "\"\\")) == '\\';)
        at += at[1] ? 2 : 1;
    return *at ? at + 1 : at;
}

static const char *skip_space(const char *at) {
    while (*at == ' ' || *at == '\n' || *at == '\r' || *at == '\t')
        at++;
    return at;
}

/* JSON allows neither 01 nor 1. nor .1, which scan_decimal does. */
static inline bool starts_number(const char *at) {
    at += *at == '-';
    if (!is_digit(*at) || (*at == '0' && is_digit(at[1])))
        return false;
    while (is_digit(*at))
        at++;
    return *at != '.' || is_digit(at[1]);
}

/* Scans up to LONGEST_RUN numbers that a comma and another number follow, and returns the start of
 * the next. */
static const char *scan_run(const char *at, double *run, size_t *count) {
    size_t taken = 0;
    for (const char *end; taken < LONGEST_RUN; taken++, at = end) {
        end = scan_decimal(at, '.', &run[taken]);
        if (!end || *end != ',' || !starts_number(end = skip_space(end + 1)))
            break;
    }
    *count = taken;
    return at;
}

static bool tell_run(parser *p, const double *run, size_t count) {
    return count == 0 || tell(p, (json_event){.kind = JSON_RUN, .run = run, .length = count});
}

/* Scans a short array of numbers, and returns the start of the array that follows it; or NULL. */
static const char *scan_row(const char *at, double *run, size_t *count) {
    if (*at != '[' || !starts_number(at = skip_space(at + 1)))
        return NULL;
    at = scan_run(at, run, count);
    at = scan_decimal(at, '.', &run[(*count)++]);
    if (!at || *(at = skip_space(at)) != ']' || at[1] != ',')
        return NULL;
    return *(at = skip_space(at + 2)) == '[' ? at : NULL;
}

/* Data are mostly long arrays of numbers or of rows, which are read here at several times yajl's
 * speed. It is left the last element, so it sees a whole array, and anything that is in doubt.
 * Returns where it is to go on, or NULL if the listener has failed. */
static const char *read_elements(parser *p, const char *at) {
    double run[LONGEST_RUN + 1];
    size_t count = LONGEST_RUN;
    p->fault_at = at = skip_space(at);
    while (count == LONGEST_RUN && starts_number(at)) {
        at = scan_run(at, run, &count);
        if (!tell_run(p, run, count))
            return NULL;
    }
    for (const char *next; (next = scan_row(at, run, &count)); at = next) {
        if (!enter(p, JSON_ARRAY) || !tell_run(p, run, count) || !leave(p, JSON_ARRAY_END))
            return NULL;
    }
    return at;
}

/* yajl knows no bare NaN or Infinity, so each is handed over in quotes. */
static bool feed_all(parser *p, const source *file) {
    const char *fed = file->start;
    for (const char *at = fed; *(at += strcspn(at, p->in_runs ? "[\"NnIi" : "\"NnIi"));) {
        if (*at == '[') {
            if (!feed(p, fed, at + 1) || !(fed = at = read_elements(p, at + 1)))
                return false;
            continue;
        }
        if (*at == '"') {
            at = skip_string(at);
            continue;
        }
        const char *word = at - (at > fed && (at[-1] == '-' || at[-1] == '+'));
        at += strspn(at, "AFINTYafinty");
        double value;
        if (read_special(word, (size_t)(at - word), &value)) {
            if (!feed(p, fed, word) || !feed_quoted(p, word, at))
                return false;
            fed = at;
        }
    }
    return feed(p, fed, file->end);
}

static void parse(parser *p, const source *file) {
    if (!feed_all(p, file)) {
        if (!p->status)
            take_syntax_error(p);
        return;
    }
    p->fault_at = file->end;
    if (yajl_complete_parse(p->handle) != yajl_status_ok && !p->status)
        p->status = fail(&p->error, METRO_ERROR_DATA, "not valid JSON: the file %s",
                         file->start == file->end ? "is empty" : "ends too soon");
}

static metro_status report(const parser *p, const source *file, metro_error *error) {
    if (p->status != METRO_ERROR_DATA)
        return fail(error, p->status, "%s", p->error.message);
    size_t line = 1, column = 1;
    for (const char *at = file->start; at < p->fault_at; at++) {
        bool breaks = *at == '\n' || (*at == '\r' && at[1] != '\n');
        line += breaks;
        column = breaks ? 1 : column + !continues_character(*at);
    }
    return fail(error, p->status, "%s:%zu:%zu: %s", file->path, line, column, p->error.message);
}

static void parse_in(arena *pool, parser *p, const source *file) {
    jmp_buf escape;
    pool->escape = &escape;
    if (setjmp(escape)) {
        p->status = fail_memory(&p->error);
    } else {
        yajl_alloc_funcs allocator = json_allocator(pool);
        p->handle = yajl_alloc(&callbacks, &allocator, p);
        yajl_config(p->handle, yajl_dont_validate_strings, 1); /* Unused text may be anything. */
        parse(p, file);
    }
    arena_free(pool);
}

metro_status json_parse(const source *file, bool in_runs, json_listener *listener, void *context,
                        metro_error *error) {
    parser p = {.listener = listener, .context = context, .in_runs = in_runs};
    parse_in(&(arena){0}, &p, file);
    return p.status ? report(&p, file, error) : METRO_OK;
}

metro_status json_read(const char *path, json_listener *listener, void *context,
                       metro_error *error) {
    source file;
    metro_status status = source_read(&file, path, error);
    if (!status)
        status = json_parse(&file, false, listener, context, error);
    text_free(&file.bytes);
    return status;
}

bool json_is_key(const json_event *event, const char *key) {
    return event->kind == JSON_KEY && event->length == strlen(key) &&
           memcmp(event->chars, key, event->length) == 0;
}

bool json_number(const json_event *event, double *number) {
    *number = event->number;
    return event->kind == JSON_NUMBER ||
           (event->kind == JSON_TEXT && read_special(event->chars, event->length, number));
}
