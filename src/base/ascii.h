/* Kinds of bytes in UTF-8 text. Unlike those of <ctype.h>, these ignore the locale. */
#ifndef METRO_BASE_ASCII_H
#define METRO_BASE_ASCII_H

#include <stdbool.h>

static inline bool is_digit(char c) {
    return (unsigned char)(c - '0') < 10;
}

static inline int lower_case(char c) {
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

static inline bool is_letter(char c) {
    return lower_case(c) >= 'a' && lower_case(c) <= 'z';
}

static inline bool continues_character(char c) {
    return (c & 0xC0) == 0x80;
}

#endif
