/* The end of a run: its last checkpoint, its verdict, and their way to its folder. */
#include "run/run.h"

enum { MOST_SUMMARISED_IN_HASTE = 1 << 24 }; /* Values. */

static void append_to_text(void *out, const void *bytes, size_t size) {
    text_append(out, bytes, size);
}

static metro_status pass_on_verdict(const metro_run *run, metro_error *error) {
    if (!run->summarised || !run->chosen.columns)
        return METRO_OK;
    return summary_set_verdict(run->chosen_summary, metro_summary_passes(run->summary),
                               run->result.verdict, error);
}

/* Whoever interrupts a run wants it to stop now, and its folder can be summarised later. */
static metro_status give_verdict(metro_run *run, metro_error *error) {
    keepers_add_notes(run);
    replay_add_notes(run);
    metro_summary *summary = run->summary;
    if (run->ending == ENDED_BY_INTERRUPT && run->output.folder &&
        run->store.count * store_draw_size(&run->store) > MOST_SUMMARISED_IN_HASTE)
        run->summary = NULL;
    metro_status status = run_give_verdict(run, error);
    run->summary = summary;
    return status;
}

/* The verdict leaves no trace in the state, so a run that goes on is as one that never stopped. */
static metro_status judge(metro_run *run, metro_error *error) {
    text before = {0};
    verdict_state_serialise(&(serialiser){.put = append_to_text, .sink = &before}, run);
    metro_status status = before.failed ? fail_memory(error) : give_verdict(run, error);
    if (!before.failed)
        verdict_state_serialise(&(serialiser){.from = before.chars, .limit = before.length}, run);
    text_free(&before);
    return status ? status : pass_on_verdict(run, error);
}

metro_status run_conclude(metro_run *run, metro_error *error) {
    /* An interrupt may have cut the search for starting points short. */
    bool has_begun = run->iterations || run->output.checkpoint_sum;
    TRY(has_begun ? output_checkpoint(run, error) : METRO_OK);
    TRY(judge(run, error));
    if (run->notes.failed || run->shown_notes.failed || run->shown_command.failed)
        return fail_memory(error);
    TRY(output_results(run, error));
    if (run_is_finished(run) && run_as_saved(run).passed)
        columns_narrow(run);
    output_release(run);
    return METRO_OK;
}

/* Saves what it can. The first error is the one to report, and the last checkpoint stands. */
void run_conclude_failed(metro_run *run) {
    metro_error ignored;
    run->ending = ENDED_BY_ERROR;
    run->phase = METRO_PHASE_DONE;
    if (run->failure.status == METRO_ERROR_FILE || output_draws(run, &ignored)) {
        store_cut_back(&run->store);
        store_cut_back(&run->chosen);
    }
    size_t lasting_notes = run->notes.length;
    keepers_add_notes(run);
    (void)run_give_verdict(run, &ignored);
    result_update(run);
    run->notes.length = lasting_notes;
    (void)output_results(run, &ignored);
    output_release(run);
    output_give_up(run);
}
