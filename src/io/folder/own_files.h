/* Tells the files that metrolane may replace or remove from those that a user has put or changed in
 * their place. `folder` is a descriptor, or AT_FDCWD. */
#ifndef METRO_IO_FOLDER_OWN_FILES_H
#define METRO_IO_FOLDER_OWN_FILES_H

#include "base/text.h"

typedef enum file_owner { OWNER_NONE, OWNER_RUN, OWNER_USER } file_owner; /* None if absent. */

/* The files that a run derives from its draws when it ends. */
typedef enum result_file { RESULT_SUMMARY, RESULT_DENSITY, RESULT_FILES } result_file;
const char *result_file_name(result_file kind);

/* By its checksum or, if that is 0, by how it begins. */
file_owner owner_of_result(int folder, const char *path, result_file kind, uint64_t sum);

/* The first bytes of every report. The next line holds the checksum of all after it. */
#define REPORT_OPENING "<!doctype html>\n<!-- A metrolane report. -->\n"
void report_begin(text *page);
void report_end(text *page);
file_owner owner_of_report(int folder, const char *path);

/* Refuses a path at which a run folder has, or may come to have, one of its own files. */
metro_status check_not_reserved(const char *path, metro_error *error);

#endif
