/* Turns numbers of any of NumPy's types and layouts into doubles. */
#ifndef METRO_TARGET_VIEW_H
#define METRO_TARGET_VIEW_H

#include "metrolane.h"

typedef struct number_type {
    size_t size;
    bool is_swapped;
    void (*convert)(const char *from, ptrdiff_t from_step, double *to, size_t count);
} number_type;

/* `spelling` is NumPy's, such as "<f8". `what` names the array in the message. */
metro_status number_type_of(const char *spelling, const char *what, number_type *type,
                            metro_error *error);

bool is_native_double(const number_type *type);

/* `step` is in bytes. */
void convert_numbers(const number_type *type, const char *from, ptrdiff_t step, double *to,
                     size_t count);

/* Refuses a view that cannot be read. `what` names it in the message. */
metro_status check_view(const metro_view *view, const char *what, metro_error *error);

/* Fills `to`, with the last index fastest. */
void convert_view(const number_type *type, const metro_view *view, double *to);

#endif
