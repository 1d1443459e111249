"""How files, columns and --set fill a data block."""

import json
from pathlib import Path

import numpy as np
import pytest

GROUPS = "int N; int J; array[N] int<lower=1, upper=J> g; vector[J] u;"
MATRIX = "int N; int K; matrix[N, K] X; vector[N] y;"
WIDE = "y,age,x2,x1,flag\n1,30,5,6,TRUE\n2,40,7,8,FALSE\n"


def test_sizes_are_inferred_from_any_kind_of_file(echo):
    echo.declare(MATRIX)
    expected = {"N": 2, "K": 3, "X": [[0, 1, 2], [3, 4, 5]], "y": [1, 2]}
    np.save("x.npy", expected["X"])
    assert echo("X=x.npy", a_csv="y\n1\n2\n") == expected
    assert echo("X=x.json", a_json='{"y": [1, 2]}', x_json=str(expected["X"])) == expected
    assert echo("X=x.csv", "y=y.csv", x_csv="a,b,c\n0,1,2\n3,4,5\n", y_csv="1\n2\n") == expected
    assert "may be data or a header" in echo.refusal("X=x.csv", x_csv="0,1,2\n3,4,5\n")
    message = echo.refusal("X=x.npy", a_csv="y\n1\n2\n3\n")
    assert "'y' must have the size [2]" in message
    assert "inferred N = 2 (size of X), K = 3" in message
    assert "as in X=x.npy" in echo.refusal("x.npy", status=2)
    assert "save the sheet as CSV" in echo.refusal("a.xlsx")


def test_a_matrix_from_columns(echo):
    echo.declare(MATRIX)
    assert echo(a_csv=WIDE)["X"] == [[6, 5], [8, 7]]
    assert echo("--columns", "X=1,Age, x*,flag", a_csv=WIDE)["X"] == [
        [1, 30, 5, 6, 1],
        [1, 40, 7, 8, 0],
    ]
    assert echo("--columns", "y=age", a_csv=WIDE)["y"] == [30, 40]
    assert "which do have 'age'" in echo.refusal("--columns", "X=agee", a_csv=WIDE)
    assert "--columns X=" in echo.refusal(a_csv=WIDE.replace("x1", "x3"))
    assert echo(a_csv="X,y,x1\n1,0,7\n2,0,8\n")["X"] == [[7], [8]]
    assert "may be R's row numbers" in echo.refusal(a_csv="X,y\n1,0\n2,0\n")
    assert "'Z' is given, but is not in" in echo.refusal("--columns", "Z=age", a_csv=WIDE)
    assert "is 'a', not a number" in echo.refusal("--columns", "X=t", a_csv="y,t\n1,a\n")
    echo.declare("int N; int K; array[K] vector[N] X; vector[N] y;")
    assert echo("--columns", "X=x1,x2", a_csv=WIDE)["X"] == [[6, 8], [5, 7]]


def test_row_numbers_that_r_read_back_fill_nothing(echo):
    filtered, sorted_rows = "X,y\n2,0\n5,0\n", "X,y\n7,0\n2,0\n3,0\n"
    twice, thrice = '"","X","y"\n"1",1,0\n"2",2,0\n', "X.1,X,y\n1,1,0\n2,2,0\n"
    for data in ("int N; vector[N] x; vector[N] y;", MATRIX):
        echo.declare(data)
        for text in (filtered, sorted_rows, twice, thrice):
            assert "may be R's row numbers" in echo.refusal(a_csv=text)
    assert "may be R's row numbers" in echo.refusal("--columns", "X=*", a_csv=twice)
    assert echo("--columns", "X=X", a_csv=filtered)["X"] == [[2], [5]]
    assert echo("--columns", "X=*", a_csv="...1,y\n1,7\n2,8\n")["X"] == [[7], [8]]
    assert echo(a_csv="X,y\n2,0\n1,0\n2,0\n")["X"] == [[2], [1], [2]]


def test_row_names_without_quotes_or_a_heading(echo):
    echo.declare("int N; vector[N] y;")
    assert echo(a_tsv="g\ty\n1\ta\t7\n3\tb\t8\n")["y"] == [7, 8]
    assert echo(a_csv="y,z\na,7.5,0\nb,8,0\n")["y"] == [7.5, 8]
    assert "give them a heading" in echo.refusal(a_tsv="g\ty\n2\ta\t7\n2\tb\t8\n")
    assert "a comma in it needs quotes" in echo.refusal(a_csv="g,y\na,1,5\nb,2,5\n")


