#include "kernels/mams.h"

#include "lanes/exp_log.h"
#include "lanes/parts.h"

/* With e the direction of the pull g, u that of the velocity, c = u.e and delta = |g| t / (dim - 1)
 * for a path of length t, the exact solution is
 *     u' = (u + (sinh delta + c (cosh delta - 1)) e) / (cosh delta + c sinh delta),
 * and the work is (dim - 1) times the log of that divisor. Here both are written in z =
 * exp(-delta), which cannot overflow. */
static void turn(size_t dim, const lanes *step, double share, const lanes *pull, lanes *velocity,
                 lanes *shift, lanes *log_hastings) {
    vec gg[PARTS], gv[PARTS], vv[PARTS], keep[PARTS], add[PARTS], drift[PARTS];
    FOR_PARTS (p)
        gg[p] = gv[p] = vv[p] = vec_splat(0);
    for (size_t i = 0; i < dim; i++) {
        FOR_PARTS (p) {
            gg[p] += PART(pull[i], p) * PART(pull[i], p);
            gv[p] += PART(pull[i], p) * PART(velocity[i], p);
            vv[p] += PART(velocity[i], p) * PART(velocity[i], p);
        }
    }
    double speed = __builtin_sqrt((double)dim), freedom = (double)dim - 1;
    FOR_PARTS (p) {
        vec g = vec_sqrt(gg[p] + 1e-200), over_g = 1 / g, over_v = 1 / vec_sqrt(vv[p]);
        vec c = gv[p] * over_g * over_v, delta = PART(*step, p) * g * (share * speed / freedom);
        vec z = vec_exp(-delta), divisor = (1 + c) + (1 - c) * z * z;
        vec scale = speed / divisor;
        keep[p] = scale * 2 * z * over_v;
        add[p] = scale * (1 - z) * (1 + z + c * (1 - z)) * over_g;
        drift[p] = PART(*step, p);
        PART(*log_hastings, p) -= freedom * (delta + vec_log(divisor / 2));
    }
    for (size_t i = 0; i < dim; i++) {
        FOR_PARTS (p) {
            vec turned = keep[p] * PART(velocity[i], p) + add[p] * PART(pull[i], p);
            PART(velocity[i], p) = turned;
            PART(shift[i], p) = drift[p] * turned;
        }
    }
}

static void add_jumps(size_t dim, const lanes *log_ratio, const lanes *from, const lanes *to,
                      const double *centre, mark_record record) {
    FOR_PARTS (p) {
        vec chance = vec_exp(vec_lesser(vec_splat(0), PART(*log_ratio, p)));
        vec_mask possible = (vec_mask)(chance > 0);
        for (size_t i = 0; i < dim; i++) {
            vec x = PART(from[i], p) - centre[i], y = PART(to[i], p) - centre[i];
            vec folded = vec_abs(y) - vec_abs(x);
            PART(record.plain[i], p) += vec_keep(possible, chance * (y - x) * (y - x));
            PART(record.folded[i], p) += vec_keep(possible, chance * folded * folded);
        }
    }
}

const mams_ops PER_LEVEL(mams_op_table) = {.turn = turn, .add_jumps = add_jumps};
