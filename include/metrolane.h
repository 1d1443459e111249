/* metrolane: Markov chain Monte Carlo with chains in lock step across SIMD lanes.
 *
 * Conventions
 * - A function that makes an object returns it, or NULL on failure; the others return a status.
 *   On failure `error`, which may be NULL, holds the status and a message for the user.
 * - Each `metro_x_free` accepts NULL. A pointer from an accessor lives as long as its owner.
 * - NULL for any other argument that is needed gives METRO_ERROR_USAGE; or, where there is no
 *   `error`, an empty result. The `metro_random_` functions do not check.
 * - In a struct that the caller fills in, zero or NULL means "absent" or "the default".
 * - The library never prints, exits or aborts. Threads may share an object that they only read.
 *
 * A complete program:
 *
 *     static double log_density(const double *x, void *user) { return -x[0] * x[0] / 2; }
 *
 *     int main(void) {
 *         metro_error error;
 *         metro_callbacks model = {.dim = 1, .log_density = log_density};
 *         metro_target *target = metro_target_from_callbacks(&model, &error);
 *         metro_run *run = target ? metro_sample(target, NULL, &error) : NULL;
 *         puts(run ? metro_run_result(run)->verdict : error.message);
 *         metro_run_free(run);
 *         metro_target_free(target);
 *     }
 */
#ifndef METROLANE_H
#define METROLANE_H

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* ---- Errors ---------------------------------------------------------------------------------- */

typedef enum metro_status {
    METRO_OK = 0,
    METRO_ERROR_USAGE,    /* An argument or option that makes no sense. */
    METRO_ERROR_MODEL,    /* A fault in the model, found when compiling or running it. */
    METRO_ERROR_DATA,     /* Data that are malformed or do not fit the model. */
    METRO_ERROR_FILE,     /* A file that cannot be read or written. */
    METRO_ERROR_COMPILER, /* The C compiler is missing or failed. */
    METRO_ERROR_SAMPLING, /* No valid starting point, or a chain that exploded. */
    METRO_ERROR_MEMORY
} metro_status;

typedef struct metro_error {
    metro_status status;
    char message[4096]; /* One or more lines, with no final newline. */
} metro_error;

/* ---- Data: named arrays of numbers ----------------------------------------------------------- */

typedef struct metro_data metro_data;

metro_data *metro_data_new(metro_error *error);
void metro_data_free(metro_data *data);

/* Adds a copy of an array whose last index runs fastest. A scalar has rank 0. */
metro_status metro_data_set(metro_data *data, const char *name, const double *values, int rank,
                            const size_t *shape, metro_error *error);

/* Numbers as they lie in memory, described as NumPy describes them. */
typedef struct metro_view {
    const void *start; /* The first element. It need not be aligned. */
    const char *type;  /* Such as "<f8", ">i4" or "|b1": a float, an integer or a truth value. */
    int rank;
    const size_t *shape;
    const ptrdiff_t *strides; /* In bytes. Default: no gaps, and the last index runs fastest. */
    bool lasts;               /* It outlasts the metro_data unchanged, which may spare a copy. */
} metro_view;

/* As metro_data_set, for any type and layout. */
metro_status metro_data_set_view(metro_data *data, const char *name, const metro_view *view,
                                 metro_error *error);

/* A column of a table. It holds numbers, among which NaN is a missing value; or, if there are
 * `labels`, text: each value then counts from 0 into the labels, and is negative if missing. */
typedef struct metro_column {
    const char *name;
    metro_view values;         /* Of rank 1. */
    const char *const *labels; /* In UTF-8. */
    size_t label_count;
    bool keep_order; /* The labels are the levels, used or not. Default: those in use, sorted. */
} metro_column;

/* Adds a copy of a table, whose columns fill a model's data as those of a CSV file do. A fault in a
 * column counts only if the model uses it. `name` stands for the table in messages. */
metro_status metro_data_add_table(metro_data *data, const char *name, const metro_column *columns,
                                  size_t count, metro_error *error);

/* Adds one variable from all the columns but the first `index_count`, which name its rows, as the
 * index of a pandas Series does. */
metro_status metro_data_set_indexed(metro_data *data, const char *name, const metro_column *columns,
                                    size_t count, size_t index_count, metro_error *error);

/* Says of a column of the latest table, counted from 0, that nobody chose the order of its labels.
 * They keep it, but a model that depends on it is refused. */
metro_status metro_data_mark_unordered(metro_data *data, size_t column, metro_error *error);

/* Fills a variable from named columns: a matrix from several, or a vector from one. A name may have
 * the wildcards * and ?, and "1" is a column of ones. */
metro_status metro_data_use_columns(metro_data *data, const char *variable,
                                    const char *const *columns, size_t count, metro_error *error);

/* Has a column coded 1..J, with each distinct value a level, even if it holds numbers. Say so
 * before its file is read, to have levels such as 1.1 and 1.10 told apart. */
