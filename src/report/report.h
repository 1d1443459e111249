/* One self-contained HTML page about a run. What must be readable without scripts is written here
 * as HTML; the numbers for the plots go in as JSON, which the scripts in page/ draw. */
#ifndef METRO_REPORT_REPORT_H
#define METRO_REPORT_REPORT_H

#include "io/folder/saved_run.h"
#include "io/json/out.h"
#include "io/summary/cells.h"

/* `summary` and `levels` may be NULL. `density` is from density_grid.h, or has no points. */
metro_status report_write(const saved_run *run, const metro_summary *summary,
                          const metro_levels *levels, draws_view density, text *page,
                          metro_error *error);

/* ---- For the files of this folder ------------------------------------------------------------ */

typedef struct variable {
    const metro_statistics *row;
    size_t column;
    double rhat_concern; /* Above 1 if the R-hat misses the usual advice. */
} variable;

typedef struct report {
    const saved_run *run;
    const metro_levels *levels;
    draws_view density;
    variable *variables; /* The worst first. */
    size_t variable_count;
    struct sketcher *sketcher;
    arena memory;
    text *page;
    json_out json;
} report;

/* order.c */
metro_status order_variables(report *r, const metro_summary *summary, metro_error *error);

/* A bit for each of the row's cells that misses the usual advice. */
unsigned marked_cells(const variable *v);

/* words.c: the parts of the page that are HTML. */
enum { NAME_CHARS = 256 };
void name_variable(const report *r, const variable *v, char name[NAME_CHARS]);
void put_title(report *r);
void put_verdict(report *r);
void put_facts(report *r);
void put_first_rows(report *r);
void put_model(report *r);

/* pack.c: numbers in few characters. */

/* The significant digits that place a variable's values to a thousandth of its spread. */
int digits_for(const metro_statistics *row);
void pack_real(json_out *out, double value, int digits);

/* Writes "LOW HIGH CODES". A code is `width` characters of base 64, from 0 at LOW to all ones at
 * HIGH. The values must be finite, and LOW and HIGH get `digits` digits. */
void pack_series(json_out *out, const double *values, size_t count, int width, int digits);

/* Moves the JSON so far to the page, in a form that cannot end a script element. */
void flush_json(report *r);

/* Each of these adds members to the JSON object. */
void pack_variables(report *r); /* variables.c; it uses the room that is left, so it comes last. */
void pack_corner(report *r);    /* corner.c */
void pack_warmup(report *r);    /* curves.c */
void pack_density(report *r);   /* curves.c */

#endif
