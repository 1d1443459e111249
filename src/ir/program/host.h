/* The library's side of a running model. */
#ifndef METRO_IR_PROGRAM_HOST_H
#define METRO_IR_PROGRAM_HOST_H

#include <stdatomic.h>

#include "ir/program/program.h"
#include "runtime/pass_table.h"
#include "runtime/row_table.h"
#include "target/writer.h"

/* A program and what set-up made of one data set. */
typedef struct kept_array {
    const double *values;
    size_t count;
} kept_array;

enum { FIRST_ARRAYS = 64 };

typedef struct bound_model {
    metro_target base;
    program *program;
    arena kept, arrays;                    /* The second holds the global arrays. */
    kept_array first_arrays[FIRST_ARRAYS]; /* Of those. */
    size_t first_array_count;
    model_global *globals;
    size_t (*shapes)[MAX_RANK]; /* By declaration. */
    double *constants;
    size_t constant_count, constant_capacity;
    row_table tables[MAX_TABLES];
    pass_table passes[MAX_TABLES]; /* A number is that of one kind or the other. */
    double constant_term;          /* Of the log density. */
    const char *nan_datum;         /* Such as "y[3] is NaN", of the first such datum; or NULL. */
    atomic_flag *has_told;         /* Of a domain error in generated quantities. */
} bound_model;

typedef struct region {
    char *start;
    size_t size;
} region;

typedef struct fault_record {
    const fault_site *site;
    double values[MODEL_FAULT_VALUES];
} fault_record;

/* One try at a group's log density, which takes a native vector at a time. */
typedef struct group_call {
    const entry_point *entry;
    const lanes *x;
    lanes *log_density, *gradient;
    lane_set pending;
    model_outcome outcome; /* What has stopped it. A rejection does not. */
    long work;             /* The most that one of its vectors took. */
    bool keeps_order;      /* Its loops may not use threads. */
} group_call;

/* In a write, each lane has a stream for each place that draws. They are opened on first use. */
typedef struct draw_streams {
    uint64_t keys[LANES];
    stream (*at)[LANES];
    size_t count, room;
} draw_streams;

typedef struct crew crew;

typedef struct workspace {
    model_frame frame; /* First, so that the host's services can get back here. */
    const bound_model *model;
    bound_model *being_built; /* The same model, during set-up. */
    const entry_point *entries[ENTRY_COUNT];
    const entry_point *running;
    int first_lane; /* Of the vector that is running. */
    region scratch, tape;
    double *point, *gradient; /* One lane's, for code of width 1. */
    lanes *guarded_gradient;  /* Made on first use. */
    lanes *lone_gradient;     /* Likewise. */
    lanes *narrow_gradient;   /* Likewise. */
    group_call call;
    crew *crew;     /* Made on first use. */
    size_t threads; /* The most that it may use. */

    stream *random; /* Set-up's. */
    draw_streams streams;
    const write_choice *choice; /* Or NULL, for everything. */
    int last_written[LANES];    /* The last declaration that each lane reached before any fault. */
    int last_given;             /* No later declaration takes its value from these: */
    const metro_data *values;   /* For parameters. Set-up has instead: */
    struct data_plan *plan;
    text complaints; /* About either. */
    long last_read;  /* The number of the latest declaration that was read. */

    const fault_site *last_complaint;
    bool last_read_failed;

    text printed[LANES]; /* Held back until the try that printed it is known to be the last. */
    bool has_printed;

    bool is_tentative;
    bool usually_mends;            /* The latest ordinary evaluation needed the guarded gradient. */
    long usual_work;               /* Of the latest evaluation that was not. */
    lane_set given_up, not_finite; /* Lanes that have no result, and may have no fault. */

    const fault_site *stopped_at;
    lane_set faulted;
    fault_record faults[LANES];
} workspace;

enum { PATIENCE = 256 }; /* A model's passes and calls between looks at the clock. */

