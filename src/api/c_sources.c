/* A C file and the user's own headers, with paths in a run folder by which they find one another.
 */
#include <string.h>

#include "api/model.h"
#include "base/try.h"

enum { MOST_BYTES = 64 << 20 };

/* The compiler spells a header that lies beside the source with the source's own folder. This gives
 * the rest of such a path, and NULL for any other, such as one of the system's. */
static const char *beside(const char *source, const char *path) {
    const char *slash = strrchr(source, '/');
    size_t length = slash ? (size_t)(slash + 1 - source) : 0;
    return strncmp(path, source, length) == 0 && path[length] != '/' ? path + length : NULL;
}

/* How many folders a relative path climbs above its start. */
static int climb_of(const char *path) {
    int depth = 0, lowest = 0;
    for (const char *slash; (slash = strchr(path, '/')); path = slash + 1) {
        if (strncmp(path, "../", 3) == 0)
            depth--;
        else if (slash > path && strncmp(path, "./", 2) != 0)
            depth++;
        lowest = depth < lowest ? depth : lowest;
    }
    return -lowest;
}

static metro_status add_source(model_origin *origin, const char *path, const char *name,
                               metro_error *error) {
    text chars = {0};
    metro_status status = text_read_file(&chars, path, MOST_BYTES, error);
    if (!status && !(name && origin_add_file(origin, name, chars.chars, chars.length)))
        status = fail_memory(error);
    text_free(&chars);
    return status;
}

metro_status remember_c_sources(model_origin *origin, const char *path, const text *inputs,
                                metro_error *error) {
    const char *source = inputs->chars, *end = source + inputs->length, *folder = "model/";
    int own = 0, climb = 0;
    for (const char *at = source; at < end; at += strlen(at) + 1) {
        const char *rest = beside(source, at);
        own += rest != NULL;
        for (; rest && folder && climb < climb_of(rest); climb++)
            folder = arena_format(&origin->memory, "%ssource/", folder);
    }
    if (!folder || !origin_set_title(origin, ORIGIN_C, path))
        return fail_memory(error);
    if (own <= 1)
        return add_source(origin, path, "model.c", error);
    for (const char *at = source; at < end; at += strlen(at) + 1) {
        const char *rest = beside(source, at);
        if (rest)
            TRY(add_source(origin, at, arena_format(&origin->memory, "%s%s", folder, rest), error));
    }
    return METRO_OK;
}
