/* Builds a user's C file. Which files it includes is known only to the compiler, so the cache has
 * two entries: the list of those files, and the build, whose key covers all their contents. */
#define _GNU_SOURCE /* dladdr */
#include "toolchain/build.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>

#include "base/forks.h"
#include "toolchain/compiler.h"

extern const unsigned char embedded_public_header[];

static const char user_flags[] = "-O2 -Werror=implicit-function-declaration -Werror=return-type";

enum { MAX_INPUT_BYTES = 64 << 20 };

#define INPUTS "inputs"
#define RULE "rule.d"

typedef struct user_build {
    compiler cc;
    folder cache, scratch;
    file_path source;
    const char *host; /* The shared library that holds this code, or NULL if a program does. */
    cache_key key;    /* Of all but the included files. */
    text inputs;      /* The paths of the source and its headers, each with its terminator. */
} user_build;

/* A library that was itself loaded privately, as Python does it, shows its functions only to code
 * that is linked against it. */
static const char *find_host(void) {
    Dl_info ours, program;
    forks_hold();
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    bool found = dladdr(user_flags, &ours) && dladdr((const void *)getauxval(AT_PHDR), &program);
    forks_release();
    return found && ours.dli_fbase != program.dli_fbase ? ours.dli_fname : NULL;
}

static metro_status add_file_to_key(cache_key *key, const char *path, metro_error *error) {
    text contents = {0};
    metro_status status = text_read_file(&contents, path, MAX_INPUT_BYTES, error);
    cache_key_add_string(key, path);
    cache_key_add(key, contents.chars, contents.length);
    text_free(&contents);
    return status;
}

static metro_status full_key(const user_build *build, cache_key *key, metro_error *error) {
    const text *inputs = &build->inputs;
    metro_status status = inputs->failed ? fail_memory(error) : METRO_OK;
    *key = build->key;
    for (size_t at = 0; at < inputs->length && !status; at += strlen(inputs->chars + at) + 1)
        status = add_file_to_key(key, inputs->chars + at, error);
    return status;
}

/* Appends the next word of a Makefile rule, unescaped, and returns what follows it. */
static const char *read_word(const char *at, text *word) {
    while (*at == ' ' || *at == '\n' || (at[0] == '\\' && at[1] == '\n'))
        at++;
    for (; *at && *at != ' ' && *at != '\n'; at++) {
        if ((at[0] == '\\' && at[1] && strchr(" \t#:", at[1])) || (at[0] == '$' && at[1] == '$'))
            at++;
        text_append(word, at, 1);
    }
    return at;
}

/* Takes the inputs from the rule that the compiler wrote, less our own header. */
static metro_status read_inputs(user_build *build, const char *name, metro_error *error) {
    text rule = {0};
    metro_status status =
        text_read_file(&rule, folder_file(&build->scratch, name).path, MAX_INPUT_BYTES, error);
    text_free(&build->inputs);
    for (const char *at = status ? NULL : strchr(rule.chars, ' '); at && *at;) {
        text word = {0};
        at = read_word(at, &word);
        if (word.length && !strstr(word.chars, strrchr(build->scratch.path, '/')))
            add_argument(&build->inputs, word.chars);
        build->inputs.failed |= word.failed;
        text_free(&word);
    }
    text_free(&rule);
    return status;
}

/* Runs the compiler on the source, and frees `arguments`. */
static metro_status compile(user_build *build, text *arguments, metro_error *error) {
    process child;
    add_flags(arguments, user_flags);
    add_flags(arguments, "-MT model -I");
    add_argument(arguments, build->scratch.path);
    metro_status status = compiler_start(&build->cc, arguments, &build->scratch, &child, error);
    text_free(arguments);
    if (status)
        return status;
    return compiler_finish(&build->cc, &child, &build->scratch, build->source.path, error);
}

static text source_arguments(const user_build *build) {
    text arguments = {0};
    add_flags(&arguments, "-x c");
    add_argument(&arguments, build->source.path);
    return arguments;
}