static inline long work_done(const model_frame *frame) {
    return frame->granted - frame->patience;
}

static inline bool is_overworked(const model_frame *frame) {
    return frame->most_work && work_done(frame) > frame->most_work;
}

/* workspace.c */

workspace *workspace_open(const bound_model *model, metro_error *error);
void workspace_close(workspace *w);
void workspace_rest(void *space); /* Its regions come back, as large, at the next run_once. */
const entry_point *workspace_entry(workspace *w, entry_kind kind, metro_error *error);

/* Loses the contents. */
bool region_enlarge(region *r);

/* For a call on this thread. */
void frame_give_room(model_frame *frame, region scratch, region tape);

/* Runs an entry once, for the lanes `alive` counted from `first_lane`, and files their faults. */
model_outcome run_once(workspace *w, const entry_point *entry, int first_lane, unsigned alive);

/* METRO_OK if the outcome calls for another try, for which there is now room; else the error. */
metro_status recover(workspace *w, model_outcome outcome, metro_error *error);

/* Fills `error` with the fault of a lane, which must have one. */
metro_status explain_fault(const workspace *w, int lane, metro_status status, metro_error *error);

/* Appends a site's message with its values filled in. */
void fill_message(text *out, const fault_site *site, const double *values);
void describe_fault(text *out, const fault_site *site, const double *values);

/* The lanes that must run again at width 1. Their faults and what they printed are dropped. */
lane_set take_too_wide(workspace *w, lane_set among);

/* Hands what was printed to the program's printer, or drops it. */
void finish_printing(workspace *w, bool deliver);

/* target.c: false if w->call has no vector left, or has failed. */
bool run_next_vector(workspace *w);

/* One try at w->call, for these lanes. */
model_outcome run_group(workspace *w, lane_set wanted);

/* tentative.c: runs w->call to its end, and gives up the lanes that would fail or take too long. */
metro_status run_tentatively(workspace *w, lane_set wanted, metro_error *error);

/* fault_meaning.c: whether the fault is one of arithmetic, and so no boundary of the support. */
bool is_failed_computation(const fault_record *fault);

/* Runs an entry of width 1 to its end. A rejection is an error unless `is_rejected` is given. */
metro_status run_scalar(workspace *w, entry_kind kind, bool *is_rejected, metro_error *error);

/* given_values.c: a target's `unconstrain`. */
metro_status unconstrain_given(void *space, const metro_data *values, double *x,
                               metro_error *error);

/* write.c: a target's `write`, `write_cost` and `new_writer`. */

metro_status write_columns(void *space, const double *x, stream *random, double *columns,
                           metro_error *error);
double write_cost(void *space);
draw_writer *new_writer(const metro_target *target, const size_t *picks, size_t count,
                        metro_error *error);

/* crew.c */

model_outcome run_loop(model_frame *frame, const model_loop *loop);
void crew_rest(crew *team); /* Ends its threads. */
void crew_close(crew *team);

/* services.c */

extern const model_host host_services;

/* read_values.c */

/* Runs set-up, by `run`, with these data. */
metro_status feed_data(workspace *w, const metro_data *data,
                       metro_status (*run)(workspace *w, metro_error *error), metro_error *error);

/* False, with a complaint, for a large array of the data that is not given with this shape. */
bool is_worth_reading(workspace *w, long number, const size_t *shape);
int read_declared(model_frame *frame, long number, const long *shape, void *values);

/* Adds to the complaints the data that set-up did not get to and that are missing or faulty. */
void complain_of_missing_data(workspace *w);

/* remember.c: call this during set-up, for each variable of the data that has been read. */

void remember_datum(workspace *w, const declaration *wanted, const size_t *shape, size_t count,
                    const void *values);

/* columns.c */

size_t element_count(const declaration *variable, const size_t *shape); /* 0 for data. */
metro_status name_columns(bound_model *model, metro_error *error);

/* landmarks.c */

metro_status find_landmarks(bound_model *model, metro_error *error);

#endif
