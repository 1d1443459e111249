#include "kernels/nuts_tree.h"
#include "lanes/parts.h"

VEC_INLINE bool is_positive(vec terms) {
    double sum = 0;
    for (int k = 0; k < METRO_WIDTH; k++)
        sum += terms[k];
    return sum > 0;
}

/* A span goes on while the sum of its momenta points along the momentum at each end (Betancourt
 * 2013). The whole can pass after a full period, so each half is tested too, together with the
 * nearest leaf of the other. */
static bool join(size_t blocks, const span *earlier, const span *later) {
    const span a = *earlier, b = *later;
    vec along[6] = {0};
    for (size_t i = 0; i < blocks; i++) {
        FOR_PARTS (p) {
            vec whole = PART(a.sum[i], p) + PART(b.sum[i], p);
            vec front = PART(a.sum[i], p) + PART(b.first[i], p);
            vec back = PART(a.last[i], p) + PART(b.sum[i], p);
            along[0] += whole * PART(a.first[i], p);
            along[1] += whole * PART(b.last[i], p);
            along[2] += front * PART(a.first[i], p);
            along[3] += front * PART(b.first[i], p);
            along[4] += back * PART(a.last[i], p);
            along[5] += back * PART(b.last[i], p);
            PART(a.sum[i], p) = whole;
        }
    }
    bool goes_on = true;
    UNROLLED for (int n = 0; n < 6; n++) goes_on &= is_positive(along[n]);
    return !goes_on;
}

const span_ops PER_LEVEL(span_op_table) = {.join = join};
