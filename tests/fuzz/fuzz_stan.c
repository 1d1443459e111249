/* Stan source, as a model and as its pointwise log likelihood. */
#include <stdlib.h>
#include <string.h>

#include "harness.h"
#include "stan/stan.h"
#include "translate.h"

static void as_model(array_builder *b, const void *chars) {
    compile_stan(b, source_new(b->c, "model.stan", chars));
}

static void as_pointwise(array_builder *b, const void *chars) {
    compile_stan_pointwise(b, source_new(b->c, "model.stan", chars));
}

static void as_data_block(array_builder *b, const void *chars) {
    compile_stan_data_block(b, source_new(b->c, "model.stan", chars));
}

/* An #include could name any file of this machine. One input in four takes the rarer ways too. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    char *chars = fuzz_string(bytes, size);
    if (!strstr(chars, "#include")) {
        bool is_accepted = fuzz_translate(as_model, chars);
        if (size % 4 == 0)
            fuzz_translate(is_accepted ? as_pointwise : as_data_block, chars);
    }
    free(chars);
    return 0;
}
