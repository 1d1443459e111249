/* Stands in for libFuzzer in an ordinary build: runs a target once on each file that it is given.
 */
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "harness.h"

static void replay(const char *path) {
    struct stat about;
    FILE *file = fopen(path, "rb");
    REQUIRE(file && fstat(fileno(file), &about) == 0);
    size_t size = (size_t)about.st_size;
    uint8_t *bytes = malloc(size ? size : 1);
    REQUIRE(bytes && fread(bytes, 1, size, file) == size && fclose(file) == 0);
    (void)fprintf(stderr, "Running: %s\n", path);
    LLVMFuzzerTestOneInput(bytes, size);
    free(bytes);
}

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++)
        replay(argv[i]);
}
