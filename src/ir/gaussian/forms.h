/* The log density as products of linear forms in the block, and the terms that are not such. */
#ifndef METRO_IR_GAUSSIAN_FORMS_H
#define METRO_IR_GAUSSIAN_FORMS_H

#include "ir/gaussian/block.h"

/* A coefficient that the block does not enter, times a coordinate of the block or OFFSET. */
typedef struct monomial {
    double factor;
    int node, coordinate;
} monomial;

enum { OFFSET = INT32_MAX, MOST_LONG_SUMS = 6 };

/* A sum of monomials, sorted by coordinate. */
typedef struct linear_form {
    const monomial *at;
    int count;
} linear_form;

#define FOR_MONOMIALS(m, form)                                                                     \
    for (const monomial *m = (form).at; m < (form).at + (form).count; m++)

/* weight * left * right */
typedef struct form_product {
    multiple weight;
    linear_form left, right;
} form_product;

static inline bool product_is_square(const form_product *p) {
    return p->left.at == p->right.at;
}

/* Of monomials, to multiply. */
static inline double product_pairs(const form_product *p) {
    return p->left.count * (product_is_square(p) ? (p->left.count + 1) / 2.0 : p->right.count);
}

/* A node that has taken the place of a coordinate (states.h), which had this coefficient in it. */
typedef struct recursion_state {
    int node, coordinate;
    multiple coefficient;
    linear_form innovation; /* What the coordinate was. */
} recursion_state;

/* In innovations and partial sums, coordinate dim + k stands for partial sum k. In products it
 * stands for long sum k (border.h), and the sums' multipliers follow them. */
typedef struct density_forms {
    LIST(recursion_state) states;
    LIST(linear_form) partial_sums;
    int long_sum_count;
    LIST(form_product) products;
    int exact_count;      /* Then come p and p^2, of weight 1, for each predictor p. */
    LIST(int) predictors; /* The affine nodes through which the block enters the remainder. */
    bool is_inexact;      /* Some product only stands in for its term. */
    multiple remainder;
    LIST(int) other_terms; /* Its terms, from the last. */
} density_forms;

static inline bool forms_are_exact(const density_forms *forms) {
    return !forms->predictors.count && !forms->is_inexact;
}

/* Gives up as soon as the products have more pairs of monomials than these. */
density_forms find_forms(graph *g, const gaussian_block *block, double most_pairs,
                         double most_exact_pairs);

#endif
