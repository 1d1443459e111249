/* Built as C and as C++ against the installed library. It defines names that the library uses
 * inside, which must not clash. */
#include <math.h>
#include <metrolane.h>
#include <stdio.h>

int fail, kernel_of, dpotrf_;

int main(void) {
    metro_error error;
    metro_model *model = metro_model_from_formula("-(x - 2.5)^2/2 - y^2/2", true, NULL, 0, &error);
    metro_target *target = model ? metro_target_from_model(model, NULL, 1, &error) : NULL;
    metro_run *run = target ? metro_sample(target, NULL, &error) : NULL;
    puts(run ? metro_run_result(run)->verdict : error.message);
    bool right = run && fabs(metro_summary_row(metro_run_summary(run), 1)->mean - 2.5) < 0.2;
    metro_run_free(run);
    metro_target_free(target);
    metro_model_free(model);
    return !right;
}
