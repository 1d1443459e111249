#include "target/origin.h"

#include <string.h>

static const char *copy_text(model_origin *origin, const char *chars) {
    return arena_string(&origin->memory, chars, strlen(chars));
}

/* Makes room for one more item, or gives false and leaves the list as it was. */
static bool grow(model_origin *origin, void *list, size_t count, size_t size) {
    void *items;
    memcpy((void *)&items, list, sizeof items);
    items = arena_grow(&origin->memory, items, (int)count, size);
    if (items)
        memcpy(list, (const void *)&items, sizeof items);
    return items;
}

bool origin_set_title(model_origin *origin, origin_kind kind, const char *title) {
    origin->kind = kind;
    const char *copy = copy_text(origin, title);
    origin->title = copy ? copy : origin->title;
    return copy;
}

bool origin_set_data_notes(model_origin *origin, const char *notes) {
    origin->data_notes = notes ? copy_text(origin, notes) : NULL;
    return origin->data_notes || !notes;
}

bool origin_add_file(model_origin *origin, const char *name, const char *chars, size_t length) {
    model_file file = {copy_text(origin, name), arena_string(&origin->memory, chars, length),
                       length};
    if (!file.name || !file.chars ||
        !grow(origin, (void *)&origin->files, origin->file_count, sizeof file))
        return false;
    origin->files[origin->file_count++] = file;
    return true;
}

bool origin_add_bound(model_origin *origin, metro_bound bound) {
    bound.name = copy_text(origin, bound.name);
    if (!bound.name || !grow(origin, (void *)&origin->bounds, origin->bound_count, sizeof bound))
        return false;
    origin->bounds[origin->bound_count++] = bound;
    return true;
}

bool origin_lend_datum(model_origin *origin, model_datum datum) {
    datum.name = copy_text(origin, datum.name);
    if (!datum.name || !grow(origin, (void *)&origin->data, origin->datum_count, sizeof datum))
        return false;
    size_t place = 0;
    while (place < origin->datum_count && strcmp(origin->data[place].name, datum.name) != 0)
        place++;
    origin->data[place] = datum;
    origin->datum_count += place == origin->datum_count;
    return true;
}

model_datum datum_of(const data_variable *variable) {
    model_datum datum = {.name = variable->name,
                         .rank = variable->rank,
                         .count = variable->count,
                         .reals = variable->values};
    memcpy(datum.shape, variable->shape, sizeof datum.shape);
    return datum;
}

bool origin_add_data(model_origin *origin, const metro_data *data) {
    for (size_t i = 0; i < data_count(data); i++) {
        if (data_at(data, i)->fault)
            continue;
        model_datum datum = datum_of(data_at(data, i));
        datum.reals = arena_copy(&origin->memory, datum.reals, datum.count * sizeof(double));
        if (!datum.reals || !origin_lend_datum(origin, datum))
            return false;
    }
    return true;
}

bool origin_copy_model(model_origin *origin, const model_origin *from) {
    bool whole = origin_set_title(origin, from->kind, from->title);
    origin->is_log = from->is_log;
    for (const model_file *file = from->files; file < from->files + from->file_count; file++)
        whole &= origin_add_file(origin, file->name, file->chars, file->length);
    for (size_t i = 0; i < from->bound_count; i++)
        whole &= origin_add_bound(origin, from->bounds[i]);
    return whole;
}

const char *origin_short_title(const model_origin *origin) {
    if (!origin->title || origin->kind == ORIGIN_FORMULA)
        return origin->kind == ORIGIN_FORMULA ? "formula" : "model";
    const char *slash = strrchr(origin->title, '/');
    return slash ? slash + 1 : origin->title;
}
