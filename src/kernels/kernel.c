#include "kernels/kernel.h"

static const kernel *const kernels[] = {
    [METRO_SAMPLER_METROPOLIS] = &metropolis_kernel,
    [METRO_SAMPLER_COMPONENTWISE] = &componentwise_kernel,
    [METRO_SAMPLER_MH] = &mh_kernel,
    [METRO_SAMPLER_ULA] = &ula_kernel,
    [METRO_SAMPLER_MALA] = &mala_kernel,
    [METRO_SAMPLER_MMALA] = &mmala_kernel,
    [METRO_SAMPLER_SMMALA] = &smmala_kernel,
    [METRO_SAMPLER_HMC] = &hmc_kernel,
    [METRO_SAMPLER_NUTS] = &nuts_kernel,
    [METRO_SAMPLER_MAMS] = &mams_kernel,
    [METRO_SAMPLER_DE] = &de_kernel,
    [METRO_SAMPLER_BLEND] = &blend_kernel,
};

const kernel *kernel_of(metro_sampler sampler) {
    return (size_t)sampler < COUNT_OF(kernels) ? kernels[sampler] : NULL;
}
