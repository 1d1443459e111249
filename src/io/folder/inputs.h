/* The records of inputs.bin: all that a run was started from. */
#ifndef METRO_IO_FOLDER_INPUTS_H
#define METRO_IO_FOLDER_INPUTS_H

#include "io/folder/records.h"
#include "target/origin.h"

void inputs_write_model(record_writer *out, const model_origin *origin);
void inputs_write_data(record_writer *out, const model_origin *origin);

/* The title and the data's values stay in `file`. */
metro_status inputs_read_origin(const mapped_file *file, model_origin *origin, metro_error *error);

/* The name of a file or a variable that the two do not have alike, or NULL. */
const char *origin_difference(const model_origin *saved, const model_origin *given);

/* The data of a saved origin, which must outlast them. NULL on failure. */
metro_data *origin_data(const model_origin *origin, metro_error *error);

/* Those of the options that decide the draws, which must name no files. */
void inputs_write_options(record_writer *out, const metro_options *options, metro_saving saving,
                          size_t dim);

typedef struct saved_options {
    metro_options options;
    metro_saving saving;
    metro_move *moves;
    metro_data *init_values;
} saved_options;

/* Some of `saved` stays in `file`. Release it even on failure. */
metro_status inputs_read_options(const mapped_file *file, size_t dim, saved_options *saved,
                                 metro_error *error);
void saved_options_free(saved_options *saved);

#endif
