#include <metrolane.h>

static double log_density(const double *x, void *user) {
    (void)user;
    return -(*x - 2.5) * (*x - 2.5) / 2;
}

metro_status metro_define_target(const metro_data *data, metro_callbacks *c, metro_error *error) {
    (void)data, (void)error;
    static const char *const names[] = {"mu"};
    *c = (metro_callbacks){.dim = 1, .names = names, .log_density = log_density};
    return METRO_OK;
}
