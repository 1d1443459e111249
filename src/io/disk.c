#include "io/disk.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/error.h"

size_t write_at(int file, const void *bytes, size_t size, size_t offset) {
    size_t done = 0;
    while (done < size) {
        ssize_t got = pwrite(file, (const char *)bytes + done, size - done, (off_t)(offset + done));
        if (got > 0)
            done += (size_t)got;
        else if (got == 0 || errno != EINTR)
            break;
    }
    return done;
}

bool map_descriptor(mapped_file *mapping, int file, size_t size) {
    void *bytes = size ? mmap(NULL, size, PROT_READ, MAP_SHARED, file, 0) : NULL;
    if (bytes == MAP_FAILED)
        return false;
    unmap_file(mapping);
    *mapping = (mapped_file){bytes, size};
    return true;
}

metro_status check_is_file(const struct stat *facts, const char *path, metro_error *error) {
    return S_ISREG(facts->st_mode) ? METRO_OK
                                   : fail(error, METRO_ERROR_FILE, "'%s' is not a file", path);
}

metro_status map_file(mapped_file *mapping, const char *path, metro_error *error) {
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return fail_file(error, "read", path);
    struct stat facts;
    metro_status status =
        fstat(file, &facts) ? fail_file(error, "read", path) : check_is_file(&facts, path, error);
    if (!status && !map_descriptor(mapping, file, (size_t)facts.st_size))
        status = fail_file(error, "read", path);
    close(file);
    return status;
}

void unmap_file(mapped_file *mapping) {
    if (mapping->bytes)
        munmap((void *)mapping->bytes, mapping->size);
    *mapping = (mapped_file){0};
}
