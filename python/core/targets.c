/* Compiled models and their targets. */
#include "core.h"

static PyObject *wrap_model(metro_model *model, const metro_error *error) {
    if (model)
        metro_model_set_printer(model, print_lines, NULL);
    return wrap(MODEL, model, NULL, error);
}

FUNCTION(model_from_stan) {
    const char *source, *path;
    metro_model *model;
    metro_error error;
    if (!PyArg_ParseTuple(args, "zy", &source, &path))
        return NULL;
    WITHOUT_GIL(model = source ? metro_model_from_stan(source, path, &error)
                               : metro_model_from_stan_file(path, &error));
    return wrap_model(model, &error);
}

FUNCTION(model_from_c_file) {
    const char *path;
    metro_model *model;
    metro_error error;
    if (!PyArg_ParseTuple(args, "y", &path))
        return NULL;
    WITHOUT_GIL(model = metro_model_from_c_file(path, &error));
    return wrap_model(model, &error);
}

FUNCTION(model_from_formula) {
    const char *formula;
    int is_log;
    PyObject *list;
    if (!PyArg_ParseTuple(args, "spO!", &formula, &is_log, &PyList_Type, &list))
        return NULL;
    size_t count = (size_t)PyList_Size(list);
    metro_bound *bounds = PyMem_Calloc(count + 1, sizeof *bounds);
    if (!bounds)
        return PyErr_NoMemory();
    bool read = true;
    for (size_t i = 0; read && i < count; i++)
        read = PyArg_ParseTuple(PyList_GetItem(list, (Py_ssize_t)i), "sdd", &bounds[i].name,
                                &bounds[i].lower, &bounds[i].upper);
    metro_model *model = NULL;
    metro_error error;
    if (read)
        WITHOUT_GIL(model = metro_model_from_formula(formula, is_log, bounds, count, &error));
    PyMem_Free(bounds);
    return wrap_model(model, &error);
}

FUNCTION(target_from_model) {
    metro_model *model;
    metro_data *data;
    unsigned long long seed;
    int watched;
    metro_target *target;
    metro_error error;
    if (!PyArg_ParseTuple(args, "O&O&Kp", to_model, &model, to_data, &data, &seed, &watched))
        return NULL;
    WITHOUT_GIL(target = metro_target_from_model_until(model, data, seed, interrupt_flag(watched),
                                                       0, &error));
    return wrap(TARGET, target, NULL, &error);
}

FUNCTION(target_from_folder) {
    const char *path;
    metro_target *target;
    metro_error error;
    if (!PyArg_ParseTuple(args, "y", &path))
        return NULL;
    WITHOUT_GIL(target = metro_target_from_folder(path, print_lines, NULL, &error));
    return wrap(TARGET, target, NULL, &error);
}

FUNCTION(target_describe) {
    metro_target *target;
    if (!PyArg_ParseTuple(args, "O&", to_target, &target))
        return NULL;
    return Py_BuildValue("nN", (Py_ssize_t)metro_target_dim(target),
                         text_of(metro_target_data_notes(target)));
}

FUNCTION(target_log_density) {
    metro_target *target;
    int in_python;
    Py_ssize_t count;
    PyObject *point_array, *value_array, *gradient_array;
    double *points, *values, *gradients;
    metro_status status;
    metro_error error;
    if (!PyArg_ParseTuple(args, "O&pnOOO", to_target, &target, &in_python, &count, &point_array,
                          &value_array, &gradient_array))
        return NULL;
    size_t coordinates = (size_t)count * metro_target_dim(target);
    if (!borrow_doubles(point_array, coordinates, &points) ||
        !borrow_doubles(value_array, (size_t)count, &values) ||
        !borrow_doubles(gradient_array, coordinates, &gradients))
        return NULL;
    WITHOUT_GIL_UNLESS(in_python, status = metro_target_log_density(target, (size_t)count, points,
                                                                    values, gradients, &error));
    return none_or_error(status, &error);
}

PyMethodDef target_functions[] = {LISTED(model_from_stan),    LISTED(model_from_c_file),
                                  LISTED(model_from_formula), LISTED(target_from_model),
                                  LISTED(target_from_folder), LISTED(target_describe),
                                  LISTED(target_log_density), {0}};
