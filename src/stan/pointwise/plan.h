/* A model's statements, made ready for the pointwise build: each increment of the target is split
 * into its terms, and the functions that add up terms are written out. */
#ifndef METRO_STAN_POINTWISE_PLAN_H
#define METRO_STAN_POINTWISE_PLAN_H

#include "stan/pointwise/records.h"
#include "stan/translator.h"

/* What a value may depend on. */
enum {
    FLOW_PARAMETER = 1,
    FLOW_DATA = 2,
    FLOW_ROWS = 4,           /* The values in a container of data. */
    FLOW_CHOSEN_BY_ROWS = 8, /* Such values, as indexes or conditions. */
    FLOW_DENSITY = 16,
    FLOW_FIXED_OUTCOME = 32, /* A density with parameters, at a point with none. */
    FLOW_TARGET = 64,
    FLOW_RANDOM = 128
};

/* A variable may have a shadow of its own shape, with a source (records.h) for each element: the
 * row that it is computed from, or the row that it holds a density of. */
typedef enum shadow_kind { SHADOW_OF_ROWS, SHADOW_OF_DENSITIES, SHADOW_KINDS } shadow_kind;

typedef struct variable_facts {
    int flow;
    int mentions, additions; /* An addition, x += y, mentions x twice. */
    int loop;                /* The innermost one around its latest declaration or assignment. */
    stan_stmt *const *declared_among;
    const stan_expr *start; /* Its first value, if that is given there too. */
    const struct term *sum; /* While all that is added to it will be added to the target. */
    bool is_outcome;        /* Of a user's density that is written out. */
    bool needs[SHADOW_KINDS];
    array_expr *shadows[SHADOW_KINDS];
} variable_facts;

/* The variables of the program, or of one call that is written out. */
typedef struct frame {
    struct frame *caller;
    const stan_expr *call;
    variable_facts *facts; /* These two are by index. */
    array_variable **variables;
} frame;

typedef struct factor {
    const struct factor *next;
    frame *frame;
    const stan_expr *value;
    bool divides;
} factor;

/* The sum of the elements of `value`, times the factors. */
typedef struct term {
    stan_expr *value;
    const factor *factors;
    bool is_negated;
    int flags; /* TERM_..., from records.h. */
} term;

/* A copy of a statement, whose bodies are steps too. */
typedef struct step {
    stan_stmt statement; /* First, so that a statement leads to its step. */
    frame *frame;
    int loop;          /* From 1: the innermost one around it. */
    frame *callee;     /* A block that is the body of that call. */
    LIST(term) terms;  /* Of an increment of the target. Its body has the calls that it makes. */
    bool needs_source; /* A condition, under which something may belong to the condition's row. */
} step;

typedef struct plan {
    frame *program;
    stan_stmts transformed_data, model; /* The second starts with the transformed parameters. */
} plan;

/* flows.c */

variable_facts *facts_of(const frame *f, const stan_variable *variable);
const stan_variable *root_of(const stan_expr *expr);
bool is_global_data(const frame *f, const stan_variable *variable);

/* A call of a log density; and that or a call of a log tail. */
bool is_whole_density(const stan_expr *expr);
bool is_density_call(const stan_expr *expr);

/* Sets the flow, mentions and additions of the variables in these statements. */
void find_flows(frame *f, stan_stmts statements);
int flow_of(const frame *f, const stan_expr *expr);

/* Whether the outcome of a density is made of parameters, and of no rows. */
bool is_prior_call(const frame *f, const stan_expr *call);

/* What decides whether the statement's body runs, and how often. */
int flow_of_control(const frame *f, const stan_stmt *statement);

/* Whether a break or a continue among these leaves them. */
bool jumps_out(const frame *f, stan_stmts statements);

/* What an assignment x += y or x = x - y adds or subtracts; NULL for any other. */
stan_expr *amount_added(const stan_stmt *statement);

/* plan.c */

plan make_plan(stan_program *program);

/* shadows.c */

/* The translation in progress. */
typedef struct follower {
    translator t; /* First, so that `intercept` can get back here. */
    frame *frame;
    array_expr *condition;                 /* The source of the innermost one, or NULL. */
    array_expr *length, *capacity, *joins; /* Of the records. */
} follower;

void find_needed_shadows(const plan *p);
void enter_frame(follower *f, frame *entered);
void write_record(follower *f, record_kind kind, expr_list numbers);
array_expr *flattened(array_builder *b, array_expr *value);
array_expr *element_or_all(array_builder *b, array_expr *value, array_expr *index);

/* A term of the data alone, such as a Jacobian, goes by the rows that it reads. */
shadow_kind shadow_for_term(const frame *f, const term *part);

/* An array of the expression's shape, or one source for all its elements. */
array_expr *sources_of(follower *f, const stan_expr *expr, shadow_kind kind);

/* For a call of a density or a tail, those of the elements of its outcome. */
array_expr *sources_of_outcome(follower *f, const stan_expr *call);
array_expr *join_all(follower *f, array_expr *sources);

/* Makes the shadows of a variable that has just been declared, or set from `value` in `from`. */
void declare_shadows(follower *f, const stan_variable *variable, frame *from,
                     const stan_expr *value);
void assign_shadows(follower *f, const stan_stmt *assignment);

/* Gives the elements of data their own rows, as the variable of that number. Transformed data that
 * copy the rows of another variable keep those. */
void number_rows(follower *f, const stan_variable *variable, int number);

#endif
