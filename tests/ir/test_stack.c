/* A host may call from a thread with little stack. */
#include "support/check.h"

#include <pthread.h>

#include "base/stack.h"
#include "base/text.h"

enum { SMALL_STACK_BYTES = 256 << 10 };

typedef struct trial {
    const char *source;
    double value, slope;
    metro_error error;
} trial;

static void *compile_and_evaluate(void *argument) {
    trial *t = argument;
    metro_model *model = metro_model_from_stan(t->source, "test", &t->error);
    metro_target *target = model ? metro_target_from_model(model, NULL, 1, &t->error) : NULL;
    if (target)
        metro_target_log_density(target, 1, &(double){0.5}, &t->value, &t->slope, &t->error);
    metro_target_free(target);
    metro_model_free(model);
    return NULL;
}

static trial on_small_stack(const char *source) {
    trial t = {.source = source};
    pthread_t thread;
    assert_true(thread_start(&thread, SMALL_STACK_BYTES, compile_and_evaluate, &t));
    assert_int_equal(pthread_join(thread, NULL), 0);
    return t;
}

static void repeat(text *out, const char *chars, int times) {
    for (int k = 0; k < times; k++)
        text_format(out, "%s", chars);
}

static void the_deepest_nesting_compiles(UNUSED_STATE) {
    text source = {0};
    text_format(&source, "parameters { real x; } model {");
    repeat(&source, "{", 990);
    text_format(&source, "target += ");
    repeat(&source, "abs(", 9990);
    text_format(&source, "-3");
    repeat(&source, ")", 9990);
    text_format(&source, " * x;");
    repeat(&source, "}", 991);
    trial t = on_small_stack(source.chars);
    assert_string_equal(t.error.message, "");
    assert_near(t.slope, 3, 1e-12);
    text_free(&source);
}

#define COUNTING_TO(depth)                                                                         \
    "functions { real f(real a, int n) { return n ? a + f(a, n - 1) : 0; } }"                      \
    "parameters { real x; } model { target += f(x, " #depth "); }"

static void a_recursion_has_its_whole_allowance_and_no_more(UNUSED_STATE) {
    assert_near(on_small_stack(COUNTING_TO(1000)).slope, 1000, 1e-12);
    assert_contains(on_small_stack(COUNTING_TO(1000000)).error.message, "too deep");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_deepest_nesting_compiles),
        cmocka_unit_test(a_recursion_has_its_whole_allowance_and_no_more)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
