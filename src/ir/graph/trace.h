#ifndef METRO_IR_GRAPH_TRACE_H
#define METRO_IR_GRAPH_TRACE_H

#include "ir/graph/graph.h"
#include "ir/graph/listing.h"

/* What set-up made of the data, and a point at which the log density is finite. */
typedef struct trace_input {
    const model_global *globals;
    const double *constants, *point;
} trace_input;

/* Runs the listing, and writes into an open graph what it does with the coordinates. A branch on
 * them becomes a choice between its sides. It gives up if they decide a subscript or a loop's
 * length. */
void trace_density(graph *g, const listing *code, trace_input input);

#endif