def test_single_numbers(echo):
    echo.declare("int K; real s; vector[K] w;")
    assert echo("--set", "s=.5", "--set", "w=[1, 2]") == {"K": 2, "s": 0.5, "w": [1, 2]}
    assert echo("--set", "s=3", a_json='{"s": 1, "w": [4]}')["s"] == 3
    assert echo(a_csv="w,s\n1,7\n2,7\n")["s"] == echo(a_csv="w,s\n1,7\n2,\n")["s"] == 7
    assert "must be a single number" in echo.refusal(a_csv="w,s\n1,7\n2,8\n")
    assert "--set s=VALUE" in echo.refusal(a_csv="w\n1\n")
    assert "'s' is given twice" in echo.refusal(a_csv="w,s\n1,7\n", a_json='{"s": 1}')
    assert "takes a number" in echo.refusal("--set", "s=2,5", status=2)


def test_the_number_of_trials_is_not_guessed(echo):
    echo.declare("int N; int T; array[N] int<lower=0, upper=T> y;", "parameters { vector[T] p; }")
    assert "'T' is missing" in echo.refusal(a_csv="y\n1\n2\n")


def test_an_index_shows_its_size_without_a_bound(echo):
    model = "parameters { vector[J] a; } model { for (n in 1:N) a[g[n]] ~ std_normal(); }"
    echo.declare("int N; int J; array[N] int g;", model)
    assert echo(a_csv="g\nb\na\nb\n") == echo(a_json='{"g": [" b", "a", "b "]}')
    assert echo(a_csv="g\nb\na\nb\n") == {"N": 3, "J": 2, "g": [2, 1, 2]}
    assert echo(a_csv="g\n5\n2\n")["J"] == 5
    assert "would be unused; code it with --factor g" in echo.refusal(a_csv="g\n100\n20\n")
    assert "would be unused" in echo.refusal(a_csv="g\n" + "101\n301\n" * 100)
    assert "must be text, or a column" in echo.refusal("--factor", "g", a_json='{"g": [3, 1]}')
    assert echo("--factor", "g", a_csv="g\n100\n20\n") == {"N": 2, "J": 2, "g": [2, 1]}
    assert echo("--factor", "g", a_csv="g\naa\nAa\n7\n")["g"] == [3, 2, 1]
    assert echo(a_csv="g\nTRUE\nFALSE\n")["g"] == [2, 1]
    assert "too many digits" in echo.refusal("--factor", "g", a_csv="g\n12345678901234567890\n")
    assert "but 'g' has 2 levels" in echo.refusal("--set", "J=3", a_csv="g\nb\na\n")
    assert "the factor 'h' is missing" in echo.refusal("--factor", "h", a_csv="g\n1\n")


def test_levels_in_a_given_order(echo):
    echo.declare("int N; int J; array[N] int<lower=1, upper=J> y;")
    order = "--factor", "y=low,medium,high"
    assert echo(*order, a_csv="y\nhigh\nlow\n") == {"N": 2, "J": 3, "y": [3, 1]}
    assert "'hi', which is not among its levels" in echo.refusal(*order, a_csv="y\nlow\nhi\n")


def test_the_first_row_of_a_bare_matrix_is_never_lost(echo):
    echo.declare("int N; int K; matrix[N, K] X;")
    rest = "4,5,6\n7,8,9\n"
    for first in ("1,NA,3\n", "1,2,\n", ",2,3\n"):
        assert "is missing" in echo.refusal("X=x.csv", x_csv=first + rest)
    assert "x.csv:1: this row has 1 cell" in echo.refusal("X=x.csv", x_csv="1\n" + rest)
    assert "may be data or a header" in echo.refusal("X=x.csv", x_csv="1,z,3\n" + rest)
    assert echo("X=x.csv", x_csv=",0,1\n0,5,6\n1,8,9\n")["X"] == [[5, 6], [8, 9]]
    assert echo(x_txt='{"X": [[1]]}')["X"] == [[1]]


def test_yes_and_no_fill_a_binary_outcome(echo):
    echo.declare("int N; array[N] int<lower=0, upper=1> y;")
    assert echo(a_csv="y\nYes\nno\n")["y"] == echo(a_csv="y\nTrue\nFalse\n")["y"] == [1, 0]
    assert "give 0 and 1" in echo.refusal(a_csv="y\nalive\nalive\n")


def test_columns_with_one_bound_share_their_levels(echo):
    echo.declare("int N; int T; array[N] int<upper=T> home; array[N] int<upper=T> away;")
    assert echo(a_csv="home,away\nc,b\nb,a\n") == {"N": 2, "T": 3, "home": [3, 2], "away": [2, 1]}


