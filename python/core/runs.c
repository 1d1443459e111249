/* Starting, extending, saving and loading runs. */
#include "core.h"

static volatile sig_atomic_t interrupted; /* Only a run on the main thread watches it. */

/* Python's own handlers wait for Python code to run, which a compiled model never does. */
static void on_interrupt(int Py_UNUSED(signal)) {
    __atomic_store_n(&interrupted, 1, __ATOMIC_RELAXED);
    PyErr_SetInterrupt(); /* NOLINT: it is documented as safe in a handler. */
}

const volatile sig_atomic_t *interrupt_flag(bool watched) {
    return watched ? &interrupted : NULL;
}

/* The next signal.signal(SIGINT, ...) undoes this. */
FUNCTION(watch_interrupts) {
    (void)args;
    interrupted = 0;
    (void)PyOS_setsig(SIGINT, on_interrupt);
    return Py_NewRef(Py_None);
}

FUNCTION(set_build_cutoff) {
    int watched;
    double max_time;
    if (!PyArg_ParseTuple(args, "pd", &watched, &max_time))
        return NULL;
    metro_set_build_cutoff(interrupt_flag(watched), max_time);
    return Py_NewRef(Py_None);
}

static bool on_progress(const metro_progress *progress, void *report) {
    if (progress->phase == METRO_PHASE_DONE)
        return true;
    PyGILState_STATE state = PyGILState_Ensure();
    PyObject *answer =
        PyErr_Occurred()
            ? NULL
            : PyObject_CallFunction(report, "iKnddN", progress->phase == METRO_PHASE_WARMUP,
                                    (unsigned long long)progress->iterations,
                                    (Py_ssize_t)progress->draws, progress->ess, progress->fraction,
                                    text_of(progress->warning));
    bool goes_on = answer == Py_True;
    Py_XDECREF(answer);
    PyGILState_Release(state);
    return goes_on;
}

/* A converter, from a list of (name, value). `options` keeps pointers into it. */
static int to_options(PyObject *list, void *options) {
    for (Py_ssize_t i = 0; i < PyList_Size(list); i++) {
        const char *name, *value;
        metro_error error;
        if (PyArg_ParseTuple(PyList_GetItem(list, i), "sy", &name, &value) &&
            metro_options_set(options, name, value, &error))
            raise_error(&error);
        if (PyErr_Occurred())
            return 0;
    }
    return !PyErr_Occurred();
}

/* A converter, from (report, whether Ctrl-C is watched). The caller keeps `report` alive. */
static int to_attention(PyObject *pair, void *pointer) {
    metro_options *options = pointer;
    int watched;
    if (!PyArg_ParseTuple(pair, "Op", &options->user, &watched))
        return 0;
    options->on_progress = on_progress;
    options->interrupt = interrupt_flag(watched);
    return 1;
}

/* From a list of (options, weight, index of the proposal). */
static bool read_moves(PyObject *list, metro_move *moves, size_t count) {
    for (size_t m = 0; m < count; m++) {
        metro_options own = {0};
        double weight;
        Py_ssize_t index;
        if (!PyArg_ParseTuple(PyList_GetItem(list, (Py_ssize_t)m), "O&dn", to_options, &own,
                              &weight, &index))
            return false;
        moves[m] = (metro_move){.sampler = own.sampler,
                                .step = own.step,
                                .accept = own.accept,
                                .leapfrog = own.leapfrog,
                                .walk = own.walk,
                                .proposal = (size_t)index,
                                .weight = weight};
    }
    return true;
}

FUNCTION(run_new) {
    PyObject *handle, *matrix, *start, *list;
    metro_target *target;
    metro_options options = {0};
    metro_saving saving = {0};
    int in_python, mixture, temper, one_mode, as_written;
    if (!PyArg_ParseTuple(args, "OpO&O&OOO&O!(pppp)z", &handle, &in_python, to_options, &options,
                          to_attention, &options, &matrix, &start, to_data, &options.init_values,
                          &PyList_Type, &list, &mixture, &temper, &one_mode, &as_written,
                          &saving.keep) ||
        !to_target(handle, &target))
        return NULL;
    size_t dim = metro_target_dim(target);
    if (!borrow_doubles(matrix, dim * dim, &options.matrix) ||
        !borrow_doubles(start, dim, &options.start))
        return NULL;
    options.move_count = (size_t)PyList_Size(list);
    metro_move *moves = PyMem_Calloc(options.move_count + 1, sizeof *moves);
    if (!moves)
        return PyErr_NoMemory();
    options.moves = options.move_count ? moves : NULL;
    options.mixture = mixture;
    options.temper = temper;
    options.one_mode = one_mode;
    options.as_written = as_written;
    metro_run *run = NULL;
    metro_error error;
    if (read_moves(list, moves, options.move_count))
        WITHOUT_GIL_UNLESS(in_python,
                           run = metro_run_new_saving(target, &options, &saving, &error));
    PyMem_Free(moves);
    return wrap(RUN, run, handle, &error);
}

FUNCTION(run_extend) {
    metro_run *run;
    metro_options more = {0};
    metro_error error;
    if (!PyArg_ParseTuple(args, "O&O&O&", to_run, &run, to_options, &more, to_attention, &more))
        return NULL;
    return none_or_error(metro_run_extend(run, &more, &error), &error);
}

FUNCTION(run_finish) {
    metro_run *run;
    int in_python;
    metro_status status;
    metro_error error;
    if (!PyArg_ParseTuple(args, "O&p", to_run, &run, &in_python))
        return NULL;
    WITHOUT_GIL_UNLESS(in_python, status = metro_run_finish(run, &error));
    return none_or_error(status, &error);
}

FUNCTION(run_load) {
    const char *path;
    PyObject *handle;
    int in_python;
    metro_target *target = NULL;
    metro_run *run;
    metro_error error;
    if (!PyArg_ParseTuple(args, "yOp", &path, &handle, &in_python) ||
        (handle != Py_None && !to_target(handle, &target)))
        return NULL;
    WITHOUT_GIL_UNLESS(in_python, run = metro_run_load(path, target, &error));
    return wrap(RUN, run, handle, &error);
}

FUNCTION(run_save) {
    metro_run *run;
    const char *path;
    metro_error error;
    if (!PyArg_ParseTuple(args, "O&y", to_run, &run, &path))
        return NULL;
    return none_or_error(metro_run_save(run, path, &error), &error);
}

FUNCTION(fresh_seed) {
    (void)args;
    return PyLong_FromUnsignedLongLong(metro_fresh_seed());
}

PyMethodDef run_functions[] = {LISTED(watch_interrupts), LISTED(set_build_cutoff), LISTED(run_new),
                               LISTED(run_extend),       LISTED(run_finish),       LISTED(run_load),
                               LISTED(run_save),         LISTED(fresh_seed),       {0}};
