/* A mode may be a known region over again, moved and stretched along the axes. It then needs no
 * visit, and chains would not have to stay in it for one. */
#ifndef METRO_SEARCH_IMAGE_H
#define METRO_SEARCH_IMAGE_H

#include "density/region.h"
#include "search/explorer.h"

/* `part` comes with the shape of `source`. The map takes that region's summit to the peak x, and
 * matches their curvatures. It `fits` if the image is elsewhere or narrower, and the
 * densities differ by much the same factor at the region's points, as jumps between them need. */
metro_status region_from_image(region *part, const region *source, explorer *e, const double *x,
                               double log_density, bool *fits);

#endif
