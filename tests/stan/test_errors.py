"""Each faulty program marks with @ the place that its message must name."""

import pytest

X = "parameters { real x; }"


PROGRAMS = [
    (f"{X} model {{ x ~ normal(0, 1)@\n}}", "expected ';'"),
    (f"{X} model @{{ x ~ normal(0, 1);", "never closed"),
    (f"{X} @/* open", "never closed"),
    (f"{X} model {{ target += (x + @); }}", "expected an expression"),
    (f"{X} model {{ target += @\N{MINUS SIGN}x; }}", "only comments and strings"),
    (f"@# note\n{X}", "comments start with '//'"),
    (f'@#include "other.stan"\n{X}', "cannot read 'other.stan'"),
    ("data { int N; real<lower=0> y@[N]; }", "write 'array[N] real<lower=0> y'"),
    (f"{X} model {{ real a; a @<- 1; }}", "not '<-'"),
    (f"model {{}} @{X}", "must come before the 'model' block"),
    ("parameters { @complex z; }", "the type 'complex' is not supported"),
    ("parameters { @tuple(real, real) z; }", "the type 'tuple' is not supported"),
    ("parameters { @reel z; }", "'reel' is not a type"),
    (f"{X} model {{ 1 ~ poisson(x) T[@0.5, ]; }}", "a truncation's bound must be of type int"),
    (
        f"{X} model {{ x ~ @wiener(1, 1, 1, 1); }}",
        "the distribution 'wiener' is unknown, or not supported",
    ),
    (f"{X} model {{ target += @sqirt(x); }}", "did you mean 'sqrt'?"),
    (f"{X} model {{ target += @whole__(x); }}", "is unknown"),
    ("parameters { real sigma; } model { target += @Sigma; }", "did you mean 'sigma'?"),
    (f"{X} model {{ x ~ @normal(0); }}", "does not take (real, int)"),
    (f"{X} model {{ [[x]] ~ @multi_normal([0], [[1]]); }}", "does not take (matrix, row_vector,"),
    (
        "functions { real f(real t) { return t; } }"
        "model { target += @integrate_ode(f, {1}, 0, {1}, {1}, {1}, {1}, {1}); }",
        "'integrate_ode' does not take",
    ),
    (f"{X} model {{ x ~ @poisson(1); }}", "it takes (int, real)"),
    ("parameters { vector[2] v; } model { target += v @* v; }", "put a '.' before"),
    ("parameters { vector[2] v; } model { target += @v[1, 2]; }", "at most 1 indexes"),
    ("parameters { vector[2] v; } model { target += v[@1.5]; }", "an index must be an int"),
    (f"{X} model {{ int n = @x; }}", "must be of type int, but is of type real"),
    (f"{X} model {{ @x = 1; }}", "from the parameters block"),
    (f"{X} model {{ for (i in 1:2) @i = 1; }}", "a loop's variable"),
    (f"{X} model {{ real @x; }}", "declared already"),
    (f"{X} model {{ real<lower=0> @y; }}", "takes no constraints"),
    (f"{X} model {{ target += @normal_rng(0, 1); }}", "can be used in transformed data"),
    (f"{X} model {{ @break; }}", "belongs in a loop"),
    (f"{X} generated quantities {{ @x ~ normal(0, 1); }}", "belongs in the model"),
    (f"{X} generated quantities {{ int n = 2; vector[@n] v; }}", "data alone"),
    (f"{X} transformed parameters {{ vector[to_int(@target())] v; }}", "outside the sizes"),
    ("parameters { int @n; }", "must be real"),
    ("parameters { real @lp__; }", "reserved"),
    ("transformed data { int n = @3000000000; }", "too large for an int"),
    ("functions { real @f(real a) { if (a > 0) return a; } }", "without returning"),
    ("functions { real @f(real a); }", "never defined"),
    # Faults that show when the model runs.
    (
        f"{X} model {{ vector[2] v; target += @v[3]; }}",
        "the index 3 is outside 1 to 2, the range of 'v'",
    ),
    (f"{X} model {{ vector[2] v; target += @v[2 + (x > 0)]; }}", "the index 3 is outside 1 to 2"),
    (f"{X} model {{ vector[2] v; if (x > 0) target += sum(@v[2:5]); }}", "the index 5 is outside"),
    (f"{X} model {{ vector[2] v; target += @v[{{1, 0}}]; }}", "the index 0 is outside"),
    (
        f"{X} model {{ vector[2] @v = [1, 2, x]'; }}",
        "'v' has size 2 here, but its value has size 3",
    ),
    (
        f"{X} model {{ [1, 2] ~ @normal([x, x, x], 1); }}",
        "normal_lpdf: the sizes 2 and 3 do not match",
    ),
    (f"{X} model {{ target += [1, 2] @* [x, x, x]'; }}", "2 columns, but its right side 3 rows"),
    (f"{X} model {{ x ~ @normal(0, -1); }}", "normal_lpdf: the scale is -1, but must be positive"),
    (f"{X} model {{ 2 ~ @bernoulli_logit(x); }}", "the outcome is 2, but must be from 0 to 1"),
    (f"{X} model {{ target += 1 @%/% 0; }}", "divided by zero"),
    (f"{X} model {{ vector[-1] @v; }}", "'v' has a negative size, -1"),
    (f"{X} model {{ matrix[1000000, 1000000] @m; }}", "over the limit"),
    (f'{X} model {{ if (x > 0) @fatal_error("%s */ \\ x = ", x); }}', "%s */ \\ x = 0.5"),
    (
        "transformed data { array[2, 2] int<upper=3> @k = {{1, 2}, {7, 3}}; }" + X,
        "k[2,1] is 7, but must be at most 3",
    ),
    ("transformed data { simplex[2] @p = [0.5, 0.6]'; }" + X, "add up to 1.1"),
]


