/* What a run gives. */
#include "core.h"

typedef unsigned long long count;

static PyObject *list_of_reals(const double *values, size_t size) {
    PyObject *list = PyList_New((Py_ssize_t)size);
    for (size_t i = 0; list && i < size; i++) {
        PyObject *value = PyFloat_FromDouble(values[i]);
        if (!value || PyList_SetItem(list, (Py_ssize_t)i, value) < 0)
            Py_CLEAR(list);
    }
    return list;
}

static PyObject *list_of_findings(const metro_result *result) {
    PyObject *list = PyList_New((Py_ssize_t)result->finding_count);
    for (size_t i = 0; list && i < result->finding_count; i++) {
        const metro_finding *f = &result->findings[i];
        PyObject *item =
            Py_BuildValue("NNNNN", text_of(f->kind), PyBool_FromLong(f->fails), text_of(f->message),
                          list_of_texts(f->variables, f->variable_count),
                          list_of_reals(f->values, f->value_count));
        if (!item || PyList_SetItem(list, (Py_ssize_t)i, item) < 0)
            Py_CLEAR(list);
    }
    return list;
}

FUNCTION(run_result) {
    static const char *const statuses[] = {[METRO_RUNNING] = "running",
                                           [METRO_CONVERGED] = "converged",
                                           [METRO_NOT_CONVERGED] = "not_converged",
                                           [METRO_APPROXIMATE] = "approximate",
                                           [METRO_INTERRUPTED] = "interrupted"};
    metro_run *run;
    if (!PyArg_ParseTuple(args, "O&", to_run, &run))
        return NULL;
    const metro_result *r = metro_run_result(run);
    return Py_BuildValue(
        "{ss sN sN sN ss ss sK sK sK sK sK sK sd sd sd sK sK sK sK sK sN sN sK sd sd sK sN}",
        "status", statuses[r->outcome], "verdict", text_of(r->verdict), "notes", text_of(r->notes),
        "data_notes", text_of(r->data_notes), "sampler", r->sampler, "precondition",
        r->precondition, "seed", (count)r->seed, "chains", (count)r->chains, "draws_per_chain",
        (count)r->draws, "thin", (count)r->thin, "warmup", (count)r->warmup, "iterations",
        (count)r->iterations, "step_size", r->step_size, "acceptance", r->acceptance,
        "thermalisation", r->thermalisation, "density_evaluations", (count)r->density_evaluations,
        "gradient_evaluations", (count)r->gradient_evaluations, "nan_rejections",
        (count)r->nan_rejections, "divergences", (count)r->divergences, "temperatures",
        (count)r->temperatures, "betas", list_of_reals(r->betas, r->temperatures), "swap_rates",
        list_of_reals(r->swap_rates, r->temperatures - (r->temperatures > 0)), "round_trips",
        (count)r->round_trips, "log_normaliser", r->log_normaliser, "log_normaliser_error",
        r->log_normaliser_error, "failed_draws", (count)r->failed_draws, "findings",
        list_of_findings(r));
}

FUNCTION(run_damage) {
    metro_run *run;
    return PyArg_ParseTuple(args, "O&", to_run, &run) ? text_of(metro_run_damage(run)) : NULL;
}

FUNCTION(run_columns) {
    metro_run *run;
    if (!PyArg_ParseTuple(args, "O&", to_run, &run))
        return NULL;
    return list_of_texts(metro_run_result(run)->columns, metro_run_result(run)->column_count);
}

/* A byte for each column. */
FUNCTION(run_integer_columns) {
    metro_run *run;
    metro_error error;
    if (!PyArg_ParseTuple(args, "O&", to_run, &run))
        return NULL;
    PyObject *bytes =
        PyBytes_FromStringAndSize(NULL, (Py_ssize_t)metro_run_result(run)->column_count);
    if (!bytes || !metro_run_integer_columns(run, (bool *)PyBytes_AsString(bytes), &error))
        return bytes;
    Py_DECREF(bytes);
    return raise_error(&error);
}

static bool has_draws(const metro_run *run) {
    if (metro_run_draws(run) || metro_run_result(run)->draws == 0)
        return true;
    raise_error(&(metro_error){METRO_ERROR_USAGE, "this run was made to discard its draws"});
    return false;
}

FUNCTION(run_shape) {
    metro_run *run;
    if (!PyArg_ParseTuple(args, "O&", to_run, &run))
        return NULL;
    const metro_result *r = metro_run_result(run);
    return Py_BuildValue("KK", (count)r->chains, (count)r->draws);
}

/* The address and the size of each. */
FUNCTION(run_mappings) {
    metro_run *run;
    if (!PyArg_ParseTuple(args, "O&", to_run, &run))
        return NULL;
    PyObject *list = PyList_New(0);
    const void *start;
    for (size_t i = 0, size; list && (start = metro_run_mapping(run, i, &size)); i++) {
        PyObject *item = Py_BuildValue("KK", (count)(uintptr_t)start, (count)size);
        if (!item || PyList_Append(list, item) < 0)
            Py_CLEAR(list);
        Py_XDECREF(item);
    }
    return list;
}

/* Fills an array of shape (chain, draw, column). The run's own memory moves when it is extended, so
 * Python never sees that. */
