"""Text is coded in sorted order only where every order gives the same answer, label for label."""

import json
from pathlib import Path

import pytest

DATA = "int N; int J; array[N] int<lower=1, upper=J> g; vector[N] y;"
FIXED = "int N; array[N] int<lower=1, upper=3> g; vector[N] y;"
TABLE = "g,y\nlow,0.5\nhigh,2.5\nmedium,1.25\nlow,-1\n"
FIT = "y ~ normal(a[g], 1);"


def program(
    model=FIT, parameters="vector[J] a;", data=DATA, before="", derived="", after="", own=""
):
    return (
        f"functions {{ {own} }} data {{ {data} }} transformed data {{ {before} }}\n"
        f"parameters {{ {parameters} }} transformed parameters {{ {derived} }}\n"
        f"model {{ {model} }}\ngenerated quantities {{ {after} }}"
    )


ANY_ORDER = {
    "varying intercepts": program("a ~ normal(mean(a), sd(a) + max(a));" + FIT),
    "loops": program(
        "real m; for (j in 1:J) { m = 2 * a[j]; target += -square(m); }"
        "for (n in 1:N) { int k = g[n]; y[n] ~ normal(a[k], 1); }"
    ),
    "scratch in branches": program(
        "real m; for (j in 1:J) { if (a[j] > 1) m = 1; else if (a[j] > 0) m = 2; else m = 3;"
        "a[j] ~ normal(m, 1); }" + FIT
    ),
    "scratch that a loop fills": program(
        "vector[N] m; for (j in 1:J) { for (n in 1:N) { m[n] = a[j] * y[n]; target += -m[n]; }"
        "target += -dot_self(m); }" + FIT
    ),
    "scratch within an inner loop": program(
        "real m; for (j in 1:J) for (n in 1:N) { m = a[j] * y[n]; target += -square(m); }" + FIT
    ),
    "tallies": program(
        "for (j in 1:J) for (n in 1:N) if (g[n] == j) y[n] ~ normal(a[j], count[j]);",
        before="vector[J] count = zeros_vector(J); for (k in g) count[k] += 1;",
    ),
    "dummy columns": program(
        "y ~ normal(X * a, 1);",
        before="matrix[N, J] X; for (j in 1:J) for (n in 1:N) X[n, j] = g[n] == j;",
    ),
    "correlated slopes": program(
        "L ~ lkj_corr_cholesky(2); to_vector(z) ~ std_normal(); y ~ normal(b[g, 1] + b[g, 2], 1);",
        "matrix[2, J] z; cholesky_factor_corr[2] L; vector<lower=0>[2] s;",
        derived="matrix[J, 2] b = (diag_pre_multiply(s, L) * z)';",
    ),
    "vectors for groups": program(
        "b ~ multi_normal(m, S); for (n in 1:N) y[n] ~ normal(sum(b[g[n]]), 1);",
        "array[J] vector[2] b; vector[2] m; cov_matrix[2] S;",
    ),
    "nominal outcome": program(
        "p ~ dirichlet(rep_vector(1, J)); g ~ categorical(p);",
        "simplex[J] p;",
        after="int drawn = categorical_rng(p); vector[J] q = dirichlet_rng(p);",
    ),
    "softmax": program(
        "for (n in 1:N) g[n] ~ categorical_logit(a * y[n]);"
        "g ~ categorical_logit_glm(to_matrix(y), a, to_matrix(a'));",
        after="int drawn = categorical_logit_rng(softmax(a));",
    ),
    "sum to zero": program(parameters="sum_to_zero_vector[J] a;"),
    "bounds and truncation": program(
        "a ~ normal(0, 1) T[0, ];" + FIT, "vector<lower=0>[J] a;", after="vector[J] e = a[1:J];"
    ),
    "a fixed size": program(
        parameters="vector[3] a; vector[3] other;",
        model="other[1] ~ normal(other[2], 1);" + FIT,
        data=FIXED,
    ),
    "sized by the largest": program(
        parameters="vector[max(g)] a;", data="int N; array[N] int g; vector[N] y;"
    ),
    "a function": program(
        "y ~ normal(pick(a, g), 1);", own="vector pick(vector v, array[] int i) { return v[i]; }"
    ),
    "a median": program(after="real middle = quantile(a, 0.5);"),
    "printed": program("print(a, g);" + FIT),
    "a series in the rows": program("y[2:] ~ normal(y[:N - 1] + a[g[2:]], 1);"),
}

