/* Every element of every term goes to one observation or to the prior, or is refused.
 *
 * 1. A density of rows belongs to those rows. Rows that share one, as in a multivariate density or
 *    a mixture, make one observation.
 * 2. A tail at a bound, or a density of a scalar, belongs to the row that the bound or a condition
 *    points to; or, if the bound is shared, to the observation in its pass. Failing that it is an
 *    observation of its own.
 * 3. Any other term about data belongs to the observation in its statement, or to the row that its
 *    branch leaves with no density, or to the observation in its pass through a loop.
 * 4. What is left is the prior, unless it could be a part of the likelihood. */
#include "stan/pointwise/observations.h"

#include <math.h>

#include "stan/pointwise/finder.h"

static const char either_part[] = "this term may be part of the prior or of the likelihood",
                  not_one_by_one[] = "this term does not show its observations one by one",
                  stands_apart[] = "this term uses data, but stands beside no density of one row";

_Noreturn void refuse_pointwise(compilation *c, place where, const char *reason) {
    report_and_stop(c, where,
                    "a pointwise log likelihood cannot be derived: %s. Define log_lik in generated "
                    "quantities instead",
                    reason);
}

_Noreturn static void refuse(const finder *f, const term_run *t, const char *reason) {
    refuse_pointwise(f->rows.c, (place){f->rows.source, t->offset}, reason);
}

static statement_run *statement_of(const finder *f, const element *e) {
    return &f->statements.at[f->terms.at[e->term].statement];
}

static long with_node(finder *f, long known, long at) {
    if (at == NO_NODE || known == MANY_NODES)
        return known;
    at = leader_of(&f->rows, at);
    return known == NO_NODE || known == at ? at : MANY_NODES;
}

static long slice_size(const data_rows *variable) {
    return variable->count / (long)variable->shape[0];
}

static void note_neighbour(finder *f, neighbourhood *near, long at) {
    const data_rows *variable = variable_of(f, at);
    long slice =
        is_outcome(f, at) ? at - (at - variable->first) % slice_size(variable) : MANY_NODES;
    near->node = with_node(f, near->node, at);
    near->slice = near->slice == NO_NODE || near->slice == slice ? slice : MANY_NODES;
}

/* A term that goes with all of y[n], in a loop, makes one observation of that. */
static long join_slice(finder *f, neighbourhood *near, const term_run *t) {
    long first = NO_NODE;
    if (near->slice < 0 || !f->statements.at[t->statement].pass)
        refuse(f, t, not_one_by_one);
    for (long at = near->slice; at < near->slice + slice_size(variable_of(f, near->slice)); at++) {
        if (!f->rows.nodes.at[at].is_met)
            continue;
        first = first == NO_NODE ? at : first;
        join_rows(&f->rows, first, at);
        f->rows.nodes.at[at].offset = t->offset;
    }
    return near->node = first;
}

static void give(finder *f, element *e, long at) {
    statement_run *s = statement_of(f, e);
    e->node = at;
    f->rows.nodes.at[at].is_met = true;
    f->tallies.at[f->terms.at[e->term].number].observing++;
    note_neighbour(f, &s->own, at);
    if (s->pass)
        note_neighbour(f, &f->passes.at[s->pass], at);
    f->loop_observes.at[s->loop] = s->loop;
}

static void note_condition(finder *f, const statement_run *s, long observed) {
    long row = content_of(f, s->condition).row;
    if (row < 0)
        return;
    variable_of(f, observed)->decider = variable_of(f, row);
    f->rows.nodes.at[row].admits_density = true;
}

static void place_density(finder *f, element *e) {
    const term_run *t = &f->terms.at[e->term];
    statement_run *s = statement_of(f, e);
    content holds = content_of(f, e->source);
    if (holds.fault)
        refuse(f, t, holds.fault);
    if (holds.has_prior &&
        (holds.row >= 0 || t->flags & (TERM_READS_ROWS | TERM_HAS_FIXED_OUTCOME)) &&
        !(t->flags & TERM_IS_IN_PRIOR && holds.row < 0))
        refuse(f, t, either_part);
    if (holds.has_prior) {
        e->is_prior = s->own.has_prior = true;
        f->passes.at[s->pass].has_prior = s->pass;
    }
    if (holds.row < 0 || !observes(t, holds.is_whole))
        return;
    if (holds.has_many_rows && !s->pass && !(t->flags & TERM_HAS_ELEMENTS))
        refuse(f, t, not_one_by_one);
    node *row = &f->rows.nodes.at[holds.row];
    if (holds.is_first_row && row->is_taken)
        refuse(f, t, "this outcome is made of several rows");
    if (is_outcome(f, holds.row)) {
        row->is_taken |= holds.is_first_row;
        row->has_density = true;
        give(f, e, holds.row);
        note_condition(f, s, holds.row);
    }
}

/* The observation in the same statement, where containers of one length go together by element;
 * or else in the same pass. */