metro_status metro_data_use_as_factor(metro_data *data, const char *column, metro_error *error);

/* As that, with these levels in this order. Any other value is a fault, unless the last level is
 * "...", which stands for the rest. A word such as NA is a level if it is listed. */
metro_status metro_data_use_levels(metro_data *data, const char *column, const char *const *levels,
                                   size_t count, metro_error *error);

/* Has a column label the dimension that its table's rows fill. A run then saves it. */
metro_status metro_data_use_as_labels(metro_data *data, const char *column, metro_error *error);

/* Has each row of every table read as an observation, even one that holds the others' total. */
metro_status metro_data_use_every_row(metro_data *data, metro_error *error);

/* Sets a variable to a number or an array written in JSON, in place of any value that it has. */
metro_status metro_data_assign(metro_data *data, const char *name, const char *json,
                               metro_error *error);

/* Stands for a value that is no array of numbers. `why` is the error if a model uses it. */
metro_status metro_data_set_unusable(metro_data *data, const char *name, const char *why,
                                     metro_error *error);

/* Adds the variables of a Stan JSON file, or the columns of a CSV or TSV file. */
metro_status metro_data_read(metro_data *data, const char *path, metro_error *error);

/* Adds one variable: the array in a .npy or JSON file, or all the columns of a CSV file. */
metro_status metro_data_read_array(metro_data *data, const char *name, const char *path,
                                   metro_error *error);

typedef struct metro_array {
    const double *values; /* The last index runs fastest. Integers are whole doubles. */
    size_t count;
    int rank;
    const size_t *shape;
} metro_array;

/* A view of one variable or column of numbers, which lasts until `data` is changed or freed. */
metro_status metro_data_get(const metro_data *data, const char *name, metro_array *array,
                            metro_error *error);

/* ---- Callbacks: a target written in C -------------------------------------------------------- */

/* One chain's random numbers. A callback that uses no others is repeatable from the run's seed. */
typedef struct metro_random metro_random;

double metro_random_uniform(metro_random *random);             /* In (0, 1). */
double metro_random_normal(metro_random *random);              /* N(0, 1). */
size_t metro_random_index(metro_random *random, size_t count); /* In 0 .. count - 1. */

/* Whether the callback that is running was given a tentative point: one that warm-up tries for
 * other modes or tails, and may be absurdly far out. There a callback should print nothing and give
 * NaN for what it cannot compute, and METRO_ERROR_MODEL from `fault` only rejects the point. */
bool metro_point_is_tentative(void);

typedef enum metro_proposal_kind {
    METRO_PROPOSAL_GENERAL,    /* Needs `log_density`. */
    METRO_PROPOSAL_SYMMETRIC,  /* J(y|x) = J(x|y), so `log_density` is not used. */
    METRO_PROPOSAL_INDEPENDENT /* J(y|x) = J(y). Needs `log_density`, whose `from` is NULL. */
} metro_proposal_kind;

/* A Metropolis-Hastings proposal J. A state is `dim` doubles, or the bytes of an opaque state. */
typedef struct metro_proposal {
    metro_proposal_kind kind;
    /* `state` holds x on entry, and must hold a draw y from J(.|x) on return. */
    void (*draw)(void *state, metro_random *random, void *user);
    /* log J(to|from), up to a constant that depends on neither. */
    double (*log_density)(const void *from, const void *to, void *user);
} metro_proposal;

/* Coordinates that the component-wise sampler moves together. */
typedef struct metro_block {
    const size_t *indexes;
    size_t count;
} metro_block;

/* A state that is no real vector, such as spins or a permutation. The library only copies it. */
typedef struct metro_opaque {
    size_t size; /* In bytes. States are aligned as malloc aligns. */
    void (*start)(void *state, metro_random *random, void *user);
    double (*log_density)(const void *state, void *user);
    /* The `dim` numbers that a run saves and judges. */
    void (*observe)(const void *state, double *observables, void *user);
} metro_opaque;

/* Give `dim` and one of `log_density`, `batch` and `opaque`; all else is optional. Every callback
 * works on the user's own scale, and the library transforms bounded variables behind it. A log
 * density may omit a constant. Minus infinity or NaN rejects the point. */
