/* The index a of a tail whose mass beyond r goes as r^-a. If k coordinates go f times as far from
 * the centre, the mass for each unit of log r changes by the factor f^k p(far) / p(near) = f^-a.
 * So one evaluation gives a, along any path that a scaling move (kernels/scaling.h) could take.
 *
 * A Cauchy has the index 1, and a normal one in the hundreds. A plateau or a slab that the chains
 * have not reached has a low one too, and a tail that never falls makes the target improper. */
#ifndef METRO_ADAPT_TAIL_INDEX_H
#define METRO_ADAPT_TAIL_INDEX_H

#include "monitor/history.h"

/* Notes in the scaling settings which tails are heavy, around the surveyed window. If `follows`, a
 * tail that does not fall is followed outwards, and the first chain is left where it ran away. */
metro_status tail_index_measure(ensemble *all, const history *past, bool follows,
                                metro_error *error);

#endif
