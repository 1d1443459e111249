#include "io/source.h"

#include <utf8proc.h>

enum { MOST_QUOTED_BYTES = 40 };
static const size_t MOST_FILE_BYTES = (size_t)1 << 33;

metro_status source_read(source *file, const char *path, metro_error *error) {
    *file = (source){.path = path};
    metro_status status = text_read_utf8(&file->bytes, path, MOST_FILE_BYTES, error);
    if (status)
        return status;
    file->start = after_byte_order_mark(file->bytes.chars);
    file->end = file->bytes.chars + file->bytes.length;
    return METRO_OK;
}

bool is_word(const char *chars, size_t length, const char *word) {
    for (size_t i = 0; i < length; i++) {
        if (word[i] == '\0' || lower_case(chars[i]) != word[i])
            return false;
    }
    return word[length] == '\0';
}

int quoted_length(const char *chars, size_t length) {
    int shown = 0;
    while ((size_t)shown < length && shown < MOST_QUOTED_BYTES &&
           (unsigned char)chars[shown] >= ' ')
        shown++;
    while (shown > 0 && (size_t)shown < length && continues_character(chars[shown]))
        shown--;
    return shown;
}

bool is_utf8(const char *chars) {
    utf8proc_int32_t code;
    for (utf8proc_ssize_t length; *chars; chars += length) {
        if ((length = utf8proc_iterate((const utf8proc_uint8_t *)chars, -1, &code)) < 0)
            return false;
    }
    return true;
}
