/* The Ising model on a 4 x 4 torus. The state is opaque to the library, which sees only the energy
 * and the magnetisation. Their means are checked against a sum over all 65,536 states. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include <metrolane.h>

enum { SIDE = 4, SITES = SIDE * SIDE, OBSERVABLES = 2 };

/* The state carries its totals, so a flip looks at only four neighbours. */
typedef struct lattice {
    int energy, magnetisation;
    signed char spins[SITES];
} lattice;

static void flip(lattice *state, int site) {
    int row = site / SIDE, column = site % SIDE;
    const signed char *s = state->spins;
    int field = s[(row + 1) % SIDE * SIDE + column] + s[(row + SIDE - 1) % SIDE * SIDE + column] +
                s[row * SIDE + (column + 1) % SIDE] + s[row * SIDE + (column + SIDE - 1) % SIDE];
    state->energy += 2 * s[site] * field;
    state->magnetisation -= 2 * s[site];
    state->spins[site] = (signed char)-s[site];
}

/* The spins that are down are the set bits of `pattern`. */
static lattice lattice_of(size_t pattern) {
    lattice state = {.energy = -2 * SITES, .magnetisation = SITES};
    for (int site = 0; site < SITES; site++)
        state.spins[site] = 1;
    for (int site = 0; site < SITES; site++) {
        if (pattern >> site & 1)
            flip(&state, site);
    }
    return state;
}

static void start(void *state, metro_random *random, void *user) {
    (void)user;
    *(lattice *)state = lattice_of(metro_random_index(random, 1 << SITES));
}

static void flip_one(void *state, metro_random *random, void *user) {
    (void)user;
    flip(state, (int)metro_random_index(random, SITES));
}

static double log_weight(const void *state, void *beta) {
    return -*(double *)beta * ((const lattice *)state)->energy;
}

static void observe(const void *state, double *per_site, void *user) {
    (void)user;
    const lattice *spins = state;
    per_site[0] = (double)spins->energy / SITES;
    per_site[1] = (double)abs(spins->magnetisation) / SITES;
}

static double exact_mean(size_t observable, double beta) {
    double total = 0, sum = 0, values[OBSERVABLES];
    for (size_t pattern = 0; pattern < 1 << SITES; pattern++) {
        lattice state = lattice_of(pattern);
        double weight = exp(log_weight(&state, &beta));
        observe(&state, values, NULL);
        total += weight;
        sum += weight * values[observable];
    }
    return sum / total;
}

int main(void) {
    double beta = 0.35;
    metro_error error;
    metro_callbacks model = {
        .dim = OBSERVABLES,
        .names = (const char *[]){"energy", "abs_magnetisation"},
        .opaque = {sizeof(lattice), start, log_weight, observe},
        .proposals = &(metro_proposal){.kind = METRO_PROPOSAL_SYMMETRIC, .draw = flip_one},
        .proposal_count = 1,
        .thread_safe = true,
        .user = &beta};
    metro_options options = {.ess = 10000, .seed = 1};
    metro_target *target = metro_target_from_callbacks(&model, &error);
    metro_run *run = target ? metro_sample(target, &options, &error) : NULL;
    puts(run ? metro_run_result(run)->verdict : error.message);

    bool right = run && metro_run_result(run)->outcome == METRO_CONVERGED;
    for (size_t i = 0; right && i < OBSERVABLES; i++) {
        const metro_statistics *row = metro_summary_row(metro_run_summary(run), 1 + i);
        double exact = exact_mean(i, beta);
        printf("%-18s %7.4f +- %.4f, exactly %7.4f\n", row->name, row->mean, row->mcse, exact);
        right = fabs(row->mean - exact) < 5 * row->mcse;
    }
    metro_run_free(run);
    metro_target_free(target);
    return !right;
}
