/* Statistics of more draws than are worth sorting, in memory that does not grow with their number.
 *
 * Each chain is cut into batches. The mean of f over all draws is the mean of its batch means, so
 * those give its standard error, and with the variance of f its ESS. Ranks and quantiles come from
 * counting the draws between knots. R-hat comes from one draw of each batch. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "stats/ranks.h"
#include "stats/table.h"

enum { MOST_SORTED = 1 << 19, BATCHES = 1 << 16, LEAST_BATCHES = 64, MOST_TASKS = 4 };

/* Cell 2 p holds the values between knots p - 1 and p, and cell 2 p + 1 those equal to knot p. */
enum { KNOTS = 2047, CELLS = 2 * (KNOTS + 1) };

enum { TOGETHER = 8 }; /* The rows that are counted at once. */

/* What is kept of a batch: one draw, and then the means of four functions of its draws. */
enum { SAMPLED, PLAIN, SCORE, LOW, HIGH, SERIES };

typedef struct census {
    double knots[KNOTS + 1], scores[CELLS];
    uint64_t counts[CELLS];
    size_t last_below[2]; /* The cells of the 5% and 95% knots. */
    double shift, scale, least, most;
    double sum, squares; /* Of PLAIN. */
} census;

typedef struct long_job {
    metro_summary *summary;
    draws_view draws, digest; /* The second has SERIES columns for each of a block. */
    size_t first, end, tasks, batch;
    const double *knot_scores, *digest_scores;
    bool failed[MOST_TASKS];
} long_job;

static size_t batch_length(draws_view draws) {
    size_t batches = BATCHES / draws.chains;
    return draws.draws / (batches > LEAST_BATCHES ? batches : LEAST_BATCHES);
}

bool chains_are_long(draws_view draws) {
    return draws.draws * draws.chains > MOST_SORTED && batch_length(draws) >= MOST_SORTED / BATCHES;
}

