"""CSV files as people save them give what the clean file gives, or a message."""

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
    (each_line("p{1},{0}") + "Total,1.5,Oslo,15\n", "the last row, 'Total', may sum up"),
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
