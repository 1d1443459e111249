"""CSV files as people save them give what the clean file gives, or a message."""

from pathlib import Path

import pytest

MODEL = "int N; int J; vector[N] log_y; array[N] int<lower=1, upper=J> city; array[N] int n;"
CLEAN = "log_y,city,n\n2.75,Oslo,3\n-1000.5,New York,0\n0.125,Oslo,12\n"
VALUES = {"N": 3, "J": 2, "log_y": [2.75, -1000.5, 0.125], "city": [2, 1, 2], "n": [3, 0, 12]}
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
LINES = CLEAN.splitlines()


def each_line(form, header=None):
    forms = [header or form] + [form] * 3
    return "".join(
        f.format(line, i) + "\n" for i, (f, line) in enumerate(zip(forms, LINES, strict=True))
    )


def each_cell(form, delimiter=",", text=CLEAN):
    rows = (line.split(";" if ";" in line else ",") for line in text.splitlines())
    return "".join(delimiter.join(map(form.format, row)) + "\n" for row in rows)


SAME = {
    "clean": CLEAN,
    "mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR and no last one": CLEAN.strip().replace("\n", "\r"),
    "semicolons": GERMAN,
    "Excel's hint": "sep=;\n" + GERMAN,
    "tabs": each_cell("{}", "\t", GERMAN),
    "quoted decimal commas": each_cell('"{}"', ",", GERMAN),
    "quotes": each_cell('"{}"'),
    "spaces": each_cell("  {} "),
    "no-break spaces and minus": each_cell("{}\u00a0").replace("-", "\u2212"),
    "case and spaces in names": CLEAN.replace("log_y,city,n", "Log Y,CITY,n"),
    "empty rows": "\n" + CLEAN.replace("3\n", "3\n\n,,\n") + ",,\n\n",
    "title": 'Survey of 2020\nBy "us", in May\n\n' + CLEAN,
    "padded title": "Survey;;\nYear;2020;\n;;\n" + GERMAN,
    "comments": "# a, b, c\n# more\n" + CLEAN + "# end\n",
    "header as a comment": "# " + CLEAN,
    "write.csv": each_line('"{1}",{0}', '"",{0}'),
    "write.table": each_line('"{1}",{0}', "{0}"),
    "pandas": each_line("{1},{0}", ",{0}"),
    "empty columns": each_line(",{0},,"),
    "faults in other columns": each_line('{0},NA,"a\n""b""",1.{1}00,', "{0},p,q,r,r"),
    "the other mark in another column": each_line('{0},"{1},5"', "{0},p"),
    "other delimiters in another column": each_line("{0},a;b|c", "{0},tags"),
    "a cell of two lines": each_line('{0},"one, two\nthree, a, b, c"', "{0},note"),
    "a row struck out": CLEAN + "# 1.5,Oslo,3\n",
    "numbers as names": each_line("{0},{1},{1}", "{0},2019,2020"),
    "two forms of an accent": CLEAN.replace("Oslo", "Z\u00fcri", 1).replace("Oslo", "Zu\u0308ri"),
    "spellings": CLEAN.replace("2.75", "+275E-2")
    .replace("0.125", ".125")
    .replace("12\n", "12.0\n"),
}


@pytest.mark.parametrize("variant", SAME)
def test_variants_give_the_same_values(echo, variant):
    echo.declare(MODEL)
    assert echo(a_csv=SAME[variant]) == VALUES