def test_values_for_groups_line_up_with_their_codes(echo):
    echo.declare(GROUPS)
    expected = {"N": 3, "J": 2, "g": [2, 1, 2], "u": [10, 20]}
    assert echo(a_csv="g,u\nb,20\na,10\nb,20\n") == expected
    assert echo(a_csv="g,u\n2,20\n1,10\n2,20\n") == expected
    assert echo(a_csv="g\nb\na\nb\n", b_csv="name,u\nb,20\na,10\n") == expected
    assert echo(a_csv="g\n2\n1\n2\n", b_csv="u\n10\n20\n") == expected
    assert "a.csv:3: row 2 of column 'g' is 0" in echo.refusal(a_csv="g,u\n1,20\n0,10\n")
    assert "rows 1 and 3 give 'b' two" in echo.refusal(a_csv="g,u\nb,20\na,10\nb,21\n")
    assert "no row whose 'name' is 'a'" in echo.refusal(
        a_csv="g\nb\na\n", b_csv="name,u\nb,2\nc,1\n"
    )
    echo.declare(GROUPS + " vector[N] y;")
    files = {"a_csv": "g,y\nc,1\na,2\n", "b_csv": "g,u\nc,30\nb,20\na,10\n"}
    assert echo(**files) == {"N": 2, "J": 3, "g": [3, 1], "u": [10, 20, 30], "y": [1, 2]}
    files = {"a_csv": "g,y\n2,1\n1,2\n", "b_csv": "g,u\n3,30\n2,20\n1,10\n"}
    assert echo(**files)["u"] == [10, 20, 30]


def test_numbers_name_the_groups_under_another_heading(echo):
    echo.declare(GROUPS)
    files = {"a_csv": "g\n27031\n02134\n", "b_csv": "size,fips,u\n2134,27031,20\n9,02134,10\n"}
    assert echo("--factor", "g", **files) == {"N": 2, "J": 2, "g": [2, 1], "u": [10, 20]}
    message = echo.refusal(a_csv="g\n1\n2\n", b_csv="id,u\n2,20\n1,10\n")
    assert "'id' may number the groups" in message
    rows = "town,g\nb,1\na,2\n"
    assert "'town' may number" in echo.refusal(a_csv=rows, b_csv="town,u\na,20\nb,10\n")
    assert echo(a_csv=rows, b_csv="town,u\nb,10\na,20\n")["u"] == [10, 20]
    assert echo(a_csv="g\n1\n2\n", b_csv="id,u\n1,2\n2,1\n")["u"] == [2, 1]


def test_a_turned_matrix_is_lined_up_as_its_table_is(echo):
    echo.declare(GROUPS + " array[2] vector[J] W;")
    for codes, names in ("12", "21"), ("ab", "ba"):
        files = {"a_json": json.dumps({"g": [int(c) if c.isdigit() else c for c in codes]})}
        rows = f"G,u,W1,W2\n{names[0]},20,21,22\n{names[1]},10,11,12\n"
        assert echo(**files, b_csv=rows)["W"] == [[11, 21], [12, 22]]


def test_a_given_number_of_groups_does_not_change_their_order(echo):
    echo.declare(GROUPS)
    table = "g,u\n2,20\n1,10\n"
    assert echo("--set=J=2", a_csv=table)["u"] == echo(a_csv=table)["u"] == [10, 20]


def test_two_columns_that_could_name_the_groups_are_refused(echo):
    echo.declare(GROUPS)
    files = {"a_csv": "g\na\nb\n", "b_csv": "capital,name,u\na,b,20\nz,a,10\n"}
    assert echo(**files)["u"] == [10, 20]
    files["b_csv"] = files["b_csv"].replace("z", "b")
    assert "'capital' or 'name' may name the groups" in echo.refusal(**files)


