#include "io/source.h"

#include <iconv.h>
#include <string.h>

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
    while (shown > 0 && (size_t)shown < length && (chars[shown] & 0xC0) == 0x80)
        shown--;
    return shown;
}

bool is_utf8(const char *chars) {
    size_t left = strlen(chars), ascii = 0;
    while (ascii < left && (unsigned char)chars[ascii] < 0x80)
        ascii++;
    if (ascii == left)
        return true;
    iconv_t converter = iconv_open("UTF-8", "UTF-8");
    if ((intptr_t)converter == -1)
        return false;
    for (size_t before = SIZE_MAX; left > 0 && left < before;) {
        char copy[64], *in = (char *)chars, *out = copy;
        size_t room = sizeof copy;
        before = left;
        iconv(converter, &in, &left, &out, &room);
        chars = in;
    }
    iconv_close(converter);
    return left == 0;
}
