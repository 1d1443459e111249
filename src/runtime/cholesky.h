/* The Cholesky factor of a matrix of lanes, and its reverse sweep.
 *
 * Both work on the lower triangle in tiles of 3 x 3, padded with the identity. The nine sums of a
 * tile stay in registers and need six loads for nine multiply-adds. */
#ifndef METRO_RUNTIME_CHOLESKY_H
#define METRO_RUNTIME_CHOLESKY_H

#include "lanes/vec.h"
#include "runtime/frame.h"

enum { SIDE = 3 };

#define EACH_OF_SIDE(k) _Pragma("GCC unroll 3") for (int k = 0; k < SIDE; k++)
#define EACH_BACKWARD(k) _Pragma("GCC unroll 3") for (int k = SIDE - 1; k >= 0; k--)

/* A tile on the diagonal of a factor holds the inverses of its diagonal. */
typedef struct tile {
    vec at[SIDE][SIDE];
} tile;

static inline long tiles_before_row(long row) {
    return row * (row + 1) / 2;
}

VEC_INLINE tile read_tile(const model_square *x, long row, long column, double padding) {
    const long top = SIDE * row, left = SIDE * column;
    const vec *corner = (const vec *)x->start + top * x->row_stride + left * x->column_stride;
    tile t;
    EACH_OF_SIDE(i) {
        EACH_OF_SIDE(j) {
            t.at[i][j] = vec_splat(row == column && i == j ? padding : 0);
            if (top + i < x->size && (column < row || j <= i))
                t.at[i][j] = corner[i * x->row_stride + j * x->column_stride];
        }
    }
    return t;
}

/* t -= a b, where either may be transposed. */
VEC_INLINE void subtract_product(tile *t, const tile *a, const int turn_a, const tile *b,
                                 const int turn_b) {
    EACH_OF_SIDE(k) {
        EACH_OF_SIDE(i) {
            EACH_OF_SIDE(j) {
                t->at[i][j] -=
                    a->at[turn_a ? k : i][turn_a ? i : k] * b->at[turn_b ? j : k][turn_b ? k : j];
            }
        }
    }
}

/* Makes the first `count` elements of a row those of the factor, given the diagonal tile d. */
VEC_INLINE void finish_row(vec *row, const int count, const tile *d) {
    EACH_OF_SIDE(j) {
        EACH_OF_SIDE(k) {
            if (k < j && j < count)
                row[j] -= row[k] * d->at[j][k];
        }
        if (j < count)
            row[j] *= d->at[j][j];
    }
}

/* Leaves the roots on the diagonal of t, and a copy with their inverses in d. */
VEC_INLINE void factor_tile(tile *t, tile *d) {
    EACH_OF_SIDE(i) {
        finish_row(t->at[i], i, d);
        EACH_OF_SIDE(k) {
            if (k < i)
                t->at[i][i] -= t->at[i][k] * t->at[i][k];
        }
        t->at[i][i] = vec_sqrt(t->at[i][i]);
        EACH_OF_SIDE(k) {
            d->at[i][k] = t->at[i][k];
        }
        d->at[i][i] = 1 / t->at[i][i];
    }
}

VEC_INLINE void write_tile(vec *result, long size, long row, long column, const tile *t) {
    EACH_OF_SIDE(i) {
        EACH_OF_SIDE(j) {
            if (SIDE * row + i < size && (column < row || j <= i))
                result[(SIDE * row + i) * size + SIDE * column + j] = t->at[i][j];
        }
    }
}

static inline void factor_tiles(const model_square *x, long count, tile *l, vec *result) {
    for (long row = 0; row < count; row++) {
        tile *own = l + tiles_before_row(row);
        for (long column = 0; column <= row; column++) {
            const tile *other = l + tiles_before_row(column);
            tile t = read_tile(x, row, column, 1);
            for (long k = 0; k < column; k++)
                subtract_product(&t, own + k, 0, other + k, 1);
            if (column == row) {
                factor_tile(&t, own + row);
            } else {
                EACH_OF_SIDE(i) {
                    finish_row(t.at[i], SIDE, other + column);
                    EACH_OF_SIDE(j) {
                        own[column].at[i][j] = t.at[i][j];
                    }
                }
            }
            write_tile(result, x->size, row, column, &t);
        }
    }
}