def test_columns_that_are_headed_by_levels_are_lined_up(echo):
    echo.declare("int N; int J; array[N] int<lower=1, upper=J> g; matrix[J, J] D;")
    files = {"a_csv": "g\na\nb\n", "d_csv": ",b,a\nb,0,1\na,2,0\n"}
    assert echo("D=d.csv", **files)["D"] == [[0, 2], [1, 0]]
    assert echo("D=d.csv", "--factor=g=b,a", **files)["D"] == [[0, 1], [2, 0]]
    for header, stray in (",z,a", "z"), (",b,B", "B"):
        files["d_csv"] = header + "\nb,0,1\na,2,0\n"
        assert f"but '{stray}' is none" in echo.refusal("D=d.csv", "--factor=g=a,b", **files)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("id,x\na,1\nb,2\nc,4\n", "id,y\na,5\nc,7\nb,6\n"),
        ("id,x\n11,1\n12,2\n13,4\n", "y,ID\n5,11\n7,13\n6,12\n"),
        ("id,x\na,1\nb,2\nc,4\n", "subject,y\na,5\nc,7\nb,6\n"),
        ("id,x\na,1\nb,2\nc,4\n", "id,y\na,5\nc,7\nd,6\n"),
        (",x\n0,1\n1,2\n2,4\n", ",y\n0,5\n2,7\n1,6\n"),
        ("id,t,x\na,1,1\na,2,2\nb,1,4\n", "id,t,y\na,1,5\nb,1,7\na,2,6\n"),
        ("n,id,x\n1,a,1\n2,b,2\n3,c,4\n", "n,subject,y\n1,a,5\n2,c,7\n3,b,6\n"),
        ("n,time,x\n1,0.5,1\n2,1.5,2\n3,2.5,4\n", "n,time,y\n1,0.5,5\n2,2.5,7\n3,1.5,6\n"),
    ],
)
def test_rows_in_different_orders_are_not_paired(echo, first, second):
    for data in ("int N; vector[N] x; vector[N] y;", "vector[3] x; vector[3] y;"):
        echo.declare(data)
        message = echo.refusal(a_csv=first, b_csv=second)
        assert "'x' and 'y' are paired row by row" in message
        assert "a.csv:3 and" in message
        assert "b.csv:3 differ in row 2" in message


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("x\n1\n2\n", "y\n2\n1\n"),
        ("id,x\n1,1\n2,2\n", "y\n2\n1\n"),
        (",id,x\n1,b,1\n2,a,2\n", ",id,y\n2,b,2\n1,a,1\n"),
        ("id,arm,x\na,T,1\nb,C,2\n", "id,arm,y\na,C,2\nb,T,1\n"),
        ("age,id,x\n30,7,1\n31,9,2\n", "age,id,y\n31,7,2\n32,9,1\n"),
        ("note,x\nok,1\nok,2\n", "note,y\nlate,2\nlate,1\n"),
    ],
)
def test_rows_that_show_no_other_order_are_paired(echo, first, second):
    echo.declare("int N; vector[N] x; vector[N] y;")
    assert echo(a_csv=first, b_csv=second) == {"N": 2, "x": [1, 2], "y": [2, 1]}


def test_tables_with_the_same_columns(echo):
    echo.declare("int N; int M; vector[N] x; vector[N] y; vector[M] x_new;")
    files = {"old_csv": "x,y\n1,2\n3,4\n", "new_csv": "x,y\n5,\n"}
    assert "'y' could come from" in echo.refusal(**files)
    words = ["old.csv", "new.csv", "--columns", "y=old.csv:y", "--columns", "x_new=new.csv:x"]
    assert echo(*words) == {"N": 2, "M": 1, "x": [1, 3], "y": [2, 4], "x_new": [5]}


def test_a_listed_word_for_a_missing_value_is_a_level(echo):
    echo.declare(GROUPS)
    table = "g,u\nSA,3\nNA,1\nEU,2\nNA,1\n"
    assert "if NA is a level, say --factor g=NA,..." in echo.refusal(a_csv=table)
    assert "row 2 of column 'g' is missing" in echo.refusal("--factor=g", a_csv=table)
    expected = {"N": 4, "J": 3, "g": [3, 1, 2, 1], "u": [1, 2, 3]}
    assert echo("--factor=g=NA,...", a_csv=table) == expected
    assert echo("--factor=g=NA,EU,SA", a_csv=table) == expected
    assert echo("--factor=g=NA,...", a_csv=table.replace("SA", "9").replace("EU", "7")) == expected
    assert "not among its levels" in echo.refusal("--factor=g=NA,EU", a_csv=table)
    assert "list both in --factor g" in echo.refusal("--factor=g=NA,...", a_csv=table + "eu,2\n")
    assert echo("--factor=g=NA,EU,eu,...", a_csv=table + "eu,2\n")["g"] == [4, 1, 2, 1, 3]
    for gap in ("", "null"):
        message = echo.refusal("--factor=g=NA,...", a_csv=f"{table}{gap},1\n")
        assert "row 5 of column 'g' is missing" in message


