/* A run's draws as CSV, for other tools. */
#ifndef METRO_IO_EXPORT_EXPORT_H
#define METRO_IO_EXPORT_EXPORT_H

#include "io/folder/saved_run.h"

/* tidy.c: one file, with a row for each draw of each chain. */
metro_status export_tidy(const saved_run *run, const char *path, metro_error *error);

/* stan.c: a file for each chain, laid out as CmdStan's are. */
metro_status export_stan(const saved_run *run, const char *path, metro_error *error);

#endif