REFUSED = [
    (CLEAN.replace("0.125", ""), "a.csv:4: row 3 of column 'log_y' is missing"),
    ("Title\n" + CLEAN.replace("2.75", "NA"), "a.csv:3: row 1 of column 'log_y' is missing"),
    (CLEAN.replace("2.75", "NaN"), "row 1 of column 'log_y' is missing"),
    (CLEAN.replace("Oslo", "#N/A"), "row 1 of column 'city' is missing (also row 3)"),
    (CLEAN.replace("New York", "?"), "'?', which may mark a missing value"),
    (CLEAN.replace("New York", "oslo"), "'Oslo' and 'oslo' of column 'city' differ only in case"),
    (CLEAN.replace("New York", "Oslo."), "'Oslo' and 'Oslo.' of column 'city' differ only"),
    (CLEAN.replace("New York", "\uff2fslo"), "differ only in case, spacing or form"),
    (CLEAN.replace("New York", "city"), "may repeat the header"),
    (CLEAN.replace("New York", "7"), "if the column holds labels, say --factor city"),
    (CLEAN.replace("12\n", "l2\n"), "a.csv:4: row 3 of column 'n' is 'l2', not a number"),
    (each_line("{0} kg", "{0}"), "row 1 of column 'n' is '3 kg'"),
    (CLEAN.replace("12\n", "1.5\n"), "n[3] must be a whole number, but in a.csv:4 it is 1.5"),
    (CLEAN.replace("2.75", "2,75"), "a.csv:2: this row has 4 cells, but the table has 3"),
    (CLEAN.replace("2.75", '"2,75"'), "a.csv:3: the value of 'log_y' is '-1000.5', but line 2"),
    (CLEAN.replace("-1000.5", '"-1,000.5"'), "row 2 of column 'log_y' is '-1,000.5'"),
    (CLEAN.replace("12\n", '"1,200"\n'), "in '1,200' of column 'n' the ',' may be"),
    (GERMAN.replace("12\n", "1.200\n"), "in '1.200' of column 'n' the '.' may be"),
    (CLEAN.replace(",0\n", "\n"), "a.csv:3: this row has 2 cells"),
    (CLEAN.replace("New York", '"New York'), "a.csv:3: a quotation mark opens here"),
    (each_line("{0},1", "{0},n"), "columns 3 and 4 are both named 'n'"),
    (each_line("{0},1", "{0},CITY").replace("city", "City"), "the column 'City' or 'CITY'"),
    (each_line("p{1},{0}") + "All,-997.625,Oslo,15\n", "a.csv:5: row 4 may sum up"),
    (CLEAN.replace("city", "town"), "the columns of a.csv are 'log_y', 'town', 'n'"),
    (CLEAN.replace("Oslo", "Malm\u00f6").encode("latin-1"), "row 1 of column 'city' is not UTF-8"),
    (CLEAN.encode("utf-16"), "save it as UTF-8"),
    (LINES[0], "a header but no rows"),
    ("1,2\n3,4\n", "the columns have no names"),
    ("\n", "holds no table"),
]


@pytest.mark.parametrize(("text", "message"), REFUSED, ids=[m for _, m in REFUSED])
def test_doubtful_files_are_refused_with_place_and_cause(echo, text, message):
    echo.declare(MODEL)
    assert message in echo.refusal(a_csv=text)


def test_all_faults_come_at_once(echo):
    echo.declare(MODEL)
    message = echo.refusal("--set", "j=2", a_csv="log_y,n\n,x\n1,1\n,2\n")
    for part in (
        "'j' is given",
        "row 1 of column 'log_y'",
        "also row 3",
        "'city' is missing",
        "'x'",
    ):
        assert part in message


def test_a_file_of_one_column(echo):
    echo.declare("int N; vector[N] y;")
    assert echo(a_csv="y\n2,75\n1\n5,5\n\n")["y"] == [2.75, 1, 5.5]
    assert echo(a_csv='"y"\n"1",4\n"2",5\n')["y"] == [4, 5]
    assert echo(a_csv="My data\ny\n1\n-inf\n")["y"] == [1, -float("inf")]
    assert "a.csv:3: this line is empty, so row 2" in echo.refusal(a_csv="y\n1\n\n2\n")
    assert "a.csv:2: this line is empty, so row 1" in echo.refusal(a_csv="y\n\n1\n2\n")
    assert "row 2 of column 'y' is missing" in echo.refusal(a_csv='y\n1\n""\n')
    assert "follow a row's number" in echo.refusal(a_csv="y\n1,4\n2,5\n")
    assert "may be a decimal mark or part thousands" in echo.refusal(a_csv="y\n1,400\n7,500\n")


