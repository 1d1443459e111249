#include "density/region.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/try.h"
#include "density/mixture.h"
#include "density/student.h"

enum { ARRAYS = 5 };

static metro_status open_region(region *part, const lane_ops *ops, metro_precondition form,
                                size_t dim, metro_error *error) {
    memset(part, 0, sizeof *part);
    if (!(part->centre = lanes_alloc(ARRAYS * dim)))
        return fail_memory(error);
    part->least = part->centre + dim;
    part->most = part->least + dim;
    part->points = part->most + dim;
    part->summit = part->points + dim;
    return preconditioner_open(&part->shape, ops, form, dim, error);
}

metro_status regions_add(region_list *list, const preconditioner *shape, metro_error *error) {
    region *part = &list->at[list->count++];
    TRY(open_region(part, shape->ops, shape->form, shape->dim, error));
    preconditioner_copy(&part->shape, shape);
    return METRO_OK;
}

metro_status regions_copy(region_list *copy, const region_list *model, metro_error *error) {
    for (size_t r = 0; r < model->count; r++) {
        const region *part = &model->at[r];
        TRY(regions_add(copy, &part->shape, error));
        memcpy(copy->at[r].centre, part->centre, ARRAYS * part->shape.dim * sizeof(lanes));
        copy->at[r].facts = part->facts;
    }
    return METRO_OK;
}

void regions_remove(region_list *list, size_t index) {
    region *part = &list->at[index];
    free(part->centre);
    preconditioner_close(&part->shape);
    memmove(part, part + 1, (--list->count - index) * sizeof *part);
}

void regions_close(region_list *list) {
    while (list->count)
        regions_remove(list, list->count - 1);
}

void regions_serialise(serialiser *c, region_list *list, const lane_ops *ops, size_t dim) {
    size_t count = serialise_number(c, list->count, MOST_REGIONS);
    for (size_t r = 0; r < count && !c->failed; r++) {
        region *part = &list->at[r];
        size_t form = serialise_number(c, part->shape.form, METRO_PRECONDITION_DENSE);
        if (r == list->count) {
            list->count++;
            c->failed |= c->lacked_memory |=
                open_region(part, ops, (metro_precondition)form, dim, NULL) != METRO_OK;
        }
        if (c->failed)
            return;
        preconditioner_serialise(c, &part->shape);
        SERIALISE_ARRAY(c, part->centre, ARRAYS * dim);
        SERIALISE(c, part->facts);
    }
}

void region_centre_at(region *part, const double *x) {
    for (size_t i = 0; i < part->shape.dim; i++) {
        part->centre[i] = part->summit[i] = lanes_of(x[i]);
        part->least[i] = lanes_of(x[i] - 4 * part->shape.scales[i]);
        part->most[i] = lanes_of(x[i] + 4 * part->shape.scales[i]);
    }
}

lanes region_whiten(const region *part, const lanes *x, lanes *z) {
    const preconditioner *shape = &part->shape;
    const lanes minus_one = lanes_of(-1);
    lanes squared;
    shape->ops->combine(shape->dim, &ONES, x, &minus_one, part->centre, z);
    preconditioner_undo(shape, z);
    shape->ops->dot(shape->dim, z, z, &squared);
    return squared;
}

/* In many dimensions the chains' own distance from the centre would take in other modes. */
lane_set region_holds(const region *part, const lanes *log_density, const lanes *x, lanes *work) {
    const lane_ops *ops = part->shape.ops;
    const lanes lowest = lanes_of(part->facts.lowest), highest = lanes_of(part->facts.highest);
    if (!region_is_normal(part))
        return 0;
    lane_set within = ops->less(&lowest, log_density) & ops->less(log_density, &highest);
    for (size_t i = 0; within && i < part->shape.dim; i++)
        within &= ops->less(&part->least[i], &x[i]) & ops->less(&x[i], &part->most[i]);
    if (!within)
        return 0;
    const lanes squared = region_whiten(part, x, work),
                most = lanes_of(16 + (double)part->shape.dim / 16);
    return within & ops->less(&squared, &most);
}

void regions_share(const region_list *list, const lanes *x, lanes *shares, lanes *work) {
    const preconditioner *first = &list->at->shape;
    for (size_t r = 0; r < list->count; r++) {
        const struct region_facts *facts = &list->at[r].facts;
        lanes squared = region_whiten(&list->at[r], x, work);
        shares[r] = student_log_density(first->ops, first->dim, (double)mixture_freedom(first->dim),
                                        log(facts->weight) - facts->log_volume, &squared);
    }
    (void)shares_from_logs(first->ops, list->count, shares);
}
