/* [{"source": "city", "labels": ["Austin", ...], "codes": ["city"],
 *   "indexes": [["alpha", 1], ...]}, ...], where dimensions count from 1. */
#include "io/folder/levels_json.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/arguments.h"
#include "base/try.h"
#include "io/folder/saved_run.h"
#include "io/json/in.h"
#include "io/json/out.h"
#include "target/data.h"

static void put_users(json_out *out, const metro_levels *levels, int list, bool coded) {
    json_text(out, coded ? "codes" : "indexes");
    json_bracket(out, '[');
    for (int k = 0; k < levels->index_count; k++) {
        const labelled_index *index = &levels->indexes[k];
        if (index->list != list || (index->dimension == CODED_VALUES) != coded)
            continue;
        if (!coded)
            json_bracket(out, '[');
        json_text(out, index->variable);
        if (!coded) {
            json_integer(out, (uint64_t)index->dimension + 1);
            json_bracket(out, ']');
        }
    }
    json_bracket(out, ']');
}

char *levels_to_json(const metro_levels *levels, metro_error *error) {
    json_out out;
    json_start(&out, false);
    json_bracket(&out, '[');
    for (int list = 0; list < levels->list_count; list++) {
        json_bracket(&out, '{');
        json_text(&out, "source");
        json_text(&out, levels->lists[list].source);
        json_text(&out, "labels");
        json_bracket(&out, '[');
        for (size_t k = 0; k < levels->lists[list].count; k++)
            json_text(&out, levels->lists[list].at[k]);
        json_bracket(&out, ']');
        put_users(&out, levels, list, true);
        put_users(&out, levels, list, false);
        json_bracket(&out, '}');
    }
    json_bracket(&out, ']');
    return json_finish(&out, error);
}

typedef enum member {
    MEMBER_OTHER,
    MEMBER_SOURCE,
    MEMBER_LABELS,
    MEMBER_CODES,
    MEMBER_INDEXES
} member;

typedef struct levels_reader {
    metro_levels *levels;
    arena pool;
    member member;
    const char *source, *variable, **labels;
    int count;
} levels_reader;

static bool take_text(levels_reader *r, const json_event *event) {
    const char *word = arena_string(&r->pool, event->chars, event->length);
    if (word && r->member == MEMBER_CODES)
        return levels_add_index(r->levels,
                                (labelled_index){word, CODED_VALUES, r->levels->list_count});
    if (r->member == MEMBER_SOURCE)
        r->source = word;
    r->variable = word;
    if (r->member != MEMBER_LABELS)
        return word;
    r->labels = arena_grow(&r->pool, r->labels, r->count, sizeof *r->labels);
    return r->labels && (r->labels[r->count++] = word);
}

static metro_status take_event(void *context, const json_event *event, metro_error *error) {
    static const char *const keys[] = {"", "source", "labels", "codes", "indexes"};
    levels_reader *r = context;
    bool has_memory = true;
    if (event->depth < 2 && event->kind != (event->depth ? JSON_OBJECT : JSON_ARRAY) &&
        event->kind != (event->depth ? JSON_OBJECT_END : JSON_ARRAY_END))
        return fail(error, METRO_ERROR_DATA, "expected an array of objects");
    if (event->depth == 2 && event->kind == JSON_KEY) {
        for (r->member = MEMBER_INDEXES; r->member && !json_is_key(event, keys[r->member]);)
            r->member--;
    } else if (event->kind == JSON_TEXT) {
        has_memory = take_text(r, event);
    } else if (event->kind == JSON_NUMBER && r->member == MEMBER_INDEXES) {
        if (!r->variable || event->number < 1 || event->number > MAX_RANK)
            return fail(error, METRO_ERROR_DATA, "expected a variable and one of its dimensions");
        has_memory =
            levels_add_index(r->levels, (labelled_index){r->variable, (int)event->number - 1,
                                                         r->levels->list_count});
    } else if (event->depth == 1 && event->kind == JSON_OBJECT_END) {
        has_memory =
            levels_add_list(r->levels, (metro_labels){r->source, r->labels, (size_t)r->count});
        *r = (levels_reader){.levels = r->levels, .pool = r->pool, .source = ""};
    }
    return has_memory ? METRO_OK : fail_memory(error);
}

static metro_status read_levels(levels_reader *r, const char *folder, metro_error *error) {
    const char *path = arena_format(&r->pool, "%s/" LEVELS_FILE, folder);
    struct stat facts;
    if (!r->levels || !path)
        return fail_memory(error);
    if (stat(path, &facts) != 0)
        return METRO_OK;
    TRY(check_is_file(&facts, path, error));
    TRY(json_read(path, take_event, r, error));
    saved_run finder = {.result.folder = folder};
    metro_status status = saved_run_verify_levels(&finder, error);
    saved_run_free(&finder);
    return status;
}

metro_levels *metro_levels_of_folder(const char *path, metro_error *error) {
    if (CHECK_GIVEN(error, path))
        return NULL;
    levels_reader r = {.levels = calloc(1, sizeof *r.levels), .source = ""};
    if (read_levels(&r, path, error)) {
        metro_levels_free(r.levels);
        r.levels = NULL;
    }
    arena_free(&r.pool);
    return r.levels;
}
