/* Marsaglia and Tsang (2000). Layers of equal area cover the half bell f(x) = exp(-x^2 / 2). Layer
 * i is edges[i] wide, and reaches from f(edges[i]) up to f(edges[i + 1]). The lowest stands on the
 * axis, and its part beyond TAIL stands for the tail. */
#include "runtime/ziggurat.h"

#include <math.h>
#include <pthread.h>

enum { LAYERS = 256 };
static const double TAIL = 3.654152885361009; /* With which the last layer ends at the peak. */

static double edges[LAYERS + 1], heights[LAYERS + 1];

static void stack_layers(void) {
    edges[1] = TAIL;
    heights[1] = exp(-TAIL * TAIL / 2);
    double area = TAIL * heights[1] + sqrt(M_PI / 2) * erfc(TAIL * M_SQRT1_2);
    edges[0] = area / heights[1];
    for (int i = 2; i < LAYERS; i++) {
        heights[i] = heights[i - 1] + area / edges[i - 1];
        edges[i] = sqrt(-2 * log(heights[i]));
    }
    heights[LAYERS] = 1;
}

/* Marsaglia (1964). */
static double draw_tail(stream *source) {
    for (;;) {
        double beyond = -log(stream_uniform(source)) / TAIL;
        if (beyond * beyond < -2 * log(stream_uniform(source)))
            return TAIL + beyond;
    }
}

double ziggurat_normal(stream *source) {
    static pthread_once_t stacked = PTHREAD_ONCE_INIT;
    pthread_once(&stacked, stack_layers);
    for (;;) {
        uint64_t bits = stream_bits(source), i = bits % LAYERS;
        double x = ((double)(bits >> 12) - (0x1p51 - 0.5)) * 0x1p-51 * edges[i];
        if (fabs(x) < edges[i + 1])
            return x;
        if (i == 0)
            return copysign(draw_tail(source), x);
        if (heights[i] + stream_uniform(source) * (heights[i + 1] - heights[i]) < exp(-x * x / 2))
            return x;
    }
}
