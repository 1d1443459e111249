import json
from pathlib import Path

import numpy as np
import pytest

# Independent normals, under names that a page or a spreadsheet could take for code.
ODD_NAMES = [
    "</script><script>document.title='broken'</script>",
    '"><img src=x onerror=alert(1)>',
    "<!--<script>",
    "=1+1",
    "'=2+2",
    "-x, @y; {{data}}",
    "θ&amp;",
]
ODD_MODEL = """
/* </pre></script><b id="escaped"> */
#include <metrolane.h>
static const char *const names[] = {%s};
static double log_density(const double *x, void *user) {
    double sum = 0;
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        sum -= x[i] * x[i] / 2;
    return sum;
}
metro_status metro_define_target(const metro_data *data, metro_callbacks *target, metro_error *e) {
    *target = (metro_callbacks){
        .dim = sizeof names / sizeof *names, .names = names, .log_density = log_density};
    return METRO_OK;
}
"""


@pytest.fixture
def odd_run(metrolane):
    """The folder 'run', whose model has odd names and an odd path."""
    path = Path("=a<", "script>\",=b'.c")
    path.parent.mkdir()
    path.write_text(ODD_MODEL % ", ".join(json.dumps(n, ensure_ascii=False) for n in ODD_NAMES))
    run = metrolane.sample(path, "--sampler", "metropolis", "--draws", 60, status=3)
    assert run.record["columns"][2:] == ODD_NAMES
    return run


@pytest.fixture
def save_draws(metrolane):
    """Saves columns of shape (draws, chains) as the folder 'run', with the least that one needs."""

    def save(columns, **members):
        draws = np.stack(list(columns.values()), axis=-1).astype(float)
        record = {"format": 1, "status": "converged", "verdict": "Converged.", "thin": 1}
        record |= {"columns": list(columns), "draws": len(draws), "chains": draws.shape[1]}
        Path("run").mkdir()
        Path("run/run.json").write_text(json.dumps(record | members))
        np.save("run/draws.npy", draws)

    return save
