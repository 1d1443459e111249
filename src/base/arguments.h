/* Checks on the arguments of the public functions. */
#ifndef METRO_BASE_ARGUMENTS_H
#define METRO_BASE_ARGUMENTS_H

#include "base/try.h"

/* Refuses the first of the pointers that is NULL, by its name and the calling function's. */
#define CHECK_GIVEN(error, ...)                                                                    \
    check_given(__func__, #__VA_ARGS__, (const void *const[]){__VA_ARGS__}, error)

/* The same for an array of texts and each of them. With a count of 0 it may be NULL. */
#define CHECK_TEXTS(error, texts, count) check_texts(__func__, #texts, texts, count, error)

metro_status check_given(const char *function, const char *names, const void *const *pointers,
                         metro_error *error);
metro_status check_texts(const char *function, const char *name, const char *const *texts,
                         size_t count, metro_error *error);

#endif
