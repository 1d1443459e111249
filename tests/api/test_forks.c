/* A child of fork can load a model, whatever another thread was doing in the dynamic loader. */
#include "toolchain/sandbox.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/wait.h>

enum { FORKS = 400, SECONDS_TO_HANG = 20 };

static atomic_bool is_over;

static bool load_a_model(metro_error *error) {
    metro_model *model = metro_model_from_formula("-x^2", true, NULL, 0, error);
    metro_model_free(model);
    return model;
}

static void *keep_loading(void *unused) {
    while (!atomic_load(&is_over))
        load_a_model(NULL);
    return unused;
}

static void no_child_hangs(UNUSED_STATE) {
#ifdef METRO_SANITIZE /* A sanitizer's own locks do not survive a fork. */
    skip();
#endif
    if (!load_a_model(&problem))
        fail_test("%s", problem.message);
    pthread_t other;
    assert_int_equal(pthread_create(&other, NULL, keep_loading, NULL), 0);
    int outcome = 0;
    for (int n = 0; n < FORKS && !outcome; n++) {
        pid_t child = fork();
        if (child == 0) {
            alarm(SECONDS_TO_HANG);
            _exit(!load_a_model(NULL));
        }
        if (child < 0 || waitpid(child, &outcome, 0) != child)
            outcome = -1;
    }
    atomic_store(&is_over, true);
    pthread_join(other, NULL);
    assert_int_equal(outcome, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {SANDBOXED(no_child_hangs)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
