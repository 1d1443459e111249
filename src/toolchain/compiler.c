#include "toolchain/compiler.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/ascii.h"

extern char **environ;

#define SANITIZE " -g -fno-sanitize-recover=all -fsanitize="
#if defined(METRO_SANITIZE) &&                                                                     \
    defined(__clang__) /* Its list would count as a model's first file. */
#define SANITIZER_FLAGS SANITIZE METRO_SANITIZE " -fno-sanitize-ignorelist"
#elif defined(METRO_SANITIZE)
#define SANITIZER_FLAGS SANITIZE METRO_SANITIZE
#else
#define SANITIZER_FLAGS ""
#endif

/* Never -ffast-math: a NaN must stay a rejection. -Bsymbolic keeps a model's own functions from
 * being replaced by the host's of the same name. */
static const char fixed_flags[] = "-pipe -fPIC -shared -fno-math-errno -ffp-contract=fast -fwrapv "
                                  "-Wl,-Bsymbolic" SANITIZER_FLAGS;

/* Zig would otherwise build for this very processor, with debugging information and traps. */
static const char zig_flags[] = "cc -mcpu=baseline -g0 -fno-sanitize=undefined";

/* The settings through which GCC and Clang find headers, libraries and their own parts. */
static const char *const settings[] = {"CPATH",         "C_INCLUDE_PATH",  "LIBRARY_PATH",
                                       "COMPILER_PATH", "GCC_EXEC_PREFIX", "CCC_OVERRIDE_OPTIONS"};

#define MESSAGES "messages.txt"
enum { MOST_MESSAGE_BYTES = 64 << 20 }; /* An error keeps the first of them. */

static const char *setting_or(const char *name, const char *otherwise) {
    const char *value = getenv(name);
    return value && *value ? value : otherwise;
}

static bool is_program(const char *path, struct stat *about) {
    return stat(path, about) == 0 && S_ISREG(about->st_mode) && access(path, X_OK) == 0;
}

/* A name with no slash is looked for on PATH. */
static bool locate(const char *name, file_path *program, struct stat *about) {
    char *path = program->path;
    if (strchr(name, '/'))
        return format_into(path, PATH_MAX, "%s", name) < PATH_MAX && is_program(path, about);
    for (const char *at = setting_or("PATH", "/usr/bin:/bin"); *at;) {
        int length = (int)strcspn(at, ":");
        if (length && format_into(path, PATH_MAX, "%.*s/%s", length, at, name) < PATH_MAX &&
            is_program(path, about))
            return true;
        at += length + (at[length] == ':');
    }
    return false;
}

/* Where pip puts Zig, as seen from the command that a wheel installs, or from a repaired one. */
static bool locate_beside_program(file_path *program, struct stat *about) {
    static const char *const places[] = {"python-zig", "../ziglang/zig"};
    char own[PATH_MAX] = "";
    char *slash = readlink("/proc/self/exe", own, sizeof own - 1) > 0 ? strrchr(own, '/') : NULL;
    for (size_t i = 0; slash && i < COUNT_OF(places); i++) {
        int length = (int)(slash - own);
        if (format_into(program->path, PATH_MAX, "%.*s/%s", length, own, places[i]) < PATH_MAX &&
            is_program(program->path, about))
            return true;
    }
    return false;
}

static bool locate_any(file_path *program, struct stat *about) {
    const char *names[] = {"cc", "gcc", "clang", setting_or("METROLANE_ZIG", "zig"), "python-zig"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (locate(names[i], program, about))
            return true;
    }
    return locate_beside_program(program, about);
}

static bool is_zig(const compiler *cc) {
    const char *name = strrchr(cc->program.path, '/') + 1;
    return strcmp(name, "zig") == 0 || strcmp(name, "python-zig") == 0;
}

/* `cc` is a link to a name such as x86_64-linux-gnu-gcc-12. */
static bool is_gcc(const compiler *cc) {
    file_path real;
    if (!realpath(cc->program.path, real.path))
        return false;
    const char *name = strrchr(real.path, '/'), *at = strstr(name, "gcc");
    return at && (at == name + 1 || at[-1] == '-') && (!at[3] || (at[3] == '-' && is_digit(at[4])));
}

static cache_key identify(const compiler *cc, const struct stat *about) {
    cache_key key = {0};
    int64_t version[] = {about->st_size, about->st_mtim.tv_sec, about->st_mtim.tv_nsec};
    cache_key_add_string(&key, cc->program.path);
    cache_key_add(&key, version, sizeof version);
    cache_key_add_string(&key, fixed_flags);
    cache_key_add_string(&key, simd_levels[cc->level].name);
    cache_key_add_string(&key, simd_levels[cc->level].flags);
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        cache_key_add_string(&key, setting_or(settings[i], ""));
    return key;
}