static long node_beside(finder *f, const element *e, bool *is_in_statement) {
    const term_run *t = &f->terms.at[e->term];
    const statement_run *s = statement_of(f, e);
    long at = NO_NODE, index = e - f->elements.at - t->first;
    for (int k = 0; t->count > 1 && k < s->term_count; k++) {
        const term_run *other = &f->terms.at[s->first_term + k];
        if (other->count == t->count)
            at = with_node(f, at, f->elements.at[other->first + index].node);
    }
    at = at == NO_NODE ? s->own.node : at;
    *is_in_statement = at != NO_NODE;
    return *is_in_statement ? at : f->passes.at[s->pass].node;
}

/* The same row of the outcomes in the same table that have no density there; or NO_NODE, or
 * MANY_NODES. If `must_decide`, only those count whose densities this row's variable decides on. */
static long missing_rows(finder *f, long row, bool must_decide) {
    const data_rows *own = variable_of(f, row);
    long found = NO_NODE;
    for (int v = 0; own->rank && v < f->rows.variables.count; v++) {
        const data_rows *other = &f->rows.variables.at[v];
        long same = other->first + row - own->first;
        if (other->table != own->table || !other->has_density ||
            f->rows.nodes.at[same].has_density || (must_decide && other->decider != own))
            continue;
        if (other == own)
            return same;
        found = found == NO_NODE ? same : MANY_NODES;
    }
    return found;
}

static long missing_row(finder *f, long row) {
    long found = missing_rows(f, row, false);
    return found < 0 ? NO_NODE : found;
}

/* The row that the term's branch leaves with no density, as a censored one; or NO_NODE. With no
 * such row the term may go to another observation in its pass, so then it must be certain. */
static long row_passed_over(finder *f, const element *e, bool must_be_certain) {
    long row = content_of(f, statement_of(f, e)->condition).row;
    if (row < 0 || f->terms.at[e->term].count > 1 || missing_rows(f, row, false) == NO_NODE)
        return NO_NODE;
    long found = missing_rows(f, row, true);
    if (must_be_certain &&
        (found == MANY_NODES || (found == NO_NODE && !f->rows.nodes.at[row].admits_density)))
        refuse(f, &f->terms.at[e->term], "this term may belong to several observed variables");
    return found < 0 ? NO_NODE : found;
}

static long row_of_condition(finder *f, const element *e) {
    long row = content_of(f, statement_of(f, e)->condition).row;
    if (row < 0 || f->terms.at[e->term].count > 1)
        return NO_NODE;
    long missing = missing_row(f, row);
    return missing >= 0 ? missing : is_outcome(f, row) ? row : NO_NODE;
}

/* The bound or scalar that an element is a density of, if it has no place yet; or NO_NODE. */
static long bound_of(const finder *f, const element *e) {
    content holds = content_of(f, e->source);
    return e->node == NO_NODE && observes(&f->terms.at[e->term], holds.is_whole) ? holds.row
                                                                                 : NO_NODE;
}

/* Outside a loop, events and censored rows may share a statement, and by chance a length. */
static long node_in_pass(const finder *f, const element *e) {
    return f->terms.at[e->term].count == 1 ? f->passes.at[statement_of(f, e)->pass].node : NO_NODE;
}

static void place_bound_beside(finder *f, element *e) {
    long bound = bound_of(f, e), beside = node_in_pass(f, e);
    if (bound < 0)
        return;
    data_rows *variable = variable_of(f, bound);
    long own = missing_row(f, bound), at = row_passed_over(f, e, beside != NO_NODE && own < 0);
    if (at >= 0 && own >= 0 && variable_of(f, at) == variable_of(f, own))
        at = NO_NODE; /* The bound's own index is the surer. */
    if (at >= 0 || (beside >= 0 && !variable->rank)) {
        give(f, e, at >= 0 ? at : beside);
        return;
    }
    variable->repeats |= !variable->rank || f->rows.nodes.at[bound].is_taken;
    variable->has_own_rows |= missing_row(f, bound) < 0;
    f->rows.nodes.at[bound].is_taken = true;
}

static void place_bound(finder *f, element *e) {
    const term_run *t = &f->terms.at[e->term];
    long bound = bound_of(f, e), beside = node_in_pass(f, e);
    if (bound < 0)
        return;
    const data_rows *variable = variable_of(f, bound);
    long at = variable->repeats || variable->has_own_rows ? NO_NODE : missing_row(f, bound);
    if (at < 0 && beside >= 0 &&
        (variable->has_density ? variable_of(f, beside) == variable : variable->repeats))
        at = beside;
    if (at < 0 && !variable->has_density)
        at = row_of_condition(f, e);
    if (at < 0 && !variable->rank && t->count == 1 && !statement_of(f, e)->pass &&
        (t->flags & TERM_IS_WEIGHTED || t->weight > 1))
        refuse(f, t, not_one_by_one);
    if (at < 0)
        at = variable->repeats ? add_node(f, f->rows.nodes.at[bound].variable) : bound;
    give(f, e, at);
}

