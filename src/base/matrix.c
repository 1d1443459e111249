#include "base/matrix.h"

#include <math.h>
#include <string.h>

/* Fortran takes the length of each string after the other arguments. It stores by columns, so its
 * upper triangle is our lower one. */
void dpotrf_(const char *triangle, const int *n, double *matrix, const int *stride, int *info,
             size_t triangle_length);
void dpotrs_(const char *triangle, const int *n, const int *columns, const double *factor,
             const int *stride, double *x, const int *x_stride, int *info, size_t triangle_length);
void dsyev_(const char *job, const char *triangle, const int *n, double *matrix, const int *stride,
            double *values, double *work, const int *work_size, int *info, size_t job_length,
            size_t triangle_length);
void dgeqr2_(const int *rows, const int *columns, double *matrix, const int *stride, double *scales,
             double *work, int *info);
void xerbla_(const char *routine, const int *argument, size_t routine_length);

/* LAPACK's own handler prints and exits, and needs the Fortran runtime. `info` tells us as much. */
__attribute__((weak)) void xerbla_(const char *routine, const int *argument,
                                   size_t routine_length) {
    (void)routine, (void)argument, (void)routine_length;
}

static bool all_finite(size_t count, const double *values) {
    for (size_t i = 0; i < count; i++) {
        if (!isfinite(values[i]))
            return false;
    }
    return true;
}

bool matrix_cholesky(size_t n, double *matrix) {
    int size = (int)n, info = !all_finite(n * n, matrix);
    if (!info && n)
        dpotrf_("U", &size, matrix, &size, &info, 1);
    for (size_t i = 0; i < n; i++)
        memset(matrix + i * n + i + 1, 0, (n - i - 1) * sizeof *matrix);
    return info == 0;
}

void matrix_solve_factored(size_t n, const double *lower, double *x) {
    int size = (int)n, one = 1, info;
    if (n)
        dpotrs_("U", &size, &one, lower, &size, x, &size, &info, 1);
}

bool matrix_eigen(size_t n, double *matrix, double *values, double *work) {
    int size = (int)n, work_size = EIGEN_WORK * size, info = !all_finite(n * n, matrix);
    if (!info && n)
        dsyev_("V", "U", &size, matrix, &size, values, work, &work_size, &info, 1, 1);
    return info == 0;
}

void matrix_triangulate(size_t rows, size_t columns, double *matrix, double *work) {
    int height = (int)rows, width = (int)columns, info;
    dgeqr2_(&height, &width, matrix, &height, work, work + columns, &info);
}

void matrix_from_eigen(size_t n, const double *vectors, const double *values, double *out) {
    memset(out, 0, n * n * sizeof *out);
    for (size_t k = 0; k < n; k++) {
        const double *vector = vectors + k * n;
        for (size_t i = 0; i < n; i++) {
            double weight = values[k] * vector[i];
            for (size_t j = 0; j <= i; j++)
                out[i * n + j] += weight * vector[j];
        }
    }
    for (size_t i = 0; i < n; i++) {
        for (size_t j = 0; j < i; j++)
            out[j * n + i] = out[i * n + j];
    }
}

void matrix_invert_lower(size_t n, const double *lower, double *inverse) {
    for (size_t i = 0; i < n; i++) {
        double *row = inverse + i * n;
        for (size_t j = 0; j < n; j++)
            row[j] = j == i ? 1 / lower[i * n + i] : 0;
        for (size_t k = 0; k < i; k++) {
            double weight = lower[i * n + k] * row[i];
            for (size_t j = 0; j <= k; j++)
                row[j] -= weight * inverse[k * n + j];
        }
    }
}