typedef struct metro_callbacks {
    size_t dim;
    const char *const *names;    /* Default: x.1, x.2, ... */
    const double *lower, *upper; /* Open bounds; -INFINITY or INFINITY where there is none. */

    double (*log_density)(const double *x, void *user);
    /* Of the log density. Checked against finite differences when a run that needs it starts. */
    void (*gradient)(const double *x, double *gradient, void *user);

    /* Both of those, for `count` points laid end to end. `gradients` is laid out as `points` is,
     * and is NULL when none is needed, as it always is without `batch_has_gradient`. */
    void (*batch)(size_t count, const double *points, double *log_densities, double *gradients,
                  void *user);
    bool batch_has_gradient;

    /* For the component-wise sampler. Blocks may overlap, and must cover every coordinate; the
     * default is one block for each. `change` gives log f(y) - log f(x), where y is x with
     * values[i] at block->indexes[i], so that a sweep over a sparse model costs O(dim). */
    const metro_block *blocks;
    size_t block_count;
    double (*change)(const double *x, const metro_block *block, const double *values, void *user);

    /* For manifold MALA: the symmetric positive definite G(x), dim x dim, and dG/dx_k for each k in
     * turn, dim x dim x dim. Both arrive zeroed. The defaults are the SoftAbs of the Hessian, and
     * finite differences of G. */
    void (*metric)(const double *x, double *metric, void *user);
    void (*metric_derivatives)(const double *x, double *derivatives, void *user);

    /* For the sampler `mh`, which is the only one that moves an opaque state. */
    const metro_proposal *proposals;
    size_t proposal_count;
    metro_opaque opaque;

    /* Asked after the other callbacks have run. Any status but METRO_OK ends the run with that
     * error, and what they returned is not used; but see metro_point_is_tentative. `error` is never
     * NULL. */
    metro_status (*fault)(void *user, metro_error *error);

    bool thread_safe; /* Unless set, callbacks run only on the thread that called the library. */
    void *user;
    void (*release)(void *user); /* Called once, when the target is freed or cannot be made. */
} metro_callbacks;

/* ---- Models: compiled once, fitted to any data ----------------------------------------------- */

typedef struct metro_model metro_model;

/* From now on, a build on the calling thread ends its compilers and fails once `*interrupt` is set
 * or `max_time` seconds are over. NULL and 0 lift that. A run has its own two, in its options. */
void metro_set_build_cutoff(const volatile sig_atomic_t *interrupt, double max_time);

/* Compiles a Stan program, or loads its cached build. `name` stands for the source in messages. */
metro_model *metro_model_from_stan(const char *source, const char *name, metro_error *error);
metro_model *metro_model_from_stan_file(const char *path, metro_error *error);

typedef struct metro_bound {
    const char *name;
    double lower, upper; /* -INFINITY or INFINITY where there is none. */
} metro_bound;

/* Compiles a density such as "exp(-x^2/2)", or its log. The free names are the variables. */
metro_model *metro_model_from_formula(const char *formula, bool is_log, const metro_bound *bounds,
                                      size_t bound_count, metro_error *error);

/* Compiles a C file that includes <metrolane.h> and defines `metro_define_target`. Besides the C
 * library it may call `metro_data_get`, `metro_point_is_tentative` and the `metro_random_`
 * functions. */
metro_model *metro_model_from_c_file(const char *path, metro_error *error);

/* Defined by such a file, not by the library. Fills in `callbacks`, which arrives zeroed; what it
 * points to must outlast the call. `data` lasts only for the call. `error` is never NULL. Each
 * target has its own copy of the file's static variables. */
metro_status metro_define_target(const metro_data *data, metro_callbacks *callbacks,
                                 metro_error *error);

/* What a Stan model's print statements write goes to `print`, as whole lines, from one thread at a
 * time. Set it before making targets. With none it is dropped. */
void metro_model_set_printer(metro_model *model, void (*print)(const char *lines, void *user),
                             void *user);

/* Lists in one message every error and unsupported feature of a Stan program and, unless `data` is
 * NULL, every fault in the data. */
metro_status metro_check_stan_file(const char *path, const metro_data *data, metro_error *error);

void metro_model_free(metro_model *model);

/* ---- Targets: what is sampled ---------------------------------------------------------------- */

typedef struct metro_target metro_target;

/* Joins a model to its data, which may be NULL if it needs none. The target keeps what it needs of
 * both, so they may be freed at once. `seed` drives the random numbers of transformed data. */
metro_target *metro_target_from_model(const metro_model *model, const metro_data *data,
                                      uint64_t seed, metro_error *error);

/* The same, but it gives up with an error in a loop of the model that is still going on when
 * `*interrupt` is set or `max_time` seconds are over. They may be NULL and 0. */
metro_target *metro_target_from_model_until(const metro_model *model, const metro_data *data,
                                            uint64_t seed, const volatile sig_atomic_t *interrupt,
                                            double max_time, metro_error *error);

/* Copies the struct and the arrays that it points to, but not what `user` points to. */
metro_target *metro_target_from_callbacks(const metro_callbacks *callbacks, metro_error *error);

/* Gives `batch` the points of up to 1024 chains in each call, where it would get up to 8, and
 * always on the calling thread. No draw changes. It has no effect with proposals, `change` or
 * `metric`. */
void metro_target_batch_all_chains(metro_target *target);

void metro_target_free(metro_target *target);

/* The number of unconstrained coordinates. */
size_t metro_target_dim(const metro_target *target);

