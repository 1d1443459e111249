/* A program that was built against the header of 0.1.0 finds each member where it was. */
#include "support/sampling.h"

/* A member that was added before the last, or that grew, would move it. Figures are for 64 bits. */
#define ASSERT_ENDS(type, last, offset, size)                                                      \
    do {                                                                                           \
        assert_int_equal(offsetof(type, last), offset);                                            \
        assert_int_equal(sizeof(type), size);                                                      \
    } while (0)

static void what_a_caller_may_allocate_or_index_keeps_its_size(UNUSED_STATE) {
    ASSERT_ENDS(metro_error, message, 4, 4100);
    ASSERT_ENDS(metro_view, lasts, 40, 48);
    ASSERT_ENDS(metro_column, keep_order, 72, 80);
    ASSERT_ENDS(metro_array, shape, 24, 32);
    ASSERT_ENDS(metro_proposal, log_density, 16, 24);
    ASSERT_ENDS(metro_block, count, 8, 16);
    ASSERT_ENDS(metro_opaque, observe, 24, 32);
    ASSERT_ENDS(metro_callbacks, release, 176, 184);
    ASSERT_ENDS(metro_bound, upper, 16, 24);
    ASSERT_ENDS(metro_labels, count, 16, 24);
    ASSERT_ENDS(metro_ranks, user, 24, 32);
    ASSERT_ENDS(metro_move, weight, 48, 56);
    ASSERT_ENDS(metro_options, interrupt, 232, 240);
    ASSERT_ENDS(metro_saving, command, 8, 16);
    ASSERT_ENDS(metro_statistics, histogram, 100, 112);
    ASSERT_ENDS(metro_table_style, ascii, 18, 24);
}

static void what_the_library_lends_grows_only_at_its_end(UNUSED_STATE) {
    assert_int_equal(offsetof(metro_progress, likely_ess), 40);
    assert_int_equal(offsetof(metro_result, log_normaliser_error), 1232);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_a_caller_may_allocate_or_index_keeps_its_size),
        cmocka_unit_test(what_the_library_lends_grows_only_at_its_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
