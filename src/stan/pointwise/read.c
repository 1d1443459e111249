/* Reads the records of a draw, and joins the rows that share a density. */
#include "stan/pointwise/finder.h"

long add_node(finder *f, int variable) {
    long at = f->rows.nodes.count;
    LIST_PUSH(&f->rows.c->pool, f->rows.nodes, ((node){.leader = at, .variable = variable}));
    return at;
}

static void read_variable(finder *f, const double *at, const char *const *names) {
    int number = f->rows.variables.count;
    data_rows made = {.name = names[number],
                      .table = (int)at[0],
                      .rank = (int)at[1],
                      .first = f->rows.row_count,
                      .count = 1,
                      .leader = number};
    for (int d = 0; d < made.rank; d++)
        made.count *= (long)(made.shape[d] = (size_t)at[2 + d]);
    for (long k = 0; k < made.count; k++)
        add_node(f, number);
    f->rows.row_count += made.count;
    LIST_PUSH(&f->rows.c->pool, f->rows.variables, made);
}

static void read_statement(finder *f, const double *at) {
    arena *pool = &f->rows.c->pool;
    statement_run made = {.own = {NO_NODE, NO_NODE, false},
                          .loop = (int)at[0],
                          .pass = (int)at[1],
                          .condition = (long)at[2],
                          .first_term = f->terms.count};
    while (f->passes.count <= made.pass)
        LIST_PUSH(pool, f->passes, ((neighbourhood){NO_NODE, NO_NODE, false}));
    while (f->loop_observes.count <= made.loop)
        LIST_PUSH(pool, f->loop_observes, false);
    LIST_PUSH(pool, f->statements, made);
}

static void read_term(finder *f, const double *at) {
    term_run made = {.statement = f->statements.count - 1,
                     .number = (int)at[0],
                     .offset = (int)at[1],
                     .flags = (int)at[2],
                     .weight = at[3],
                     .first = f->elements.count};
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a term follows its statement. */
    f->statements.at[made.statement].term_count++;
    while (f->tallies.count <= made.number)
        LIST_PUSH(&f->rows.c->pool, f->tallies, (tally){0});
    LIST_PUSH(&f->rows.c->pool, f->terms, made);
}

static void read_element(finder *f, const double *at, size_t position) {
    arena *pool = &f->rows.c->pool;
    term_run *t = &f->terms.at[f->terms.count - 1];
    t->count++; /* NOLINT(clang-analyzer-core.NullDereference): an element follows its term. */
    LIST_PUSH(pool, f->elements,
              ((element){.term = f->terms.count - 1, .source = (long)at[0], .node = NO_NODE}));
    LIST_PUSH(pool, f->found.shares, ((share){position + 1, NO_OBSERVATION, t->offset}));
}

void read_records(finder *f, const double *output, const char *const *names) {
    static const size_t sizes[] = {[RECORD_VARIABLE] = 2,
                                   [RECORD_STATEMENT] = 3,
                                   [RECORD_TERM] = 4,
                                   [RECORD_ELEMENT] = 2,
                                   [RECORD_JOIN] = 2};
    for (size_t position = OUTPUT_RECORDS; position < (size_t)output[OUTPUT_LENGTH];) {
        record_kind kind = (record_kind)output[position++];
        const double *at = output + position;
        switch (kind) {
        case RECORD_VARIABLE:
            read_variable(f, at, names);
            position += (size_t)at[1];
            break;
        case RECORD_STATEMENT: read_statement(f, at); break;
        case RECORD_TERM: read_term(f, at); break;
        case RECORD_ELEMENT: read_element(f, at, position); break;
        case RECORD_JOIN:
            LIST_PUSH(&f->rows.c->pool, f->joins, ((join){.sources = {(long)at[0], (long)at[1]}}));
        }
        position += sizes[kind];
    }
}

/* ---- Sources ---- */

static join *join_of(const finder *f, long source) {
    bool is_join = source >= SOURCE_TAGS && source % SOURCE_TAGS == TAG_JOIN;
    return is_join ? &f->joins.at[source / SOURCE_TAGS - 1] : NULL;
}

data_rows *variable_of(const finder *f, long at) {
    return &f->rows.variables.at[f->rows.nodes.at[at].variable];
}

content content_of(const finder *f, long source) {
    static const char *const faults[SOURCE_TAGS] = {
        [SOURCE_SEVERAL_ROWS] = "this outcome is made of several rows",
        [SOURCE_ROWS_AND_PARAMETERS] = "this outcome is made of both data and parameters, so the "
                                       "term may be part of the prior or of the likelihood"};
    if (source < SOURCE_TAGS)
        return (content){
            .row = NO_NODE, .has_prior = source == SOURCE_PARAMETER, .fault = faults[source]};
    if (join_of(f, source))
        return join_of(f, source)->holds;
    long row = source / SOURCE_TAGS, tag = source % SOURCE_TAGS;
    return (content){.row = f->rows.variables.at[(row >> ELEMENT_BITS) - 1].first +
                            (row & ((1L << ELEMENT_BITS) - 1)),
                     .is_whole = tag != TAG_TAIL,
                     .is_first_row = tag == TAG_FIRST_ROW};
}

bool is_outcome(const finder *f, long row) {
    return row >= 0 && row < f->rows.row_count && variable_of(f, row)->rank &&
           variable_of(f, row)->has_density;
}

bool observes(const term_run *t, bool is_whole) {
    if (is_whole && t->flags & TERM_IS_IN_LIKELIHOOD)
        return true;
    return !(t->flags & TERM_IS_SUBTRACTED) && (is_whole || t->flags & TERM_READS_PARAMETER);
}

static void note_density(finder *f, long source, int offset) {
    content holds = content_of(f, source);
    if (join_of(f, source))
        join_of(f, source)->offset = offset + 1;
    else if (holds.is_whole)
        variable_of(f, holds.row)->has_density = true;
}

static int rank_as_owner(const finder *f, long row) {
    return row < 0 ? 0 : is_outcome(f, row) ? 3 : variable_of(f, row)->rank ? 2 : 1;
}

void read_joins(finder *f) {
    for (int k = 0; k < f->elements.count; k++) {
        const term_run *t = &f->terms.at[f->elements.at[k].term];
        if (observes(t, true))
            note_density(f, f->elements.at[k].source, t->offset);
    }
    for (int k = f->joins.count - 1; k >= 0; k--) {
        for (int side = 0; f->joins.at[k].offset && side < 2; side++)
            note_density(f, f->joins.at[k].sources[side], f->joins.at[k].offset - 1);
    }
    for (join *j = f->joins.at; j != NULL && j < f->joins.at + f->joins.count; j++) {
        content a = content_of(f, j->sources[0]), b = content_of(f, j->sources[1]);
        j->holds = rank_as_owner(f, b.row) > rank_as_owner(f, a.row) ? b : a;
        j->holds.has_prior = a.has_prior || b.has_prior;
        j->holds.is_whole = a.is_whole || b.is_whole;
        j->holds.fault = a.fault ? a.fault : b.fault;
        j->holds.has_many_rows = a.has_many_rows || b.has_many_rows ||
                                 (a.row >= 0 && b.row >= 0 && a.row != b.row &&
                                  variable_of(f, a.row) == variable_of(f, b.row));
        if (j->offset && is_outcome(f, a.row) && is_outcome(f, b.row)) {
            join_rows(&f->rows, a.row, b.row);
            f->rows.nodes.at[a.row].offset = f->rows.nodes.at[b.row].offset = j->offset - 1;
        }
    }
}