/* The log density, Jacobian included, at `count` unconstrained points laid end to end. `gradients`
 * is laid out as `points` is, and may be NULL. A point that the model rejects gives minus infinity.
 */
metro_status metro_target_log_density(const metro_target *target, size_t count,
                                      const double *points, double *log_densities,
                                      double *gradients, metro_error *error);

/* ---- What a target made of its data ---------------------------------------------------------- */

/* Lines that say what was inferred, coded or passed over, with no final newline; or "". */
const char *metro_target_data_notes(const metro_target *target);

/* What the indexes of variables stand for: the levels of text, or the columns of a matrix. NULL
 * stands for none, and every function here accepts it. */
typedef struct metro_levels metro_levels;

const metro_levels *metro_target_levels(const metro_target *target);

/* Reads those of a run folder. A run with none gives an empty set. */
metro_levels *metro_levels_of_folder(const char *path, metro_error *error);
void metro_levels_free(metro_levels *levels);

typedef struct metro_labels {
    const char *source;    /* The data variable that they come from. */
    const char *const *at; /* at[0] is the label of index 1. */
    size_t count;
} metro_labels;

/* The labels along a dimension of a variable, counted from 0; or NULL. Dimension -1 gives the
 * levels that a data variable was coded with. */
const metro_labels *metro_levels_find(const metro_levels *levels, const char *variable,
                                      int dimension);

/* For a column such as "alpha.2" or "alpha[2]" writes "Boston", and for "b.2.1" perhaps
 * "Boston, age", cut to fit `size` at a whole character. False, with "", if it has no label. */
bool metro_levels_label(const metro_levels *levels, const char *column, char *label, size_t size);

/* ---- Several processes ----------------------------------------------------------------------- */

/* Processes that can exchange bytes. <metrolane_mpi.h> fills this in for an MPI communicator. Each
 * `send` meets one `receive` of the same size, in order, and may wait for it. */
typedef struct metro_ranks {
    int rank, count;
    void (*send)(int to, const void *bytes, size_t size, void *user);
    void (*receive)(int from, void *bytes, size_t size, void *user);
    void *user;
} metro_ranks;

/* Every rank calls this with its own copy of one target; or, if it could not make that, with NULL
 * and the reason in `error`. If one fails, all do, with one message. On rank 0 it returns at once,
 * and from then on the target, which serves one thread at a time, shares its evaluations among all
 * the ranks. That changes no draw. On the others it returns when rank 0 has freed its target. */
metro_status metro_target_share(metro_target *target, const metro_ranks *ranks, metro_error *error);

/* Every rank calls this, and gets the best instruction set that they all have. On unlike machines,
 * set METROLANE_SIMD to that before making a model or a target. NULL if that variable is set to
 * nonsense. */
const char *metro_common_simd(const metro_ranks *ranks);

/* ---- Options --------------------------------------------------------------------------------- */

typedef enum metro_sampler {
    METRO_SAMPLER_AUTO, /* MAMS, or NUTS in one dimension; but MALA in `moves`, or with a `step` or
                           no warm-up. Without a gradient, `mh` if there are proposals, or else
                           `blend`; but Metropolis in those same cases, or with `accept` or `walk`.
                         */
    METRO_SAMPLER_METROPOLIS,    /* A random walk in all coordinates at once. */
    METRO_SAMPLER_COMPONENTWISE, /* A random walk in each coordinate or block in turn. */
    METRO_SAMPLER_MH,            /* The target's own proposals. */
    METRO_SAMPLER_ULA,           /* Langevin with no accept test: approximate. Needs `step`. */
    METRO_SAMPLER_MALA,
    METRO_SAMPLER_MMALA,  /* Manifold MALA, with the drift of Xifara et al. (2014). */
    METRO_SAMPLER_SMMALA, /* Simplified manifold MALA. */
    METRO_SAMPLER_HMC,
    METRO_SAMPLER_NUTS,
    METRO_SAMPLER_MAMS, /* Microcanonical trajectories. Warm-up finds their length, unless
                           `leapfrog` gives it. */
    METRO_SAMPLER_DE,   /* Differential evolution, with differences of points from warm-up. */
    METRO_SAMPLER_BLEND /* That, a random walk and an independence proposal fitted in warm-up. */
} metro_sampler;

/* As the command line spells it, such as "mala"; NULL past the last sampler. */
const char *metro_sampler_name(metro_sampler sampler);

/* The shape of a random walk's proposal: N(x, delta^2), or uniform on (x - delta, x + delta). */
typedef enum metro_walk { METRO_WALK_NORMAL, METRO_WALK_UNIFORM } metro_walk;

/* The form of the matrix A, which warm-up fits to the target's covariance unless it is given. */
typedef enum metro_precondition {
    METRO_PRECONDITION_AUTO, /* By dimension; none if `step` is fixed. */
    METRO_PRECONDITION_NONE,
    METRO_PRECONDITION_DIAG,
    METRO_PRECONDITION_LOWRANK,
    METRO_PRECONDITION_DENSE
} metro_precondition;

