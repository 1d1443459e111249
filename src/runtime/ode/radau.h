/* A step of the Radau IIA method with six stages, of order 11, which is L-stable. See Hairer and
 * Wanner, Solving Ordinary Differential Equations II, IV.8.
 *
 * The increments z solve z_i = h sum a_ij f(y + z_j). In the eigenvectors of 1 / a, which come in
 * three conjugate pairs, Newton's method splits into three systems (lambda / h - J) x = r. The
 * state is solved for first, and then the sensitivities, with the same factors. */
#ifndef METRO_RUNTIME_ODE_RADAU_H
#define METRO_RUNTIME_ODE_RADAU_H

#include "runtime/ode/complex_lu.h"
#include "runtime/ode/radau_table.h"
#include "runtime/ode/stage.h"

enum { MOST_NEWTON_STEPS = 12 };

/* The error left by Newton's method, over the tolerance. */
static const double NEWTON_TOLERANCE = 0.02;

#define EACH_NODE(j) UNROLLED for (int j = 0; j < RADAU_NODES; j++)
#define EACH_PAIR(p) UNROLLED for (int p = 0; p < RADAU_PAIRS; p++)

/* A step, and the columns that are being solved for. */
typedef struct implicit_problem {
    vec h, inverse_step, end;
    long first, count;
} implicit_problem;

static inline bool make_collocation(solver *s) {
    collocation *c = &s->implicit;
    const long n = s->n;
    if (c->factors || !make_jacobian(s))
        return !s->outcome;
    c->factors = take_scratch(s, 2 * RADAU_PAIRS * n, n);
    c->pivots = take_scratch(s, RADAU_PAIRS, n);
    c->states = take_scratch(s, RADAU_NODES, s->size);
    c->increments = take_scratch(s, RADAU_NODES, s->size);
    c->transformed = take_scratch(s, RADAU_NODES, s->size);
    c->residuals = take_scratch(s, RADAU_NODES, s->size);
    c->last_increments = take_scratch(s, RADAU_NODES, s->size);
    if (s->outcome)
        return false;
    fill(c->last_increments, 0, RADAU_NODES * s->size);
    return true;
}

static inline complex_vec *factors_of(const solver *s, int pair) {
    return (complex_vec *)s->implicit.factors + pair * s->n * s->n;
}

/* An infinite slope, as of a root at 0, is left out: Newton's method needs only a rough J. */
static inline vec_mask factor_systems(solver *s, vec_mask active, vec inverse_step) {
    const collocation *c = &s->implicit;
    const long n = s->n;
    active = evaluate_jacobian(s, active, s->t, s->y, s->point_slopes);
    EACH_PAIR (p) {
        complex_vec *a = factors_of(s, p);
        for (long i = 0; i < n; i++) {
            for (long j = 0; j < n; j++) {
                const vec *slope = &s->jacobian[j * n + i];
                a[i * n + j] = (complex_vec){vec_keep(are_finite(slope, 1), -*slope), vec_splat(0)};
            }
            a[i * n + i].re += radau_eigenvalues[p][0] * inverse_step;
            a[i * n + i].im = radau_eigenvalues[p][1] * inverse_step;
        }
        lu_factor(active, a, c->pivots + p * n, n);
    }
    return active;
}

VEC_INLINE complex_vec to_eigenvector(int pair, const vec *at_nodes) {
    complex_vec sum = {vec_splat(0), vec_splat(0)};
    EACH_NODE (j) {
        sum.re += radau_left[pair][0][j] * at_nodes[j];
        sum.im += radau_left[pair][1][j] * at_nodes[j];
    }
    return sum;
}

/* The last step's polynomial, carried on, is the first guess. */
static inline void guess_increments(solver *s, vec h) {
    const collocation *c = &s->implicit;
    const vec ratio = h / c->last_step;
    const vec_mask has_guess = WHERE(ratio < 4);
    vec weights[RADAU_NODES][RADAU_NODES];
    EACH_NODE (i) {
        const vec x = 1 + ratio * radau_nodes[i];
        EACH_NODE (j) {
            weights[i][j] = x * radau_lagrange_scales[j];
            EACH_NODE (m) {
                if (m != j)
                    weights[i][j] *= x - radau_nodes[m];
            }
        }
        weights[i][RADAU_NODES - 1] -= 1;
    }
    for (long e = 0; e < s->size; e++) {
        vec *z = c->increments + e * RADAU_NODES;
        EACH_NODE (i) {
            vec sum = {0};
            EACH_NODE (j)
                sum += weights[i][j] * c->last_increments[e * RADAU_NODES + j];
            z[i] = vec_keep(has_guess, sum);
            c->states[i * s->size + e] = s->y[e] + z[i];
        }
        EACH_PAIR (p)
            ((complex_vec *)c->transformed)[e * RADAU_PAIRS + p] = to_eigenvector(p, z);
    }
}