FUNCTION(run_copy_draws) {
    metro_run *run;
    const size_t *columns;
    metro_error error;
    Py_ssize_t bytes;
    PyObject *array;
    double *out;
    if (!PyArg_ParseTuple(args, "O&y#O", to_run, &run, &columns, &bytes, &array))
        return NULL;
    const metro_result *r = metro_run_result(run);
    size_t width = (size_t)bytes / sizeof *columns;
    if (!borrow_doubles(array, r->chains * r->draws * width, &out))
        return NULL;
    return none_or_error(metro_run_copy_columns(run, columns, width, out, &error), &error);
}

static PyObject *rows_of(const metro_summary *summary) {
    size_t size = metro_summary_size(summary);
    PyObject *list = PyList_New((Py_ssize_t)size);
    for (size_t i = 0; list && i < size; i++) {
        const metro_statistics *s = metro_summary_row(summary, i);
        PyObject *row = Py_BuildValue("Ndddddddddds", text_of(s->name), s->mean, s->mcse, s->sd,
                                      s->q5, s->q50, s->q95, s->ess_bulk, s->ess_tail, s->rhat,
                                      s->tau, metro_caveat_text(s->caveat));
        if (!row || PyList_SetItem(list, (Py_ssize_t)i, row) < 0)
            Py_CLEAR(list);
    }
    return list;
}

/* A run that an error ended has draws, but no summary of its own. */
FUNCTION(run_summary) {
    metro_run *run;
    metro_table_style style = {0};
    int all_rows, ascii;
    metro_error error;
    if (!PyArg_ParseTuple(args, "O&O&pp", to_run, &run, to_levels, &style.levels, &all_rows,
                          &ascii) ||
        !has_draws(run))
        return NULL;
    style.all_rows = all_rows;
    style.ascii = ascii;
    const metro_result *r = metro_run_result(run);
    const metro_summary *summary = metro_run_summary(run);
    metro_summary *made = NULL;
    if (!summary)
        summary = made = metro_summary_of_array(metro_run_draws(run), r->draws, r->chains,
                                                r->column_count, r->columns, &error);
    char *table = summary ? metro_summary_to_text(summary, &style, &error) : NULL;
    PyObject *both =
        table ? Py_BuildValue("NN", rows_of(summary), text_of(table)) : raise_error(&error);
    free(table);
    metro_summary_free(made);
    return both;
}

static PyObject *bytes_of_sizes(const size_t *sizes, size_t size) {
    return PyBytes_FromStringAndSize((const char *)sizes, (Py_ssize_t)(size * sizeof *sizes));
}

static PyObject *list_of_observed(const metro_likelihood *likelihood) {
    PyObject *list = PyList_New(0);
    const metro_observed *v;
    for (size_t i = 0; list && (v = metro_likelihood_variable(likelihood, i)); i++) {
        PyObject *item = Py_BuildValue("NNN", text_of(v->name), bytes_of_sizes(v->shape, v->rank),
                                       bytes_of_sizes(v->rows, v->count));
        if (!item || PyList_Append(list, item) < 0)
            Py_CLEAR(list);
        Py_XDECREF(item);
    }
    return list;
}

/* Each observed variable's name, shape and rows; and the bytes of draws x chains x observations. */
FUNCTION(run_log_likelihood) {
    metro_run *run;
    metro_likelihood *likelihood;
    metro_error error;
    if (!PyArg_ParseTuple(args, "O&", to_run, &run))
        return NULL;
    WITHOUT_GIL(likelihood = metro_likelihood_new(run, NULL, &error));
    if (!likelihood)
        return raise_error(&error);
    const metro_result *r = metro_run_result(run);
    size_t size = r->draws * r->chains * metro_likelihood_size(likelihood) * sizeof(double);
    PyObject *bytes = PyByteArray_FromStringAndSize(NULL, (Py_ssize_t)size), *both = NULL;
    if (bytes) {
        double *values = (double *)PyByteArray_AsString(bytes);
        metro_status status;
        WITHOUT_GIL(status = metro_likelihood_values(likelihood, 0, r->draws, values, &error));
        both =
            status ? raise_error(&error) : Py_BuildValue("NO", list_of_observed(likelihood), bytes);
    }
    Py_XDECREF(bytes);
    metro_likelihood_free(likelihood);
    return both;
}

FUNCTION(run_report) {
    metro_run *run;
    const char *path;
    metro_status status;
    metro_error error;
    if (!PyArg_ParseTuple(args, "O&y", to_run, &run, &path))
        return NULL;
    WITHOUT_GIL(status = metro_run_report(run, path, &error));
    return none_or_error(status, &error);
}

FUNCTION(run_export) {
    metro_run *run;
    const char *path;
    int as_stan;
    metro_status status;
    metro_error error;
    if (!PyArg_ParseTuple(args, "O&yp", to_run, &run, &path, &as_stan))
        return NULL;
    WITHOUT_GIL(status = metro_run_export(run, as_stan ? METRO_EXPORT_STAN_CSV : METRO_EXPORT_CSV,
                                          path, &error));
    return none_or_error(status, &error);
}

PyMethodDef result_functions[] = {
    LISTED(run_result),          LISTED(run_damage),     LISTED(run_columns),
    LISTED(run_integer_columns), LISTED(run_copy_draws), LISTED(run_summary),
    LISTED(run_log_likelihood),  LISTED(run_report),     LISTED(run_export),
    LISTED(run_shape),           LISTED(run_mappings),   {0}};
