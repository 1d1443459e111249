#include "core.h"

PyObject *raise_error(const metro_error *error) {
    PyObject *errors = PyErr_Occurred() ? NULL : PyImport_ImportModule("metrolane._errors");
    if (errors)
        Py_XDECREF(PyObject_CallMethod(errors, "raise_status", "iN", error->status,
                                       text_of(error->message)));
    Py_XDECREF(errors);
    return NULL;
}

PyObject *none_or_error(metro_status status, const metro_error *error) {
    return status || PyErr_Occurred() ? raise_error(error) : Py_NewRef(Py_None);
}

static const char *const kind_names[] = {[DATA] = "metro_data",
                                         [MODEL] = "metro_model",
                                         [TARGET] = "metro_target",
                                         [LEVELS] = "metro_levels",
                                         [RUN] = "metro_run"};

static void free_object(const char *kind_name, void *object, const PyObject *needed) {
    if (kind_name == kind_names[DATA])
        metro_data_free(object);
    else if (kind_name == kind_names[MODEL])
        metro_model_free(object);
    else if (kind_name == kind_names[TARGET])
        metro_target_free(object);
    else if (kind_name == kind_names[RUN])
        metro_run_free(object);
    else if (!needed) /* Otherwise the levels are a target's. */
        metro_levels_free(object);
}

static void release(PyObject *handle) {
    const char *name = PyCapsule_GetName(handle);
    PyObject *needed = PyCapsule_GetContext(handle);
    free_object(name, PyCapsule_GetPointer(handle, name), needed);
    Py_XDECREF(needed);
}

PyObject *wrap(handle_kind kind, void *object, PyObject *needed, const metro_error *error) {
    if (!object)
        return raise_error(error);
    PyObject *handle = PyErr_Occurred() ? NULL : PyCapsule_New(object, kind_names[kind], release);
    if (handle)
        PyCapsule_SetContext(handle, Py_XNewRef(needed));
    else
        free_object(kind_names[kind], object, needed);
    return handle;
}

static int unwrap(handle_kind kind, PyObject *handle, void **pointer) {
    bool absent = handle == Py_None && (kind == DATA || kind == LEVELS);
    *pointer = absent ? NULL : PyCapsule_GetPointer(handle, kind_names[kind]);
    return absent || *pointer;
}

#define CONVERTER(name, kind)                                                                      \
    int name(PyObject *handle, void *pointer) {                                                    \
        return unwrap(kind, handle, pointer);                                                      \
    }
CONVERTER(to_data, DATA)
CONVERTER(to_model, MODEL)
CONVERTER(to_target, TARGET)
CONVERTER(to_levels, LEVELS)
CONVERTER(to_run, RUN)

bool borrow_doubles(PyObject *array, size_t count, void *pointer) {
    Py_buffer buffer = {0};
    if (array != Py_None && PyObject_GetBuffer(array, &buffer, PyBUF_C_CONTIGUOUS) < 0)
        return false;
    *(void **)pointer = buffer.buf;
    size_t held = (size_t)buffer.len / sizeof(double);
    PyBuffer_Release(&buffer);
    if (array == Py_None || held == count)
        return true;
    PyErr_Format(PyExc_ValueError, "an array has %zu numbers, where %zu are needed", held, count);
    return false;
}

const char **strings_of(PyObject *list) {
    Py_ssize_t count = PyList_Size(list);
    const char **strings = count < 0 ? NULL : PyMem_Calloc((size_t)count + 1, sizeof *strings);
    if (!strings && count >= 0)
        PyErr_NoMemory();
    for (Py_ssize_t i = 0; strings && i < count; i++) {
        if (!PyArg_Parse(PyList_GetItem(list, i), "s", &strings[i])) {
            PyMem_Free(strings);
            return NULL;
        }
    }
    return strings;
}

PyObject *text_of(const char *chars) {
    return PyUnicode_DecodeUTF8(chars, (Py_ssize_t)strlen(chars), "replace");
}

PyObject *list_of_texts(const char *const *texts, size_t count) {
    PyObject *list = PyList_New((Py_ssize_t)count);
    for (size_t i = 0; list && i < count; i++) {
        PyObject *text = text_of(texts[i]);
        if (!text || PyList_SetItem(list, (Py_ssize_t)i, text) < 0)
            Py_CLEAR(list);
    }
    return list;
}

void print_lines(const char *lines, void *Py_UNUSED(user)) {
    PyGILState_STATE state = PyGILState_Ensure();
    PySys_FormatStdout("%s", lines);
    PyGILState_Release(state);
}

PyMODINIT_FUNC PyInit__core(void);

PyMODINIT_FUNC PyInit__core(void) {
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "metrolane._core"};
    PyObject *module = PyModule_Create(&definition);
    if (module && (PyModule_AddFunctions(module, data_functions) < 0 ||
                   PyModule_AddFunctions(module, target_functions) < 0 ||
                   PyModule_AddFunctions(module, callback_functions) < 0 ||
                   PyModule_AddFunctions(module, run_functions) < 0 ||
                   PyModule_AddFunctions(module, result_functions) < 0 ||
                   PyModule_AddStringConstant(module, "version", METRO_VERSION) < 0))
        Py_CLEAR(module);
    return module;
}
