/* The log density as products of linear forms in the block, and the terms that are not such. */
#ifndef METRO_IR_GAUSSIAN_FORMS_H
#define METRO_IR_GAUSSIAN_FORMS_H

#include "ir/gaussian/block.h"

/* A coefficient that the block does not enter, times a coordinate of the block or OFFSET. */
typedef struct monomial {
    double factor;
    int node, coordinate;
} monomial;

enum { OFFSET = INT32_MAX };

/* A sum of monomials, sorted by coordinate. */
typedef struct linear_form {
    const monomial *at;
    int count;
} linear_form;

/* weight * left * right */
typedef struct form_product {
    multiple weight;
    linear_form left, right;
} form_product;

/* A node that has taken the place of a coordinate (states.h), which had this coefficient in it. */
typedef struct recursion_state {
    int node, coordinate;
    multiple coefficient;
    linear_form innovation; /* What the coordinate was. */
} recursion_state;

typedef struct density_forms {
    LIST(recursion_state) states;
    LIST(form_product) products;
    int exact_count;      /* Then come p and p^2, of weight 1, for each predictor p. */
    LIST(int) predictors; /* The affine nodes through which the block enters the remainder. */
    multiple remainder;
} density_forms;

/* Gives up as soon as the forms' squares would have more pairs of monomials than this. */
density_forms find_forms(graph *g, const gaussian_block *block, double most_pairs);

#endif