ONE_ORDER = {
    "ordered logistic": program("g ~ ordered_logistic(y, c);", "ordered[J - 1] c;"),
    "ordered probit": program("g ~ ordered_probit(y, c);", "ordered[J - 1] c;"),
    "ordinal by hand": program("g ~ categorical(softmax(cumulative_sum(a)));"),
    "monotonic effect": program(
        "for (n in 1:N) y[n] ~ normal(sum(p[1:g[n]]), 1);", "simplex[J] p;"
    ),
    "ordered vector": program(parameters="ordered[J] a;"),
    "positive ordered": program(parameters="positive_ordered[J] a;"),
    "checked order": program(parameters="vector[J] z;", derived="ordered[J] a = z;"),
    "sorted": program(parameters="vector[J] z;", derived="vector[J] a = sort_asc(z);"),
    "as a number": program("y ~ normal(b * to_vector(g), 1);", "real b;"),
    "as a count": program("g ~ poisson(b);", "real<lower=0> b;"),
    "compared": program("for (n in 1:N) y[n] ~ normal(g[n] > 1 ? b : 0, 1);", "real b;"),
    "one level picked": program("for (n in 1:N) y[n] ~ normal(b * (g[n] == 2), 1);", "real b;"),
    "reference level": program(
        parameters="vector[J - 1] b;", derived="vector[J] a = append_row(0, b);"
    ),
    "a prior for the first": program("a[1] ~ normal(0, 0.01);" + FIT),
    "random walk": program("for (j in 2:J) a[j] ~ normal(a[j - 1], 1);" + FIT),
    "random walk by slices": program("tail(a, J - 1) ~ normal(head(a, J - 1), 1);" + FIT),
    "random walk by a carried value": program(
        "real last = 0; for (j in 1:J) { a[j] ~ normal(last, 1); last = a[j]; }" + FIT
    ),
    "a value carried at times": program(
        "real m = 0; for (j in 1:J) { if (a[j] > 0) m = a[j]; else a[j] ~ normal(m, 1); }" + FIT
    ),
    "a value set in a while": program(
        "real m = 0; for (j in 1:J) { int k = a[j] > 0; while (k) { m = a[j]; k = 0; }"
        "a[j] ~ normal(m, 1); }" + FIT
    ),
    "a value set in a loop that may be empty": program(
        "real m = 0; for (j in 1:J) { for (k in 1:(a[j] > 0)) m = a[j]; a[j] ~ normal(m, 1); }"
        + FIT
    ),
    "elements that are skipped": program(
        "vector[N] m = y; for (j in 1:J) { for (n in 1:N) { if (a[j] > y[n]) continue;"
        "m[n] = a[j]; } target += -dot_self(m); }" + FIT
    ),
    "elements that are not yet set": program(
        "vector[N] m = y; for (j in 1:J) for (n in 1:N) { m[n] = a[j]; target += -sum(m) ^ 2; }"
        + FIT
    ),
    "running sum": program(
        "vector[J] a; real s = 0; for (j in 1:J) { s += z[j]; a[j] = s; }" + FIT, "vector[J] z;"
    ),
    "the last pass": program("real m; for (j in 1:J) m = a[j]; m ~ normal(0, 1);" + FIT),
    "an early exit": program("for (j in 1:J) { if (a[j] > 0) break; target += a[j]; }" + FIT),
    "a trend": program("for (j in 1:J) a[j] ~ normal(j, 1);" + FIT),
    "a grid": program("a ~ normal(linspaced_vector(J, 0, 1), 1);" + FIT),
    "listed priors": program("a ~ normal([1, 2, 3]', 1);" + FIT),
    "a contrast": program(after="real gain = a[2] - a[1];"),
    "a contrast at a fixed size": program(
        parameters="vector[3] a;", data=FIXED, after="real gain = a[2] - a[1];"
    ),
    "a derived contrast at a fixed size": program(
        parameters="vector[3] z;", derived="vector[3] a = z;", data=FIXED, after="real z1 = a[1];"
    ),
    "the density so far": program("for (j in 1:J) target += target() / 9 - a[j] ^ 2;" + FIT),
    "a drawn code as a number": program(after="real high = categorical_logit_rng(a) > 2;"),
    "through a function": program(
        "for (n in 1:N) y[n] ~ normal(b * score(g[n]), 1);",
        "real b;",
        own="real score(int k) { return k <= 1 ? 0 : 1 + score(k - 1); }",
    ),
    "through a copy": program(
        "for (n in 1:N) y[n] ~ normal(b * h[n], 1);",
        "real b;",
        before="array[N] int h; for (n in 1:N) h[n] = g[n];",
    ),
    "through a flat vector": program(
        "to_vector(z)[1] ~ std_normal(); y ~ normal(z[g, 1], 1);", "matrix[J, 2] z;"
    ),
}


