#include "kernels/mams/mams.h"

#include "lanes/exp_log.h"
#include "lanes/parts.h"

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

const mams_ops PER_LEVEL(mams_op_table) = {.add_jumps = add_jumps};
