#include "diagnose/tails.h"

#include <stdlib.h>

#include "base/policy.h"
#include "stats/table.h"

enum { SUSPECTS = 5, BLOCK = 256, BATCHES = 128, MOST_SEARCHES = 1000 };
enum { ROWS_SAMPLED = 1 << 14, MOST_OUTER = 512 };

typedef struct suspect {
    size_t parameter;
    double side, score; /* Of the draws beyond the 5% or the 95% point. Lower is more suspect. */
} suspect;

/* Log densities are taken from that of the first draw. */
typedef struct row_sums {
    double rows, accepted, accepted_squares, log_density, log_density_squares;
} row_sums;

static row_sums sums_of_row(const evidence *seen, size_t n) {
    double offset = sampled_log_density(seen, n) - sampled_log_density(seen, 0);
    double accepted = seen->draws.values[n * seen->draws.columns + COLUMN_ACCEPTANCE];
    return (row_sums){1, accepted, accepted * accepted, offset, offset * offset};
}

static inline void add_sums(row_sums *sums, row_sums more) {
    sums->rows += more.rows;
    sums->accepted += more.accepted;
    sums->accepted_squares += more.accepted_squares;
    sums->log_density += more.log_density;
    sums->log_density_squares += more.log_density_squares;
}

static bool is_known(const evidence *seen, size_t parameter) {
    return !seen->summary->missing[seen->goal.first + parameter] &&
           parameter_row(seen, parameter)->q5 < parameter_row(seen, parameter)->q95;
}

/* Keeps the list in order of score. */
static void rank_suspect(suspect *list, size_t length, suspect one) {
    for (suspect *place = list; place < list + length; place++) {
        if (!place->side || one.score < place->score) {
            suspect displaced = *place;
            *place = one;
            if (!(one = displaced).side)
                return;
        }
    }
}

/* An odd stride that is no multiple of the number of chains meets most of them. */
static size_t row_stride(const evidence *seen) {
    size_t stride = row_count(seen) / ROWS_SAMPLED | 1;
    return stride + 2 * (size_t)(stride > 1 && stride % seen->draws.chains == 0);
}

/* Starts at a block's first column, unless the draws themselves are to be read. */
typedef struct column_copy {
    const double *values;
    size_t stride;
    const row_sums *rows;
} column_copy;

/* The first suspect has the highest mean log density, and the rest the lowest acceptance rates. */
static void screen_block(const evidence *seen, size_t first, size_t count, column_copy copy,
                         suspect *list) {
    double ends[2][BLOCK];
    row_sums sums[2][BLOCK] = {0};
    size_t outer[BLOCK + 1] = {0};
    for (size_t j = 0; j < count; j++) {
        bool known = is_known(seen, first + j);
        ends[0][j] = known ? parameter_row(seen, first + j)->q5 : NAN;
        ends[1][j] = known ? parameter_row(seen, first + j)->q95 : NAN;
    }
    for (size_t n = 0, stride = row_stride(seen); n < row_count(seen); n += stride) {
        const double *x = copy.rows ? copy.values + n * copy.stride
                                    : row_in_passing(seen, n) + seen->goal.first + first;
        size_t found = 0; /* Listed without a branch, which would be a guess. */
        for (size_t j = 0; j < count; j++) {
            outer[found] = j;
            found += (size_t)(x[j] <= ends[0][j]) | (size_t)(x[j] >= ends[1][j]);
        }
        row_sums own = copy.rows ? copy.rows[n] : sums_of_row(seen, n);
        for (const size_t *j = outer; j < outer + found; j++)
            add_sums(&sums[x[*j] > ends[0][*j]][*j], own);
    }
    for (size_t n = 0; n < 2 * count; n++) {
        row_sums own = sums[n % 2][n / 2];
        suspect one = {first + n / 2, n % 2 ? 1 : -1, -own.log_density / own.rows};
        if (!(own.rows > 0))
            continue;
        rank_suspect(list, 1, one);
        one.score = own.accepted / own.rows;
        rank_suspect(list + 1, SUSPECTS - 1, one);
    }
}

/* What the draws show of one suspect. Its values are times its side, so the tail lies above. */
typedef struct survey {
    suspect of;
    double outer[MOST_OUTER + 1]; /* The furthest so far, inwards. */
    size_t held;
    row_sums there;
    double counts[BATCHES];
} survey;

