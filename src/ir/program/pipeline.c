#include "ir/program/pipeline.h"

#include "ir/condense/condense.h"
#include "ir/loop/independent.h"
#include "ir/loop/passes.h"
#include "ir/lower/lower.h"
#include "ir/ode/ode.h"
#include "runtime/draws.h"

const char *const entry_symbols[ENTRY_COUNT] = {
    "model_setup",       "model_prepare",          "model_write",
    "model_gradient",    "model_guarded_gradient", "model_density",
    "model_unconstrain", "model_chosen_write"};

/* With a stream for each place that draws, leaving one out changes no other. */
static void give_streams(module *m) {
    int streams = 0;
    EACH_INSTR(i, m) {
        if (i->op == OP_DRAW)
            i->number += DRAW_KINDS * ++streams;
    }
}

static void lower_without_target(module *m, const array_program *program, const stmt_list *body) {
    lower_to_loops(m, program, body);
    drop_all_droppable(m);
    EACH_INSTR_SAFE(i, m) {
        if (i->op == OP_TARGET)
            ir_unlink(i);
    }
    simplify(m);
    if (body == &program->write)
        unroll_small_arrays(m);
    outline_systems(m);
    tile_dots(m);
    expand_logistic(m);
    if (body == &program->write)
        give_streams(m);
}

static void lower_density(module *m, const array_program *program) {
    lower_to_loops(m, program, &program->density);
    drop_true_constants(m);
    simplify(m);
    remove_needless_nan_checks(m);
    unroll_small_arrays(m);
    outline_systems(m);
    choose_roundings(m);
    simplify(m);
    split_target(m);
    fuse_loops(m);
    find_dots(m);
    split_target(m);
    condense_rows(m);
    tile_dots(m);
}

static void optimise_density(c_unit *unit, module *m, bool with_gradient) {
    share_between_sides(m);
    tabulate_inner_values(m);
    carry_elements(m);
    find_varying(m, false);
    if (!can_run_in_lock_step(m, false))
        unit->width = 1;
    spread_data_arguments(m);
    if (unit->width > 1 && !check_wide_integers(m))
        unit->width = 1;
    if (unit->width > 1)
        prepare_masks(m);
    if (with_gradient)
        differentiate(m);
    if (unit->width > 1)
        expand_log_Phi(m);
    ir_index(m);
    expand_logistic(m);
    simplify(m);
    split_target(m);
    if (unit->width > 1)
        multiply_before_log(m);
    join_target(m);
}

bool generate_entry(c_unit *unit, module *m, const array_program *program, entry_kind kind) {
    if (kind == ENTRY_PREPARE) {
        lower_density(m, program);
        keep_data_part(m, GLOBAL_COST);
        expand_logistic(m);
    } else if (is_density_entry(kind)) {
        m->guards_every_slope = kind == ENTRY_GUARDED_GRADIENT;
        lower_density(m, program);
        keep_parameter_part(m);
        simplify(m);
        if (kind == ENTRY_GRADIENT && !unit->in_parts)
            list_density(&unit->density, m);
        optimise_density(unit, m, kind != ENTRY_DENSITY);
    } else {
        lower_without_target(m, program,
                             kind == ENTRY_SETUP   ? &program->setup
                             : kind == ENTRY_WRITE ? &program->write
                                                   : &program->unconstrain);
        if (kind == ENTRY_WRITE)
            count_work_as_target(m);
    }
    remove_tangents(m);
    simplify(m);
    if (unit->width > 1)
        cut_into_stages(m);
    if (unit->width > 1 && unit->in_parts)
        outline_independent_loops(m);
    emit_module(unit, m, entry_symbols[kind]);
    EACH_INSTR(i, m) {
        if (i->op == OP_WHILE || i->op == OP_CALL)
            return true;
    }
    return false;
}

static bool is_unwanted_branch(const instr *i, const write_choice *choice) {
    if (i->op != OP_IF || i->args.at[0]->op != OP_NE)
        return false;
    const instr *question = i->args.at[0]->args.at[0];
    return question->op == OP_IS_WANTED && !choice_wants(choice, (long)question->number);
}

/* Checks stay, with all that they need, since one that fails makes a draw's later columns NaN. */
static void remove_unwanted(module *m, const write_choice *choice) {
    for (instr *i = ir_first(m), *next; i; i = next) {
        bool goes = is_unwanted_branch(i, choice);
        next = goes ? ir_after(i) : ir_next(i);
        if (goes)
            ir_unlink(i);
    }
    remove_dead_code(m);
}

void generate_chosen_write(c_unit *unit, module *m, const array_program *program,
                           const write_choice *choice) {
    lower_without_target(m, program, &program->write);
    remove_tangents(m);
    simplify(m);
    find_varying(m, false);
    if (!choice->on_lanes || !can_run_in_lock_step(m, true))
        unit->width = 1;
    if (unit->width > 1)
        spread_data_arguments(m);
    if (unit->width > 1 && !check_wide_integers(m))
        unit->width = 1;
    if (unit->width > 1) {
        prepare_masks(m);
        simplify(m);
        find_varying(m, false);
    } else if (!choice->has_gaps) {
        *m = (module){.c = m->c, .pool = m->pool};
        ir_new_function(m);
    }
    remove_unwanted(m, choice);
    emit_module(unit, m, entry_symbols[ENTRY_CHOSEN_WRITE]);
}