metro_status compiler_find(compiler *cc, simd_level level, metro_error *error) {
    const char *chosen = setting_or("METROLANE_CC", NULL);
    struct stat about;
    if (chosen && !locate(chosen, &cc->program, &about))
        return fail(error, METRO_ERROR_COMPILER,
                    "METROLANE_CC is '%s', but there is no such program. It must name GCC, "
                    "Clang or Zig, with no arguments",
                    chosen);
    if (!chosen && !locate_any(&cc->program, &about))
        return fail(error, METRO_ERROR_COMPILER,
                    "models need a C compiler, and there is no cc, gcc or clang on PATH.\n"
                    "Install one (Debian, Ubuntu: sudo apt install gcc libc6-dev; Fedora: sudo dnf "
                    "install gcc; with Python: pip install ziglang), or name one in METROLANE_CC");
    cc->level = level;
    cc->is_gcc = is_gcc(cc);
    cc->identity = identify(cc, &about);
    return METRO_OK;
}

void add_argument(text *arguments, const char *argument) {
    text_append(arguments, argument, strlen(argument) + 1);
}

void add_flags(text *arguments, const char *flags) {
    while (*(flags += strspn(flags, " "))) {
        size_t length = strcspn(flags, " ");
        text_append(arguments, flags, length);
        add_argument(arguments, "");
        flags += length;
    }
}

/* The NULL-terminated pointers that exec wants, or NULL if memory ran out. */
static char **point_into(const text *strings) {
    size_t count = 0;
    for (size_t i = 0; i < strings->length; i++)
        count += !strings->chars[i];
    char **pointers = strings->failed ? NULL : calloc(count + 1, sizeof *pointers);
    char *next = strings->chars;
    for (size_t i = 0; pointers && i < count; i++, next += strlen(next) + 1)
        pointers[i] = next;
    return pointers;
}

/* Ours, but with messages in plain ASCII, and temporary files where cache_trim finds them.
 * A heap that grows in huge pages spares a short compilation many of its page faults. */
static void describe_environment(text *out, const folder *scratch) {
    text_format(out, "LC_ALL=C%cTMPDIR=%s%c", '\0', scratch->path, '\0');
    if (!getenv("GLIBC_TUNABLES"))
        add_argument(out, "GLIBC_TUNABLES=glibc.malloc.hugetlb=1:glibc.malloc.top_pad=8388608");
    for (char **each = environ; each && *each; each++) {
        if (strncmp(*each, "LC_ALL=", 7) != 0 && strncmp(*each, "TMPDIR=", 7) != 0)
            add_argument(out, *each);
    }
}

/* Zig fails without a cache of its own, and would look for one only in the home folder. */
static void give_zig_a_cache(text *environment, const folder *scratch) {
    int parent = (int)(strrchr(scratch->path, '/') - scratch->path);
    if (!getenv("ZIG_GLOBAL_CACHE_DIR"))
        text_format(environment, "ZIG_GLOBAL_CACHE_DIR=%.*s/metrolane-zig%c", parent, scratch->path,
                    '\0');
}

metro_status compiler_start(const compiler *cc, const text *arguments, const folder *scratch,
                            process *child, metro_error *error) {
    text command = {.failed = arguments->failed}, environment = {0};
    add_argument(&command, cc->program.path);
    add_flags(&command, is_zig(cc) ? zig_flags : "");
    add_flags(&command, fixed_flags);
    add_flags(&command, simd_levels[cc->level].flags);
    text_append(&command, arguments->chars, arguments->length);
    add_argument(&command, "-o");
    add_argument(&command, folder_file(scratch, COMPILER_OUTPUT).path);
    describe_environment(&environment, scratch);
    if (is_zig(cc))
        give_zig_a_cache(&environment, scratch);
    char **argv = point_into(&command), **envp = point_into(&environment);
    metro_status status = METRO_OK;
    if (!argv || !argv[0] || !envp) {
        status = fail_memory(error);
    } else if ((errno = process_start(child, argv, envp, folder_file(scratch, MESSAGES).path))) {
        fail_file(error, "run the C compiler", cc->program.path);
        status = fail(error, METRO_ERROR_COMPILER, "%s", error ? error->message : "");
    }
    free(argv);
    free(envp);
    text_free(&command);
    text_free(&environment);
    return status;
}

metro_status compiler_finish(const compiler *cc, const process *child, const folder *scratch,
                             const char *subject, metro_error *error) {
    /* A host that ignores SIGCHLD leaves no status to read. Then the output file alone tells. */
    int outcome = 0;
    process_end end = process_wait(child, &outcome);
    if (end)
        return fail(error, METRO_ERROR_COMPILER, "%s",
                    end == PROCESS_INTERRUPTED
                        ? "the model's build was interrupted"
                        : "the time ran out while the model was being built; give a longer "
                          "--max-time");
    if (WIFSIGNALED(outcome))
        return fail(error, METRO_ERROR_COMPILER, "the C compiler (%s) was stopped by signal %d",
                    cc->program.path, WTERMSIG(outcome));
    if (outcome == 0 && access(folder_file(scratch, COMPILER_OUTPUT).path, F_OK) == 0)
        return METRO_OK;
    text messages = {0};
    text_read_file(&messages, folder_file(scratch, MESSAGES).path, MOST_MESSAGE_BYTES, NULL);
    while (messages.length && messages.chars[messages.length - 1] == '\n')
        messages.chars[--messages.length] = '\0';
    fail(error, METRO_ERROR_COMPILER, "the C compiler (%s) failed on %s%s%s", cc->program.path,
         subject, messages.length ? ":\n" : "", messages.length ? messages.chars : "");
    text_free(&messages);
    return METRO_ERROR_COMPILER;
}