/* Where a pair's right side has element i of the problem's column d. */
VEC_INLINE complex_vec *residual_of(const solver *s, const implicit_problem *problem, int pair,
                                    long i, long d) {
    return (complex_vec *)s->implicit.residuals + (pair * s->n + i) * problem->count + d;
}

static inline void solve_for_corrections(solver *s, const implicit_problem *problem) {
    const collocation *c = &s->implicit;
    const long n = s->n;
    for (long d = 0, e = problem->first * n; d < problem->count; d++) {
        for (long i = 0; i < n; i++, e++) {
            vec slopes[RADAU_NODES];
            EACH_NODE (j)
                slopes[j] = s->stages[j * s->size + e];
            EACH_PAIR (p) {
                const complex_vec shift = {radau_eigenvalues[p][0] * problem->inverse_step,
                                           radau_eigenvalues[p][1] * problem->inverse_step};
                *residual_of(s, problem, p, i, d) =
                    minus_product(to_eigenvector(p, slopes), shift,
                                  ((complex_vec *)c->transformed)[e * RADAU_PAIRS + p]);
            }
        }
    }
    for (int p = 0; p < RADAU_PAIRS; p++)
        lu_solve(factors_of(s, p), c->pivots + p * n, n, residual_of(s, problem, p, 0, 0),
                 problem->count);
}

/* Returns the largest correction, over the tolerance. */
static inline vec apply_corrections(solver *s, vec_mask active, const implicit_problem *problem) {
    const collocation *c = &s->implicit;
    vec largest = {0}, poison = {0};
    for (long d = 0, e = problem->first * s->n; d < problem->count; d++) {
        for (long i = 0; i < s->n; i++, e++) {
            complex_vec change[RADAU_PAIRS], *w = (complex_vec *)c->transformed + e * RADAU_PAIRS;
            vec size = {0}, *z = c->increments + e * RADAU_NODES;
            EACH_PAIR (p) {
                const complex_vec *solved = residual_of(s, problem, p, i, d);
                change[p] =
                    (complex_vec){vec_keep(active, solved->re), vec_keep(active, solved->im)};
                w[p] = (complex_vec){w[p].re + change[p].re, w[p].im + change[p].im};
            }
            EACH_NODE (j) {
                vec sum = {0};
                EACH_PAIR (p)
                    sum = sum + radau_right[j][p][0] * change[p].re +
                          radau_right[j][p][1] * change[p].im;
                z[j] += sum;
                c->states[j * s->size + e] = s->y[e] + z[j];
                size = vec_greater(size, vec_abs(sum));
            }
            const vec at_end = s->y[e] + z[RADAU_NODES - 1];
            largest = vec_greater(size / tolerance_of(s, problem->first + d, i, at_end), largest);
            poison += 0 * at_end;
        }
    }
    return largest + poison;
}

/* Returns the lanes that converged, and gives the size of each lane's last correction. */
static inline vec_mask iterate(solver *s, vec_mask active, const implicit_problem *problem,
                               vec *last_size) {
    const collocation *c = &s->implicit;
    vec_mask converged = {0};
    *last_size = vec_splat(0);
    for (int k = 0; k < MOST_NEWTON_STEPS && vec_any(active); k++) {
        for (int j = 0; j < RADAU_NODES && vec_any(active); j++) {
            const vec time = stage_time(s, radau_nodes[j], problem->h, problem->end);
            active = evaluate_stage(s, active, time, c->states + j * s->size,
                                    s->stages + j * s->size, problem->first + problem->count);
        }
        if (!vec_any(active))
            break;
        solve_for_corrections(s, problem);
        const vec size = apply_corrections(s, active, problem);
        const vec rate = size / *last_size;
        const vec_mask is_close =
            WHERE(size * rate <= NEWTON_TOLERANCE * (1 - rate)) | WHERE(size <= NEWTON_TOLERANCE);
        set_where(active, last_size, size);
        converged |= active & is_close;
        active &= ~is_close & (k < 2 ? are_finite(&size, 1) : WHERE(rate < 0.7));
    }
    return converged;
}