def test_spaces_part_cells_only_if_they_part_the_header(echo):
    echo.declare("int N; array[N] int g;")
    assert echo(a_csv="g\nNew York\nLos Angeles\nSan Jose\n")["g"] == [2, 1, 3]
    assert echo(a_txt="x   g\n1.5 7\n 2  8\n")["g"] == [7, 8]
    assert echo(a_csv="id,g\n#1,7\n#2,8\n")["g"] == [7, 8]


def test_a_column_that_is_not_used_does_not_show_the_decimal_mark(echo):
    echo.declare("int N; vector[N] y;")
    for text in ('y,z\n"1,250","1,2"\n"2,310",3\n', "y;z\n1,250;0,5\n", "y;z\n1.250;0.5\n"):
        assert "of column 'y' the '" in echo.refusal(a_csv=text)
    assert echo(a_csv='y,p,q\n1.5,"0,5","2,5"\n')["y"] == [1.5]
    echo.declare("int N; vector[N] y; vector[N] z;")
    assert echo(a_csv="y;z\n1,250;0,5\n")["y"] == [1.25]
    assert "the other mark" in echo.refusal(a_tsv="y\tz\n1.250\t0,5\n")


@pytest.mark.parametrize(
    "text",
    [
        'y,note\n1,ok\n2,"\n3,late\n4,"\n5,ok\n',
        'note;y\nok;1\n";2\n";3\nok;4\n',
        'y,note,z\r\n1,ok,0\r\n2,"big,0\r\n\r\n3,ok,0\r\n4,12",0\r\n',
        'y\tnote\n1\tok\n2\t"\n3\t"\n',
    ],
)
def test_stray_quotation_marks_swallow_no_rows(echo, text):
    echo.declare("int N; vector[N] y;")
    assert "a.csv:3: the quotation marks here and on line" in echo.refusal(a_csv=text)


def test_a_column_that_is_not_used_neither_drops_nor_adds_a_row(echo):
    echo.declare("int N; vector[N] y;")
    for text in ("id,y\na,7\n# 2,8\n", "id,y\n1,7\n#2,8\n"):
        assert "a.csv:3: this line may be a comment or a row" in echo.refusal(a_csv=text)
    assert echo(a_csv="id,y\na,7\n# so far, so good\nb,8\n")["y"] == [7, 8]
    assert echo(a_csv="y;note\n7;a\tb\n8;c\td\n")["y"] == [7, 8]
    assert echo(a_tsv="y\tnote\n7\t\n8\t\n")["y"] == [7, 8]


def towns(*values):
    return "town,y\n" + "".join(f"t{n},{value}\n" for n, value in enumerate(values))


@pytest.mark.parametrize(
    ("text", "row"),
    [
        (towns(7, 13, 9, 8, 37), 5),
        (towns(37, 7, 13, 9, 8), 1),
        (towns(7, 13, 9, 8, 37, 9.25), 5),
        (towns(7, 13, 9, 8, 9.25, 2.63), 5),
        (towns(7, 13, 9, 9.67), 4),
        (towns(33.3, 33.3, 33.3, 100), 4),
        (towns(-1.513, 2.25, 0.6, -0.75, 0.587), 5),
        (towns(3, 4, 7, 5, 6, 11, 18), 7),
        (towns(52, 47, 99), 3),
        (towns(10, 12, 22), 3),
        (towns(33, 33, 33, 100), 4),
        (towns(10.25, 12.5, 11.75, 9.15, 14.35, 11.6), 6),
        (towns(1025, 1250, 1175, 915, 1436, 1160), 6),
        ("y\n7\n13\n9\n29\n", 4),
    ],
)
def test_a_row_of_totals_or_means_is_known_by_its_arithmetic(echo, text, row):
    echo.declare("int N; vector[N] y;")
    message = echo.refusal(a_csv=text)
    assert f"row {row} may sum up the others" in message
    assert "--every-row" in message
    cells = [float(line.split(",")[-1]) for line in text.split()[1:]]
    assert echo("--every-row", a_csv=text)["y"] == cells


