"""The files that hold tables, in the forms that their writers give them. The figures are R's."""

import io

import docx
import openpyxl
import pytest

from asprinted.verdicts.read.files.smcl import smcl_to_text
from asprinted.verdicts.read.files.spreadsheets import as_shown
from pasted import pasted
from support import refusal

ROWS = [
    ["", "(1)", "(2)"],
    ["wt", "-3.878", "0.942"],
    ["", "(0.633)", "(0.266)"],
    ["N", "32", "32"],
]


def each_row(start, between, end):
    return "".join(start + between.join(row) + end for row in ROWS)


def workbook(sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for line, (label, number_format, *values) in enumerate(rows, 3):
            sheet.cell(line, 2, label)
            for column, value in enumerate(values, 3):
                sheet.cell(line, column, value).number_format = number_format
    book.save(saved := io.BytesIO())
    return saved.getvalue()


STORED = [
    ("wt", '0.000"***"', -3.8778309, 0.9415324),
    (None, "(0.000)", 0.6327335, 0.26589698),
    ("N", "General", 32, 32),
]
XML_CELL = "<Cell ss:StyleID='{}'><Data ss:Type='{}'>{}</Data></Cell>"
XML = (
    "<?xml version='1.0' encoding='ISO-8859-1'?>"
    "<Workbook xmlns='urn:schemas-microsoft-com:office:spreadsheet'"
    " xmlns:ss='urn:schemas-microsoft-com:office:spreadsheet'><Styles>"
    "<Style ss:ID='0'><NumberFormat ss:Format='#,##0.000&quot;*&quot;;-#,##0.000'/></Style>"
    "<Style ss:ID='1'><NumberFormat ss:Format='(#,##0.000);(-#,##0.000)'/></Style></Styles>"
    "<Worksheet ss:Name='A'><Table>"
    + "".join(
        f"<Row>{XML_CELL.format('s', 'String', label or '')}"
        + "".join(XML_CELL.format(style, "Number", value) for value in values)
        + "</Row>"
        for style, (label, _, *values) in enumerate(STORED)
    )
    + f"<Row>{XML_CELL.format('s', 'String', 'Note: R&D; * p < .1')}</Row>"
    "</Table></Worksheet></Workbook>"
)
FILES = {
    "texsave.tex": r"\begin{document}{\small\begin{tabularx}{\linewidth}{lCC}"
    + each_row("{", "}&{", "} \\tabularnewline\n").replace("-", "--")
    + r"\end{tabularx}}\end{document}",
    "frmttable.tex": each_row(
        r"\noalign{\smallskip}", r" & \raisebox{.7ex}[0pt]{\scriptsize}\mbox{}", " \\\\\n"
    ),
    "unknown_macros.tex": each_row(r"\mine{", r"} & \mine{", "} \\\\\n").replace(
        "-", r"\textminus "
    ),
    "stray_dollar.tex": r"Prices in $ & & \\" + each_row("", " & ", "\\\\\n"),
    "esttab.rtf": r"{\rtf1\ansi{\fonttbl\f0\fnil Times;}"
    + each_row(r"{\trowd\cellx9\pard\intbl {", r"}\cell \pard\intbl {", r"}\cell\row}").replace(
        "878", r"878{\super ***}"
    )
    + "}",
    "esttab.csv": each_row('="', '",="', '"\r\n'),
    "outreg2.txt": "\t\t(1)\t(2)\nVARIABLES\tLABELS\tmpg\tqsec\nw\tWeight\t-3.878$^a$\t0.942\n"
    "\t\t(0.633)\t(0.266)\n\t\t\t\nObservations\t\t32\t32\n*** p<0.01, ** p<0.05\t\t\t\n",
    "europe.csv": each_row("", ";", "\n").replace(".", ",").encode("utf-16"),
    "stargazer.html": f"<table>{each_row('<tr><td>', '</td><td>', '</td></tr>')}</table>".replace(
        "878", "878<sup>a</sup>"
    ),
    "putexcel.xlsx": workbook({"A": STORED}),
    "xml_tab.xml": XML,
    "outreg2.xls": XML,
}


@pytest.mark.parametrize("name", FILES)
def test_every_figure_of_a_file_is_placed(name):
    assert pasted("two", name, FILES[name]).counts == (6, 0, 0)


def test_a_sheet_is_chosen_by_its_name():
    content = workbook({"Means": [("r1", "General", 1.5, 2.5)], "A": STORED})
    assert pasted("two", "t.xlsx", content, sheet="A").counts == (6, 0, 0)
    assert pasted("two", "t.xlsx", content).unplaced[0].where == "t.xlsx, Means, row 3"
    assert "Did you mean 'Means'" in refusal(pasted, "two", "t.xlsx", content, sheet="Mean")


@pytest.mark.parametrize(
    ("value", "number_format", "shown"),
    [
        (0.34700000286102295, "General", "0.347"),
        (1234567.0, "General", "1234567"),
        (-0.25, "0.0%", "-25.0%"),
        (-1234.5, "#,##0.00_);[Red](#,##0.00)", "-1234.50"),
        (0.00012345, "0.00E+00", "1.23e-04"),
        (0.5, r"\[0.00\]", "[0.50]"),
    ],
)
def test_a_number_is_read_as_its_cell_shows_it(value, number_format, shown):
    assert as_shown(value, number_format) == shown


@pytest.mark.parametrize("name", ["putexcel.xlsx", "xml_tab.xml"])
def test_a_damaged_file_is_an_error_that_names_it(name):
    assert f"{name}: this file cannot be read" in refusal(pasted, "two", name, FILES[name][:400])


LOG = """. summarize mpg

    Variable |        Obs        Mean    Std. dev.       Min        Max
-------------+---------------------------------------------------------
         mpg |         32    20.09062    6.026948       10.4       33.9

. regress mpg i.cyl##c.wt ///
>     , noheader
(3 real changes made)
                                                Number of obs     =         32
------------------------------------------------------------------------------
         mpg | Coefficient  Std. err.      t    P>|t|     [95% conf. interval]
-------------+----------------------------------------------------------------
         cyl |
          4  |          0  (base)
          6  |  -11.16235   9.355346    -1.19   0.244    -30.39254    8.067838
             |
          wt |  -5.647025   1.359498    -4.15   0.000    -8.441513   -2.85253
> 8
             |
    cyl#c.wt |
          8  |   3.454587   1.627261     2.12   0.043      .109704    6.799471
             |
       _cons |    39.5712    3.19394    12.39   0.000     33.00596    46.13643
------------------------------------------------------------------------------

. lincom 2 * wt

------------------------------------------------------------------------------
         mpg | Coefficient  Std. err.      t    P>|t|     [95% conf. interval]
-------------+----------------------------------------------------------------
         (1) |  -11.29405   2.718996    -4.15   0.000    -16.88303   -5.705076
------------------------------------------------------------------------------
"""


def test_a_log_has_its_estimation_judged_and_its_other_figures_listed():
    found = pasted("crossed", "run.log", LOG)
    assert found.counts == (25, 0, 11)
    assert {figure.label for figure in found.unplaced} == {"mpg", "(1)"}
    accepted = pasted("crossed", "run.log", LOG, accept={"other output": "Not in the paper."})
    assert all(figure.accept for figure in accepted.unplaced)


SMCL = """{smcl}
{com}. reg mpg hp wt
{txt}{col 49}R-squared{col 67}= {res}    0.8268
{txt}{col 49}{help j_robustsingular:F(  2,    29) =} {res}69.21
{txt}{hline 13}{c TT}{hline 64}
{col 1}         mpg{col 14}{c |}      Coef.{col 26}   Std. Err.{col 38}      t{col 46}   P>|t|
{hline 13}{c +}{hline 64}
{space 10}wt {c |}{col 14}{res}{space 2}-3.877831{col 26}{space 2} .6327335{col 37}\
{space 1}   -6.13{col 46}{space 3}0.000{col 54}{space 4}-5.171916{col 67}{space 3}-2.583745
{txt}{hline 13}{c BT}{hline 64}

{com}. reg qsec hp wt
{col 1}        qsec{col 14}{c |}      Coef.{col 26}   Std. Err.{col 38}      t{col 46}   P>|t|
{space 10}wt {char |}{res}   .9415324    .265897     3.54   0.001      .397712    1.485353
"""


def test_the_estimations_of_a_smcl_log_are_the_models_in_order():
    found = pasted("two", "run.smcl", SMCL)
    assert [entry.address.model for entry in found.right] == ["main"] * 10 + ["speed"] * 6
    assert found.right[4].where == "run.smcl, line 8"


def test_an_estimation_that_the_table_lacks_is_listed():
    assert pasted("one", "run.smcl", SMCL).counts == (10, 0, 6)


def test_smcl_places_text_in_its_column():
    assert smcl_to_text("{txt}a{col 5}{ralign 4:{res:b}}{c |}") == "a      b|"


LOOP = """\
      Source |       SS           df       MS      Number of obs   =        32
       Model |  930.999433         2  465.499716   Prob > F        =    0.0000
         mpg | Coefficient  Std. err.      t    P>|t|     [95% conf. interval]
          wt |  -3.877831   .6327335    -6.13   0.000    -5.171916   -2.583745
F test that all u_i=0: F(2, 28) = 3.51

 ( 1)  2*wt = 0

         mpg | Coefficient  Std. err.      t    P>|t|     [95% conf. interval]
         (1) |  -7.755662   1.265467    -6.13   0.000    -10.34383    -5.16749

 ( 1)  wt = 0

       F(  1,    29) =   37.56

                                                   Number of obs   =        32
        qsec | Coefficient  Std. err.      t    P>|t|     [95% conf. interval]
          wt |   .9415324    .265897     3.54   0.001      .397712    1.485353
"""


def test_a_test_between_the_estimations_of_a_loop_belongs_to_neither():
    found = pasted("two", "run.log", LOOP)
    assert (len(found.right), found.wrong) == (16, [])
    assert "mss" in found.statistics
    unaccepted = {figure.label for figure in found.unplaced if not figure.accept}
    assert unaccepted == {"F test that all u_i=0", "(1)", "F"}


def test_estimations_of_one_outcome_are_told_apart_by_their_terms():
    head = "mpg | Coefficient  Std. err.  t  P>|t|\n"
    short, long = " wt | -5.344 .559\n\n", " hp | -.032 .009\n wt | -3.878 .633\n\n"
    assert pasted("one", "run.log", head + short + head + long).counts == (4, 0, 2)
    twice = pasted("one", "run.log", (head + long) * 2)
    assert "2 estimations and the table 1 model" in twice.unplaced[0].reason


def test_a_cell_that_is_merged_down_keeps_the_next_row_in_its_columns():
    page = (
        "<table><tr><td rowspan=2>wt</td><td>-3.878</td><td>0.942</td></tr>"
        "<tr><td>(0.633)</td><td>(0.266)</td></tr></table>"
    )
    table = (document := docx.Document()).add_table(2, 3)
    table.cell(0, 0).merge(table.cell(1, 0)).text = "wt"
    for line, row in enumerate(ROWS[1:3]):
        for column in (1, 2):
            table.cell(line, column).text = row[column]
    table.cell(0, 1).paragraphs[0].add_run("a").font.superscript = True
    document.save(saved := io.BytesIO())
    assert pasted("two", "t.html", page).counts == (4, 0, 0)
    assert pasted("two", "t.docx", saved.getvalue()).counts == (4, 0, 0)


def test_the_groups_of_xtreg_are_judged():
    # There are 11, 7 and 14 cars with 4, 6 and 8 cylinders.
    log = """\
Group variable: cyl         Number of groups  =          3
                            Obs per group: min =         7
                                           avg =      10.7
                                           max =        14
   mpg | Coefficient  Std. err.      t    P>|t|
    wt |  -3.206  .754
"""
    assert pasted("within", "run.log", log).counts == (6, 0, 0)
