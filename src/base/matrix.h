/* Factorisations of small matrices, by LAPACK. Those that are n x n are stored by rows. */
#ifndef METRO_BASE_MATRIX_H
#define METRO_BASE_MATRIX_H

#include <stdbool.h>
#include <stddef.h>

enum { EIGEN_WORK = 3 }; /* Doubles of work space for each row. */

/* Replaces `matrix` by L, with L L' = matrix and zeros above the diagonal. False, leaving rubbish,
 * unless it is finite and positive definite. */
bool matrix_cholesky(size_t n, double *matrix);

/* x = (L L')^-1 x. */
void matrix_solve_factored(size_t n, const double *lower, double *x);

/* For a lower triangular matrix. Its inverse is so too. */
void matrix_invert_lower(size_t n, const double *lower, double *inverse);

/* Replaces `matrix` by its eigenvectors, one in each row, with `values` in rising order. False,
 * leaving rubbish, unless it is finite. */
bool matrix_eigen(size_t n, double *matrix, double *values, double *work);

/* Replaces a matrix that is stored by columns with R, on and above the diagonal, where R' R is the
 * matrix's transpose times itself. `work` holds two doubles for each column. */
void matrix_triangulate(size_t rows, size_t columns, double *matrix, double *work);

/* out = the sum over k of values[k] v v', where v is row k of `vectors`. */
void matrix_from_eigen(size_t n, const double *vectors, const double *values, double *out);

#endif
