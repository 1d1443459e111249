from pathlib import Path

FAULTY = "parameters { real x; }\nmodel {\n  x ~ normal(mu, 1);\n  x ~ normal(0, sigma);\n}"


def test_a_sound_model_says_what_was_checked_and_leaves_nothing(metrolane, mean_model):
    assert "model or its data" in metrolane("check", *mean_model).stdout
    assert "No data were given" in metrolane("check", mean_model[0]).stdout
    assert [path.name for path in Path().iterdir()] == ["my models"]


def test_it_says_what_it_inferred(metrolane, mean_model):
    Path("data.csv").write_text("Y\n1\n2\n")
    said = metrolane("check", mean_model[0], "data.csv").stdout
    assert said.startswith("inferred N = 2 (size of y)\ny is the column 'Y'\n")


def test_faults_in_the_data_are_listed_together(metrolane):
    Path("model.stan").write_text("data { real<lower=0> a; real b; } parameters { real x; }")
    Path("data.json").write_text('{"a": -1, "b": null}')
    done = metrolane("check", "model.stan", "data.json", status=1)
    assert "-1" in done.stderr
    assert "b is null" in done.stderr
    assert done.stdout == ""


def test_unreadable_data_do_not_hide_the_faults_of_the_model(metrolane):
    Path("model.stan").write_text(FAULTY)
    errors = metrolane("check", "model.stan", "missing.json", status=1).stderr
    assert all(part in errors for part in ("missing.json", "model.stan:3:", "model.stan:4:"))