typedef enum metro_init { METRO_INIT_RANDOM, METRO_INIT_MODE } metro_init;

/* One kernel of a cycle or a mixture. Fields mean what they do in metro_options. */
typedef struct metro_move {
    metro_sampler sampler;
    double step, accept;
    size_t leapfrog;
    metro_walk walk;
    size_t proposal; /* For `mh`: an index into the target's proposals. */
    double weight;   /* In a mixture: its relative probability. Default 1. */
} metro_move;

typedef enum metro_phase { METRO_PHASE_WARMUP, METRO_PHASE_SAMPLING, METRO_PHASE_DONE } metro_phase;

typedef struct metro_progress {
    metro_phase phase;
    uint64_t iterations; /* Per chain, warm-up included. */
    size_t draws;        /* Kept so far, per chain. */
    double ess;          /* The least at the latest check; NaN before the first. */
    double fraction;     /* An estimate of how much of this phase is done, from 0 to 1. */
    double likely_ess;   /* What the warm-up's correlation time foretells of these draws. */
    const char *warning; /* "", but for one early report if the draws are set to pass 1 GB. */
} metro_progress;

#define METRO_NO_WARMUP SIZE_MAX

/* A run copies all that it needs of these when it is made, except `interrupt` and `user`. */
typedef struct metro_options {
    metro_sampler sampler;
    /* Fixes the step, on the unconstrained scale. Metropolis: delta. Langevin: tau, in
     * y = x + tau A grad + sqrt(2 tau A) xi. HMC: epsilon. */
    double step;
    double accept;   /* The acceptance rate that tuning aims for. */
    size_t leapfrog; /* Steps in an HMC trajectory (10), or the most in a NUTS tree (1023). */
    metro_walk walk;

    /* In place of the five above: kernels that each iteration applies in turn or, if `mixture` is
     * set, picks one of at random. `mh` alone stands for one move for each of the proposals. */
    const metro_move *moves;
    size_t move_count;
    bool mixture;

    /* Parallel tempering, for a target with several modes. Each chain is the cold end of a ladder
     * of its own, whose rungs move as the fields above say. */
    bool temper;
    bool one_mode;   /* Sample the mode that the chains settle in, and search for no other. */
    bool as_written; /* Keep a compiled model's own coordinates, and never rescale its effects. */

    metro_precondition precondition;
    const double *matrix;    /* A itself: dim x dim, symmetric and positive definite. */
    const char *matrix_file; /* The same, as a JSON array of rows. */

    metro_init init;
    const double *start;           /* For a callback target: `dim` values on the user's scale. */
    const metro_data *init_values; /* Values for some or all parameters, on the same scale. */
    const char *init_file;         /* The same, as Stan JSON. */

    double ess;      /* Sample until each parameter has this bulk and tail ESS. Default 1000. */
    size_t draws;    /* Or keep this many for each chain, with `thin` 1 unless that is given. */
    size_t warmup;   /* Iterations, or METRO_NO_WARMUP. Default: until the chains have settled. */
    size_t thin;     /* Iterations for each kept draw. Default: chosen in warm-up. */
    size_t chains;   /* Default 8, and more for a large `ess`. */
    size_t threads;  /* The most to use. Default: one for each processor. No draw depends on it. */
    double max_time; /* Seconds after which the run stops and keeps what it has. */
    uint64_t seed;   /* Zero means a fresh seed, unless `fixed_seed` is set. */
    bool fixed_seed;

    const char *output;      /* A run folder to write as the run goes. It must be new or empty. */
    const char *output_stem; /* Or make the first of STEM-run, STEM-run-2, ... that is new. */
    /* Keeps no draws in memory, and so gives no summary and no verdict on them. Needs `draws`. */
    bool discard_draws;

    /* Both run on the thread that called the library, and interrupt the run by returning false.
     * `draw` is chains x columns. `on_progress` is called up to some twenty times a second. */
    bool (*on_draw)(const double *draw, size_t chains, size_t columns, void *user);
    bool (*on_progress)(const metro_progress *progress, void *user);
    void *user;

    /* The run stops soon after this becomes non-zero, as a signal handler may make it. */
    const volatile sig_atomic_t *interrupt;
} metro_options;

/* Sets an option from text, under its command-line name without the dashes: sampler, step, accept,
 * leapfrog, proposal, precondition, init, ess, draws, warmup, thin, chains, threads, max-time, seed
 * or output. Where `value` is a path, `options` keeps the pointer. */
metro_status metro_options_set(metro_options *options, const char *name, const char *value,
                               metro_error *error);

/* The word that `typed` most likely misspells, or NULL if none is near. */
const char *metro_nearest_word(const char *typed, const char *const *words, size_t count);

