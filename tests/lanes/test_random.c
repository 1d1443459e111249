#include <math.h>

#include "support/check.h"

#include "lanes/ops.h"
#include "lanes/random.h"

static const uint64_t SEED = 0xfedcba9876543210;

/* The scalar stream is Random123's own code. The start is past 2^33, where the counter carries. */
static void every_level_gives_the_scalar_streams_bits(UNUSED_STATE) {
    const uint64_t start = (1ULL << 33) - RANDOM_BATCH;
    for (simd_level level = 0; level <= simd_best(); level++) {
        lane_stream uniforms, logs;
        lanes u[100], log_u[100];
        lane_stream_open(&uniforms, level, stream_open(SEED, STREAM_UNIFORMS, 16));
        lane_stream_open(&logs, level, stream_open(SEED, STREAM_LOG_UNIFORMS, 16));
        uniforms.source.position = start;
        lane_stream_draw(&uniforms, u, 100);
        lane_stream_draw(&logs, log_u, 100);
        FOR_LANES (k) {
            stream plain = stream_open(SEED, STREAM_UNIFORMS, 16 + k);
            stream plain_logs = stream_open(SEED, STREAM_LOG_UNIFORMS, 16 + k);
            plain.position = start;
            for (int i = 0; i < 100; i++) {
                assert_near(u[i].at[k], stream_uniform(&plain), 0);
                assert_near(log_u[i].at[k], log(stream_uniform(&plain_logs)), 1e-14);
            }
        }
    }
}

static void normals_are_box_muller_of_those_bits(UNUSED_STATE) {
    for (simd_level level = 0; level <= simd_best(); level++) {
        lane_stream normals;
        lanes z[200];
        lane_stream_open(&normals, level, stream_open(SEED, STREAM_NORMALS, 0));
        lane_stream_draw(&normals, z, 200);
        FOR_LANES (k) {
            stream plain = stream_open(SEED, STREAM_NORMALS, k);
            for (int i = 0; i < 200; i += 2) {
                uint64_t bits = stream_bits(&plain);
                double radius = sqrt(-2 * log(((double)(bits >> 24) + 0.5) * 0x1p-40));
                double angle = (((double)(bits >> 2 & 0x3fffff) + 0.5) * 0x1p-22 - 0.5) * M_PI_2;
                angle = (bits & 2 ? M_PI_2 - angle : angle) + (bits & 1 ? M_PI : 0);
                assert_near(z[i].at[k], radius * cos(angle), 1e-12);
                assert_near(z[i + 1].at[k], radius * sin(angle), 1e-12);
            }
        }
    }
}

/* Pearson's test of consecutive pairs on a 20 x 20 grid of equally likely cells. */
static void pairs_of_normals_are_independent_and_normal(UNUSED_STATE) {
    enum { SIDE = 20, PAIRS = 50000 };
    int counts[SIDE * SIDE] = {0};
    lane_stream normals;
    lane_stream_open(&normals, simd_best(), stream_open(3, STREAM_NORMALS, 0));
    for (int n = 0; n < PAIRS; n++) {
        lanes z[2];
        lane_stream_draw(&normals, z, 2);
        FOR_LANES (k)
            counts[(int)(SIDE * erfc(z[0].at[k] / M_SQRT2) / 2) * SIDE +
                   (int)(SIDE * erfc(z[1].at[k] / M_SQRT2) / 2)]++;
    }
    double expected = (double)PAIRS * LANES / (SIDE * SIDE), freedom = SIDE * SIDE - 1, pearson = 0;
    for (int cell = 0; cell < SIDE * SIDE; cell++)
        pearson += pow(counts[cell] - expected, 2) / expected;
    assert_near(pearson, freedom, 4 * sqrt(2 * freedom));
}

static void how_numbers_are_asked_for_does_not_change_them(UNUSED_STATE) {
    lane_stream whole, pieces;
    lanes all[300], some[300];
    lane_stream_open(&whole, simd_best(), stream_open(5, STREAM_NORMALS, 0));
    pieces = whole;
    lane_stream_draw(&whole, all, 300);
    size_t done = 0;
    for (size_t size = 0; done + size < 300; size = 3 * size + 1) {
        lane_stream_draw(&pieces, some + done, size);
        done += size;
        some[done++] = *lane_stream_next(&pieces);
    }
    assert_memory_equal(all, some, done * sizeof(lanes));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_level_gives_the_scalar_streams_bits),
        cmocka_unit_test(normals_are_box_muller_of_those_bits),
        cmocka_unit_test(pairs_of_normals_are_independent_and_normal),
        cmocka_unit_test(how_numbers_are_asked_for_does_not_change_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
