#include "kernels/kernel.h"

#define NUMBER(name) ROW_##name,
enum { ROW_auto, KERNELS(NUMBER) };
_Static_assert(ROW_blend == (int)METRO_SAMPLER_BLEND, "a new kernel's row goes last");

#define ADDRESS(name) &name##_kernel,
static const kernel *const kernels[] = {NULL, KERNELS(ADDRESS)};

const kernel *kernel_of(metro_sampler sampler) {
    return (size_t)sampler < COUNT_OF(kernels) ? kernels[sampler] : NULL;
}