/* A seed from the system's entropy, below 2^53 so that JSON readers keep it exact. */
uint64_t metro_fresh_seed(void);

/* ---- Runs ------------------------------------------------------------------------------------ */

typedef struct metro_run metro_run;
typedef struct metro_summary metro_summary;

typedef enum metro_outcome {
    METRO_RUNNING,
    METRO_CONVERGED,
    METRO_NOT_CONVERGED, /* The draws should not be trusted yet. The verdict says why. */
    METRO_APPROXIMATE,   /* The sampler has a bias of its own. */
    METRO_INTERRUPTED
} metro_outcome;

enum { METRO_MOST_TEMPERATURES = 65 };

/* One thing that the checks of a run found. A run passes when none fails it. */
typedef struct metro_finding {
    const char *kind;    /* Such as "high_rhat". docs/diagnostics.md lists them; more may come. */
    bool fails;          /* Otherwise it is a note. */
    const char *message; /* Its line of the verdict, or of the notes. */
    size_t variable_count, value_count;
    const char *const *variables; /* The columns that it is about. */
    const double *values;         /* Their meaning goes by the kind. */
} metro_finding;

typedef struct metro_result {
    metro_outcome outcome;
    const char *verdict; /* In plain words: one or more lines, with no final newline. */
    const char *notes;   /* What else the user should know, such as restarted chains; or "". */

    const char *sampler;      /* Its name; for several moves, "cycle" or "mixture". */
    const char *precondition; /* "none", "diag", "lowrank", "dense" or "given". */
    const char *simd;         /* The instruction set. */
    const char *folder;       /* The run folder's path, or NULL. */
    uint64_t seed;
    size_t chains, thin;
    size_t draws; /* Kept, per chain. */
    size_t column_count;
    const char *const *columns; /* lp__, the sampler's own, then the target's. */

    uint64_t warmup, iterations; /* Per chain. The second includes the first. */
    double step_size;      /* As `step` means it: of the first move, or the geometric mean of its
                              blocks. NaN if it has none. */
    double acceptance;     /* Accepted over proposed, after warm-up. */
    double thermalisation; /* Iterations until the chains forgot their start; NaN if they never did.
                            */
    uint64_t density_evaluations;  /* Points evaluated, over all chains. */
    uint64_t gradient_evaluations; /* Those of them with a gradient. */
    uint64_t nan_rejections;       /* Proposals rejected because the target gave NaN. */
    uint64_t divergences;          /* HMC trajectories that blew up, after warm-up. */

    /* With `temper`; else 0, and NaN for the last two. Temperature t samples
     * reference^(1 - betas[t]) target^betas[t], and swaps with the next at swap_rates[t]. */
    size_t temperatures;
    double betas[METRO_MOST_TEMPERATURES], swap_rates[METRO_MOST_TEMPERATURES - 1];
    uint64_t round_trips; /* From the reference to the target and back, over all chains. */
    /* The log of the density's integral, with every constant of the model, and its standard error.
     * NaN until the run has ended. */
    double log_normaliser, log_normaliser_error;

    uint64_t failed_draws;  /* Over all chains, those whose generated quantities failed. */
    const char *data_notes; /* The start of `notes`: what `metro_target_data_notes` gave. */

    size_t finding_count; /* 0 until the run has ended, and for a folder that records none. */
    const metro_finding *findings;
} metro_result;

/* Checks the options, which may be NULL, and finds the starting points. The target must outlive the
 * run. */
metro_run *metro_run_new(const metro_target *target, const metro_options *options,
                         metro_error *error);
void metro_run_free(metro_run *run);

/* Advances every chain by `iterations`, or to the end if that comes first. How a run is cut into
 * steps changes no draw. After an error the draws so far remain, and the run goes no further. */
metro_status metro_run_step(metro_run *run, uint64_t iterations, metro_error *error);

/* Runs to the end. Being interrupted or not converging is an outcome, not an error. */
metro_status metro_run_finish(metro_run *run, metro_error *error);

/* metro_run_new, then metro_run_finish. */
metro_run *metro_sample(const metro_target *target, const metro_options *options,
                        metro_error *error);

/* Fills `values`, which is chains x draws x count, with the columns of these numbers. Unlike a loop
 * over metro_run_draws, it leaves little of a large file in the process's memory. */
metro_status metro_run_copy_columns(const metro_run *run, const size_t *columns, size_t count,
                                    double *values, metro_error *error);

/* The start and size of each file that the run has mapped into memory, and then NULL. To use a run
 * after one of them has been cut short raises SIGBUS. */
const void *metro_run_mapping(const metro_run *run, size_t index, size_t *size);