static int compare(const void *a, const void *b) {
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

/* A search waits on each of its loads, so several go side by side, with no branch. */
static void find_cells(const census *t, const double x[TOGETHER], size_t cells[TOGETHER]) {
    size_t below[TOGETHER] = {0};
    for (size_t step = (KNOTS + 1) / 2; step; step /= 2) {
#pragma GCC unroll 8
        for (int k = 0; k < TOGETHER; k++)
            below[k] += step & -(size_t)(t->knots[below[k] + step - 1] < x[k]);
    }
#pragma GCC unroll 8
    for (int k = 0; k < TOGETHER; k++)
        cells[k] = 2 * below[k] + (t->knots[below[k]] == x[k]);
}

/* `sampled` is a column of the digest. */
static void place_knots(const long_job *job, census *t, const double *sampled) {
    size_t rows = job->digest.draws * job->digest.chains;
    memset(t, 0, sizeof *t);
    for (size_t p = 0; p < KNOTS; p++) {
        double x =
            sampled[(p * rows / KNOTS + p % job->digest.chains) % rows * job->digest.columns];
        t->knots[p] = isfinite(x) ? x : 0;
    }
    qsort(t->knots, KNOTS, sizeof *t->knots, compare);
    t->knots[KNOTS] = t->least = INFINITY;
    t->most = -INFINITY;
    t->shift = t->knots[KNOTS / 2];
    double half_range = t->knots[KNOTS - 1] / 2 - t->knots[0] / 2;
    t->scale = half_range > 0 ? 1 / fmax(half_range, 0x1p-1000) : 1;
    for (size_t p = 0, tied = 0; p <= KNOTS; p++) {
        while (tied < KNOTS && t->knots[tied] <= t->knots[p])
            tied++;
        t->scores[2 * p] = job->knot_scores[p == KNOTS ? 2 * p - 2 : p ? 2 * p - 1 : 0];
        t->scores[2 * p + 1] = p < KNOTS ? job->knot_scores[p + tied - 1] : 0;
    }
    size_t cells[TOGETHER];
    find_cells(t, (double[TOGETHER]){t->knots[KNOTS / 20], t->knots[KNOTS - 1 - KNOTS / 20]},
               cells);
    memcpy(t->last_below, cells, sizeof t->last_below);
}

/* SCORE, LOW or HIGH. The last two tell whether a value is at most the 5% or the 95% knot. */
static double cell_value(const census *t, int which, size_t cell) {
    return which == SCORE ? t->scores[cell] : (double)(int)(cell <= t->last_below[which == HIGH]);
}

/* Adjacent rows of draws, each with the row of the digest that its chain and batch have. */
typedef struct strip {
    const double *values[TOGETHER];
    double *sums[TOGETHER];
    size_t rows;
} strip;

static void take(census *t, const strip *rows, size_t column) {
    double x[TOGETHER] = {0}, least = t->least, most = t->most, sum = 0, squares = 0;
    size_t cells[TOGETHER];
    for (size_t k = 0; k < rows->rows; k++)
        x[k] = rows->values[k][column];
    find_cells(t, x, cells);
    for (size_t k = 0; k < rows->rows; k++) {
        double plain = (x[k] - t->shift) * t->scale, *sums = rows->sums[k] + column * SERIES;
        t->counts[cells[k]]++;
        least = x[k] < least ? x[k] : least;
        most = x[k] > most ? x[k] : most;
        sum += plain;
        squares += plain * plain;
        sums[PLAIN] += plain;
#pragma GCC unroll 3
        for (int which = SCORE; which < SERIES; which++)
            sums[which] += cell_value(t, which, cells[k]);
    }
    t->least = least;
    t->most = most;
    t->sum += sum;
    t->squares += squares;
}

/* The sampled draw moves along the batch, so that no period in the chain can hide from it. */
static void sample_batches(const long_job *job, size_t first, size_t count, double *digest) {
    draws_view draws = job->draws;
    size_t width = job->digest.columns, chains = draws.chains;
    for (size_t n = 0; n < job->digest.draws * job->batch; n++) {
        size_t b = n / job->batch;
        draws_passing(draws, n);
        for (size_t c = 0; n % job->batch == b % job->batch && c < chains; c++) {
            const double *row = draws.values + (n * chains + c) * draws.columns + first;
            for (size_t j = 0; j < count; j++)
                digest[(b * chains + c) * width + j * SERIES] = row[j];
        }
    }
}

/* Draws after the last whole batch go to a spare one. */
static void digest_block(const long_job *job, size_t first, size_t count, census *censuses,
                         double *digest) {
    draws_view draws = job->draws;
    size_t width = job->digest.columns, chains = draws.chains;
    memset(digest, 0, (job->digest.draws + 1) * chains * width * sizeof *digest);
    sample_batches(job, first, count, digest);
    for (size_t j = 0; j < count; j++)
        place_knots(job, &censuses[j], digest + j * SERIES);
    strip rows = {.rows = 0};
    for (size_t n = 0; n < draws.draws; n++) {
        const double *row = draws.values + n * chains * draws.columns + first;
        double *sums = digest + n / job->batch * chains * width;
        draws_passing(draws, n);
        for (size_t c = 0; c < chains; c++, row += draws.columns, sums += width) {
            rows.values[rows.rows] = row;
            rows.sums[rows.rows++] = sums;
            if (rows.rows < TOGETHER && (n + 1 < draws.draws || c + 1 < chains))
                continue;
            for (size_t j = 0; j < count; j++)
                take(&censuses[j], &rows, j);
            rows.rows = 0;
        }
    }
}

static double quantile_of(const census *t, double count, double p) {
    double rank = p * count;
    size_t cell = 0;
    for (; rank > (double)t->counts[cell]; cell++)
        rank -= (double)t->counts[cell];
    if (cell % 2)
        return t->knots[cell / 2];
    double low = cell ? t->knots[cell / 2 - 1] : t->least, high = fmin(t->knots[cell / 2], t->most);
    double share = rank / (double)t->counts[cell];
    return (1 - share) * low + share * high;
}

static double variance_of(const census *t, int which, double count) {
    double sum = which == PLAIN ? t->sum : 0, squares = which == PLAIN ? t->squares : 0;
    for (size_t cell = 0; which != PLAIN && cell < CELLS; cell++) {
        double value = cell_value(t, which, cell);
        sum += (double)t->counts[cell] * value;
        squares += (double)t->counts[cell] * value * value;
    }
    return (squares - sum * sum / count) / (count - 1);
}

/* NaN if the function is constant. */
static double tau_of(const long_job *job, const census *t, const metro_statistics *rows,
                     int which) {
    double count = (double)(job->draws.draws * job->draws.chains), batch = (double)job->batch;
    double error = rows[which].mcse / batch;
    return (double)(job->digest.draws * job->draws.chains) * batch * error * error /
           variance_of(t, which, count);
}

static void describe_mixing(const long_job *job, const census *t, const metro_statistics *rows,
                            metro_statistics *row) {
    double count = (double)(job->draws.draws * job->draws.chains), least = 1 / log10(count);
    double taus[] = {tau_of(job, t, rows, PLAIN), tau_of(job, t, rows, SCORE),
                     fmax(tau_of(job, t, rows, LOW), tau_of(job, t, rows, HIGH))};
    for (size_t i = 0; i < COUNT_OF(taus); i++) {
        row->caveat = taus[i] < least ? METRO_CAVEAT_CAPPED : row->caveat;
        taus[i] = fmax(taus[i], least);
    }
    row->tau = taus[0];
    row->mcse = row->sd * sqrt(taus[0] / count);
    row->ess_bulk = count / taus[1];
    row->ess_tail = count / taus[2];
    const metro_statistics *spread = &rows[isnan(rows[SAMPLED].rhat) ? PLAIN : SAMPLED];
    row->rhat = spread->rhat;
    row->nested_rhat = spread->nested_rhat;
    if (rows[PLAIN].caveat == METRO_CAVEAT_TOO_SHORT)
        row->caveat = METRO_CAVEAT_TOO_SHORT;
}

/* `rows` describes the column's series. */
static void describe(const long_job *job, const census *t, const metro_statistics *rows,
                     metro_statistics *row) {
    double count = (double)(job->draws.draws * job->draws.chains);
    *row = undefined_statistics(row->name);
    if (!isfinite(t->least) || !isfinite(t->most) || isnan(t->sum)) {
        row->caveat = METRO_CAVEAT_NOT_FINITE;
        return;
    }
    row->mean = t->shift + t->sum / count / t->scale;
    row->sd = sqrt(variance_of(t, PLAIN, count)) / t->scale;
    row->q5 = quantile_of(t, count, 0.05);
    row->q50 = quantile_of(t, count, 0.5);
    row->q95 = quantile_of(t, count, 0.95);
    memcpy(row->histogram, rows[SAMPLED].histogram, sizeof row->histogram);
    if (t->least == t->most)
        row->caveat = METRO_CAVEAT_CONSTANT;
    else if (isnan(rows[SAMPLED].rhat) && isnan(rows[PLAIN].rhat))
        row->caveat = METRO_CAVEAT_FROZEN;
    else
        describe_mixing(job, t, rows, row);
}

static void fill_blocks(void *context, size_t task, size_t thread) {
    long_job *job = context;
    metro_summary *summary = job->summary;
    draws_view digest = job->digest;
    size_t block = digest.columns / SERIES;
    double *values = malloc((digest.draws + 1) * digest.chains * digest.columns * sizeof *values);
    census *censuses = calloc(block, sizeof *censuses);
    column_workspace *work = column_workspace_new(digest, job->digest_scores, summary->level);
    digest.values = values;
    job->failed[task] = !values || !censuses || !work;
    for (size_t first = job->first + task * block; first < job->end && !job->failed[task];
         first += job->tasks * block) {
        size_t count = job->end - first < block ? job->end - first : block;
        if (memchr(summary->missing + first, true, count))
            digest_block(job, first, count, censuses, values);
        for (size_t j = 0; j < count; j++) {
            metro_statistics rows[SERIES] = {0};
            if (!summary->missing[first + j])
                continue;
            describe_columns(work, digest, j * SERIES, SERIES, rows);
            describe(job, &censuses[j], rows, &summary->rows[first + j]);
            summary->missing[first + j] = false;
        }
    }
    (void)thread;
    free(work);
    free(censuses);
    free(values);
}

metro_status table_fill_long(metro_summary *summary, draws_view draws, size_t first, size_t end,
                             metro_error *error) {
    size_t tasks = summary->threads < MOST_TASKS ? summary->threads : MOST_TASKS;
    tasks = tasks < end - first ? tasks : end - first;
    size_t block = (end - first + tasks - 1) / tasks, batch = batch_length(draws);
    block = block < COLUMN_BLOCK ? block : COLUMN_BLOCK;
    draws_view digest = {
        .draws = draws.draws / batch, .chains = draws.chains, .columns = block * SERIES};
    double *knot_scores = normal_scores_new(KNOTS),
           *scores = normal_scores_new(ranked_count(digest));
    long_job job = {summary, draws, digest,      first,  end,
                    tasks,   batch, knot_scores, scores, {!knot_scores || !scores}};
    thread_pool *pool = tasks > 1 ? pool_start(tasks) : NULL;
    if (!job.failed[0])
        pool_run(pool, fill_blocks, &job, tasks);
    pool_stop(pool);
    free(scores);
    free(knot_scores);
    return memchr(job.failed, true, tasks) ? fail_memory(error) : METRO_OK;
}