static void place_in_prior(finder *f, const element *e) {
    const term_run *t = &f->terms.at[e->term];
    const statement_run *s = statement_of(f, e);
    bool has_prior_near = s->own.has_prior || f->passes.at[s->pass].has_prior;
    if (t->flags & (TERM_READS_ROWS | TERM_IS_UNDER_ROWS | TERM_IS_IN_LIKELIHOOD))
        refuse(f, t, s->pass ? stands_apart : not_one_by_one);
    if (t->flags & TERM_READS_PARAMETER) {
        if (t->flags & (TERM_READS_DATA | TERM_HAS_FIXED_OUTCOME) && !s->own.has_prior)
            refuse(f, t, either_part);
        if (t->flags & (TERM_IS_REPEATED | TERM_IS_IN_SUM) && !has_prior_near)
            refuse(f, t, either_part);
        f->tallies.at[t->number].with_parameter = true;
    } else if (has_prior_near) {
        return;
    }
    f->tallies.at[t->number].any = t;
    f->tallies.at[t->number].unplaced += t->weight == rint(t->weight) ? fabs(t->weight) : 1;
}

/* Beside a prior, a term such as a normaliser must stand with the density that it is for. */
static void place_beside(finder *f, element *e, long at, bool is_in_statement) {
    const int about_data = TERM_READS_ROWS | TERM_HAS_FIXED_OUTCOME | TERM_IS_UNDER_ROWS |
                           TERM_IS_IN_SUM | TERM_IS_IN_LIKELIHOOD;
    const term_run *t = &f->terms.at[e->term];
    statement_run *s = statement_of(f, e);
    bool is_constant = !(t->flags & (TERM_READS_PARAMETER | TERM_READS_ROWS));
    bool has_prior = s->own.has_prior || (!is_in_statement && f->passes.at[s->pass].has_prior);
    bool is_certain = t->flags & (TERM_IS_DENSITY | TERM_IS_IN_LIKELIHOOD);
    if (has_prior && !is_certain && is_constant)
        return;
    if ((has_prior && !is_certain) || !(is_in_statement || is_constant || t->flags & about_data))
        refuse(f, t, either_part);
    if (at == MANY_NODES)
        at = join_slice(f, is_in_statement ? &s->own : &f->passes.at[s->pass], t);
    e->node = at;
    f->rows.nodes.at[at].is_met = true;
}

static void place_rest(finder *f, element *e) {
    const term_run *t = &f->terms.at[e->term];
    const statement_run *s = statement_of(f, e);
    if (e->node != NO_NODE || e->is_prior)
        return;
    bool is_in_statement;
    long at = node_beside(f, e, &is_in_statement);
    content holds = content_of(f, e->source);
    if (at == NO_NODE && t->flags & TERM_IS_IN_PRIOR)
        return;
    long condition = content_of(f, s->condition).row;
    if (at != NO_NODE && !is_in_statement && condition >= 0 &&
        !f->rows.nodes.at[condition].admits_density) {
        long passed_over = row_passed_over(f, e, true);
        at = passed_over >= 0 ? passed_over : at;
    }
    if (at < 0 && !(t->flags & TERM_READS_PARAMETER) && is_outcome(f, holds.row) &&
        !holds.has_many_rows && f->rows.nodes.at[holds.row].is_met)
        at = holds.row;
    bool is_density = t->flags & TERM_HAS_FIXED_OUTCOME && observes(t, false);
    if (at == NO_NODE && (f->loop_observes.at[s->loop] || is_density))
        at = row_of_condition(f, e);
    if (at == NO_NODE)
        place_in_prior(f, e);
    else
        place_beside(f, e, at, is_in_statement);
}

/* A term that counts as often as there are observations is likely to be their normaliser. */
static void check_tallies(const finder *f) {
    for (int k = 0; k < f->tallies.count; k++) {
        const tally *own = &f->tallies.at[k];
        bool matches = own->with_parameter && own->unplaced == (double)f->found.count;
        for (int v = 0; own->unplaced > 1 && v < f->found.variables.count; v++) {
            const metro_observed *variable = &f->found.variables.at[v];
            matches |= own->unplaced == (double)variable->count ||
                       own->unplaced == (double)variable->shape[0];
        }
        for (int other = 0; own->unplaced > 1 && other < f->tallies.count; other++)
            matches |= own->unplaced == f->tallies.at[other].observing;
        if (matches)
            refuse(f, own->any,
                   "this term counts once for each observation, so it may be part of the prior or "
                   "of the likelihood");
    }
}

observation_set find_observations(compilation *c, const source_file *source, const double *output,
                                  const char *const *names) {
    static void (*const steps[])(finder *, element *) = {place_density, place_bound_beside,
                                                         place_bound, place_rest};
    finder f = {.rows = {.c = c, .source = source}};
    read_records(&f, output, names);
    read_joins(&f);
    for (size_t s = 0; s < COUNT_OF(steps); s++) {
        for (int k = 0; k < f.elements.count; k++)
            steps[s](&f, &f.elements.at[k]);
    }
    arrange_observations(&f.rows, &f.found);
    check_tallies(&f);
    for (int k = 0; k < f.elements.count; k++) {
        long at = f.elements.at[k].node;
        if (at >= 0)
            f.found.shares.at[k].observation = f.rows.nodes.at[leader_of(&f.rows, at)].observation;
    }
    return f.found;
}
