/* A folder may hold draws that came after its last checkpoint. The run goes on from the checkpoint,
 * and so passes through them again. They stay in the folder and in the result all the while, and
 * each takes the place of the draw that is made for it. If the two differ, as on another build,
 * each chain is two stretches that branch from the checkpoint, and both are samples of the target.
 */
#include <string.h>

#include "run/run.h"

void replay_fix_saved(metro_run *run, size_t draws) {
    run->replay.fixed = draws > run->replay.fixed ? draws : run->replay.fixed;
}

static bool meet_saved(const metro_run *run, const draw_store *store, size_t draw) {
    size_t size = store_draw_size(store);
    if (draw >= store->saved.all.draws)
        return false;
    draws_passing(store->saved.all, draw);
    const double *saved = store->saved.all.values + draw * size;
    bool differs = memcmp(store_recent(store, draw), saved, size * sizeof *saved) != 0;
    if (differs && draw < run->replay.fixed)
        memcpy(store_recent(store, draw), saved, size * sizeof *saved);
    return differs;
}

void replay_meet_draw(metro_run *run) {
    size_t draw = run->store.count;
    bool differs = meet_saved(run, &run->store, draw);
    differs |= meet_saved(run, &run->chosen, draw);
    *(draw < run->replay.fixed ? &run->replay.kept : &run->replay.mended) += differs;
}

void replay_put_off_ending(metro_run *run) {
    const draw_store *shown = shown_store(run);
    if (!run_is_finished(run) || !store_is_behind(shown))
        return;
    run->ending = ENDED_NOT_YET;
    run->stop.next_check = shown->saved.all.draws;
    run->stop.most_draws =
        run->stop.most_draws > run->stop.next_check ? run->stop.most_draws : run->stop.next_check;
}

void replay_add_notes(metro_run *run) {
    if (run->replay.kept)
        text_format(&run->notes,
                    "%zu draws in each chain were saved after a checkpoint, and kept, though the "
                    "run that went on from it made others.\n",
                    run->replay.kept);
    if (run->replay.mended)
        text_format(&run->notes,
                    "%zu of the draws in " DRAWS_FILE " after its last checksum had been changed "
                    "or damaged, and were made again.\n",
                    run->replay.mended);
}
