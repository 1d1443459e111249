/* Soft particles in a harmonic trap, by Smart Monte Carlo (Rossky, Doll and Friedman 1978). Its
 * move is r' = r + beta A F + noise of variance 2 A, which is MALA with tau = A.
 *
 * Draws go to a callback and none is stored. The check is equipartition: the mean of -r.F over the
 * coordinates is the temperature, whatever the potential. */
#include <math.h>
#include <stdio.h>

#include <metrolane.h>

enum { PARTICLES = 12, DIM = 3 * PARTICLES, CHAINS = 32, DRAWS = 500 };
static const double TEMPERATURE = 0.5, REPULSION = 4, MOBILITY = 0.04;

/* U = the sum of |r|^2 / 2, and of REPULSION exp(-|r - s|^2) for each pair. */
static double potential(const double *r, double *force) {
    double energy = 0;
    for (int i = 0; i < DIM; i++) {
        energy += r[i] * r[i] / 2;
        force[i] = -r[i];
    }
    for (int a = 0; a < DIM; a += 3) {
        for (int b = 0; b < a; b += 3) {
            double gap[3] = {r[a] - r[b], r[a + 1] - r[b + 1], r[a + 2] - r[b + 2]};
            double pair = REPULSION * exp(-(gap[0] * gap[0] + gap[1] * gap[1] + gap[2] * gap[2]));
            energy += pair;
            for (int axis = 0; axis < 3; axis++) {
                force[a + axis] += 2 * pair * gap[axis];
                force[b + axis] -= 2 * pair * gap[axis];
            }
        }
    }
    return energy;
}

/* The batched form gives the energy and the forces from one pass over the pairs. */
static void boltzmann(size_t count, const double *points, double *log_densities, double *gradients,
                      void *user) {
    (void)user;
    for (size_t n = 0; n < count; n++) {
        double force[DIM];
        log_densities[n] = -potential(points + n * DIM, force) / TEMPERATURE;
        for (int i = 0; gradients && i < DIM; i++)
            gradients[n * DIM + i] = force[i] / TEMPERATURE;
    }
}

/* The coordinates are a chain's last columns. */
static bool add_virials(const double *draw, size_t chains, size_t columns, void *user) {
    double *temperatures = user, force[DIM];
    for (size_t chain = 0; chain < chains; chain++) {
        const double *r = draw + (chain + 1) * columns - DIM;
        potential(r, force);
        for (int i = 0; i < DIM; i++)
            temperatures[chain] -= r[i] * force[i] / (DIM * DRAWS);
    }
    return true;
}

int main(void) {
    double temperatures[CHAINS] = {0};
    metro_error error;
    metro_callbacks model = {
        .dim = DIM, .batch = boltzmann, .batch_has_gradient = true, .thread_safe = true};
    metro_options options = {.sampler = METRO_SAMPLER_MALA,
                             .step = MOBILITY,
                             .chains = CHAINS,
                             .warmup = 500,
                             .draws = DRAWS,
                             .thin = 5,
                             .seed = 1,
                             .discard_draws = true,
                             .on_draw = add_virials,
                             .user = temperatures};
    metro_target *target = metro_target_from_callbacks(&model, &error);
    metro_run *run = target ? metro_sample(target, &options, &error) : NULL;

    double mean = 0, variance = 0;
    for (int chain = 0; chain < CHAINS; chain++)
        mean += temperatures[chain] / CHAINS;
    for (int chain = 0; chain < CHAINS; chain++)
        variance += pow(temperatures[chain] - mean, 2) / (CHAINS * (CHAINS - 1));
    if (run)
        printf("acceptance %.2f, temperature %.4f +- %.4f, exactly %g\n",
               metro_run_result(run)->acceptance, mean, sqrt(variance), TEMPERATURE);
    else
        puts(error.message);
    bool right = run && fabs(mean - TEMPERATURE) < 5 * sqrt(variance);
    metro_run_free(run);
    metro_target_free(target);
    return !right;
}
