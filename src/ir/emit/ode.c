/* The C for a call of the ODE solver. The system's arguments go through it as an array of
 * addresses: the solver's request, and then what the system shares with the caller. */
#include "ir/ode/ode.h"

#include "ir/emit/emitter.h"
#include "runtime/ode/request.h"

static void put_unpacked(emitter *e, const slot *s, int index) {
    put(e, "%T %s*const s%d = arguments[%d];\n", s, s->is_buffer ? "*" : "", s->id, index);
}

void put_system_opened(emitter *e, const ir_function *system) {
    put_outer_buffers(e);
    for (int k = 0; k < ODE_FIELD_COUNT; k++)
        put_unpacked(e, system->request.at[k], k);
    for (int k = SOLVE_FIRST_SHARED; k < system->inputs.count; k++)
        put_unpacked(e, system->inputs.at[k], ODE_FIELD_COUNT + k - SOLVE_FIRST_SHARED);
}

/* The derivatives are computed only if they are read. */
void put_solve(emitter *e, const instr *call) {
    const slot *derivatives = call->writes.at[SOLVE_DERIVATIVES];
    put_state_into_frame(e);
    put(e, "const model_outcome %v = %s->solve_ode(frame, &(model_ode){%s_%d, (void *[]){[%d] = 0",
        call, e->unit->width > 1 ? "maths" : "frame->scalar_maths", e->symbol, call->callee->id,
        ODE_FIELD_COUNT - 1);
    for (int k = SOLVE_FIRST_SHARED; k < call->reads.count; k++)
        put(e, ", &%n", call->reads.at[k]);
    put(e, "}, %d", number_site(e, call));
    for (int k = 0; k < SOLVE_ARGUMENTS; k++)
        put(e, ", %v", call->args.at[k]);
    for (int k = 0; k < SOLVE_FIRST_SHARED; k++)
        put(e, ", %n", call->reads.at[k]);
    put(e, ", %n, ", call->writes.at[SOLVE_SOLUTION]);
    put(e, derivatives->reader_count ? "%n" : "0", derivatives);
    put(e, ", %n}, ", call->writes.at[SOLVE_REACHED]);
    put(e, e->unit->width > 1 ? "vec_mask_bits(%m));\n" : "1);\n");
    put(e, "if (%v) return %v;\n", call, call);
    put_state_from_frame(e, false);
}
