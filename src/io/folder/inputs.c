#include "io/folder/inputs.h"

#include <stdlib.h>
#include <string.h>

#include "base/try.h"

enum { CHUNK = 512 };

static const word_field origin_fields[] = {
    WORD_FIELD("model/kind", model_origin, kind),
    WORD_FIELD("model/is_log", model_origin, is_log),
    WORD_FIELD("model/seed", model_origin, seed),
};

#define OPTION(member) WORD_FIELD("option/" #member, metro_options, member)
static const word_field option_fields[] = {
    OPTION(sampler),       OPTION(step),     OPTION(accept),       OPTION(leapfrog), OPTION(walk),
    OPTION(mixture),       OPTION(temper),   OPTION(precondition), OPTION(init),     OPTION(ess),
    OPTION(draws),         OPTION(warmup),   OPTION(thin),         OPTION(chains),   OPTION(seed),
    OPTION(discard_draws), OPTION(one_mode), OPTION(as_written),
};

#define MOVE(member) WORD_FIELD(#member, metro_move, member)
static const word_field move_fields[] = {MOVE(sampler),  MOVE(step), MOVE(accept),
                                         MOVE(leapfrog), MOVE(walk), MOVE(proposal),
                                         MOVE(weight)};
enum { MOVE_WORDS = COUNT_OF(move_fields) };

static double value_of(const model_datum *datum, size_t index) {
    return datum->integers ? (double)datum->integers[index] : datum->reals[index];
}

static void write_datum(record_writer *out, const char *prefix, const model_datum *datum) {
    size_t rank = (size_t)datum->rank;
    record_begin(out, prefix, datum->name, (1 + rank + datum->count) * sizeof(double));
    record_put(out, &rank, sizeof rank);
    record_put(out, datum->shape, rank * sizeof *datum->shape);
    if (!datum->integers)
        record_put(out, datum->reals, datum->count * sizeof(double));
    for (size_t first = 0; datum->integers && first < datum->count; first += CHUNK) {
        double chunk[CHUNK];
        size_t count = datum->count - first < CHUNK ? datum->count - first : CHUNK;
        for (size_t i = 0; i < count; i++)
            chunk[i] = value_of(datum, first + i);
        record_put(out, chunk, count * sizeof *chunk);
    }
}

/* False if the record's size does not fit its shape. */
static bool read_datum(record found, const char *name, model_datum *datum) {
    const uint64_t *words = found.bytes;
    size_t size = found.size / sizeof *words;
    if (!size || words[0] > MAX_RANK || size <= words[0])
        return false;
    *datum = (model_datum){.name = name, .rank = (int)words[0]};
    memcpy(datum->shape, words + 1, words[0] * sizeof *words);
    datum->reals = (const double *)found.bytes + 1 + datum->rank;
    return count_elements(datum->rank, datum->shape, &datum->count) &&
           datum->count == size - 1 - words[0];
}

static metro_status fail_record(const char *name, metro_error *error) {
    return fail(error, METRO_ERROR_DATA, "the saved record '%.200s' is damaged", name);
}

void inputs_write_model(record_writer *out, const model_origin *origin) {
    record_write_fields(out, origin_fields, COUNT_OF(origin_fields), origin);
    record_write_text(out, "model/title", origin->title);
    record_write_text(out, "data_notes", origin->data_notes);
    for (size_t i = 0; i < origin->file_count; i++) {
        record_begin(out, "file/", origin->files[i].name, origin->files[i].length);
        record_put(out, origin->files[i].chars, origin->files[i].length);
    }
    for (size_t i = 0; i < origin->bound_count; i++) {
        double ends[2] = {origin->bounds[i].lower, origin->bounds[i].upper};
        record_begin(out, "bound/", origin->bounds[i].name, sizeof ends);
        record_put(out, ends, sizeof ends);
    }
}

void inputs_write_data(record_writer *out, const model_origin *origin) {
    for (size_t i = 0; i < origin->datum_count; i++)
        write_datum(out, "data/", &origin->data[i]);
}

metro_status inputs_read_origin(const mapped_file *file, model_origin *origin, metro_error *error) {
    record_read_fields(file, origin_fields, COUNT_OF(origin_fields), origin);
    origin->title = record_text(record_find(file, "model/title"));
    origin->data_notes = record_text(record_find(file, "data_notes"));
    bool fits = true;
    const char *name;
    for (record at = {0}; (name = records_next(file, "file/", &at));)
        fits &= origin_add_file(origin, name, at.bytes, at.size);
    for (record at = {0}; (name = records_next(file, "bound/", &at));) {
        const double *ends = at.bytes;
        if (at.size != 2 * sizeof *ends)
            return fail_record(at.name, error);
        fits &= origin_add_bound(origin, (metro_bound){name, ends[0], ends[1]});
    }
    for (record at = {0}; (name = records_next(file, "data/", &at));) {
        model_datum datum;
        if (!read_datum(at, name, &datum))
            return fail_record(at.name, error);
        fits &= origin_lend_datum(origin, datum);
    }
    if (!fits)
        return fail_memory(error);
    bool sound = (unsigned)origin->kind <= ORIGIN_C && !origin->kind == !origin->file_count;
    return sound ? METRO_OK : fail_record("model/kind", error);
}

