/* A target whose callbacks are the methods of a metrolane.Function. They run with the GIL held, and
 * get copies of the points, which the user may keep or change. */
#include "core.h"

#include <math.h>

/* The Function owns the target, so that the collector can see every cycle. */
typedef struct python_target {
    PyObject *function;
    size_t dim;
} python_target;

static PyObject *copy_of(const void *values, size_t count) {
    if (!values)
        return Py_NewRef(Py_None);
    return PyByteArray_FromStringAndSize(values, (Py_ssize_t)(count * sizeof(double)));
}

/* Consumes `array`, which may be NULL. The Function has checked its shape. */
static void take_result(PyObject *array, void *values, size_t count) {
    Py_buffer buffer;
    if (array && PyObject_GetBuffer(array, &buffer, PyBUF_STRIDES) == 0) {
        (void)PyBuffer_ToContiguous(values, &buffer, (Py_ssize_t)(count * sizeof(double)), 'C');
        PyBuffer_Release(&buffer);
    }
    Py_XDECREF(array);
}

static void batch(size_t count, const double *points, double *log_densities, double *gradients,
                  void *user) {
    const python_target *target = user;
    if (PyErr_Occurred())
        return;
    const bool is_tentative = metro_point_is_tentative();
    PyObject *both =
        PyObject_CallMethod(target->function, is_tentative ? "_try" : "_evaluate", "Ni",
                            copy_of(points, count * target->dim), gradients != NULL);
    if (both)
        take_result(PySequence_GetItem(both, 0), log_densities, count);
    if (gradients && !PyErr_Occurred())
        take_result(PySequence_GetItem(both, 1), gradients, count * target->dim);
    Py_XDECREF(both);
    size_t n = 0;
    while (n < count && log_densities[n] < INFINITY)
        n++;
    if (n < count && !is_tentative && !PyErr_Occurred())
        Py_XDECREF(PyObject_CallMethod(target->function, "_note_nan", "N",
                                       copy_of(points + n * target->dim, target->dim)));
}

static void metric(const double *x, double *matrix, void *user) {
    const python_target *target = user;
    if (!PyErr_Occurred())
        take_result(
            PyObject_CallMethod(target->function, "_metric_at", "N", copy_of(x, target->dim)),
            matrix, target->dim * target->dim);
}

/* The chain's own stream gives the state of NumPy's generator, so a seed repeats the run. */
static void propose(void *state, metro_random *random, void *user) {
    const python_target *target = user;
    unsigned long long high = metro_random_index(random, SIZE_MAX);
    unsigned long long low = metro_random_index(random, SIZE_MAX);
    if (!PyErr_Occurred())
        take_result(PyObject_CallMethod(target->function, "_propose", "NKK",
                                        copy_of(state, target->dim), high, low),
                    state, target->dim);
}

static double proposal_log_density(const void *from, const void *to, void *user) {
    const python_target *target = user;
    double value = NAN;
    if (!PyErr_Occurred())
        take_result(PyObject_CallMethod(target->function, "_proposal_log_density", "NN",
                                        copy_of(to, target->dim), copy_of(from, target->dim)),
                    &value, 1);
    return value;
}

static metro_status fault(void *Py_UNUSED(user), metro_error *error) {
    if (!PyErr_Occurred())
        return METRO_OK;
    bool interrupted = PyErr_ExceptionMatches(PyExc_KeyboardInterrupt);
    (void)snprintf(error->message, sizeof error->message, "the Python function %s",
                   interrupted ? "was interrupted" : "raised an exception");
    /* What is still raised at a tentative point is not the model's fault, and must end the run. */
    return metro_point_is_tentative() ? METRO_ERROR_SAMPLING : METRO_ERROR_MODEL;
}

FUNCTION(target_from_function) {
    PyObject *function, *names, *lower, *upper;
    int has_gradient, has_metric, kind;
    metro_callbacks callbacks = {.batch = batch, .fault = fault, .release = PyMem_Free};
    if (!PyArg_ParseTuple(args, "OO!OOppi", &function, &PyList_Type, &names, &lower, &upper,
                          &has_gradient, &has_metric, &kind))
        return NULL;
    callbacks.dim = (size_t)PyList_Size(names);
    if (!borrow_doubles(lower, callbacks.dim, &callbacks.lower) ||
        !borrow_doubles(upper, callbacks.dim, &callbacks.upper) ||
        !(callbacks.names = strings_of(names)))
        return NULL;
    const metro_proposal proposal = {(metro_proposal_kind)kind, propose, proposal_log_density};
    callbacks.proposals = kind < 0 ? NULL : &proposal;
    callbacks.proposal_count = kind >= 0;
    callbacks.batch_has_gradient = has_gradient;
    callbacks.metric = has_metric ? metric : NULL;
    python_target *user = callbacks.user = PyMem_Malloc(sizeof *user);
    metro_error error;
    metro_target *target = NULL;
    if (user) {
        *user = (python_target){function, callbacks.dim};
        target = metro_target_from_callbacks(&callbacks, &error);
    }
    if (target)
        metro_target_batch_all_chains(target);
    PyMem_Free((void *)callbacks.names);
    return user ? wrap(TARGET, target, NULL, &error) : PyErr_NoMemory();
}

PyMethodDef callback_functions[] = {LISTED(target_from_function), {0}};
