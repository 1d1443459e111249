/* A kernel is an algorithm, and a move is a kernel with its settings. To add a kernel, write a file
 * that defines NAME_kernel, and give it a row in KERNELS. CONTRIBUTING.md has an example. */
#ifndef METRO_KERNELS_KERNEL_H
#define METRO_KERNELS_KERNEL_H

#include "kernels/group.h"

/* Each test that a move makes in an iteration has a slot, which holds its step. */
typedef struct move {
    const struct kernel *kernel;
    void *state; /* Private to the kernel; or NULL. */
    metro_move given;
    metro_move settings; /* Defaults are filled in, but a step of 0 is to be tuned. */
    size_t first_slot, first_memory;
    double length;  /* The mean steps in a trajectory; 1 for a kernel that has none. */
    double overrun; /* The evaluations that it has been taking, over those that `needs` foresaw. */
    bool tunes_length;
    bool may_tighten; /* Whether warm-up may raise `settings.accept`. */
    struct move_needs {
        size_t slots;
        size_t memory;          /* In lanes, for each group. */
        double evaluations;     /* Of the target, in an iteration, for each unit of `length`. */
        double operations;      /* Roughly, for each lane, besides those... */
        double operations_each; /* ...and with each of them. */
    } needs;
} move;

typedef struct kernel {
    const char *name;
    bool needs_gradient, preconditioned;
    bool unadjusted;   /* It has no accept test, so its step cannot be tuned. */
    bool can_diverge;  /* It counts divergences. */
    bool has_energy;   /* It records the `energy`. */
    bool can_probe;    /* Its `length` varies and can be tuned, and it can refine its steps. */
    bool uses_archive; /* See archive.h. */
    double accept;     /* The default aim of tuning. */
    size_t leapfrog;   /* The default, or 0 if it takes no leapfrog steps. */

    /* Where tuning starts: a good step for a standard normal. NULL if the kernel has no step. */
    double (*usual_step)(size_t dim);
    int step_power; /* A step is a length to this power. */

    /* Optional. Refuses what the kernel cannot do, and corrects `needs`, which arrives as one slot,
     * no memory, one evaluation and the work of a random walk. */
    metro_status (*plan)(move *self, const metro_target *target, metro_error *error);

    /* Optional. Checks that the chains can leave their starting points. */
    metro_status (*start)(group *chains, const move *self);

    metro_status (*advance)(group *chains, const move *self);

    /* Optional. Takes the move's memory through a checkpoint, if it is more than plain numbers. */
    void (*serialise)(serialiser *c, group *chains, const move *self);

    /* For a kernel whose move has a `state`, which starts as zeros. */
    size_t state_size;
    void (*serialise_state)(serialiser *c, void *state);
} kernel;

/* That of its first slot. */
static inline transition *record_of_move(const group *chains, const move *self) {
    return &chains->latest[self->first_slot];
}

/* Some moves that follow one another. */
typedef struct move_range {
    const move *first, *end;
} move_range;

/* Those that have a weight. Any others lie before or after them. */
static inline move_range moves_in_use(const move *moves, size_t count) {
    move_range used = {moves, moves + count};
    while (used.first->settings.weight == 0)
        used.first++;
    while (used.end[-1].settings.weight == 0)
        used.end--;
    return used;
}

static inline bool move_is_tuned(const move *self) {
    return self->kernel->usual_step && self->settings.step == 0;
}

/* MAMS with its length and its aim left to warm-up, which may then add side moves. */
static inline bool move_is_open(const move *self) {
    return self->tunes_length && self->may_tighten;
}

/* Row n is metro_sampler n, which run folders record, so a new row goes last. */
/* clang-format off */
#define KERNELS(X) \
    X(metropolis) \
    X(componentwise) \
    X(mh) \
    X(ula) \
    X(mala) \
    X(mmala) \
    X(smmala) \
    X(hmc) \
    X(nuts) \
    X(mams) \
    X(de) \
    X(blend) \
    /* The end. */
/* clang-format on */

#define DECLARE_KERNEL(name) extern const kernel name##_kernel;
KERNELS(DECLARE_KERNEL)
DECLARE_KERNEL(fixed) /* For a model with no parameters. Nobody can ask for it. */

/* NULL for METRO_SAMPLER_AUTO, and past the last sampler. */
const kernel *kernel_of(metro_sampler sampler);

/* Noise of the given shape: N(0, 1), or uniform on (-1, 1). */
void walk_noise(group *chains, metro_walk walk, size_t count, lanes *noise);

/* Sets `next.x` to x + delta R z, for such noise z. */
void walk_propose(group *chains, metro_walk walk, const lanes *delta);

/* Roberts, Gelman and Gilks (1997): delta = 2.38 / sqrt(d). */
double walk_usual_step(size_t dim);

/* Sets `next.x` by the mixture of the group's archive, and returns the log Hastings ratio. `luck`
 * is uniform, and unused if the draw is independent. `normals` has room for mixture_normals. */
lanes propose_by_mixture(group *chains, bool independent, double luck, lanes *normals);

/* spread = sqrt(2 tau). */
void langevin_spread(const group *chains, const lanes *tau, lanes *spread);

/* Sets `next` to y = x + tau A grad + sqrt(2 tau A) xi and evaluates it. Leaves xi in `noise`, and
 * sets `spread`. */
metro_status langevin_propose(group *chains, const lanes *tau, lanes *spread);

/* Roberts and Rosenthal (1998): 2 tau = 1.65^2 d^(-1/3). */
double langevin_usual_step(size_t dim);

/* Beskos et al. (2013) give the power: eps = 1.5 d^(-1/4). */
double leapfrog_usual_step(size_t dim);

#endif
