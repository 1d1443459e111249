#include "stan/stan.h"

#include <string.h>

#include "stan/checker.h"
#include "stan/parser.h"
#include "stan/translator.h"

extern const unsigned char stan_library[];

stan_program *new_stan_program(compilation *c) {
    static const source_file library = {
        .name = "library", .text = (const char *)stan_library, .is_library = true};
    stan_program *program = ARENA_NEW(&c->pool, stan_program);
    program->c = c;
    parse_library(program, &library);
    return program;
}

void check_and_translate(array_builder *b, stan_program *program) {
    check_program(program);
    translate_program(b, program);
}

const void *read_stan(compilation *c, const void *input) {
    const stan_input *given = input;
    const source_file *source = given->chars ? source_new(c, given->name, given->chars)
                                             : source_load(c, given->name, (place){0});
    if (given->whole && strstr(source->text, "#include"))
        splice_includes(c, source, given->whole);
    else if (given->whole)
        text_append(given->whole, source->text, strlen(source->text));
    return source;
}

void compile_stan(array_builder *b, const source_file *source) {
    stan_program *program = new_stan_program(b->c);
    parse_program(program, source);
    check_and_translate(b, program);
}

void compile_stan_with_constants(array_builder *b, const source_file *source) {
    stan_program *program = new_stan_program(b->c);
    parse_program(program, source);
    program->keeps_constants = true;
    check_and_translate(b, program);
}

void compile_stan_pointwise(array_builder *b, const source_file *source) {
    stan_program *program = new_stan_program(b->c);
    parse_program(program, source);
    check_program(program);
    translate_pointwise(b, program);
}

void compile_stan_data_block(array_builder *b, const source_file *source) {
    stan_program *program = new_stan_program(b->c);
    parse_program(program, source);
    program->functions.count = 0;
    for (stan_block later = BLOCK_TRANSFORMED_DATA; later < BLOCK_COUNT; later++)
        program->blocks[later].count = 0;
    b->c->error_count = 0;
    check_and_translate(b, program);
}