/* Asks the compiler what the source includes, and saves the list for the next time. */
static metro_status list_inputs(user_build *build, metro_error *error) {
    text arguments = source_arguments(build);
    add_flags(&arguments, "-M -w");
    metro_status status = compile(build, &arguments, error);
    if (!status)
        status = read_inputs(build, COMPILER_OUTPUT, error);
    if (!status)
        cache_write(&build->cache, build->key, INPUTS, &build->inputs);
    (void)remove(folder_file(&build->scratch, COMPILER_OUTPUT).path);
    return status;
}

/* The build is stored only if its inputs, before and after, are those that `key` stands for. */
static metro_status link_and_store(user_build *build, cache_key key, text *code,
                                   metro_error *error) {
    text arguments = source_arguments(build);
    add_flags(&arguments, "-x none");
    if (build->host)
        add_argument(&arguments, build->host);
    add_flags(&arguments, "-lm -MD -MF");
    add_argument(&arguments, folder_file(&build->scratch, RULE).path);
    cache_key after;
    metro_status status = compile(build, &arguments, error);
    if (!status)
        status = read_inputs(build, RULE, error);
    if (!status)
        status = full_key(build, &after, error);
    if (status)
        return status;
    if (memcmp(&key, &after, sizeof key) != 0)
        return fail(error, METRO_ERROR_FILE,
                    "'%s' or one of its headers changed while it was being compiled; try again",
                    build->source.path);
    return cache_store(&build->cache, key, folder_file(&build->scratch, COMPILER_OUTPUT).path, code,
                       error);
}

static metro_status rebuild(user_build *build, text *code, metro_error *error) {
    metro_status status = cache_scratch(&build->cache, &build->scratch, error);
    if (status)
        return status;
    cache_trim(&build->cache);
    cache_key key;
    status = file_append(folder_file(&build->scratch, "metrolane.h").path, embedded_public_header,
                         strlen((const char *)embedded_public_header), error);
    if (!status)
        status = list_inputs(build, error);
    if (!status)
        status = full_key(build, &key, error);
    if (!status && !cache_read(&build->cache, key, CACHED_CODE, code))
        status = link_and_store(build, key, code, error);
    folder_remove(build->scratch.path);
    return status;
}

static bool read_cached(user_build *build, text *code) {
    cache_key key;
    return cache_read(&build->cache, build->key, INPUTS, &build->inputs) &&
           !full_key(build, &key, NULL) && cache_read(&build->cache, key, CACHED_CODE, code);
}

static metro_status describe(user_build *build, const char *path, metro_error *error) {
    struct stat about;
    if (stat(path, &about))
        return fail_file(error, "read", path);
    if (!S_ISREG(about.st_mode))
        return fail(error, METRO_ERROR_FILE, "cannot read '%s': it is not a plain file", path);
    /* The compiler would take these for an option and for a file of options. */
    bool misleading = path[0] == '-' || path[0] == '@';
    format_into(build->source.path, PATH_MAX, "%s%s", misleading ? "./" : "", path);
    build->host = find_host();
    build->key = build->cc.identity;
    cache_key_add_string(&build->key, user_flags);
    cache_key_add_string(&build->key, (const char *)embedded_public_header);
    cache_key_add_string(&build->key, build->host ? build->host : "");
    return add_file_to_key(&build->key, build->source.path, error);
}

metro_status build_user_file(const char *path, simd_level level, text *code, text *inputs,
                             metro_error *error) {
    user_build build = {0};
    metro_status status = compiler_find(&build.cc, level, error);
    if (!status)
        status = describe(&build, path, error);
    if (!status)
        status = cache_open(&build.cache, error);
    if (!status && !read_cached(&build, code))
        status = rebuild(&build, code, error);
    *inputs = build.inputs;
    return status;
}

/* dlopen loads a file only once, so each copy needs a file of its own. */
void *load_user_code(const text *code, metro_error *error) {
    folder cache, scratch;
    if (cache_open(&cache, error) || cache_scratch(&cache, &scratch, error))
        return NULL;
    file_path copy = folder_file(&scratch, "model.so");
    void *library = NULL;
    if (!file_append(copy.path, code->chars, code->length, error))
        library = file_load(copy.path, error);
    folder_remove(scratch.path);
    return library;
}
