#include "run/trace.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A gap is a sixteenth of the time since the origin, so even 2^64 iterations take under 750
 * records. */
enum { RESOLUTION = 16, MOST_RECORDS = 2 * 750, MOST_COORDINATES = 31, LEAST_REFERENCE = 4 };
enum { RECORDS_AT_ONCE = 64 };

static size_t course_chains(const trace *path) {
    return path->chains < LANES ? path->chains : LANES;
}

static bool resize(void *pointer, size_t bytes) {
    void *block;
    memcpy((void *)&block, pointer, sizeof block);
    if (!(block = realloc(block, bytes)))
        return false;
    memcpy(pointer, (const void *)&block, sizeof block);
    return true;
}

/* The times and the course go with the first group. */
static bool make_room(trace *path, size_t g, size_t records) {
    struct trace_group *own = &path->groups[g];
    if (records <= own->room)
        return true;
    size_t room = (records / RECORDS_AT_ONCE + 1) * RECORDS_AT_ONCE;
    if (!resize((void *)&own->values, room * path->width * sizeof *own->values))
        return false;
    if (!g && !(resize((void *)&path->times, room * sizeof *path->times) &&
                resize((void *)&path->course, room * course_chains(path) * sizeof *path->course)))
        return false;
    own->room = room;
    return true;
}

metro_status trace_open(trace *path, const ensemble *all, metro_error *error) {
    size_t groups = all->group_count < TRACE_GROUPS ? all->group_count : TRACE_GROUPS;
    path->chains = groups < all->group_count ? groups * LANES : all->chains;
    path->width = 1 + (all->dim < MOST_COORDINATES ? all->dim : MOST_COORDINATES);
    for (size_t g = 0; g < groups; g++) {
        if (!make_room(path, g, 1))
            return fail_memory(error);
    }
    return METRO_OK;
}

void trace_close(trace *path) {
    free(path->times);
    free(path->course);
    for (size_t g = 0; g < TRACE_GROUPS; g++)
        free(path->groups[g].values);
}

static void record_course(trace *path, const group *chains, size_t index, uint64_t iteration) {
    const tally *count = &chains->count;
    double tests = count->tests > path->tests ? (double)(count->tests - path->tests) : NAN;
    path->times[index] = iteration;
    FOR_LANES_IN (k, chains->live) {
        double *row = path->course[index * course_chains(path) + (size_t)k];
        row[TRAIL_ITERATION] = (double)iteration;
        row[TRAIL_LOG_DENSITY] = chains->now.log_density->at[k];
        row[TRAIL_STEP] = chains->steps->at[k];
        row[TRAIL_ACCEPTANCE] = (double)(count->accepted[k] - path->accepted[k]) / tests;
        path->accepted[k] = count->accepted[k];
    }
    path->tests = count->tests;
}

metro_status trace_record(trace *path, group *chains, uint64_t iteration) {
    if (chains->first_chain >= path->chains)
        return METRO_OK;
    struct trace_group *own = &path->groups[chains->first_chain / LANES];
    if (iteration < own->due)
        return METRO_OK;
    TRY(group_observe(chains));
    if (!make_room(path, chains->first_chain / LANES, own->count + 1))
        return fail_memory(&chains->worker->error);
    double(*record)[LANES] = own->values + own->count * path->width;
    memcpy(record[0], chains->now.log_density, sizeof(lanes));
    for (size_t q = 1; q < path->width; q++)
        memcpy(record[q], &chains->now.x[q * chains->dim / (path->width - 1) - 1], sizeof(lanes));
    if (chains->first_chain == 0)
        record_course(path, chains, own->count, iteration);
    own->count++;
    own->due = iteration + 1 + (iteration - path->origin) / RESOLUTION;
    return METRO_OK;
}

void trace_forget(trace *path) {
    for (size_t g = 0; g < TRACE_GROUPS; g++)
        path->groups[g].count = path->groups[g].due = 0;
}

void trace_restart(trace *path, uint64_t iteration) {
    path->origin = iteration;
    for (size_t g = 0; g < TRACE_GROUPS; g++)
        path->groups[g].due = iteration + 1;
}

draws_view trace_course(const trace *path) {
    return (draws_view){.values = *path->course,
                        .draws = path->groups[0].count,
                        .chains = course_chains(path),
                        .columns = TRAIL_COLUMNS};
}

void trace_serialise(serialiser *c, trace *path) {
    SERIALISE_STRUCT(c, path, EXCEPT(path->times), EXCEPT(path->course), EXCEPT(path->groups));
    for (struct trace_group *own = path->groups; own < path->groups + TRACE_GROUPS; own++) {
        SERIALISE(c, own->due);
        own->count = serialise_number(c, own->count, MOST_RECORDS);
        if (!make_room(path, (size_t)(own - path->groups), own->count)) {
            c->failed = c->lacked_memory = true;
            return;
        }
        SERIALISE_ARRAY(c, own->values, own->count * path->width);
    }
    SERIALISE_ARRAY(c, path->times, path->groups[0].count);
}

bool trace_set_course(trace *path, const void *bytes, size_t size) {
    bool fits = size == path->groups[0].count * course_chains(path) * sizeof *path->course;
    if (fits && size)
        memcpy(path->course, bytes, size);
    return fits;
}

static double value_at(const trace *path, size_t record, size_t chain, size_t quantity) {
    return path->groups[chain / LANES].values[record * path->width + quantity][chain % LANES];
}

/* The record by which every chain has arrived, `count` if one never does, or -1 for a constant. */
static ptrdiff_t quantity_arrival(const trace *path, size_t quantity, size_t first, size_t count,
                                  double width) {
    double origin = value_at(path, first, 0, quantity), sum = 0, squares = 0;
    for (size_t r = first; r < count; r++) {
        for (size_t c = 0; c < path->chains; c++) {
            double offset = value_at(path, r, c, quantity) - origin;
            sum += offset;
            squares += offset * offset;
        }
    }
    double size = (double)((count - first) * path->chains), mean = origin + sum / size;
    double reach = width * sqrt((squares - sum * sum / size) / (size - 1));
    ptrdiff_t latest = -1;
    for (size_t c = 0; reach > 0 && c < path->chains; c++) {
        ptrdiff_t r = 0;
        while ((size_t)r < count && !(fabs(value_at(path, (size_t)r, c, quantity) - mean) <= reach))
            r++;
        latest = r > latest ? r : latest;
    }
    return latest;
}

double trace_arrival(const trace *path, double width) {
    size_t count = path->groups[0].count, first;
    for (size_t g = 1; g * LANES < path->chains; g++)
        count = path->groups[g].count < count ? path->groups[g].count : count;
    double origin = (double)path->origin,
           span = count ? (double)path->times[count - 1] - origin : 0;
    for (first = count; first > 0 && (double)path->times[first - 1] > origin + span / 2;)
        first--;
    if (count - first < LEAST_REFERENCE)
        return NAN;
    ptrdiff_t latest = -1;
    for (size_t q = 0; q < path->width; q++) {
        ptrdiff_t arrival = quantity_arrival(path, q, first, count, width);
        latest = arrival > latest ? arrival : latest;
    }
    if (latest < 0 || (size_t)latest == count || (double)path->times[latest] > origin + 0.4 * span)
        return NAN;
    return (double)path->times[latest];
}
