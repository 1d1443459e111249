/* Data, and the levels that a target found in them. */
#include "core.h"

/* The capsule holds a list of the arrays that the data borrow. */
FUNCTION(data_new) {
    (void)args;
    metro_error error;
    PyObject *borrowed = PyList_New(0);
    PyObject *handle = borrowed ? wrap(DATA, metro_data_new(&error), borrowed, &error) : NULL;
    Py_XDECREF(borrowed);
    return handle;
}

static metro_view view_of(const Py_buffer *buffer, const char *type) {
    return (metro_view){.start = buffer->buf,
                        .type = type,
                        .rank = buffer->ndim,
                        .shape = (const size_t *)buffer->shape,
                        .strides = buffer->strides,
                        .lasts = true};
}

FUNCTION(data_set) {
    PyObject *handle, *array;
    metro_data *data;
    const char *name, *type;
    Py_buffer buffer;
    metro_error error;
    if (!PyArg_ParseTuple(args, "OsOs", &handle, &name, &array, &type) || !to_data(handle, &data) ||
        PyList_Append(PyCapsule_GetContext(handle), array) < 0 ||
        PyObject_GetBuffer(array, &buffer, PyBUF_STRIDES) < 0)
        return NULL;
    metro_view view = view_of(&buffer, type);
    metro_status status = metro_data_set_view(data, name, &view, &error);
    PyBuffer_Release(&buffer);
    return none_or_error(status, &error);
}

FUNCTION(data_set_unusable) {
    metro_data *data;
    const char *name, *why;
    metro_error error;
    if (!PyArg_ParseTuple(args, "O&ss", to_data, &data, &name, &why))
        return NULL;
    return none_or_error(metro_data_set_unusable(data, name, why, &error), &error);
}

static bool read_column(PyObject *description, metro_column *column, Py_buffer *buffer) {
    PyObject *array, *labels;
    const char *type;
    int keep_order, is_unordered; /* The last is for the caller. */
    if (!PyArg_ParseTuple(description, "sOsOpp", &column->name, &array, &type, &labels, &keep_order,
                          &is_unordered) ||
        PyObject_GetBuffer(array, buffer, PyBUF_STRIDES) < 0)
        return false;
    column->values = view_of(buffer, type);
    column->values.lasts = false;
    column->keep_order = keep_order;
    if (labels == Py_None)
        return true;
    column->labels = strings_of(labels);
    column->label_count = (size_t)PyList_Size(labels);
    return column->labels != NULL;
}

/* With a count of index columns, the table is the one variable of that name. */
FUNCTION(data_add_table) {
    metro_data *data;
    const char *name;
    PyObject *list;
    Py_ssize_t index_count = -1;
    metro_error error;
    if (!PyArg_ParseTuple(args, "O&sO!|n", to_data, &data, &name, &PyList_Type, &list,
                          &index_count))
        return NULL;
    size_t count = (size_t)PyList_Size(list);
    metro_column *columns = PyMem_Calloc(count + 1, sizeof *columns + sizeof(Py_buffer));
    if (!columns)
        return PyErr_NoMemory();
    Py_buffer *buffers = (Py_buffer *)(columns + count);
    bool read = true;
    for (size_t i = 0; read && i < count; i++)
        read = read_column(PyList_GetItem(list, (Py_ssize_t)i), &columns[i], &buffers[i]);
    metro_status status =
        !read ? METRO_OK
        : index_count < 0
            ? metro_data_add_table(data, name, columns, count, &error)
            : metro_data_set_indexed(data, name, columns, count, (size_t)index_count, &error);
    for (size_t i = 0; i < count; i++) {
        if (read && !status && PyTuple_GetItem(PyList_GetItem(list, (Py_ssize_t)i), 5) == Py_True)
            status = metro_data_mark_unordered(data, i, &error);
        PyMem_Free((void *)columns[i].labels);
        PyBuffer_Release(&buffers[i]);
    }
    PyMem_Free(columns);
    return none_or_error(status, &error);
}

FUNCTION(data_read) {
    metro_data *data;
    const char *name, *path;
    metro_error error;
    metro_status status;
    if (!PyArg_ParseTuple(args, "O&zy", to_data, &data, &name, &path))
        return NULL;
    WITHOUT_GIL(status = name ? metro_data_read_array(data, name, path, &error)
                              : metro_data_read(data, path, &error));
    return none_or_error(status, &error);
}

typedef metro_status names_user(metro_data *data, const char *subject, const char *const *names,
                                size_t count, metro_error *error);

static PyObject *use_names(names_user *use, PyObject *args) {
    metro_data *data;
    const char *subject, **names;
    PyObject *list;
    metro_error error;
    if (!PyArg_ParseTuple(args, "O&sO", to_data, &data, &subject, &list) ||
        !(names = strings_of(list)))
        return NULL;
    metro_status status = use(data, subject, names, (size_t)PyList_Size(list), &error);
    PyMem_Free(names);
    return none_or_error(status, &error);
}

FUNCTION(data_use_columns) {
    return use_names(metro_data_use_columns, args);
}

FUNCTION(data_use_levels) {
    return use_names(metro_data_use_levels, args);
}

FUNCTION(data_use_as_labels) {
    metro_data *data;
    const char *column;
    metro_error error;
    if (!PyArg_ParseTuple(args, "O&s", to_data, &data, &column))
        return NULL;
    return none_or_error(metro_data_use_as_labels(data, column, &error), &error);
}

FUNCTION(data_use_every_row) {
    metro_data *data;
    metro_error error;
    if (!PyArg_ParseTuple(args, "O&", to_data, &data))
        return NULL;
    return none_or_error(metro_data_use_every_row(data, &error), &error);
}

FUNCTION(levels_of_target) {
    PyObject *handle;
    metro_target *target;
    if (!PyArg_ParseTuple(args, "O", &handle) || !to_target(handle, &target))
        return NULL;
    const metro_levels *levels = metro_target_levels(target);
    return levels ? wrap(LEVELS, (void *)levels, handle, NULL) : Py_NewRef(Py_None);
}

FUNCTION(levels_of_folder) {
    const char *path;
    metro_error error;
    if (!PyArg_ParseTuple(args, "y", &path))
        return NULL;
    return wrap(LEVELS, metro_levels_of_folder(path, &error), NULL, &error);
}

FUNCTION(levels_find) {
    metro_levels *levels;
    const char *variable;
    int dimension;
    if (!PyArg_ParseTuple(args, "O&si", to_levels, &levels, &variable, &dimension))
        return NULL;
    const metro_labels *labels = metro_levels_find(levels, variable, dimension);
    if (!labels)
        return Py_NewRef(Py_None);
    return Py_BuildValue("NN", text_of(labels->source), list_of_texts(labels->at, labels->count));
}

PyMethodDef data_functions[] = {LISTED(data_new),
                                LISTED(data_set),
                                LISTED(data_set_unusable),
                                LISTED(data_add_table),
                                LISTED(data_read),
                                LISTED(data_use_columns),
                                LISTED(data_use_levels),
                                LISTED(data_use_as_labels),
                                LISTED(data_use_every_row),
                                LISTED(levels_of_target),
                                LISTED(levels_of_folder),
                                LISTED(levels_find),
                                {0}};
