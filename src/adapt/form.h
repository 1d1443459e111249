/* The form of a preconditioner that the user has left open. The cheap forms and the dense one are
 * priced on the window: the operations of a step, times the steps that it takes to cross the
 * target.
 */
#ifndef METRO_ADAPT_FORM_H
#define METRO_ADAPT_FORM_H

#include "adapt/fit.h"

/* Fits the other form, if it could repay that within the `work` that one chain has still to do, and
 * takes it if it is clearly cheaper. The window must be surveyed, and have gradients. */
metro_status form_review(ensemble *all, const history *past, fit_advice advice, double work,
                         metro_error *error);

#endif
