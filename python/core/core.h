/* The module metrolane._core: metrolane.h as Python functions, which _core.pyi lists. Objects are
 * capsules. A callback's exception stays pending on its thread until the library returns. */
#ifndef METRO_PYTHON_CORE_H
#define METRO_PYTHON_CORE_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <metrolane.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FUNCTION(name) static PyObject *name(PyObject *Py_UNUSED(module), PyObject *args)
#define LISTED(name)                                                                               \
    { #name, name, METH_VARARGS, NULL }

extern PyMethodDef data_functions[], target_functions[], callback_functions[], run_functions[],
    result_functions[];

/* Runs a statement while other threads run Python, unless `keep`: a Python function's every call
 * would otherwise wait for its turn. */
#define WITHOUT_GIL_UNLESS(keep, statement)                                                        \
    do {                                                                                           \
        PyThreadState *saved_ = (keep) ? NULL : PyEval_SaveThread();                               \
        statement;                                                                                 \
        if (saved_)                                                                                \
            PyEval_RestoreThread(saved_);                                                          \
    } while (0)
#define WITHOUT_GIL(statement) WITHOUT_GIL_UNLESS(false, statement)

/* Each raises the error, unless an exception is pending. The second gives None for METRO_OK. */
PyObject *raise_error(const metro_error *error);
PyObject *none_or_error(metro_status status, const metro_error *error);

typedef enum handle_kind { DATA, MODEL, TARGET, LEVELS, RUN } handle_kind;

/* A capsule that frees `object`, and keeps `needed`, which may be NULL, alive until then. If
 * `object` is NULL this raises the error. */
PyObject *wrap(handle_kind kind, void *object, PyObject *needed, const metro_error *error);

/* Converters for the format "O&". Those of data and levels turn None into NULL. */
int to_data(PyObject *handle, void *pointer);
int to_model(PyObject *handle, void *pointer);
int to_target(PyObject *handle, void *pointer);
int to_levels(PyObject *handle, void *pointer);
int to_run(PyObject *handle, void *pointer);

/* Borrows the memory of a contiguous array, or NULL for None. Raises unless it has `count` doubles,
 * so that no mistake in Python can take the library past its end. */
bool borrow_doubles(PyObject *array, size_t count, void *pointer);

/* The UTF-8 of a list's strings, which last as long as it does. Release it with PyMem_Free. */
const char **strings_of(PyObject *list);

/* Bytes that are not UTF-8 are replaced. */
PyObject *text_of(const char *chars);
PyObject *list_of_texts(const char *const *texts, size_t count);

/* For metro_model_set_printer: writes to sys.stdout. */
void print_lines(const char *lines, void *user);

/* What Ctrl-C sets after watch_interrupts(); NULL if it is not `watched`. */
const volatile sig_atomic_t *interrupt_flag(bool watched);

#endif
