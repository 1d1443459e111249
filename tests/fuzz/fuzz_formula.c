/* A formula. Its length chooses whether it is a log density, and whether x has bounds. */
#include <math.h>
#include <stdlib.h>

#include "formula/formula.h"
#include "harness.h"
#include "translate.h"

static void as_formula(array_builder *b, const void *input) {
    compile_formula(b, read_formula(b->c, input));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    const metro_bound bound = {.name = "x", .lower = 0, .upper = size % 2 ? 1 : INFINITY};
    char *chars = fuzz_string(bytes, size);
    fuzz_translate(as_formula, &(formula_input){.text = chars,
                                                .is_log = size % 3 == 0,
                                                .bounds = &bound,
                                                .bound_count = size % 5 == 0});
    free(chars);
    return 0;
}