@pytest.mark.parametrize(
    ("times", "row"),
    [
        ((0, 4, 8, 12, 24), 4),
        ((1, 2, 4, 7, 14), 4),
        ((0, 7, 14, 21, 42), 4),
        ((25, 50, 75, 150), 3),
        ((10, 20, 30, 40, 100), 4),
        ((0.25, 0.5, 0.75, 1.5, 3), 3),
    ],
)
def test_times_and_doses_are_no_totals_unless_the_row_is_set_apart(echo, times, row):
    def table(label):
        ids = [label if n == row else "A" for n in range(len(times))]
        rows = enumerate(zip(ids, times, strict=True))
        return "id,t,y\n" + "".join(f"{i},{t},{9.1 / (n + 1):.2f}\n" for n, (i, t) in rows)

    echo.declare("int N; vector[N] t; vector[N] y;")
    assert echo(a_csv=table("A"))["t"] == list(times)
    echo.declare("int N; vector[N] t;")
    assert echo(a_csv=table("A"))["t"] == list(times)
    for label in "all", "":
        assert f"row {row + 1} may sum up" in echo.refusal(a_csv=table(label))


def test_a_total_of_sorted_measurements_is_refused(echo):
    echo.declare("int N; vector[N] y;")
    assert "row 5 may sum up" in echo.refusal(a_csv="y\n10.3\n12.7\n15.1\n20.9\n59\n")


@pytest.mark.parametrize(
    "values",
    [
        (1, 2, 3),
        (10, 20, 30),
        range(1, 9),
        (0, 1, 0, 1),
        (5, 5, 5, 5),
        (9, 11, 10, 10),
        (1, 1, 2, 4, 8),
        (1, 2, 3, 6),
        (0, 1, 2, 4, 7, 14, 28),
        (0, 1, 0, 1, 0, 0, 1, 3),
    ],
)
def test_other_rows_are_observations_whatever_their_label(echo, values):
    echo.declare("int N; vector[N] y;")
    text = towns(*values).replace(f"t{len(values) - 1}", "Total")
    assert echo(a_csv=text)["y"] == list(values)


def test_all_the_columns_that_share_rows_are_weighed_together(echo):
    echo.declare("int N; vector[N] x; vector[N] y;")
    x, y = "x\n1.2\n3.3\n2.1\n4.4\n0.3\n2.3\n", towns(10.1, 12.4, 11.3, 9.8, 14, 11.5)
    assert "row 6 may sum up" in echo.refusal(a_csv=x, b_csv=y)
    assert echo(a_csv="x\n1\n2\n4\n8\n15\n", b_csv=towns(0.3, 0.9, 1.7, 2.1, 2.4))["N"] == 5
    rates = "x\n1.5\n2.5\n3.1\n1.1\n2.12\n"
    assert "row 5 may sum up" in echo.refusal(a_csv=rates, b_csv=towns(10, 12, 9, 7, 38))


def test_a_match_that_may_be_chance_is_noted(metrolane, mean_model):
    for last, is_noted in (11.5, True), (11.7, False):
        Path("a.csv").write_text(towns(10.1, 12.4, 11.3, 9.8, 14, last))
        done = metrolane("check", mean_model[0], "a.csv")
        assert ("a.csv:7: row 6 holds the others' total" in done.stdout + done.stderr) == is_noted


def test_a_typical_row_of_ratings_or_signs_is_no_margin(echo):
    echo.declare("int N; int K; matrix[N, K] x;")
    for rows in ([[1] * 12, [5] * 12, [3] * 12] * 2, [[s] for s in (1, -1, 1, -1, 1, 1)]):
        text = "".join(",".join(map(str, row)) + "\n" for row in rows)
        assert echo("x=x.csv", x_csv=text)["x"] == rows


def test_a_factor_does_not_merge_two_spellings_of_a_number(echo):
    echo.declare("int N; array[N] int g;")
    text = "g\n1.1\n1.2\n1.10\n"
    assert "a.csv:4: '1.1' and '1.10' in column 'g'" in echo.refusal("--factor=g", a_csv=text)
    assert "'7' and '007'" in echo.refusal("--factor=g", a_csv="g\n7\n007\n")
    assert echo("--factor=g=1.1,1.2,1.10", a_csv=text)["g"] == [1, 2, 3]
