/* Which variables are the worst. */
#include <stdlib.h>
#include <string.h>

#include "base/policy.h"
#include "report/report.h"
#include "stats/table.h"

enum { CELL_ESS_BULK = 6, CELL_ESS_TAIL, CELL_RHAT };

/* Undefined diagnostics are the worst of all, except that nothing is wrong with a constant. While
 * lp__ meets the advice, the model's own variables are of more interest. */
static double concern(const variable *v) {
    if (v->row->caveat == METRO_CAVEAT_CONSTANT)
        return -INFINITY;
    if (isnan(v->row->rhat))
        return INFINITY;
    double worse = fmax(v->rhat_concern, ADVISED_ESS / lesser_ess(v->row));
    return worse <= 1 && strcmp(v->row->name, "lp__") == 0 ? 0 : worse;
}

static int compare_variables(const void *left, const void *right) {
    const variable *a = left, *b = right;
    double first = concern(a), second = concern(b);
    if (first != second)
        return first > second ? -1 : 1;
    return a->column < b->column ? -1 : 1;
}

metro_status order_variables(report *r, const metro_summary *summary, metro_error *error) {
    size_t count = summary && r->run->draws.draws ? metro_summary_size(summary) : 0;
    if (!(r->variables = ARENA_ARRAY(&r->memory, variable, count)))
        return fail_memory(error);
    summary_goal goal = {.nested = metro_summary_chains(summary) > MOST_UNNESTED};
    for (size_t i = 0; i < count; i++) {
        const metro_statistics *row = metro_summary_row(summary, i);
        r->variables[i] =
            (variable){row, summary->shown[i], (judged_rhat(row, goal) - 1) / (ADVISED_RHAT - 1)};
    }
    qsort(r->variables, count, sizeof *r->variables, compare_variables);
    r->variable_count = count;
    return METRO_OK;
}

unsigned marked_cells(const variable *v) {
    bool undefined = concern(v) == INFINITY;
    return (unsigned)(v->row->ess_bulk < ADVISED_ESS) << CELL_ESS_BULK |
           (unsigned)(v->row->ess_tail < ADVISED_ESS) << CELL_ESS_TAIL |
           (unsigned)(v->rhat_concern > 1 || undefined) << CELL_RHAT;
}
