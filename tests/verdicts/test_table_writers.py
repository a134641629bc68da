"""Tables as Stata's and R's writers set them. The figures are R's, from lm on the cars."""

import pytest

from asprinted.verdicts.read.files.plain import plain_rows
from asprinted.verdicts.read.spellings import normal, respelt
from support import cars, run_study

WRITTEN = {
    "stargazer.txt": """==============================================
                 (1)                 (2)
----------------------------------------------
hp            -0.032***           -0.094**
               (0.009)             (0.037)
factor(cyl)6                        0.143
                                   (1.892)
Residual Std. Error    2.593 (df = 29)        2.259 (df = 23)
F Statistic         69.211*** (df = 2; 29) 24.715*** (df = 8; 23)
Note:              *p<0.1; **p<0.05; ***p<0.01
""",
    "etable.txt": """Dependent Var.:                mpg               mpg
hp              -0.0318** (0.0090) -0.0938* (0.0373)
I(I(qsec^2))                         0.0158 (0.0138)
hp x wt                               0.023. (0.011)
S.E. type                      IID               IID
Observations                    32                32
---
Signif. codes: 0 '***' 0.001 '**' 0.01 '*' 0.05 '.' 0.1 ' ' 1
""",
    "etable.csv": """"","","a","b"
"1","hp","-0.0318** (0.0090)","-0.0938* (0.0373)"
"2","factor(cyl)6","","0.1433 (1.892)"
"3","wt","-3.878*** (0.6327)","-7.241* (2.681)"
""",
    "modelsummary.md": """+---------+----------+---------+
|         | (1)      | (2)     |
+=========+==========+=========+
| hp      | -0.032** | -0.094* |
+---------+----------+---------+
|         | (0.009)  | (0.037) |
+---------+----------+---------+
| hp × wt |          | 0.023+  |
+---------+----------+---------+
|         |          | (0.011) |
+---------+----------+---------+
| AIC     | 156.7    | 152.4   |
+---------+----------+---------+
| RMSE    | 2.47     | 1.91    |
+---------+----------+---------+
""",
    "esttab.txt": """                      (1)             (2)
hp                -0.0318**       -0.0938*
                (0.00903)        (0.0373)
1.am                                1.040
                                  (1.767)
4.cyl                                   0
                                      (.)
6.cyl                               0.143
                                  (1.892)
c.qsec#c.qsec                      0.0158
                                 (0.0138)
""",
    "outreg2.tex": r"""\begin{tabular}{lcc} \hline
VARIABLES & mpg & mpg \\ \hline
hp & $-3.18\times 10^{-2}$*** & -0.0938** \\
\vspace{4pt} & \begin{footnotesize}(0.00903)\end{footnotesize} & (0.0373) \\
c.hp\#c.wt &  & 0.023* \\ & & (0.011) \\
Observations & 32 & 32 \\ $R^2$ & 0.827 & 0.896 \\ \hline \end{tabular}
""",
}


def judged(name, text):
    long = "mpg ~ hp * wt + am + C(cyl) + I(qsec^2) + log(disp)"
    study = {
        "convention": "r",
        "data": {"d": {"file": "data/d.csv"}},
        "models": {
            "a": {"formula": "mpg ~ hp + wt", "se": "iid"},
            "b": {"formula": long, "se": "iid"},
        },
        "tables": {"t": {"models": ["a", "b"], "published": f"data/{name}"}},
    }
    return run_study(study, **{"d": cars(), name: text}).verdicts


def verdicts(name, text):
    found = judged(name, text)
    return [item.verdict for item in found.items] + [figure.reason for figure in found.unplaced]


@pytest.mark.parametrize("name", WRITTEN)
def test_every_figure_is_placed(name):
    # stargazer also prints the degrees of freedom of sigma and of F.
    assert verdicts(name, WRITTEN[name]) == ["match"] * (16 if name == "stargazer.txt" else 10)


@pytest.mark.parametrize("label", ["Income bracket", "Panel member", "Source: web", "Table size"])
@pytest.mark.parametrize("between", [",", " "])
def test_a_label_that_sounds_like_a_note_does_not_hide_its_figures(label, between):
    rows = [["hp", "-0.032", "-0.094"], [label, "0.5", "0.6"], ["", "(0.1)", "(0.2)"]]
    text = "\n".join(map(between.join, rows))
    unplaced = judged("t.csv" if between == "," else "t.txt", text).unplaced
    assert [figure.label for figure in unplaced] == [label] * 4


def test_whole_numbers_are_not_taken_for_headings():
    assert "'Income'" in judged("t.csv", "Income,120,130\nhp,-0.032,-0.094\n").failures()[0]
    assert len(verdicts("t.csv", "Constant,37,45\n,(2),(3)\n")) == 4


def test_esttab_keeps_a_comma_inside_its_cell():
    assert plain_rows('="N",="27,178"\n', is_delimited=True)[0].cells == ["N", "27,178"]


def test_a_lead_is_not_a_lag():
    assert normal("rel = -2") == normal(respelt("rel::-2")[0]) == normal("rel[-2]")
    assert normal("rel = 2") == normal("rel[2]") != normal("rel[-2]")


def test_a_legend_of_stars_is_a_note():
    text = "hp -0.032 -0.094\nSignificance: 10% *, 5% **, 1% ***\n"
    assert verdicts("t.txt", text) == ["match"] * 2
