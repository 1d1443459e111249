#include "kernels/mams/trajectory.h"

#include "lanes/exp_log.h"
#include "lanes/parts.h"

/* The part of the pull that needs no direction. The loops are inlined with `dense` known. */
VEC_INLINE vec pull_at(const lanes *source, const double *scales, bool dense, size_t i, int p) {
    if (dense)
        return PART(source[i], p);
    return scales[i] * scales[i] * PART(source[i], p);
}

VEC_INLINE void sum_products(const pull *force, bool dense, const lanes *velocity, vec *squared,
                             vec *along) {
    const lanes *gradient = force->gradient, *source = dense ? force->whole : gradient;
    const double *scales = force->shape->scales;
    for (size_t i = 0, dim = force->shape->dim; i < dim; i++) {
        FOR_PARTS (p) {
            squared[p] += PART(gradient[i], p) * pull_at(source, scales, dense, i, p);
            along[p] += PART(gradient[i], p) * PART(velocity[i], p);
        }
    }
}

static void measure(pull *force, const lanes *velocity) {
    const preconditioner *shape = force->shape;
    vec squared[PARTS] = {0}, along[PARTS] = {0};
    if (preconditioner_is_general(shape))
        sum_products(force, true, velocity, squared, along);
    else
        sum_products(force, false, velocity, squared, along);
    for (size_t r = 0; r < shape->rank; r++) {
        FOR_PARTS (p)
            squared[p] += preconditioner_excess(shape, r) * PART(force->along[r], p) *
                          PART(force->along[r], p);
    }
    double speed = __builtin_sqrt((double)force->shape->dim);
    FOR_PARTS (p) {
        vec size = vec_sqrt(vec_greater(vec_splat(1e-200), squared[p]));
        PART(force->size, p) = size;
        PART(force->cosine, p) =
            vec_greater(vec_splat(-1), vec_lesser(vec_splat(1), along[p] / (size * speed)));
    }
}

/* With e the direction of the whitened gradient g, u that of the velocity, c = u.e and
 * delta = |g| t / (dim - 1) for a path of length t, the exact solution is
 *     u' = (u + (sinh delta + c (cosh delta - 1)) e) / (cosh delta + c sinh delta),
 * and the work is (dim - 1) times the log of that divisor. Here both are written in
 * z = exp(-delta), which cannot overflow. The new velocity is keep velocity + add pull. */
VEC_INLINE void solve_turn(const pull *force, const lanes *step, double share, lanes *log_hastings,
                           vec *keep, vec *add) {
    double speed = __builtin_sqrt((double)force->shape->dim),
           freedom = (double)force->shape->dim - 1;
    FOR_PARTS (p) {
        vec size = PART(force->size, p), c = PART(force->cosine, p);
        vec delta = PART(*step, p) * (share * speed / freedom) * size;
        vec z = vec_exp(-delta), divisor = (1 + c) + (1 - c) * z * z, over = 1 / divisor;
        keep[p] = 2 * z * over;
        add[p] = (1 - z) * (1 + z + c * (1 - z)) * (speed / size) * over;
        PART(*log_hastings, p) -= freedom * (delta + vec_log(divisor / 2));
    }
}

static void work(const pull *force, const lanes *step, double share, lanes *log_hastings) {
    vec keep[PARTS], add[PARTS];
    solve_turn(force, step, share, log_hastings, keep, add);
}

/* Copies of all that the loop reads, which its vector stores might otherwise change. */
typedef struct sweep {
    vec keep[PARTS], add[PARTS], step[PARTS];
    size_t dim, rank;
    const double *scales, *scaled;
    const lanes *source, *weights, *from;
    lanes *velocity, *to;
} sweep;

enum { MOST_ROWS = METRO_WIDTH >= 4 ? 4 : 1 };

VEC_INLINE void move_rows(const sweep *s, bool dense, size_t first, size_t rows) {
    vec pulls[MOST_ROWS][PARTS];
    UNROLLED for (size_t n = 0; n < rows; n++) {
        FOR_PARTS (p)
            pulls[n][p] = pull_at(s->source, s->scales, dense, first + n, p);
    }
    for (size_t r = 0; !dense && r < s->rank; r++) {
        UNROLLED for (size_t n = 0; n < rows; n++) {
            FOR_PARTS (p)
                pulls[n][p] += s->scaled[r * s->dim + first + n] * PART(s->weights[r], p);
        }
    }
    UNROLLED for (size_t n = 0; n < rows; n++) {
        FOR_PARTS (p) {
            vec turned = s->keep[p] * PART(s->velocity[first + n], p) + s->add[p] * pulls[n][p];
            PART(s->velocity[first + n], p) = turned;
            PART(s->to[first + n], p) = PART(s->from[first + n], p) + s->step[p] * turned;
        }
    }
}

static void advance(const pull *force, const lanes *step, double share, lanes *log_hastings,
                    lanes *velocity, const lanes *from, lanes *to) {
    const preconditioner *shape = force->shape;
    lanes weights[MOST_DIRECTIONS];
    sweep s = {.dim = shape->dim,
               .rank = shape->rank,
               .scales = shape->scales,
               .scaled = shape->scaled,
               .source = preconditioner_is_general(shape) ? force->whole : force->gradient,
               .weights = weights,
               .from = from,
               .velocity = velocity,
               .to = to};
    solve_turn(force, step, share, log_hastings, s.keep, s.add);
    FOR_PARTS (p) {
        s.step[p] = PART(*step, p);
        for (size_t r = 0; r < s.rank; r++)
            PART(weights[r], p) = preconditioner_excess(shape, r) * PART(force->along[r], p);
    }
    size_t i = 0;
    for (size_t end = preconditioner_is_general(shape) ? s.dim : 0; i < end; i++)
        move_rows(&s, true, i, 1);
    for (; i + MOST_ROWS <= s.dim; i += MOST_ROWS)
        move_rows(&s, false, i, MOST_ROWS);
    for (; i < s.dim; i++)
        move_rows(&s, false, i, 1);
}

const trajectory_ops PER_LEVEL(trajectory_op_table) = {
    .measure = measure, .work = work, .advance = advance};
