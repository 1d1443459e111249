#include "base/text.h"

#include <locale.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static locale_t c_locale;

static void open_c_locale(void) {
    c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

/* Switches this thread alone to the C locale, and returns the locale to go back to. */
static locale_t enter_c_locale(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_c_locale);
    return uselocale(c_locale);
}

size_t format_list(char *buffer, size_t size, const char *format, va_list arguments) {
    locale_t previous = enter_c_locale();
    int length = vsnprintf(buffer, size, format, arguments);
    uselocale(previous);
    return length < 0 ? 0 : (size_t)length;
}

size_t format_into(char *buffer, size_t size, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t length = format_list(buffer, size, format, arguments);
    va_end(arguments);
    return length;
}

double parse_real(const char *start, const char **end) {
    char *stop;
    locale_t previous = enter_c_locale();
    double value = strtod(start, &stop);
    uselocale(previous);
    if (end)
        *end = stop;
    return value;
}

/* Makes room for `extra` more characters and the terminator. */
static bool reserve(text *out, size_t extra) {
    if (!out->failed && out->length + extra >= out->capacity) {
        size_t capacity = 2 * out->capacity + extra + 256;
        char *chars = realloc(out->chars, capacity);
        out->failed = !chars;
        if (chars) {
            out->chars = chars;
            out->capacity = capacity;
        }
    }
    return !out->failed;
}

void text_append(text *out, const char *chars, size_t length) {
    if (!reserve(out, length))
        return;
    if (length)
        memcpy(out->chars + out->length, chars, length);
    out->length += length;
    out->chars[out->length] = '\0';
}

void text_format_list(text *out, const char *format, va_list arguments) {
    for (size_t length = 0; reserve(out, length);) {
        size_t room = out->capacity - out->length;
        va_list copy;
        va_copy(copy, arguments);
        length = format_list(out->chars + out->length, room, format, copy);
        va_end(copy);
        if (length < room) {
            out->length += length;
            return;
        }
    }
}

void text_format(text *out, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    text_format_list(out, format, arguments);
    va_end(arguments);
}

void text_free(text *out) {
    free(out->chars);
    *out = (text){0};
}

static metro_status read_stream(text *out, FILE *file, const char *path, size_t limit, bool is_text,
                                metro_error *error) {
    struct stat facts;
    bool is_sized = fstat(fileno(file), &facts) == 0 && S_ISREG(facts.st_mode);
    size_t size = is_sized ? (size_t)facts.st_size : 0, total = 0, got;
    char chunk[16384];
    for (bool goes_on = size <= limit && reserve(out, size); goes_on;) {
        total += got = fread(chunk, 1, sizeof chunk, file);
        if (ferror(file))
            return fail_file(error, "read", path);
        if (is_text && memchr(chunk, '\0', got))
            return fail(error, METRO_ERROR_DATA,
                        "%s: this is binary or UTF-16, not UTF-8 text; save it as UTF-8", path);
        text_append(out, chunk, got);
        goes_on = got == sizeof chunk && total <= limit && !out->failed;
    }
    if (size > limit || total > limit)
        return fail(error, METRO_ERROR_FILE, "'%s' is over the limit of %zu bytes", path, limit);
    return out->failed ? fail(error, METRO_ERROR_MEMORY, "out of memory for reading '%s'", path)
                       : METRO_OK;
}

static metro_status read_path(text *out, const char *path, size_t limit, bool is_text,
                              metro_error *error) {
    FILE *file = fopen(path, "rbe");
    if (!file)
        return fail_file(error, "read", path);
    metro_status status = read_stream(out, file, path, limit, is_text, error);
    (void)fclose(file);
    return status;
}

metro_status text_read_file(text *out, const char *path, size_t limit, metro_error *error) {
    return read_path(out, path, limit, false, error);
}

metro_status text_read_utf8(text *out, const char *path, size_t limit, metro_error *error) {
    return read_path(out, path, limit, true, error);
}

const char *after_byte_order_mark(const char *chars) {
    return chars + (strncmp(chars, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0);
}
