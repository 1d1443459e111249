/* Metropolis-Hastings on a positive variable, with a proposal that multiplies it by a log-normal
 * factor. That is not symmetric, so the sampler needs its density. The target is Gamma(3, 1). */
#include <math.h>
#include <stdio.h>

#include <metrolane.h>

static const double SHAPE = 3, SPREAD = 1.2;

static double log_gamma_density(const double *x, void *user) {
    (void)user;
    return (SHAPE - 1) * log(x[0]) - x[0];
}

static void multiply(void *state, metro_random *random, void *user) {
    (void)user;
    *(double *)state *= exp(SPREAD * metro_random_normal(random));
}

static double log_proposal_density(const void *from, const void *to, void *user) {
    (void)user;
    double x = *(const double *)from, y = *(const double *)to;
    return -log(y) - pow(log(y / x) / SPREAD, 2) / 2;
}

int main(void) {
    metro_error error;
    metro_proposal proposal = {.draw = multiply, .log_density = log_proposal_density};
    metro_callbacks model = {.dim = 1,
                             .lower = (double[]){0},
                             .log_density = log_gamma_density,
                             .proposals = &proposal,
                             .proposal_count = 1};
    metro_options options = {.sampler = METRO_SAMPLER_MH, .ess = 10000, .seed = 1};
    metro_target *target = metro_target_from_callbacks(&model, &error);
    metro_run *run = target ? metro_sample(target, &options, &error) : NULL;
    puts(run ? metro_run_result(run)->verdict : error.message);

    bool right = run && metro_run_result(run)->outcome == METRO_CONVERGED;
    if (right) {
        const metro_statistics *x = metro_summary_row(metro_run_summary(run), 1); /* 0 is lp__. */
        printf("mean %.3f +- %.3f, exactly %g\n", x->mean, x->mcse, SHAPE);
        right = fabs(x->mean - SHAPE) < 5 * x->mcse;
    }
    metro_run_free(run);
    metro_target_free(target);
    return !right;
}
