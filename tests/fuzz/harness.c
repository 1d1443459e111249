#include "harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void fuzz_abort(const char *file, int line, const char *what) {
    (void)fprintf(stderr, "%s:%d: failed: %s\n", file, line, what);
    abort();
}

void fuzz_check_refusal(const metro_error *error) {
    REQUIRE(error->status != METRO_OK);
    REQUIRE(error->message[0] != '\0');
}

char *fuzz_string(const uint8_t *bytes, size_t size) {
    char *string = calloc(size + 1, 1);
    REQUIRE(string);
    return memcpy(string, bytes, size);
}

void fuzz_write_file(const char *path, const void *bytes, size_t size) {
    FILE *file = fopen(path, "wb");
    REQUIRE(file);
    REQUIRE(fwrite(bytes, 1, size, file) == size);
    REQUIRE(fclose(file) == 0);
}

void fuzz_print_summary(const metro_summary *summary, const metro_levels *levels) {
    char *json = metro_summary_to_json(summary, NULL),
         *table = metro_summary_to_text(summary, &(metro_table_style){levels, .width = 60}, NULL);
    REQUIRE(json && table);
    free(json);
    free(table);
}
