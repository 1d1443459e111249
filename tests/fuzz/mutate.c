/* Changes a program by whole operands and statements, so that much of what is tried gets past the
 * parser and the checker. libFuzzer calls these in place of its own mutations. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "base/text.h"
#include "harness.h"

size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t most) __attribute__((weak));
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t most, unsigned seed);
size_t LLVMFuzzerCustomCrossOver(const uint8_t *bytes, size_t size, const uint8_t *other,
                                 size_t other_size, uint8_t *out, size_t most, unsigned seed);

typedef struct span {
    const char *start, *end;
} span;

typedef enum part_kind { PART_CALLEE, PART_OPERAND, PART_OPERATOR, PART_STATEMENT } part_kind;

/* In a pattern, @ is the part that is replaced, and $ and # an operand and a part of the same kind
 * from the donor. */
/* clang-format off */
static const char *const operands[] = {
    "#", "#", "#", "#", "#", "#", "0", "1", "2", "-1", "0.5", "1e308", "2147483647", "\"s\"", "[]",
    "(@ + $)", "(@ * $)", "(@ .* $)", "(@ / $)", "(@ ^ $)", "(@ < $)", "(@ && $)", "-@", "@'",
    "($ ? @ : $)", "(@ > 0 ? @ : -@)", "{@, @}", "[@, $]", "{@}[1]", "@[$]", "@[$:$]", "@[:, $]",
    "@[{1, 2}]", "@, $", "exp(@)", "log(@)", "sum(@)", "size(@)", "rep_array(@, $)", "target()"};
static const char *const operators[] = {"+", "-", "*", "/", "%", "^", ".*", "./", "%/%", "\\", "=="};
static const char *const statements[] = {
    "", "#", "@ #", "@ #", "# @", "# @", "{ @ }", "if ($) @", "if ($ > 0) { @ } else { # }",
    "while ($ > 0) { @ }", "for (i in 1:$) { @ }", "for (j in 1:3) { @ # }", "for (q in $) { @ }",
    "@ if ($) break;", "if ($) continue; @", "if ($) return $; @", "@ print($);", "@ $ = $;",
    "@ $ += $;", "@ target += $;", "@ $ ~ normal($, $) T[$, ];", "if ($) reject($); @"};
static const char *const callees[] = {"#"};
/* clang-format on */

static const struct {
    const char *const *patterns;
    size_t count;
} changes[] = {[PART_CALLEE] = {callees, COUNT_OF(callees)},
               [PART_OPERAND] = {operands, COUNT_OF(operands)},
               [PART_OPERATOR] = {operators, COUNT_OF(operators)},
               [PART_STATEMENT] = {statements, COUNT_OF(statements)}};

static size_t below(size_t count, unsigned *seed) {
    return (size_t)rand_r(seed) % count;
}

static bool is_in(const char *set, char x) {
    return x && strchr(set, x);
}

static bool is_in_word(char x) {
    return isalnum((unsigned char)x) || x == '_' || x == '.';
}

/* Passes over one character, or over a pair of brackets. */
static const char *after_item(const char *at) {
    int depth = 0;
    do
        depth += is_in("([{", *at) - is_in(")]}", *at);
    while (*at && *++at && depth > 0);
    return at;
}

/* The end of the part that starts at `at`, after the mark `before`; or NULL if none does. */
static const char *end_of_part(part_kind kind, const char *at, char before) {
    if (kind == PART_OPERATOR)
        return is_in("+-*/^", *at) ? at + 1 : NULL;
    if (kind == PART_STATEMENT) {
        if (!is_in(";{}", before) || !is_in_word(*at))
            return NULL;
        while (*at && !is_in(";{}", *at))
            at = after_item(at);
        return is_in(";{", *at) ? after_item(at) : NULL;
    }
    if (!is_in_word(*at) || (before && !is_in("([,|+-*/^=<:?~", before)))
        return NULL;
    while (is_in_word(*at))
        at++;
    if (kind == PART_CALLEE)
        return *at == '(' ? at : NULL;
    while (is_in("([", *at))
        at = after_item(at);
    return at;
}

/* Empty if there is none. */
static span pick_part(part_kind kind, const char *chars, unsigned *seed) {
    span chosen = {chars, chars};
    size_t seen = 0;
    char before = '\0';
    for (const char *at = chars; *at; at++) {
        const char *end = end_of_part(kind, at, before);
        if (end && below(++seen, seed) == 0)
            chosen = (span){at, end};
        before = isspace((unsigned char)*at) ? before : *at;
    }
    return chosen;
}

/* Most programs declare first and work last, so the later of two parts is the better bet. */
static span pick_late_part(part_kind kind, const char *chars, unsigned *seed) {
    span a = pick_part(kind, chars, seed), b = pick_part(kind, chars, seed);
    return a.start > b.start ? a : b;
}

static void append_span(text *out, span part) {
    text_append(out, part.start, (size_t)(part.end - part.start));
}

static void change_part(text *out, const char *chars, const char *donor, unsigned *seed) {
    static const part_kind kinds[] = {PART_CALLEE,  PART_OPERATOR,  PART_OPERAND,  PART_OPERAND,
                                      PART_OPERAND, PART_STATEMENT, PART_STATEMENT};
    part_kind kind = kinds[below(COUNT_OF(kinds), seed)];
    kind = kind == PART_STATEMENT && !strchr(chars, ';') ? PART_OPERAND : kind;
    span old = pick_late_part(kind, chars, seed);
    append_span(out, (span){chars, old.start});
    for (const char *at = changes[kind].patterns[below(changes[kind].count, seed)]; *at; at++) {
        append_span(out, *at == '@'   ? old
                         : *at == '#' ? pick_late_part(kind, donor, seed)
                         : *at == '$' ? pick_late_part(PART_OPERAND, donor, seed)
                                      : (span){at, at + 1});
    }
    text_format(out, "%s", old.end);
}

size_t LLVMFuzzerCustomCrossOver(const uint8_t *bytes, size_t size, const uint8_t *other,
                                 size_t other_size, uint8_t *out, size_t most, unsigned seed) {
    char *chars = fuzz_string(bytes, size), *donor = fuzz_string(other, other_size);
    text changed = {0};
    change_part(&changed, chars, below(2, &seed) ? donor : chars, &seed);
    size_t length = changed.length < most ? changed.length : most;
    if (length)
        memcpy(out, changed.chars, length);
    text_free(&changed);
    free(chars);
    free(donor);
    return length;
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t most, unsigned seed) {
    return below(5, &seed) ? LLVMFuzzerCustomCrossOver(bytes, size, bytes, size, bytes, most, seed)
                           : LLVMFuzzerMutate(bytes, size, most);
}