/* These three last until the run is next advanced or freed. */
const metro_result *metro_run_result(const metro_run *run);
const double *metro_run_draws(const metro_run *run); /* draws x chains x columns, or NULL. */
/* NULL before the end, after an error, if there are no draws, if a run was interrupted with over
 * 128 MiB of them in its folder, or if it was resumed and stopped short of its saved draws. A
 * loaded run works it out on the first call, and gives NULL if memory runs out. */
const metro_summary *metro_run_summary(const metro_run *run);

/* Sets, for each column, whether the run's Stan model declares it an int. Compiles nothing. */
metro_status metro_run_integer_columns(const metro_run *run, bool *is_integer, metro_error *error);

/* Where a chain is now, in warm-up too: one value for each column. */
metro_status metro_run_position(metro_run *run, size_t chain, double *columns, metro_error *error);

/* ---- The pointwise log likelihood ------------------------------------------------------------ */

typedef struct metro_likelihood metro_likelihood;

/* A variable of the data that a model has a density of. */
typedef struct metro_observed {
    const char *name;    /* Variables that share one density share a name, as in "x,y". */
    size_t first, count; /* Its observations, among those of all variables. */
    size_t rank;
    const size_t *shape; /* Of its rows: its own shape, less the dimensions within a row. */
    const size_t *rows;  /* Of each observation, from 0, last index fastest. They increase. */
} metro_observed;

/* Finds the observations in the run's Stan model. `target` must be made from that model; if it is
 * NULL, the run's own is used, or else the Stan in its folder. No C of a folder's is ever built.
 * METRO_ERROR_MODEL names a term whose observations cannot be told for certain. The run must
 * outlive the result. */
metro_likelihood *metro_likelihood_new(const metro_run *run, const metro_target *target,
                                       metro_error *error);
void metro_likelihood_free(metro_likelihood *likelihood);

/* The number of observations in all; and the variables in their declared order, then NULL. */
size_t metro_likelihood_size(const metro_likelihood *likelihood);
const metro_observed *metro_likelihood_variable(const metro_likelihood *likelihood, size_t index);

/* `values` gets draws x chains x observations, for the kept draws from `first_draw`. */
metro_status metro_likelihood_values(const metro_likelihood *likelihood, size_t first_draw,
                                     size_t draws, double *values, metro_error *error);

/* All of that in one call, for a model that observes one variable. Sets `observations`, and then
 * `values`, unless that is NULL. */
metro_status metro_run_log_likelihood(const metro_run *run, const metro_target *target,
                                      size_t *observations, double *values, metro_error *error);

/* ---- Saving runs, and going on with them ----------------------------------------------------- */

typedef struct metro_saving {
    /* The variables or elements to keep, as in "mu, theta, L[2,1]". Default: all. Every parameter
     * is judged all the same, and no draw depends on this. */
    const char *keep;
    const char *command; /* What repeats the run, for its folder and its report. */
} metro_saving;

/* As metro_run_new. `saving` may be NULL. */
metro_run *metro_run_new_saving(const metro_target *target, const metro_options *options,
                                const metro_saving *saving, metro_error *error);

/* Lets a run that has ended, but not by an error, go on under metro_run_step or metro_run_finish.
 * Of `more`, which may be NULL, only these count: `max_time`, `on_draw`, `on_progress`, `user` and
 * `interrupt`, which replace the run's own; and `ess` or `draws`, which count the draws so far too.
 * With neither of those the goal stays, and a run that has reached it stays ended. It refuses
 * callbacks whose log density has changed where the chains stand. */
metro_status metro_run_extend(metro_run *run, const metro_options *more, metro_error *error);

/* Writes the run as it now is into a new or empty folder, with which it has no more to do. For a
 * run that was loaded without its target, it copies that run's own files. */
metro_status metro_run_save(metro_run *run, const char *path, metro_error *error);

/* Reads a run folder, and never writes it. The run has ended, with the result that the folder
 * gives. If `target` is NULL no code is run, and the run can only be read. With the target that it
 * had, it can also be extended in memory. Damaged draws or a damaged run.json are an error. */
metro_run *metro_run_load(const char *path, const metro_target *target, metro_error *error);

/* A line for each other file that loading found damaged, and did without; or "". */
const char *metro_run_damage(const metro_run *run);

/* Loads and extends a run, which goes on in its own folder. `threads` counts too. The draws are
 * those of a run that never stopped; where they cannot be, the result's notes say so. */
metro_run *metro_run_resume(const char *path, const metro_target *target, const metro_options *more,
                            metro_error *error);

/* Compiles and runs the model that a folder holds, and joins it to the saved data. `print` is as
 * for metro_model_set_printer. A folder cannot hold a target that was made of callbacks. */
metro_target *metro_target_from_folder(const char *path,
                                       void (*print)(const char *lines, void *user), void *user,
                                       metro_error *error);

/* ---- Summaries: estimates and diagnostics ---------------------------------------------------- */