def check(metrolane, source, *words, status=0, table=TABLE):
    Path("m.stan").write_text(source)
    Path("a.csv").write_text(table)
    done = metrolane("check", "m.stan", "a.csv", *words, status=status)
    return done.stdout + done.stderr


@pytest.mark.parametrize("name", ANY_ORDER)
def test_a_symmetric_model_takes_text_in_any_order(metrolane, name):
    assert "1 = high, 2 = low, 3 = medium" in check(metrolane, ANY_ORDER[name])


@pytest.mark.parametrize("name", ONE_ORDER)
def test_another_model_needs_the_order(metrolane, name):
    message = check(metrolane, ONE_ORDER[name], status=1)
    assert "the levels of 'g' (high, low, medium) have no order, and line" in message
    assert "1 = low, 2 = medium" in check(metrolane, ONE_ORDER[name], "--factor=g=low,medium,high")


def test_text_does_not_become_0_and_1_by_its_letters(metrolane):
    source = program(
        "g ~ bernoulli_logit(b * y);", "real b;", "int N; array[N] int g; vector[N] y;"
    )
    assert "no order" in check(metrolane, source, table="g,y\nalive,1\ndead,2\n", status=1)


def test_the_line_is_named_and_numbers_have_an_order(metrolane):
    source = ONE_ORDER["a contrast"]
    for _ in "translated", "remembered":
        assert "line 4 of the model" in check(metrolane, source, "--factor=g", status=1)
    assert "1 = high" in check(metrolane, source, "--factor=g=...")
    assert "1 = 9, 2 = 10" in check(metrolane, source, "--factor=g", table="g,y\n10,1\n9,2\n")


@pytest.mark.parametrize(
    ("more", "model", "given", "cause"),
    [
        ("vector[J] u;", "a ~ normal(u, 1);", {"u": [1, 2, 3]}, "'u' has a value for each"),
        ("matrix[2, J] u;", "a ~ normal(u[1], 1);", {"u": [[1, 2, 3]] * 2}, "'u' has a value"),
        ("array[2] int h;", "a[h] ~ std_normal();", {"h": [1, 3]}, "'h' refers to them"),
        ("int base;", "a[base] ~ std_normal();", {"base": 1}, "line 3"),
        ("vector[3] u;", "a ~ normal(u, 1);", {"u": [1, 2, 3]}, "line 3"),
    ],
)
def test_data_that_go_by_position_need_the_order(metrolane, more, model, given, cause):
    Path("u.json").write_text(json.dumps(given))
    source = program(model + FIT, data=DATA + more)
    assert cause in check(metrolane, source, "u.json", status=1)
    check(metrolane, source, "u.json", "--factor=g=low,medium,high")


def test_equal_values_and_named_values_need_no_order(metrolane):
    source = program("a ~ normal(u, 1);" + FIT, data=DATA + "vector[J] u;")
    check(metrolane, source, "--set=u=[1,1,1]")
    Path("u.csv").write_text(",u\nmedium,2\nlow,1\nhigh,3\n")
    for word in "u.csv", "u=u.csv":
        assert "u is lined up with the levels by the index" in check(metrolane, source, word)


def test_columns_that_are_coded_apart_must_agree(metrolane):
    data = "int N; array[N] int<lower=1, upper=3> g; array[N] int<lower=1, upper=3> h; vector[N] y;"
    source = program("y ~ normal(a[g] - a[h], 1);", "vector[3] a;", data)
    check(metrolane, source, table="g,h,y\na,b,1\nb,a,2\n")
    assert "'h' refers to them" in check(metrolane, source, table="g,h,y\na,b,1\nb,c,2\n", status=1)


def test_an_ordinal_slope_has_the_right_sign(metrolane):
    rows = [(x / 4, ["low", "medium", "high"][(x + 13 + x % 5) // 10]) for x in range(-12, 12)]
    Path("a.csv").write_text("y,g\n" + "".join(f"{x},{g}\n" for x, g in rows))
    model = "b ~ normal(0, 5); c ~ normal(0, 5); g ~ ordered_logistic(b * y, c);"
    Path("m.stan").write_text(program(model, "real b; ordered[J - 1] c;"))
    assert "no order" in metrolane("sample", "m.stan", "a.csv", status=1).stderr
    assert metrolane.sample("m.stan", "a.csv", "--factor=g=low,medium,high")["b"].min() > 0