static double value_of(const evidence *seen, const survey *one, const double *row) {
    return one->of.side * row[seen->goal.first + one->of.parameter];
}

static double edge_of(const survey *one) {
    return one->outer[one->held - 1];
}

static void find_edges(const evidence *seen, survey *first, const survey *end) {
    size_t stride = row_stride(seen), rows = row_count(seen);
    size_t wanted = (size_t)fmin(1 + OUTER_SHARE * (double)rows / (double)stride, MOST_OUTER);
    for (size_t n = 0; n < rows; n += stride) {
        const double *row = row_in_passing(seen, n);
        for (survey *one = first; one < end; one++) {
            double x = value_of(seen, one, row);
            size_t place = one->held;
            for (; place && one->outer[place - 1] < x; place--)
                one->outer[place] = one->outer[place - 1];
            one->outer[place] = x;
            one->held += one->held < wanted;
        }
    }
}

static size_t batches_of_chain(const evidence *seen) {
    return seen->draws.chains < BATCHES ? BATCHES / seen->draws.chains : 1;
}

/* Gives the sums over all the rows. */
static row_sums add_up_tails(const evidence *seen, survey *first, const survey *end) {
    size_t chains = seen->draws.chains, parts = batches_of_chain(seen);
    row_sums all = {0};
    for (size_t n = 0; n < row_count(seen); n++) {
        const double *row = row_in_passing(seen, n);
        row_sums own = sums_of_row(seen, n);
        add_sums(&all, own);
        for (survey *one = first; one < end; one++) {
            if (!(value_of(seen, one, row) >= edge_of(one)))
                continue;
            add_sums(&one->there, own);
            one->counts[(n % chains + n / chains * parts / seen->draws.draws * chains) % BATCHES]++;
        }
    }
    return all;
}

/* By batch means. A count of independent draws has a variance equal to its mean. */
static double effective_count(const double *counts, size_t batches) {
    double sum = 0, squares = 0;
    for (size_t b = 0; b < batches; b++) {
        sum += counts[b];
        squares += counts[b] * counts[b];
    }
    return fmin(sum, sum * sum / fmax(squares - sum * sum / (double)batches, 1));
}

/* A steep tail also rejects proposals, but there the density falls, so little lies beyond it. */
static outer_tail measure_tail(const evidence *seen, const survey *one, row_sums all) {
    size_t batches = seen->draws.chains * batches_of_chain(seen);
    row_sums there = one->there;
    outer_tail own = {.parameter = one->of.parameter,
                      .side = one->of.side,
                      .edge = one->of.side * edge_of(one),
                      .acceptance = there.accepted / there.rows,
                      .usual = all.accepted / all.rows,
                      .visits =
                          effective_count(one->counts, batches < BATCHES ? batches : BATCHES)};
    double error =
        sqrt(fmax(all.accepted_squares / all.rows - own.usual * own.usual, 0) / there.rows);
    /* Independence proposals fail in any tail that is heavier than theirs, narrow or not. */
    double share = STICKY_SHARE * (1 - seen->sampler.independent / 2);
    own.is_sticky =
        own.acceptance < share * own.usual && own.usual - own.acceptance > STICKY_Z * error;
    double mean = all.log_density / all.rows;
    double rise = there.log_density / there.rows - mean;
    own.is_neck = rise > NECK_RISE * sqrt(all.log_density_squares / all.rows - mean * mean);
    own.is_blocked = own.is_sticky && own.acceptance < BLOCKED_SHARE * own.usual &&
                     (has_one_scale(&seen->sampler) ? rise > -STEEP_FALL
                                                    : own.is_neck && !seen->sampler.refines);
    return own;
}

static int gravity(outer_tail own) {
    return own.is_blocked ? 3 : own.is_sticky ? 2 : own.is_neck;
}

/* Each pass over a large file is dear, so blocks are read from copies of many columns, if there is
 * memory for those. */
