#include "monitor/history.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "stats/median.h"

enum { LEAST_SNAPSHOTS = 16, USUAL_SNAPSHOTS = 48, LEAST_WINDOW = 3 };
static const double MOST_BYTES = 64e6;

/* A dense fit needs several points for each dimension, and many more without gradients. */
static size_t choose_capacity(const history *past) {
    const ensemble *all = past->all;
    double points = all->shape.factor ? (past->with_gradient ? 30 : 50) * (double)all->dim : 0;
    if (all->shape.may_change)
        points = fmax(points, 3 * (double)all->dim);
    points = all->uses_archive ? fmax(points, ARCHIVE_POINTS) : points;
    double wanted = fmax(USUAL_SNAPSHOTS, fmax(points, 256) / (double)all->chains);
    double affordable = MOST_BYTES / (double)(all->group_count * past->width * sizeof(lanes));
    return (size_t)fmax(LEAST_SNAPSHOTS, fmin(wanted, affordable));
}

/* For the snapshots, means and variances: in `room`, or else in new memory. */
static bool make_room(history *past, lanes *room) {
    size_t layer = past->all->group_count * past->width;
    if (!(past->snapshots = room ? room : lanes_alloc((past->capacity + 2) * layer)))
        return false;
    past->means = past->snapshots + past->capacity * layer;
    past->variances = past->means + layer;
    return true;
}

metro_status history_open(history *past, const ensemble *all, bool with_gradient,
                          metro_error *error) {
    *past = (history){.all = all,
                      .with_gradient = with_gradient,
                      .width = SNAPSHOT_X + (with_gradient ? 2 : 1) * all->dim};
    past->capacity = choose_capacity(past);
    past->times = calloc(past->capacity, sizeof *past->times);
    past->cursors = (struct history_cursor *)lanes_alloc(all->group_count);
    return make_room(past, NULL) && past->times && past->cursors ? METRO_OK : fail_memory(error);
}

metro_status history_copy(const history *past, history *copy, metro_error *error) {
    lanes *own = copy->snapshots;
    *copy = *past;
    if (!make_room(copy, own))
        return fail_memory(error);
    memcpy(copy->snapshots, past->snapshots,
           (size_t)(past->means - past->snapshots) * sizeof(lanes));
    return METRO_OK;
}

void history_close(history *past) {
    free(past->snapshots);
    free(past->times);
    free(past->cursors);
    *past = (history){0};
}

void history_clear(history *past) {
    memset(past->cursors, 0, past->all->group_count * sizeof *past->cursors);
}

/* Gaps grow in proportion to the time, so that a full ring spans a factor of about two. */
metro_status history_record(history *past, group *chains, uint64_t iteration) {
    size_t index = chains->first_chain / LANES;
    struct history_cursor *cursor = &past->cursors[index];
    if (iteration < cursor->due)
        return METRO_OK;
    TRY(past->with_gradient ? group_know(chains, WITH_GRADIENT) : group_observe(chains));
    size_t place = cursor->count++ % past->capacity;
    memcpy(past->snapshots + (index * past->capacity + place) * past->width,
           chains->now.log_density, past->width * sizeof(lanes));
    if (index == 0)
        past->times[place] = iteration;
    cursor->due = iteration + 1 + (uint64_t)(M_LN2 * (double)iteration / (double)past->capacity);
    return METRO_OK;
}

/* Sums are taken about the latest snapshot, so a frozen chain has a variance of exactly 0. */
static void measure_group(history *past, size_t g) {
    lanes *restrict mean = past->means + g * past->width;
    lanes *restrict variance = past->variances + g * past->width;
    const lanes *latest = history_at(past, g, past->length - 1);
    memset(mean, 0, past->width * sizeof *mean);
    memset(variance, 0, past->width * sizeof *variance);
    for (size_t n = 0; n + 1 < past->length; n++)
        past->all->ops->add_offsets(past->width, history_at(past, g, n), latest, mean, variance);
    double share = 1 / (double)past->length;
    for (size_t i = 0; i < past->width; i++) {
        FOR_LANES (k) {
            double offset = mean[i].at[k] * share;
            variance[i].at[k] = variance[i].at[k] * share - offset * offset;
            mean[i].at[k] = latest[i].at[k] + offset;
        }
    }
}

void history_measure(history *past) {
    for (size_t g = 0; g < past->all->group_count; g++)
        measure_group(past, g);
}

bool history_survey(history *past, uint64_t since) {
    size_t count = past->cursors[0].count;
    past->first = count > past->capacity ? count - past->capacity : 0;
    while (past->first < count && past->times[past->first % past->capacity] < since)
        past->first++;
    past->length = count - past->first;
    if (past->length < LEAST_WINDOW)
        return false;
    uint64_t span =
        past->times[(count - 1) % past->capacity] - past->times[past->first % past->capacity];
    past->spacing = (double)span / (double)(past->length - 1);
    history_measure(past);
    return true;
}

double history_spread(const history *past, size_t index, double *mean) {
    double chains = (double)past->all->chains, origin = history_mean(past, 0, index);
    double shift = 0, square = 0;
    for (size_t c = 0; c < past->all->chains; c++) {
        double offset = history_mean(past, c, index) - origin;
        shift += offset / chains;
        square += (offset * offset + history_variance(past, c, index)) / chains;
    }
    *mean = origin + shift;
    return square - shift * shift;
}

double history_robust_spread(const history *past, size_t index, double *median) {
    enum { MOST_POINTS = 64 };
    double values[MOST_POINTS];
    size_t offered = past->length * past->all->chains;
    size_t count = offered < MOST_POINTS ? offered : MOST_POINTS;
    for (size_t j = 0; j < count; j++) {
        size_t taken = j * offered / count;
        values[j] = history_value(past, taken / past->length, index, taken % past->length);
    }
    *median = lower_median(values, count);
    for (size_t j = 0; j < count; j++)
        values[j] = fabs(values[j] - *median);
    return 1.4826 * lower_median(values, count);
}

double history_average(const history *past, size_t chain, size_t index, size_t begin, size_t end) {
    double sum = 0;
    for (size_t n = begin; n < end; n++)
        sum += history_value(past, chain, index, n);
    return sum / (double)(end - begin);
}

void history_copy_chain(history *past, size_t from, size_t to) {
    size_t ring = past->capacity * past->width;
    for (size_t i = 0; i < ring; i++)
        *chain_entry(past->snapshots, ring, to, i) = *chain_entry(past->snapshots, ring, from, i);
}

void history_find_centre(const history *past, const preconditioner *shape, lanes *centre) {
    const ensemble *all = past->all;
    lanes *gradient = all->groups->noise, *shift = all->groups->shift;
    for (size_t i = 0; i < all->dim; i++) {
        double x, g = 0;
        history_spread(past, SNAPSHOT_X + i, &x);
        if (past->with_gradient)
            history_spread(past, SNAPSHOT_X + all->dim + i, &g);
        centre[i] = lanes_of(x);
        gradient[i] = lanes_of(g);
    }
    preconditioner_whiten(shape, gradient, shift);
    preconditioner_move(shape, centre, shift, centre);
}
