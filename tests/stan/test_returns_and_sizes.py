"""Functions that return from loops, and variables whose sizes or values come late."""

import numpy as np
import pytest

POINTS = [-0.7, 0.4, 1.5]


@pytest.mark.parametrize(
    "body",
    [
        "for (i in 1:2) return x;",
        "for (value in {x, 2}) return value;",
        "while (x < 9) return x;",
        "for (i in 1:3) { if (i < 3) continue; return x * i / 3; }",
        "for (i in 1:2) for (j in 1:2) { if (x > 0) return x; else return x; }",
        "if (x > 0) return x; else for (i in 1:2) { for (j in 1:2) break; return x; }",
        "while (1) { return x; break; }",
        'for (i in 1:2) profile("p") { if (x > 9) reject("no"); else return x; }',
    ],
)
def test_a_function_may_return_from_a_loop(stan, body):
    source = f"""functions {{ real f(real x) {{ {body} }} }}
                 parameters {{ real x; }} model {{ target += f(x)^2; }}"""
    stan.assert_density(source, lambda x: x[0] ** 2, POINTS)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("for (i in 1:0) return [x]';", "'f' has reached its end"),
        ("while (x < 0) return [x]';", "'f' has reached its end"),
        ("for (i in 1:2) if (x > 0) return [x]';", "'f' can reach its end"),
        ("for (i in 1:2) { if (x > 9) break; return [x]'; }", "'f' can reach its end"),
        ("while (1) { if (x > 9) break; return [x]'; }", "'f' can reach its end"),
    ],
)
def test_it_may_not_end_without_a_value(stan, body, message):
    source = f"""functions {{ vector f(real x) {{ {body} }} }}
                 parameters {{ real x; }} model {{ target += f(x); }}"""
    assert message in stan.error(source)


def test_a_declaration_may_use_its_own_variable(stan):
    source = """
    transformed data { array[3] int ones = ones_int_array(size(ones)); real unset = unset; }
    parameters { real x; }
    model { matrix[2, 3] m = rep_matrix(x, rows(m), cols(m));
            target += m * sum(ones) + is_nan(unset); }"""
    stan.assert_density(source, lambda x: 18 * x[0] + 6, POINTS)


EMPTY = {
    "vector[0] v = x * y;": lambda x, y: x * y,
    "vector[N > 9 ? N : 0] v = x * y;": lambda x, y: x * y,
    "vector[0] v; v = x * y; v[2] = x;": lambda x, y: x * np.array([y[0], 1, y[2]]),
    "vector[0] v = x * y; v = v .* v;": lambda x, y: (x * y) ** 2,
    "vector[0] v; v = append_row(v, x);": lambda x, y: x,
    "vector[0] v; if (x > 0) v = x * y; else v = [x]';": lambda x, y: x * y if x > 0 else x,
    "vector[0] v; if (x > 0) v = x * y;": lambda x, y: x * y * (x > 0),
    "vector[0] v; for (i in 1:N) { target += v; v = i * x * y; } target += -3 * x * y;": (
        lambda x, y: 3 * x * y
    ),
    "matrix[0, 2] m; m = x * y * y'; vector[N] v = m * y;": lambda x, y: x * y * (y @ y),
    "vector[N] v = x * y[order];": lambda x, y: x * y,
    "vector[N] v = copy(x * y);": lambda x, y: x * y,
}


@pytest.mark.parametrize("statements", EMPTY)
def test_an_empty_container_takes_any_size(stan, statements):
    source = f"""
    functions {{
      vector copy(vector y) {{
        vector[0] c; for (i in 1:2) {{ c = y; if (i == 2) return c; }} return c;
      }}
    }}
    data {{ int N; vector[N] y; }}
    transformed data {{ array[0] int order; order = sort_indices_asc(y); }}
    parameters {{ real x; }} model {{ {statements} target += dot_self(v); }}"""
    y = np.array([0.3, -1.1, 0.8])
    exact = EMPTY[statements]
    stan.assert_density(source, lambda x: np.sum(exact(x[0], y) ** 2), POINTS, {"N": 3, "y": y})


@pytest.mark.parametrize(
    "block",
    [
        "model { vector[0] v; v = [x]'; v = [x, x]'; target += v; }",
        "model { vector[1 > 0 ? 1 : 0] v = [x, x]'; target += v; }",
        "transformed parameters { vector[0] v = [x, x]'; }",
    ],
)
def test_one_that_has_elements_or_is_saved_does_not(stan, block):
    assert "but its value has size 2" in stan.error(f"parameters {{ real x; }} {block}")