static void screen(const evidence *seen, size_t count, suspect *list) {
    const size_t width = draws_panel_width(seen->draws) / BLOCK * BLOCK;
    double *panel = width && count > BLOCK ? malloc(row_count(seen) * width * sizeof *panel) : NULL;
    row_sums *rows = panel ? malloc(row_count(seen) * sizeof *rows) : NULL;
    for (size_t n = 0; rows && n < row_count(seen); n++) {
        (void)row_in_passing(seen, n);
        rows[n] = sums_of_row(seen, n);
    }
    for (size_t first = 0; first < count; first += BLOCK) {
        if (rows && first % width == 0)
            draws_copy_panel(seen->draws, seen->goal.first + first,
                             count - first < width ? count - first : width, panel);
        const size_t start = rows ? first / width * width : 0;
        const column_copy copy = {rows ? panel + first - start : NULL,
                                  count - start < width ? count - start : width, rows};
        screen_block(seen, first, count - first < BLOCK ? count - first : BLOCK, copy, list);
    }
    free(rows);
    free(panel);
}

static outer_tail find_worst(const evidence *seen) {
    suspect list[SUSPECTS] = {0};
    screen(seen, step_is_tuned(seen) ? seen->goal.count : 0, list);
    outer_tail worst = {.visits = INFINITY};
    survey surveys[SUSPECTS], *end = surveys;
    for (const suspect *one = list; one < list + SUSPECTS && one->side; one++)
        *end++ = (survey){.of = *one};
    if (end == surveys)
        return worst;
    find_edges(seen, surveys, end);
    row_sums all = add_up_tails(seen, surveys, end);
    for (const survey *one = surveys; one < end; one++) {
        outer_tail own = measure_tail(seen, one, all);
        int lead = gravity(own) - gravity(worst);
        if (lead > 0 || (lead == 0 && own.visits < worst.visits))
            worst = own;
    }
    return worst;
}

/* Draws that meet their goal have every row of the summary worked out. */
outer_tail tails_worst(const evidence *seen) {
    tail_memo *memo = seen->standing.met ? seen->tails : NULL;
    if (memo && memo->draws != seen->draws.draws)
        *memo = (tail_memo){seen->draws.draws, find_worst(seen)};
    return memo ? memo->worst : find_worst(seen);
}

double tail_shortfall(const evidence *seen, outer_tail worst) {
    double ess = fmax(seen->goal.ess, TAIL_MARGIN * fmin(seen->goal.ess, USUAL_ESS));
    return OUTER_SHARE * ess / worst.visits;
}

/* A bound can skew a parameter whose coordinate is normal. */
static bool is_coordinate(const evidence *seen, size_t parameter) {
    const double *last = row_in_passing(seen, row_count(seen) - seen->draws.chains);
    double latest = (seen->position ? seen->position : last + seen->goal.first)[parameter];
    for (size_t i = 0; seen->chains && i < seen->dim; i++) {
        if (seen->chains->groups->now.x[i].at[0] == latest)
            return true;
    }
    return !seen->chains;
}

/* The greatest of n errors is about sqrt(2 log n) times their sd. */
static double excess_by_chance(size_t count) {
    return sqrt(2 * log(fmax((double)count, SKEWS_ALLOWED_FOR))) - sqrt(2 * log(SKEWS_ALLOWED_FOR));
}

static bool is_skewed(const metro_statistics *row, double excess) {
    const double error = SKEW_ERROR * sqrt(USUAL_ESS / fmax(row->ess_tail, USUAL_ESS));
    return fabs(row->q95 + row->q5 - 2 * row->q50) >
           (MOST_SKEW + excess * error) * (row->q95 - row->q5);
}

bool tails_may_hide(const evidence *seen) {
    if (!step_is_tuned(seen))
        return false;
    /* A fitted proposal gives the bulk its ESS long before the chains have been down a curve. */
    if (seen->warmup.found_heavy_tails || seen->sampler.fit_is_curved ||
        (seen->divergences && seen->dim > 1))
        return true;
    if (regions_are_normal(seen)) /* Their mixture is skewed, but has no long tail. */
        return false;
    const double excess = excess_by_chance(seen->goal.count);
    for (size_t p = 0, searches = 0; p < seen->goal.count && searches < MOST_SEARCHES; p++) {
        if (!is_skewed(parameter_row(seen, p), excess))
            continue;
        if (is_coordinate(seen, p))
            return true;
        searches++;
    }
    return false;
}
