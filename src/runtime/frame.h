/* What a generated model and the library know of each other. Models embed this text. */
#ifndef METRO_RUNTIME_FRAME_H
#define METRO_RUNTIME_FRAME_H

enum { MODEL_GROUP = 8, MODEL_FAULT_VALUES = 10, MODEL_MOST_SUMS = 128 };
enum { MODEL_RECURSION_BYTES = 1 << 21 }; /* Of stack. */

typedef enum model_outcome {
    MODEL_DONE,
    MODEL_REJECTED, /* Every lane was rejected. */
    MODEL_FAILED,   /* A fault that ends the run. */
    MODEL_AGAIN,    /* Only rejected lanes met such a fault: run again without them. */
    MODEL_NEEDS_SCRATCH,
    MODEL_NEEDS_TAPE,
    MODEL_TOO_DEEP,
    MODEL_TOO_LONG, /* It took more than `most_work`. */
    MODEL_STOPPED   /* By the host, in a loop or a call that went on too long. */
} model_outcome;

typedef union model_global {
    long integer;
    double real;
    void *buffer;
} model_global;

typedef struct model_frame model_frame;
typedef model_outcome model_entry(model_frame *frame);
typedef void model_function(void); /* Cast to its true type before the call. */

/* A matrix of data, and a vector whose elements are `step` vectors apart. */
typedef struct model_product {
    const double *matrix;
    long rows, columns, row_stride, column_stride, step;
    const model_frame *frame;
} model_product;

/* A row of a likelihood: a key, and then values. See row_table.h. */
typedef struct row_shape {
    long keys, values;
    long keyed_values; /* These come first. The rest count alike under any key. */
    long is_squared;
} row_shape;

/* A square matrix of vectors. */
typedef struct model_square {
    void *start;
    long size, row_stride, column_stride;
} model_square;

/* An initial value problem. The arrays hold vectors; see runtime/ode/request.h. */
typedef struct model_ode {
    model_outcome (*system)(model_frame *frame, void *const *arguments);
    void **arguments; /* The solver sets the first ODE_FIELD_COUNT. */
    int site;
    /* The inputs are the parameters, then the first state, and then the start. */
    long size, time_count, parameters, input_count, state_is_input, start_is_input;
    long is_forced; /* Whether f changes with time between its switches. */
    const void *first_state, *times, *settings, *inputs;
    void *solution;
    void *derivatives; /* Optional. For each time, a row for each input, and then the slope. */
    void *reached;     /* The time at which a lane failed, or infinity. */
} model_ode;

/* The runtime at one vector width. */
typedef struct model_maths {
    model_function *const *lanes, *const *scalar; /* Indexed by maths_function. */
    /* result = M x. */
    void (*multiply)(const model_product *shape, const void *x, void *result);
    /* x += M' weights, in the lanes whose bits are set. */
    void (*multiply_back)(const model_product *shape, void *x, const void *weights, unsigned bits);
    /* The factor, row by row; NaN if there is none. One that `keeps` leaves it on the tape. */
    model_outcome (*cholesky)(model_frame *frame, const model_square *x, void *result, int keeps);
    /* Takes it off the tape, and adds to the adjoint x what follows from its adjoint `weights`. */
    model_outcome (*cholesky_back)(model_frame *frame, const model_square *x, const void *weights,
                                   unsigned bits);
    model_outcome (*solve_ode)(model_frame *frame, const model_ode *ode, unsigned bits);
} model_maths;

/* What a loop adds to: `count` elements of `width` doubles, which start `stride` doubles apart. */
typedef struct model_sum {
    double *total;
    long count, width, stride;
} model_sum;

/* Runs the passes from `first` up to `end`, and adds to `sums`, which are laid out as the totals.
 */
typedef model_outcome model_passes(model_frame *frame, const void *inputs, double *const *sums,
                                   long first, long end);

/* A loop whose passes may run in any order. */
typedef struct model_loop {
    model_passes *run;
    const void *inputs;
    const model_sum *sums;
    int sum_count;
    long count;
    double pass_cost; /* Roughly, in operations. */
} model_loop;

/* Services for the code that runs at width 1. Those that return int give 0 on failure. */
typedef struct model_host {
    void *(*keep)(model_frame *frame, long count);
    int (*is_given)(model_frame *frame, long declaration);
    int (*read)(model_frame *frame, long declaration, const long *shape, void *values);
    int (*describe)(model_frame *frame, long declaration, const long *shape);
    int (*record)(model_frame *frame, double constant);
    void (*add_row)(model_frame *frame, long table, const row_shape *shape, const double *row);
    void (*note_pass)(model_frame *frame, long table, long event, double value);
    double (*condense)(model_frame *frame, long table); /* Its rows; infinity if it gave up. */
    /* These two serve any width. */
    int (*is_wanted)(model_frame *frame, long declaration);
    double (*draw)(model_frame *frame, long distribution, int lane, double a, double b);
    /* The further arguments are `count` doubles. */
    int (*fault)(model_frame *frame, int site, int count, ...);
    /* At any width: for the lanes whose bits are set, each with its own value. */
    void (*print)(model_frame *frame, int site, unsigned bits, const double *values);
    /* At any width, when `patience` runs out at this site: whether to go on. The site of a
     * counted loop is negated. */
    int (*attend)(model_frame *frame, int site);
    /* On lanes only. */
    model_outcome (*run_loop)(model_frame *frame, const model_loop *loop);
} model_host;

struct model_frame {
    /* Lane k of row 0 is the site of that lane's fault, or 0. The other rows are its values. */
    _Alignas(64) double faults[1 + MODEL_FAULT_VALUES][MODEL_GROUP];
    _Alignas(64) double log_density[MODEL_GROUP];
    int faulted;
    unsigned alive; /* A bit for each lane that is wanted and not yet rejected. */
    double *point;  /* On lanes, coordinates are MODEL_GROUP doubles apart. */
    double *result; /* The gradient, laid out as the point is, or other output. */
    model_global *globals;
    const double *constants; /* What set-up recorded, in the order that the density reads it. */
    char *scratch, *scratch_end, *tape, *tape_end;
    unsigned long stack_end;
    /* The passes and calls until the host must attend, and what it notes when it does. */
    long patience;
    long granted; /* All the patience that it has been given, so the work done is the difference. */
    long most_work; /* Or 0. */
    int stopped_at;
    double busy_since, longest_seconds;
    /* In a loop that runs in parts: this vector's place in its group, and how far ahead to fetch.
     */
    long turn, tiles_ahead;
    const model_maths *maths, *scalar_maths;
    const model_host *host;
};

#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

#define ATTEND(site, passes)                                                                       \
    if (UNLIKELY((frame->patience -= (passes)) < 0) && !frame->host->attend(frame, site))          \
    return MODEL_STOPPED

/* The C compiler cannot see through an empty asm, so it cannot fuse what lies on either side. */
#if defined(__x86_64__)
#define FLOAT_OPERAND "+v"
#elif defined(__aarch64__)
#define FLOAT_OPERAND "+w"
#else
#define FLOAT_OPERAND "+m"
#endif
#define ROUNDED(x)                                                                                 \
    ({                                                                                             \
        __typeof__((x) + 0) r_ = (x);                                                              \
        __asm__("" : FLOAT_OPERAND(r_));                                                           \
        r_;                                                                                        \
    })

/* Total, unlike C's operators. Division by zero is reported by a check of its own. */
static inline __attribute__((always_inline, unused)) long model_divide(long a, long b) {
    return b == 0 || b == -1 ? a * b : a / b;
}

#endif
