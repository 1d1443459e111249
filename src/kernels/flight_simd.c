#include "kernels/flight.h"

#include "lanes/exp_log.h"
#include "lanes/parts.h"

/* The loops are inlined with these known, once for each form of the preconditioner. */
typedef enum pull_terms { SCALED = 1, REST = 2 } pull_terms;

#define WITH_TERMS(force, loop, ...)                                                               \
    (!(force)->rest     ? loop(*(force), SCALED, __VA_ARGS__)                                      \
     : !(force)->scales ? loop(*(force), REST, __VA_ARGS__)                                        \
                        : loop(*(force), SCALED | REST, __VA_ARGS__))

VEC_INLINE vec pull_at(const pull *force, pull_terms terms, size_t i, int p) {
    if (terms == REST)
        return PART(force->rest[i], p);
    vec scaled = force->scales[i] * force->scales[i] * PART(force->gradient[i], p);
    if (terms == SCALED)
        return scaled;
    return scaled + PART(force->rest[i], p);
}

VEC_INLINE void sum_products(pull force, pull_terms terms, const lanes *velocity, vec *squared,
                             vec *along) {
    for (size_t i = 0; i < force.dim; i++) {
        FOR_PARTS (p) {
            squared[p] += PART(force.gradient[i], p) * pull_at(&force, terms, i, p);
            along[p] += PART(force.gradient[i], p) * PART(velocity[i], p);
        }
    }
}

static void measure(pull *force, const lanes *velocity) {
    vec squared[PARTS] = {0}, along[PARTS] = {0};
    WITH_TERMS(force, sum_products, velocity, squared, along);
    double speed = __builtin_sqrt((double)force->dim);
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
    double speed = __builtin_sqrt((double)force->dim), freedom = (double)force->dim - 1;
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

VEC_INLINE void turn_and_drift(pull force, pull_terms terms, const vec *keep, const vec *add,
                               lanes step, lanes *velocity, const lanes *from, lanes *to) {
    for (size_t i = 0; i < force.dim; i++) {
        FOR_PARTS (p) {
            vec turned = keep[p] * PART(velocity[i], p) + add[p] * pull_at(&force, terms, i, p);
            PART(velocity[i], p) = turned;
            PART(to[i], p) = PART(from[i], p) + PART(step, p) * turned;
        }
    }
}

static void advance(const pull *force, const lanes *step, double share, lanes *log_hastings,
                    lanes *velocity, const lanes *from, lanes *to) {
    vec keep[PARTS], add[PARTS];
    solve_turn(force, step, share, log_hastings, keep, add);
    WITH_TERMS(force, turn_and_drift, keep, add, *step, velocity, from, to);
}

const flight_ops PER_LEVEL(flight_op_table) = {
    .measure = measure, .work = work, .advance = advance};
