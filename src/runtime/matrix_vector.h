/* Products of a data matrix and a vector of lanes. Each keeps up to eight sums in registers, which
 * is what hides the latency of a multiply-add. */
#ifndef METRO_RUNTIME_MATRIX_VECTOR_H
#define METRO_RUNTIME_MATRIX_VECTOR_H

#include "lanes/vec.h"
#include "runtime/frame.h"

#if METRO_WIDTH > 1
#include "runtime/paired_product.h"
#endif

enum { PRODUCT_BLOCK = 8 };

/* sums[j] = sum over t of matrix[j across + t along] x[t step], for j < size. */
VEC_INLINE void sum_block(const int size, const double *matrix, long across, long along,
                          const vec *x, long step, long length, vec *sums) {
    vec partial[PRODUCT_BLOCK] = {0};
#pragma GCC unroll 2
    for (long t = 0; t < length; t++, matrix += along, x += step) {
#pragma GCC unroll 8
        for (int j = 0; j < size; j++)
            partial[j] += matrix[j * across] * *x;
    }
#pragma GCC unroll 8
    for (int j = 0; j < size; j++)
        sums[j] = partial[j];
}

/* Returns how many sums it made: `left`, or a full block. */
VEC_INLINE int sum_next_block(long left, const double *matrix, long across, long along,
                              const vec *x, long step, long length, vec *sums) {
#define SUM_BLOCK(size) return sum_block(size, matrix, across, along, x, step, length, sums), size
    switch (left) {
    case 1: SUM_BLOCK(1);
    case 2: SUM_BLOCK(2);
    case 3: SUM_BLOCK(3);
    case 4: SUM_BLOCK(4);
    case 5: SUM_BLOCK(5);
    case 6: SUM_BLOCK(6);
    case 7: SUM_BLOCK(7);
    default: SUM_BLOCK(PRODUCT_BLOCK);
    }
}

static inline void multiply(const model_product *shape, const void *x, void *result) {
#if METRO_WIDTH > 1
    if (is_worth_pairing(shape)) {
        paired_multiply(shape, x, result);
        return;
    }
#endif
    const model_product p = *shape;
    long row = 0;
    for (; row + PRODUCT_BLOCK <= p.rows; row += PRODUCT_BLOCK)
        sum_block(PRODUCT_BLOCK, p.matrix + row * p.row_stride, p.row_stride, p.column_stride, x,
                  p.step, p.columns, (vec *)result + row);
    while (row < p.rows)
        row += sum_next_block(p.rows - row, p.matrix + row * p.row_stride, p.row_stride,
                              p.column_stride, x, p.step, p.columns, (vec *)result + row);
}

static inline void multiply_back(const model_product *shape, void *x, const void *weights,
                                 unsigned bits) {
    vec_mask mask = vec_mask_from_bits(bits);
#if METRO_WIDTH > 1
    if (is_worth_pairing(shape)) {
        paired_multiply_back(shape, x, weights, mask);
        return;
    }
#endif
    const model_product p = *shape;
    for (long column = 0; column < p.columns;) {
        vec sums[PRODUCT_BLOCK];
        int made = sum_next_block(p.columns - column, p.matrix + column * p.column_stride,
                                  p.column_stride, p.row_stride, weights, 1, p.rows, sums);
        for (int j = 0; j < made; j++, column++) {
            vec *element = (vec *)x + column * p.step;
            *element = vec_select(mask, *element + sums[j], *element);
        }
    }
}

#endif
