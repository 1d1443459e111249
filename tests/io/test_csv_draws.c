#include "toolchain/sandbox.h"

#include "io/csv/draws.h"

static metro_status read_texts(csv_draws *read, const char *first, const char *second) {
    const char *const paths[] = {"1.csv", "2.csv"};
    write_file(paths[0], first);
    if (second)
        write_file(paths[1], second);
    return csv_draws_read(read, paths, second ? 2 : 1, &problem);
}

/* Every form below holds the same two draws of two chains. */
static void assert_reads(const char *first, const char *second, const char *note) {
    const double expected[] = {0.5, -1, 3, 1250, 2.75, 0, 4e-3, 1};
    csv_draws read;
    if (read_texts(&read, first, second))
        fail_test("%s", problem.message);
    assert_true(read.draws.draws == 2 && read.draws.chains == 2 && read.draws.columns == 2);
    assert_memory_equal(read.draws.values, expected, sizeof expected);
    assert_string_equal(read.names[0], strstr(note, "header") ? "column_1" : "mu");
    assert_contains(read.notes.length ? read.notes.chars : "", note);
    assert_int_equal(read.notes.length > 0, *note != '\0');
    csv_draws_free(&read);
}

static void tidy_files_from_common_tools_read_alike(UNUSED_STATE) {
    const char *const forms[] = {
        "chain,mu,k\n1,0.5,-1\n1,2.75,0\n2,3,1250\n2,4e-3,1\n",
        "mu,k,.chain,.iteration,.draw\n0.5,-1,1,1,1\n3,1250,2,1,3\n2.75,0,1,2,2\n0.004,1,2,2,4",
        "\"\",\"Chain\",\"mu\",\"k\"\n\"r1\",\"a\",0.5,-1\n\"r2\",\"b\",3,1250\n"
        "\"r3\",\"a\",2.75,FALSE\n\"r4\",\"b\",0.004,TRUE\n",
        ",chain,draw,mu,k\n0,0,0,0.5,-1\n1,0,1,2.75,0\n2,1.0,0,3,1250\n3,1,1,.004,1\n",
        "\xEF\xBB\xBF"
        "chain;mu;k;\r\n1;0,5;-1;\r\n;;;\r\n1;2,75;0;\r\n\r\n2;3;1250;\r\n2;4,0E-03;1;\r\n",
        "chain,mu,k\r1,\"0,5\",-1\r1,\"2,75\",0\r2,3,1250\r2,\"0,004\",1\r",
        "chain\tmu\tk\n1\t0.5\t-1\n1\t2.75\t0\n2\t3\t1250\n2\t0.004\t1\n",
        " chain , mu , \"k, or\nso\"\n1, 0.5 , -1\n1, 2.75, 0\n2, +3, 1250\n2, 0.004, 1\n",
        "chain   mu    k\n    1  0.5   -1\n    1 2.75    0\n    2    3 1250\n    2 .004    1\n",
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        assert_reads(forms[i], NULL, "");
}

static void what_is_left_out_or_assumed_is_noted(UNUSED_STATE) {
    const char *second = "mu,k\n3,1250\n0.004,1\n";
    assert_reads("Draws of May, final, really\n\nmu,k\n0.5,-1\n2.75,0\n", second,
                 "line 1 was taken");
    assert_reads("Draws,\nmu,k\n0.5,-1\n2.75,0\n", second, "line 1 was taken for a title");
    assert_reads("mu,remark,k\n0.5,,-1\n2.75,odd,0\n", second, "'remark' holds no numbers");
    assert_reads("0.5,-1\n2.75,0\n", "3,1250\n0.004,1\n", "there is no header");
}

static void cmdstan_files_lose_their_warmup(UNUSED_STATE) {
    const char *marked = "# model = \"it's, quoted\nmu,k\n9.5,9\n9,9\n# Adaptation terminated\n"
                         "# 1, 2\n0.5,-1\n2.75,0\n# \n#  Elapsed Time: 0.1 seconds\n";
    assert_reads(
        marked,
        "#  num_warmup = 3\n#  save_warmup = true\n#  thin = 2\nmu,k\n9,9\n9,9\n3,1250\n0.004,1\n",
        "2.csv: 2 rows of warm-up were left out");
    assert_reads(
        marked,
        "#  num_warmup = 3\n#  save_warmup = 1\n# algorithm = fixed_param\nmu,k\n3,1250\n0.004,1\n",
        "1.csv: 2 rows of warm-up were left out");
}

static void a_variable_may_be_called_draw_or_inf(UNUSED_STATE) {
    csv_draws read;
    assert_int_equal(read_texts(&read, "draw,inf\n0.3,nan\n0.2,-inf\n", NULL), METRO_OK);
    assert_true(read.draws.columns == 2 && read.draws.draws == 2 && read.draws.values[2] == 0.2);
    csv_draws_free(&read);
}

static void faults_and_ambiguities_are_named(UNUSED_STATE) {
    const char *const cases[][3] = {
        {"", NULL, "1.csv: there are no draws"},
        {"a,b\n", NULL, "1.csv: there are no draws"},
        {"a,b\n0.5,2\n3,\n", NULL, "1.csv:3: the value of 'b' is missing"},
        {",a,b,c\n1,NA,NA,3\n2,0.5,1,3\n", NULL, "1.csv:2: the value of 'a' is missing"},
        {"a,b\n0.5,2\n3,4%\n", NULL, "1.csv:3: the value of 'b' is '4%'"},
        {"a,b\n0.5,2\n#DIV/0!,4\n", NULL, "1.csv:3: the value of 'a' is '#DIV/0!'"},
        {"variable,value\nmu,0.5\n", NULL, "1.csv:2: the value of 'variable' is 'mu'"},
        {"a,b\nkg,m\n0.5,2\n", NULL, "1.csv:2: the value of 'a' is 'kg'"},
        {"a,b\n0.5,2\n3\n", NULL, "1.csv:3: this row has 1 cell, but line 1 has 2"},
        {"a\n2,75\n3,5\n", NULL, "1.csv:2: this row has 2 cells, but line 1 has 1"},
        {"a,,b\n0.5,1,2\n", NULL, "1.csv:2: column 2 has values but no name"},
        {"a,a\n0.5,2\n", NULL, "two columns are named 'a'"},
        {"a,\xE9\n0.5,2\n", NULL, "column 2 is not UTF-8"},
        {"a,b\n0.5,\"2\n", NULL, "1.csv:2: a quotation mark opens here"},
        {"a,b\n0.5,\"2,75\"\n", NULL, "1.csv:2: the value of 'b' is '2,75', but line 2 has '.'"},
        {"a;b\n1.250;2\n3;4.500\n", NULL, "1.csv:2: in '1.250' the '.' may be a decimal mark"},
        {"a,b\n\"1,250\",2\n", NULL, "1.csv:2: in '1,250' the ',' may be a decimal mark"},
        {"draw,a\n1,0.5\n2,1\n1,3\n", NULL, "1.csv:4: iteration 1 follows 2"},
        {"chain,a\n1,0.5\n1,2\n2,3\n", NULL, "1.csv:2 has 2 draws and the one at 1.csv:4 has 1"},
        {"chain,draw\n1,1\n", NULL, "no column holds a variable"},
        {"a\n1\n# Adaptation terminated\n", NULL, "no draws after the warm-up"},
        {"a,b\n1,2\n", "b,a\n1,2\n", "2.csv has the column 'b' where 1.csv has 'a'"},
        {"a,b\n1,2\n", "a,b,c\n1,2,3\n", "2.csv has 3 variables, but 1.csv has 2"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        csv_draws read;
        if (read_texts(&read, cases[i][0], cases[i][1]) != METRO_ERROR_DATA)
            fail_test("this was not refused: %s", cases[i][0]);
        assert_contains(problem.message, cases[i][2]);
        csv_draws_free(&read);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SANDBOXED(tidy_files_from_common_tools_read_alike),
        SANDBOXED(what_is_left_out_or_assumed_is_noted),
        SANDBOXED(cmdstan_files_lose_their_warmup),
        SANDBOXED(a_variable_may_be_called_draw_or_inf),
        SANDBOXED(faults_and_ambiguities_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