def test_a_c_model_asks_for_columns(metrolane, assert_mean):
    Path("m.c").write_text("""
        #include <metrolane.h>
        static double centre;
        static double log_density(const double *x, void *user) {
            return -(*x - centre) * (*x - centre) / 2;
        }
        metro_status metro_define_target(const metro_data *data, metro_callbacks *out,
                                         metro_error *error) {
            metro_array g, X;
            if (metro_data_get(data, "g", &g, error) || metro_data_get(data, "X", &X, error))
                return error->status;
            centre = 10 * g.values[0] + X.values[X.shape[1]] + g.shape[0];
            *out = (metro_callbacks){.dim = 1, .log_density = log_density};
            return METRO_OK;
        }""")
    Path("a.csv").write_text("G;p;q\nb;1;2\na;3,5;4\n")
    assert_mean(metrolane.sample("m.c", "a.csv", "--columns", "X=p,q")["x.1"], 20 + 3.5 + 2)
    done = metrolane("sample", "m.c", "a.csv", "--columns", "X=p,q", "--set", "x=1", status=1)
    assert "'x' is given, but the model does not ask for it; did you mean 'X'?" in done.stderr
    Path("g.csv").write_text("id,g\ns,1\nt,2\n")
    Path("x.csv").write_text("id,X1\nt,1\ns,2\n")
    assert "paired row by row" in metrolane("sample", "m.c", "g.csv", "x.csv", status=1).stderr
    Path("a.csv").write_text("G;p;q\nb;1;2\na;;4\n")
    done = metrolane("sample", "m.c", "a.csv", "--columns", "X=p,q", status=1)
    assert "row 2 of column 'p' is missing" in done.stderr


def test_json_corners(echo):
    """Large reals with no point, empty arrays, infinities, and the order of elements."""
    echo.declare(
        "real big; matrix[0, 3] none; real u; array[2] matrix[2, 3] m; int K; vector[K] v;"
    )
    m = np.arange(12).reshape(2, 2, 3).tolist()
    v = [(i - 300) / 8 for i in range(600)]
    for u in ("Infinity", '"Inf"', '"inf"'):
        text = (
            f'{{"big": 3000000000, "none": [], "u": {u}, "m": {m}, "v": {json.dumps(v, indent=1)}}}'
        )
        assert echo(a_json=text) == {"big": 3e9, "none": [], "u": np.inf, "m": m, "K": 600, "v": v}
    for spoilt in (
        "[1, 2,]",
        "[1, 02, 3]",
        "[1, 2., 3]",
        "[1, +2, 3]",
        "[1,, 3]",
        "[[1], [2],]",
        "[[1,], [2]]",
        "[1], [2]",
    ):
        assert "not valid JSON" in echo.refusal(a_json=f'{{"v": {spoilt}}}')


def test_an_infinite_bound_is_no_bound_and_a_missing_one_is_named(metrolane, assert_mean):
    Path("m.stan").write_text(
        "data { real u; } parameters { real<lower=0, upper=u> x; } model { x ~ std_normal(); }"
    )
    Path("u.json").write_text('{"u": Infinity}')
    x = metrolane.sample("m.stan", "u.json")["x"]
    assert_mean(x, 0.797885)
    assert_mean((x - 0.797885) ** 2, 0.363380)
    for spelling, message in [("NaN", "u is NaN"), ("null", "u is null")]:
        Path("u.json").write_text(f'{{"u": {spelling}}}')
        assert message in metrolane("sample", "m.stan", "u.json", status=1).stderr


def test_a_matrix_keeps_its_cells_from_file_to_draws(metrolane):
    Path("m.stan").write_text(
        "data { matrix[2, 3] X; } parameters { real x; } model { x ~ std_normal(); }"
        "generated quantities { matrix[2, 3] M = X; }"
    )
    Path("a.csv").write_text("X.1,X.2,X.3\n11,12,13\n21,22,23\n")
    run = metrolane.sample("m.stan", "a.csv")
    names = [name for name in run.record["columns"] if name.startswith("M.")]
    assert names[:3] == ["M.1.1", "M.2.1", "M.1.2"]
    assert [run[name][0, 0] for name in names] == [int(name[2::2]) for name in names]


def test_an_infinite_cell_is_named_if_sampling_cannot_start(metrolane, mean_model):
    Path("a.csv").write_text("y\n1\nInf\n")
    assert "y[2] is infinite" in metrolane("sample", mean_model[0], "a.csv", status=1).stderr


def test_starting_values_in_a_table_are_refused(metrolane):
    Path("a.csv").write_text("x\n1\n")
    done = metrolane("sample", "--log-density=-x^2", "--init", "a.csv", status=1)
    assert "starting values are numbers in Stan JSON" in done.stderr