static bool same_values(const model_datum *a, const model_datum *b) {
    bool same = a->count == b->count;
    for (size_t i = 0; same && i < a->count; i++) {
        double x = value_of(a, i), y = value_of(b, i);
        same = x == y || (x != x && y != y);
    }
    return same;
}

const char *origin_difference(const model_origin *saved, const model_origin *given) {
    for (size_t i = 0; i < saved->file_count; i++) {
        if (i == given->file_count || strcmp(saved->files[i].chars, given->files[i].chars) != 0)
            return saved->files[i].name;
    }
    for (size_t i = 0; i < saved->datum_count; i++) {
        size_t k = 0;
        while (k < given->datum_count && strcmp(saved->data[i].name, given->data[k].name) != 0)
            k++;
        if (k == given->datum_count || !same_values(&saved->data[i], &given->data[k]))
            return saved->data[i].name;
    }
    return NULL;
}

static metro_status set_datum(metro_data *data, const model_datum *datum, metro_error *error) {
    metro_view view = {.start = datum->integers ? (const void *)datum->integers : datum->reals,
                       .type = datum->integers ? "<i8" : "<f8",
                       .rank = datum->rank,
                       .shape = datum->shape,
                       .lasts = true};
    return metro_data_set_view(data, datum->name, &view, error);
}

metro_data *origin_data(const model_origin *origin, metro_error *error) {
    metro_data *data = metro_data_new(error);
    for (size_t i = 0; data && i < origin->datum_count; i++) {
        if (set_datum(data, &origin->data[i], error)) {
            metro_data_free(data);
            return NULL;
        }
    }
    return data;
}

void inputs_write_options(record_writer *out, const metro_options *options, metro_saving saving,
                          size_t dim) {
    record_write_word(out, "dim", dim);
    record_write_fields(out, option_fields, COUNT_OF(option_fields), options);
    record_write_text(out, "keep", saving.keep);
    record_write_text(out, "command", saving.command);
    record_begin(out, "", "moves", options->move_count * MOVE_WORDS * sizeof(uint64_t));
    for (size_t i = 0; i < options->move_count * MOVE_WORDS; i++) {
        uint64_t word = field_word(&move_fields[i % MOVE_WORDS], &options->moves[i / MOVE_WORDS]);
        record_put(out, &word, sizeof word);
    }
    if (options->matrix)
        record_write(out, "matrix", options->matrix, dim * dim * sizeof(double));
    if (options->start)
        record_write(out, "start", options->start, dim * sizeof(double));
    record_write_word(out, "has_init", options->init_values != NULL);
    for (size_t i = 0; i < data_count(options->init_values); i++) {
        model_datum datum = datum_of(data_at(options->init_values, i));
        if (!data_at(options->init_values, i)->fault)
            write_datum(out, "init/", &datum);
    }
}

static metro_status read_moves(const mapped_file *file, saved_options *saved, metro_error *error) {
    record found = record_find(file, "moves");
    size_t count = found.size / sizeof(uint64_t) / MOVE_WORDS;
    if (count && !(saved->moves = calloc(count, sizeof *saved->moves)))
        return fail_memory(error);
    for (size_t i = 0; i < count * MOVE_WORDS; i++)
        set_field_word(&move_fields[i % MOVE_WORDS], &saved->moves[i / MOVE_WORDS],
                       ((const uint64_t *)found.bytes)[i]);
    saved->options.moves = saved->moves;
    saved->options.move_count = count;
    return METRO_OK;
}

static metro_status read_init(const mapped_file *file, saved_options *saved, metro_error *error) {
    if (!(saved->options.init_values = saved->init_values = metro_data_new(error)))
        return METRO_ERROR_MEMORY;
    const char *name;
    for (record at = {0}; (name = records_next(file, "init/", &at));) {
        model_datum datum;
        if (!read_datum(at, name, &datum))
            return fail_record(at.name, error);
        TRY(set_datum(saved->init_values, &datum, error));
    }
    return METRO_OK;
}

metro_status inputs_read_options(const mapped_file *file, size_t dim, saved_options *saved,
                                 metro_error *error) {
    *saved = (saved_options){
        .options = {.fixed_seed = true,
                    .matrix = record_of_size(file, "matrix", dim * dim * sizeof(double)),
                    .start = record_of_size(file, "start", dim * sizeof(double))},
        .saving = {.keep = record_text(record_find(file, "keep")),
                   .command = record_text(record_find(file, "command"))}};
    if (record_word(file, "dim") != dim)
        return fail(error, METRO_ERROR_USAGE,
                    "this target has %zu dimensions, and that of the saved run had %llu", dim,
                    (unsigned long long)record_word(file, "dim"));
    record_read_fields(file, option_fields, COUNT_OF(option_fields), &saved->options);
    TRY(read_moves(file, saved, error));
    return record_word(file, "has_init") ? read_init(file, saved, error) : METRO_OK;
}

void saved_options_free(saved_options *saved) {
    free(saved->moves);
    metro_data_free(saved->init_values);
}
