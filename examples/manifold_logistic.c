/* Bayesian logistic regression by manifold MALA, on simulated data. The metric is the Fisher
 * information plus the prior's precision. The means are checked by quadrature. */
#include <math.h>
#include <stdio.h>

#include <metrolane.h>

enum { ROWS = 100, DIM = 3 };
static const double PRIOR_PRECISION = 0.01, TRUTH[DIM] = {-0.5, 1.5, -1};

typedef struct table {
    double x[ROWS][DIM];
    bool y[ROWS];
} table;

static double probability(const double *x, const double *beta) {
    return 1 / (1 + exp(-(x[0] * beta[0] + x[1] * beta[1] + x[2] * beta[2])));
}

/* Multiples of irrational numbers, modulo 1, stand in for uniform draws. */
static void simulate(table *data) {
    for (int n = 0; n < ROWS; n++) {
        double *x = data->x[n];
        x[0] = 1;
        x[1] = 4 * fmod(n * sqrt(2), 1) - 2;
        x[2] = x[1] / 2 + 2 * fmod(n * sqrt(3), 1) - 1;
        data->y[n] = fmod(n * sqrt(5), 1) < probability(x, TRUTH);
    }
}

static double log_posterior(const double *beta, void *user) {
    const table *data = user;
    double sum = 0;
    for (int i = 0; i < DIM; i++)
        sum -= PRIOR_PRECISION * beta[i] * beta[i] / 2;
    for (int n = 0; n < ROWS; n++) {
        double p = probability(data->x[n], beta);
        sum += data->y[n] ? log(p) : log1p(-p);
    }
    return sum;
}

static void score(const double *beta, double *gradient, void *user) {
    const table *data = user;
    for (int i = 0; i < DIM; i++)
        gradient[i] = -PRIOR_PRECISION * beta[i];
    for (int n = 0; n < ROWS; n++) {
        double residual = data->y[n] - probability(data->x[n], beta);
        for (int i = 0; i < DIM; i++)
            gradient[i] += residual * data->x[n][i];
    }
}

/* G = X' diag(p (1 - p)) X + the prior's precision. */
static void information(const double *beta, double *metric, void *user) {
    const table *data = user;
    for (int i = 0; i < DIM; i++)
        metric[i * DIM + i] = PRIOR_PRECISION;
    for (int n = 0; n < ROWS; n++) {
        const double *x = data->x[n];
        double p = probability(x, beta);
        for (int ij = 0; ij < DIM * DIM; ij++)
            metric[ij] += p * (1 - p) * x[ij / DIM] * x[ij % DIM];
    }
}

/* Optional: without it the library takes differences of the metric. */
static void information_derivatives(const double *beta, double *derivatives, void *user) {
    const table *data = user;
    for (int n = 0; n < ROWS; n++) {
        const double *x = data->x[n];
        double p = probability(x, beta), weight = p * (1 - p) * (1 - 2 * p);
        for (int kij = 0; kij < DIM * DIM * DIM; kij++)
            derivatives[kij] += weight * x[kij / (DIM * DIM)] * x[kij / DIM % DIM] * x[kij % DIM];
    }
}

/* The midpoint rule on a cube around the truth, far wider than the posterior. */
static void integrate_means(table *data, double *means) {
    enum { POINTS = 32 };
    double total = 0;
    for (int cell = 0; cell < POINTS * POINTS * POINTS; cell++) {
        double beta[DIM];
        for (int i = 0, rest = cell; i < DIM; i++, rest /= POINTS)
            beta[i] = TRUTH[i] + 6 * ((rest % POINTS + 0.5) / POINTS - 0.5);
        double weight = exp(log_posterior(beta, data));
        total += weight;
        for (int i = 0; weight > 0 && i < DIM; i++)
            means[i] += weight / total * (beta[i] - means[i]);
    }
}

int main(void) {
    table data;
    double means[DIM] = {0};
    simulate(&data);
    integrate_means(&data, means);

    metro_error error;
    metro_callbacks model = {.dim = DIM,
                             .names = (const char *[]){"intercept", "slope.1", "slope.2"},
                             .log_density = log_posterior,
                             .gradient = score,
                             .metric = information,
                             .metric_derivatives = information_derivatives,
                             .user = &data};
    metro_options options = {.sampler = METRO_SAMPLER_MMALA, .step = 0.5, .ess = 4000, .seed = 1};
    metro_target *target = metro_target_from_callbacks(&model, &error);
    metro_run *run = target ? metro_sample(target, &options, &error) : NULL;
    puts(run ? metro_run_result(run)->verdict : error.message);

    bool right = run && metro_run_result(run)->outcome == METRO_CONVERGED;
    for (size_t i = 0; right && i < DIM; i++) {
        const metro_statistics *beta = metro_summary_row(metro_run_summary(run), 1 + i);
        printf("%-9s %6.3f +- %.3f, by quadrature %6.3f\n", beta->name, beta->mean, beta->mcse,
               means[i]);
        right = fabs(beta->mean - means[i]) < 5 * beta->mcse;
    }
    metro_run_free(run);
    metro_target_free(target);
    return !right;
}