@pytest.mark.parametrize(("marked", "message"), PROGRAMS, ids=[p[1] for p in PROGRAMS])
def test_message_and_place(stan, marked, message):
    before = f"// A first line.\n{marked}".partition("@")[0].split("\n")
    report = stan.error(f"// A first line.\n{marked}".replace("@", ""))
    first, excerpt, caret = report.splitlines()[:3]
    assert f"model.stan:{len(before)}:{len(before[-1]) + 1}: " in first
    assert message in first
    assert excerpt[: caret.index("^")].endswith(before[-1][-20:])


def test_several_errors_come_at_once_and_none_follows_from_another(stan):
    report = stan.error(f"{X} model {{ target += exp(a) + 1; real y = [1]; b ~ normal(x, 1); }}")
    assert report.count("model.stan:") == 3


def test_syntax_errors_hide_no_other_error(stan):
    report = stan.error("""functions { tuple(real, real) f(real a) { return (a, a); } }
    parameters { real x; complex z; real y[2]; }
    model {
      if (x > ) { x ~ normal(0, 1); } else { target += 1; }
      array[2] real w = {1, 2,};
      target += f(x) + z + y[1] + w[1] + v;
    }""")
    lines = [
        line.split("model.stan:")[1][0] for line in report.splitlines() if "model.stan:" in line
    ]
    assert lines == list("122456")


DATA_MODEL = """data { int<lower=1> N; vector[N] y; array[N] int<lower=0> k; real u; }
                parameters { real<lower=0, upper=u> x; }"""
GOOD = {"N": 2, "y": [1, 2], "k": [1.0, 0], "u": 1}


@pytest.mark.parametrize(
    ("change", "messages"),
    [
        ({"N": 0}, ["N is 0, but must be at least 1"]),
        ({"N": 2e9}, ["'y' must have the size [2000000000]"]),
        ({"N": 3e9}, ["N must be an int of at most 32 bits"]),
        ({"k": [1, -1]}, ["k[2] is -1, but must be at least 0"]),
        ({"y": [[1, 2]]}, ["'y' must have the size [2], but in data.json it has the size [1,2]"]),
        (
            {"y": 1, "k": [1, 2.5], "u": [1]},
            ["is a single number", "k[2] must be a whole", "'u' must be a single"],
        ),
        (
            {"N": None, "U": 2, "u": None},
            ["'u' is missing from the data, which do have 'U'"],
        ),
        ({"k": [-1, -2], "u": None}, ["k[1] is -1", "'u' is missing"]),
        ({"y": [1, "two"]}, ["y[2]"]),
        ({"u": float("nan")}, ["u is NaN in the data"]),
    ],
)
def test_faults_in_the_data(stan, change, messages):
    data = {name: value for name, value in {**GOOD, **change}.items() if value is not None}
    report = stan.error(DATA_MODEL, data)
    for message in messages:
        assert message in report


def test_empty_data_may_be_left_out_or_lose_their_inner_sizes(stan):
    source = f"""data {{ matrix[0, 3] m; array[0] int k; }} {X}
                 model {{ target += x * cols(m) + sum(m) + size(k); }}"""
    stan.assert_density(source, lambda x: 3 * x[0], [0.5], {"m": []})


def test_line_ends_and_a_byte_order_mark_change_nothing(stan):
    source = f"\ufeff// caf\u00e9\r\n{X}\r// old\rmodel {{\r\n\ttarget += y;\r\n}}"
    assert "model.stan:5:12: 'y' is not declared" in stan.error(source)


def test_data_are_not_checked_against_a_block_that_lost_a_size(stan):
    files = stan.write("data { int<lower=> N; vector[N] y; }", {"N": 1, "y": [1]})
    assert "expected an expression" in stan.program("check", *files, status=1).stderr
