/* What forms.c and substitution.c share. */
#ifndef METRO_IR_GAUSSIAN_FINDER_H
#define METRO_IR_GAUSSIAN_FINDER_H

#include "ir/gaussian/forms.h"

enum { IS_ROOT = 2 };

typedef struct pending_part {
    multiple scale;
    int node;
} pending_part;

typedef struct pending_product {
    multiple weight;
    int left, right;
} pending_product;

/* Until forms are finished, the state that takes the place of coordinate i is dim + i in them, and
 * partial sum k is 2 dim + k. */
typedef struct form_finder {
    graph *g;
    const gaussian_block *block;
    density_forms out;
    unsigned char *uses; /* By node, up to IS_ROOT. A node with that many keeps its form. */
    bool *is_in_remainder;
    linear_form **forms;
    LIST(pending_product) products;
    LIST(pending_part) stack; /* These two count their room, and are used again for each form. */
    LIST(monomial) found;
    int depth, found_count;
    long monomials;

    unsigned char *recursion_roles; /* By node. */
    bool *is_settled;               /* By coordinate: no state can take its place any more. */
    linear_form *innovations;       /* By coordinate. */
    int long_sums[MOST_LONG_SUMS];  /* Partial sums. */
} form_finder;

/* forms.c. Gathering gives the sum of what has been added since the last time. */
void add_monomial(form_finder *f, multiple coefficient, int coordinate);
linear_form gather_found(form_finder *f);
void push_part(form_finder *f, multiple scale, int node);

/* substitution.c, in the order of their use. */
void substitution_open(form_finder *f);
void substitute_for(form_finder *f, int node); /* If its form calls for that. */
void choose_long_sums(form_finder *f);
linear_form finish_form(form_finder *f, linear_form form);
form_product constraint_on_sum(form_finder *f, int index);
void finish_states(form_finder *f);

#endif
