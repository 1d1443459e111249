#include "support/check.h"

#include "base/arena.h"
#include "base/text.h"

static void text_grows_past_its_capacity(UNUSED_STATE) {
    text out = {0};
    for (int i = 0; i < 100; i++)
        text_format(&out, "%0999d,", i);
    assert_int_equal(out.length, 100000);
    assert_string_equal(out.chars + out.length - 4, "099,");
    text_free(&out);
}

static void reals_read_back_exactly(UNUSED_STATE) {
    char chars[32];
    format_into(chars, sizeof chars, "%.17g", 0.1 + 0.2);
    assert_true(parse_real(chars, NULL) == 0.1 + 0.2);
}

static void a_list_keeps_its_items_as_it_grows(UNUSED_STATE) {
    arena pool = {0};
    LIST(int) squares = {0};
    for (int i = 0; i < 10000; i++)
        LIST_PUSH(&pool, squares, i * i);
    for (int i = 0; i < 10000; i++)
        assert_int_equal(squares.at[i], i * i);
    assert_null(arena_alloc(&pool, SIZE_MAX / 2, 4));
    arena_free(&pool);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_grows_past_its_capacity),
        cmocka_unit_test(reals_read_back_exactly),
        cmocka_unit_test(a_list_keeps_its_items_as_it_grows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