/* The polynomial's slope at the start differs from f by O(h^6). Solving with that as the right side
 * multiplies it by about h / 8, and damps the stiff parts. */
static inline vec estimate_error(solver *s, const implicit_problem *problem) {
    const collocation *c = &s->implicit;
    const long n = s->n;
    vec error = {0};
    for (long d = 0, e = problem->first * n; d < problem->count; d++) {
        for (long i = 0; i < n; i++, e++) {
            vec rise = {0};
            EACH_NODE (j)
                rise += radau_start_slopes[j] * c->increments[e * RADAU_NODES + j];
            *residual_of(s, problem, 0, i, d) =
                (complex_vec){s->slope[e] - rise * problem->inverse_step, vec_splat(0)};
        }
    }
    lu_solve(factors_of(s, 0), c->pivots, n, residual_of(s, problem, 0, 0, 0), problem->count);
    const vec *at_end = c->states + (RADAU_NODES - 1) * s->size;
    for (long d = 0, e = problem->first * n; d < problem->count; d++) {
        for (long i = 0; i < n; i++, e++)
            error = vec_greater(magnitude(*residual_of(s, problem, 0, i, d)) /
                                    tolerance_of(s, problem->first + d, i, at_end[e]),
                                error);
    }
    return error;
}

/* The implicit method is not needed if h times the fastest rate is this small. That rate's square
 * is about the largest sum over j of |J_ij J_ji|, which no scaling of the state changes. It misses
 * only cycles of three or more, and then the explicit method finds the stiffness again. */
static const double MILD_STEP = 0.5;

static inline vec stiffness_of(const solver *s, vec h) {
    const vec *jacobian = s->jacobian;
    vec largest = {0};
    for (long i = 0; i < s->n; i++) {
        vec sum = {0};
        for (long j = 0; j < s->n; j++)
            sum += vec_abs(jacobian[i * s->n + j] * jacobian[j * s->n + i]);
        largest = vec_greater(largest, sum);
    }
    return vec_select(WHERE(h * h * largest < MILD_STEP * MILD_STEP), vec_splat(-1), vec_splat(1));
}

/* An error that about halves the step. */
static const double UNCONVERGED_ERROR = 60;

static inline trial implicit_step(solver *s, vec_mask active, vec h, vec end) {
    trial result = {.error = vec_splat(UNCONVERGED_ERROR)};
    if (!make_collocation(s))
        return result;
    implicit_problem problem = {h, 1 / h, end, .first = 0, .count = 1};
    vec last_size;
    active = factor_systems(s, active, problem.inverse_step);
    guess_increments(s, h);
    active = iterate(s, active, &problem, &last_size);
    if (vec_any(active))
        set_where(active, &result.error, estimate_error(s, &problem));
    active &= WHERE(result.error <= 1);
    if (s->columns > 1 && vec_any(active)) {
        problem.first = 1;
        problem.count = s->columns - 1;
        const vec_mask converged = iterate(s, active, &problem, &last_size);
        const vec error =
            vec_select(converged, estimate_error(s, &problem), UNCONVERGED_ERROR + 0 * last_size);
        set_where(active, &result.error, joint_error(s, active, result.error, error, h));
        active &= WHERE(result.error <= 1) & ~s->beyond.lanes;
    }
    if (vec_any(active)) {
        const vec *at_end = s->implicit.states + (RADAU_NODES - 1) * s->size;
        copy_where(active, s->next, at_end, s->size);
        result.is_whole = evaluate_stage(s, active, end, s->next, s->next_slope, s->columns);
        result.is_whole &= are_finite(s->next_slope, s->n);
        result.pieces = reported_signature(s);
        result.stiffness = stiffness_of(s, h);
        set_where(active & ~result.is_whole, &result.error, vec_splat(UNCONVERGED_ERROR));
        copy_where(result.is_whole, s->implicit.last_increments, s->implicit.increments,
                   RADAU_NODES * s->size);
        set_where(result.is_whole, &s->implicit.last_step, h);
    }
    result.factor = vec_lesser(step_factor(result.error, RADAU_NODES + 1), vec_splat(3.9));
    return result;
}

#endif