static inline model_outcome cholesky(model_frame *frame, const model_square *x, void *result,
                                     int keeps) {
    const long size = x->size, count = (size + SIDE - 1) / SIDE;
    const long bytes = tiles_before_row(count) * (long)sizeof(tile);
    char *room = keeps ? frame->tape : frame->scratch;
    if ((keeps ? frame->tape_end : frame->scratch_end) - room < bytes)
        return keeps ? MODEL_NEEDS_TAPE : MODEL_NEEDS_SCRATCH;
    frame->tape += keeps ? bytes : 0;
    factor_tiles(x, count, (tile *)room, result);
    for (long i = 0; i < size; i++) {
        for (long j = i + 1; j < size; j++)
            ((vec *)result)[i * size + j] = vec_splat(0);
    }
    return MODEL_DONE;
}

/* The terms of the recurrence that lie within the tile. One on the diagonal is symmetric. */
VEC_INLINE void finish_slopes(tile *s, const tile *d, const int is_diagonal) {
    EACH_BACKWARD(k) {
        EACH_BACKWARD(i) {
            if (is_diagonal && i < k)
                continue;
            EACH_OF_SIDE(m) {
                if (m > k)
                    s->at[i][k] -= s->at[i][m] * d->at[m][k];
            }
            s->at[i][k] *= d->at[k][k];
            if (is_diagonal)
                s->at[k][i] = s->at[i][k];
        }
    }
}

VEC_INLINE void add_tile(const model_square *x, long row, long column, const tile *s,
                         vec_mask mask) {
    vec *corner = (vec *)x->start + SIDE * (row * x->row_stride + column * x->column_stride);
    EACH_OF_SIDE(i) {
        EACH_OF_SIDE(j) {
            if (SIDE * row + i >= x->size || (column == row && j > i))
                continue;
            vec *element = corner + i * x->row_stride + j * x->column_stride;
            double weight = column == row && i == j ? 0.5 : 1;
            *element = vec_select(mask, *element + weight * s->at[i][j], *element);
        }
    }
}

/* With w the factor's adjoint, a symmetric s follows from the last column to the first:
 *     s[i, k] = (w[i, k] - sum over m > k of s[i, m] l[m, k]) / l[k, k].
 * The adjoint of x is its lower triangle, with the diagonal halved. */
static inline model_outcome cholesky_back(model_frame *frame, const model_square *x,
                                          const void *weights, unsigned bits) {
    const long count = (x->size + SIDE - 1) / SIDE, tiles = tiles_before_row(count);
    if (frame->scratch_end - frame->scratch < tiles * (long)sizeof(tile))
        return MODEL_NEEDS_SCRATCH;
    const model_square w = {(void *)weights, x->size, x->size, 1};
    const tile *l = (tile *)(frame->tape -= tiles * (long)sizeof(tile));
    tile *s = (tile *)frame->scratch;
    for (long column = count - 1; column >= 0; column--) {
        const tile *d = l + tiles_before_row(column) + column;
        for (long row = count - 1; row >= column; row--) {
            tile t = read_tile(&w, row, column, 0), *own = s + tiles_before_row(row);
            long m = column + 1, before = tiles_before_row(m);
            for (; m <= row; before += ++m)
                subtract_product(&t, own + m, 0, l + before + column, 0);
            for (; m < count; before += ++m)
                subtract_product(&t, s + before + row, 1, l + before + column, 0);
            if (row == column)
                finish_slopes(&t, d, 1);
            else
                finish_slopes(&t, d, 0);
            EACH_OF_SIDE(i) {
                EACH_OF_SIDE(j) {
                    own[column].at[i][j] = t.at[i][j];
                }
            }
            add_tile(x, row, column, &t, vec_mask_from_bits(bits));
        }
    }
    return MODEL_DONE;
}

#endif