/* Why a variable's diagnostics are undefined, or need care. */
typedef enum metro_caveat {
    METRO_CAVEAT_NONE = 0,
    METRO_CAVEAT_CAPPED,     /* Antithetic draws: an ESS was held down to n log10(n). */
    METRO_CAVEAT_TOO_SHORT,  /* The chains are too short for tau and the MCSE to be trusted. */
    METRO_CAVEAT_TOO_FEW,    /* Undefined: fewer than four draws in each chain. */
    METRO_CAVEAT_CONSTANT,   /* Undefined: all draws are equal. */
    METRO_CAVEAT_FROZEN,     /* Undefined: no chain moves, and they stand at different values. */
    METRO_CAVEAT_NOT_FINITE, /* Undefined: a draw is NaN or infinite. */
} metro_caveat;

#define METRO_HISTOGRAM_BINS 12

/* What is undefined is NaN. */
typedef struct metro_statistics {
    const char *name;
    double mean, mcse, sd; /* mcse is the standard error of the mean. */
    double q5, q50, q95;
    double ess_bulk, ess_tail;
    double rhat;        /* Rank-normalised, split and folded. */
    double nested_rhat; /* The same between 8 families, for over 16 chains. */
    double tau;         /* The integrated autocorrelation time in kept draws, 1 + 2 sum of rho. */
    metro_caveat caveat;
    /* Of the middle 99% of the draws. The tallest bar is 255, and an empty bin 0. */
    unsigned char histogram[METRO_HISTOGRAM_BINS];
} metro_statistics;

/* `values` has the shape (draws, chains, columns), and its last index runs fastest. */
metro_summary *metro_summary_of_array(const double *values, size_t draws, size_t chains,
                                      size_t columns, const char *const *names, metro_error *error);
metro_summary *metro_summary_of_folder(const char *path, metro_error *error);

/* Each file holds one chain, as CmdStan's do, or has a column `chain` that tells several apart. */
metro_summary *metro_summary_of_csv(const char *const *paths, size_t count, metro_error *error);
void metro_summary_free(metro_summary *summary);

/* There is a row for each column but a sampler's own, whose names end in "__"; lp__ has one. */
size_t metro_summary_size(const metro_summary *summary);
const metro_statistics *metro_summary_row(const metro_summary *summary, size_t index);

size_t metro_summary_chains(const metro_summary *summary);
size_t metro_summary_draws(const metro_summary *summary); /* In each chain. */

/* Whether the draws can be used, and a few lines that say why. A run is judged as it was when it
 * ended. Other draws need an R-hat of 1.01 or less and bulk and tail ESS of 400 or more. */
bool metro_summary_passes(const metro_summary *summary);
const char *metro_summary_verdict(const metro_summary *summary);

/* A phrase such as "constant"; empty for METRO_CAVEAT_NONE. */
const char *metro_caveat_text(metro_caveat caveat);

/* The whole summary, with null for what is undefined. Release it with free(). */
char *metro_summary_to_json(const metro_summary *summary, metro_error *error);

/* How to lay out the table that the command line prints. */
typedef struct metro_table_style {
    const metro_levels *levels;
    size_t width;  /* Of a line. Default: as wide as the table needs. */
    bool all_rows; /* Long arrays are not folded. */
    bool colour;   /* With ANSI escapes. */
    bool ascii;    /* Histograms are drawn without Unicode's blocks. */
} metro_table_style;

/* `style` may be NULL. Release the result with free(). */
char *metro_summary_to_text(const metro_summary *summary, const metro_table_style *style,
                            metro_error *error);

/* ---- Exports and reports --------------------------------------------------------------------- */

typedef enum metro_export_format {
    METRO_EXPORT_STAN_CSV, /* A file for each chain, laid out as CmdStan's are. */
    METRO_EXPORT_CSV       /* One file, whose first columns are .chain, .iteration and .draw. */
} metro_export_format;

/* Writes the draws so far, and overwrites nothing. For STAN_CSV, `path` is a new or empty folder;
 * or a name such as out.csv, which gives out_1.csv, out_2.csv, ... */
metro_status metro_run_export(const metro_run *run, metro_export_format format, const char *path,
                              metro_error *error);

#define METRO_REPORT_FILE "report.html"

/* Writes one self-contained HTML page. It replaces an earlier report that nobody has edited, and no
 * other file that holds anything. If `path` is NULL, it is METRO_REPORT_FILE in the run's folder.
 */
metro_status metro_run_report(const metro_run *run, const char *path, metro_error *error);

/* ---- Points and matrices in JSON ------------------------------------------------------------- */

/* Reads {"points": [{"unconstrained": [...]}, ...]} and returns the same JSON with `log_density`
 * and `gradient` in each point. Release it with free(). */
char *metro_points_evaluate(const metro_target *target, const char *path, metro_error *error);

/* Reads a JSON array of `dim` rows of `dim` finite numbers. Release the result with free(). */
double *metro_matrix_read(const char *path, size_t dim, metro_error *error);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
