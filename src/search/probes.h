/* Single points far from the known regions, which are tested for a density that rises away from
 * them. It never does if there is one convex mode. A point costs a fiftieth of a climb. */
#ifndef METRO_SEARCH_PROBES_H
#define METRO_SEARCH_PROBES_H

#include "density/region.h"
#include "search/explorer.h"

/* Each offers the points that pass to the explorer's `now`, as explorer_offer does. */
metro_status probe_rays(explorer *e, const region *here, const double *falls, size_t batch,
                        lanes *heights);
metro_status probe_boxes(explorer *e, const region *here, const double *falls, size_t batch,
                         lanes *heights);

/* Effects that are independent given their scales can all be moved out at once: each one's slope
 * then shows whether it has a second mode, as under a prior with heavy tails. It needs a gradient.
 */
metro_status probe_axes_together(explorer *e, const region *here, const double *falls,
                                 lanes *heights);

#endif
