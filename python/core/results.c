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
        "{ss sN sN ss ss sK sK sK sK sK sK sd sd sd sK sK sK sK sK sN sN sK sd sd}", "status",
        statuses[r->outcome], "verdict", text_of(r->verdict), "notes", text_of(r->notes), "sampler",
        r->sampler, "precondition", r->precondition, "seed", (count)r->seed, "chains",
        (count)r->chains, "draws_per_chain", (count)r->draws, "thin", (count)r->thin, "warmup",
        (count)r->warmup, "iterations", (count)r->iterations, "step_size", r->step_size,
        "acceptance", r->acceptance, "thermalisation", r->thermalisation, "density_evaluations",
        (count)r->density_evaluations, "gradient_evaluations", (count)r->gradient_evaluations,
        "nan_rejections", (count)r->nan_rejections, "divergences", (count)r->divergences,
        "temperatures", (count)r->temperatures, "betas", list_of_reals(r->betas, r->temperatures),
        "swap_rates", list_of_reals(r->swap_rates, r->temperatures - (r->temperatures > 0)),
        "round_trips", (count)r->round_trips, "log_normaliser", r->log_normaliser,
        "log_normaliser_error", r->log_normaliser_error);
}

FUNCTION(run_columns) {
    metro_run *run;
    if (!PyArg_ParseTuple(args, "O&", to_run, &run))
        return NULL;
    return list_of_texts(metro_run_result(run)->columns, metro_run_result(run)->column_count);
}

/* The run's own memory, which lasts until it is next advanced. */
FUNCTION(run_draws) {
    metro_run *run;
    if (!PyArg_ParseTuple(args, "O&", to_run, &run))
        return NULL;
    const metro_result *r = metro_run_result(run);
    const double *draws = metro_run_draws(run);
    size_t bytes = draws ? r->draws * r->chains * r->column_count * sizeof *draws : 0;
    return PyMemoryView_FromMemory(draws ? (char *)draws : "", (Py_ssize_t)bytes, PyBUF_READ);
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
                          &ascii))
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

FUNCTION(run_log_likelihood) {
    metro_run *run;
    metro_target *target;
    double *values;
    size_t observations;
    metro_status status;
    metro_error error;
    if (!PyArg_ParseTuple(args, "O&O&O&", to_run, &run, to_target, &target, to_doubles, &values))
        return NULL;
    WITHOUT_GIL(status = metro_run_log_likelihood(run, target, &observations, values, &error));
    return status ? raise_error(&error) : PyLong_FromSize_t(observations);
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
    LISTED(run_result),         LISTED(run_columns), LISTED(run_draws),  LISTED(run_summary),
    LISTED(run_log_likelihood), LISTED(run_report),  LISTED(run_export), {0}};
