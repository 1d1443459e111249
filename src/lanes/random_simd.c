#include <Random123/philox.h>

#include "lanes/exp_log.h"
#include "lanes/parts.h"
#include "lanes/random.h"

/* The 64-bit product of the low 32 bits of each lane with `factor`. */
VEC_INLINE vec_bits widening_product(vec_bits x, uint32_t factor) {
#if defined(__AVX2__) && METRO_WIDTH >= 4
    vec_bits product, factors = (vec_bits){0} + factor;
    __asm__("vpmuludq %2, %1, %0" : "=v"(product) : "v"(x), "v"(factors));
    return product;
#elif defined(__SSE2__) && METRO_WIDTH == 2
    typedef int words VEC_TYPE;
    return (vec_bits)__builtin_ia32_pmuludq128((words)x, (words)((vec_bits){0} + factor));
#else
    return (x & UINT32_MAX) * factor;
#endif
}

/* Philox 4x32-10 with each word in the low half of a lane; the high half holds rubbish. */
VEC_INLINE void philox_round(vec_bits word[4], const vec_bits key[2]) {
    vec_bits first = widening_product(word[0], PHILOX_M4x32_0);
    vec_bits second = widening_product(word[2], PHILOX_M4x32_1);
    word[0] = (second >> 32) ^ (word[1] ^ key[0]);
    word[1] = second;
    word[2] = (first >> 32) ^ (word[3] ^ key[1]);
    word[3] = first;
}

enum { ROUNDS = 10, SIDE_BY_SIDE = METRO_WIDTH == 8 ? 4 : 2 }; /* Enough to hide the latency. */

/* The 64 bits that stream_bits gives at each of `count` positions from `first`, which is even. */
static void fill_bits(const stream *source, uint64_t first, size_t count, lanes *out) {
    vec_bits keys[ROUNDS][2], chains;
    for (uint64_t round = 0; round < ROUNDS; round++) {
        keys[round][0] = (vec_bits){0} + (source->seed + round * PHILOX_W32_0);
        keys[round][1] = (vec_bits){0} + ((source->seed >> 32) + round * PHILOX_W32_1);
    }
    for (unsigned k = 0; k < METRO_WIDTH; k++)
        chains[k] = source->chain + k;
    const vec_bits zero = {0}, purpose = zero + source->purpose;
    for (size_t p = 0; p < PARTS; p++, chains += METRO_WIDTH) {
        for (size_t i = 0; i < count; i += 2 * (size_t)SIDE_BY_SIDE) {
            vec_bits word[SIDE_BY_SIDE][4];
            UNROLLED for (size_t j = 0; j < SIDE_BY_SIDE; j++) {
                word[j][0] = zero + ((first + i) / 2 + j);
                word[j][1] = word[j][0] >> 32;
                word[j][2] = chains;
                word[j][3] = purpose;
            }
            _Pragma("GCC unroll 10") for (int round = 0; round < ROUNDS; round++) {
                UNROLLED for (size_t j = 0; j < SIDE_BY_SIDE; j++)
                    philox_round(word[j], keys[round]);
            }
            UNROLLED for (size_t j = 0; j < SIDE_BY_SIDE; j++) {
                PART(out[i + 2 * j], p) = (vec)(word[j][1] << 32 | (word[j][0] & UINT32_MAX));
                PART(out[i + 2 * j + 1], p) = (vec)(word[j][3] << 32 | (word[j][2] & UINT32_MAX));
            }
        }
    }
}

/* The middle of the cell of (0, 1) that the top `count` bits name, plus `offset`. */
VEC_INLINE vec unit_interval(vec_bits bits, int count, double offset) {
    vec above_one = (vec)(bits >> (64 - count) << (52 - count) | (vec_bits)vec_splat(1));
    return above_one + (offset - 1 + 0.5 / (double)(1ULL << count));
}

static void fill_uniforms(const stream *source, lanes *batch) {
    fill_bits(source, source->position, RANDOM_BATCH, batch);
    for (size_t i = 0; i < RANDOM_BATCH; i++) {
        FOR_PARTS (p)
            PART(batch[i], p) = unit_interval((vec_bits)PART(batch[i], p), 52, 0);
    }
}

static void fill_log_uniforms(const stream *source, lanes *batch) {
    fill_uniforms(source, batch);
    for (size_t i = 0; i < RANDOM_BATCH; i++) {
        FOR_PARTS (p)
            PART(batch[i], p) = vec_log_normal(PART(batch[i], p), vec_splat(0));
    }
}

/* Chebyshev fits to cos(pi t) and sin(pi t) for |t| <= 1/4, within 6e-14. */
VEC_INLINE void cos_sin_pi(vec t, vec *cosine, vec *sine) {
    vec z = t * t, z2 = z * z;
    *cosine = (0x1.ffffffffffe0bp-1 - z * 0x1.3bd3cc9bd2c35p+2) +
              z2 * ((0x1.03c1f074ded21p+2 - z * 0x1.55d3ba300cd50p+0) +
                    z2 * (0x1.e1e7ccccb387ap-3 - z * 0x1.a0ee132c60c1fp-6));
    *sine = t * ((0x1.921fb54442cfap+1 - z * 0x1.4abbce6257a2ap+2) +
                 z2 * ((0x1.466bc67123fa1p+1 - z * 0x1.32d2c644adc0bp-1) +
                       z2 * (0x1.5071ce4b47930p-4 - z * 0x1.dd54805f3f706p-8)));
}

/* Box and Muller (1958), a pair from 64 bits. The top 40 give the radius, which reaches 7.5. The
 * next 22 give an angle within 45 degrees of the first axis, and the last two mirror it into the
 * other quarters. */
static void fill_normals(const stream *source, lanes *batch) {
    enum { PAIRS = RANDOM_BATCH / 2 };
    lanes bits[PAIRS], radius[PAIRS];
    fill_bits(source, source->position / 2, PAIRS, bits);
    for (size_t i = 0; i < PAIRS; i++) {
        FOR_PARTS (p) {
            vec u = unit_interval((vec_bits)PART(bits[i], p), 40, 0);
            PART(radius[i], p) = -2 * vec_log_normal(u, vec_splat(0));
        }
    }
    for (size_t i = 0; i < PAIRS; i++) {
        FOR_PARTS (p) {
            vec_bits word = (vec_bits)PART(bits[i], p);
            vec cosine, sine;
            cos_sin_pi(0.5 * unit_interval(word << 40, 22, -0.5), &cosine, &sine);
            vec signed_radius = (vec)((vec_bits)vec_sqrt(PART(radius[i], p)) | word << 63);
            vec_mask swap = -(vec_mask)(word >> 1 & 1);
            PART(batch[2 * i], p) = signed_radius * vec_select(swap, sine, cosine);
            PART(batch[2 * i + 1], p) = signed_radius * vec_select(swap, cosine, sine);
        }
    }
}

const random_fills PER_LEVEL(random_fill_table) = {
    .normals = fill_normals, .uniforms = fill_uniforms, .log_uniforms = fill_log_uniforms};
