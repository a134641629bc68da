"""Tables copied as text from a PDF or a console. The figures are R's, on the cars."""

import pytest

from pasted import pasted

TEXTS = {
    ("outcomes", 8): """Table 2. Primary and Secondary Outcomes
Outcome Difference (95% CI) P Value
Mileage 7.24 (3.64 to 10.85) <.001
Quarter mile −0.82 (−2.12 to 0.48) .21""",
    ("outcomes", 5): "Control mean Effect N\nMileage 17.15 7.24 32\n(3.83) (1.76)",
    ("specifications", 4): "Net of weight Raw\nMileage -0.02 7.24\n(1.55) (1.76)",
    ("logit", 4): "OR (95% CI) p value\nWeight 0·018 (0·001–0·299) 0·0051",
    ("one", 2): "Coefficient (t-statistic)\nwt -3.878 (-6.129)",
    ("one", 12): """   Estimate Std. Error t value Pr(>|t|)
wt -3.87783    0.63273  -6.129 1.12e-06 ***
---
Signif. codes:  0 ‘***’ 0.001 ‘**’ 0.01 ‘*’ 0.05 ‘.’ 0.1 ‘ ’ 1

Residual standard error: 2.593 on 29 degrees of freedom
Multiple R-squared:  0.8268,	Adjusted R-squared:  0.8148
F-statistic: 69.21 on 2 and 29 DF,  p-value: 9.109e-12""",
    ("logit", 5): """Call:
glm(formula = am ~ wt, family = binomial, data = mtcars)
Coefficients:
    Estimate Std. Error z value Pr(>|z|)
wt     -4.02       1.44   -2.80  0.005 **
AIC: 23.176""",
    ("two", 6): "Model 1 Model 2\nb SE p b SE p\nWeight -3.878 0.633 <0.001 0.942 0.266 0.001",
    ("two", 4): "Residual Std. Error (df = 29) 2.593 1.090\nwt -3.878 -",
    ("two", 8): "wt -3.878***\n0.942***\n(0.633) (0.266)\nN 32\n32\nR2\n0.827 0.652\n\n7\n\f",
    (
        "two",
        10,
    ): "mpg\nqsec\nhp\n-0.032\n(0.009)\n-0.027\n(0.004)\nwt\n-3.88\n(0.63)\n0.94\n(0.27)\n"
    "N\n32\n32\n***\np < 0.01; *\np < 0.05",
    ("balance", 10): """Automatic Stick Difference
(1) (2) (3)
Mileage 17.15 24.39 7.24
[3.83] [6.17] (1.76)
Horsepower 160.26 126.85
[53.91] [84.06]
Notes: Standard deviations in brackets, standard errors in parentheses.""",
    ("balance", 4): "Automatic Stick\nMean SD Mean SD\nMileage 17.15 3.83 24.39 6.17",
    ("balance", 3): "Statistic N Mean St. Dev.\nmpg 32 20.091 6.027",
    ("correlations", 6): "1. Weight 1.00\n2. Mileage -.87 1.00\n3. Horsepower .66 -.78 1.00",
    ("correlations", 5): "Mileage Horsepower Weight\nMileage 1 -.78 -.87\nHorsepower 1 .66",
}


@pytest.mark.parametrize(("table", "count"), TEXTS)
def test_every_figure_is_placed_and_matches(table, count):
    found = pasted(table, "t.txt", TEXTS[table, count])
    assert (len(found.right), found.wrong, found.unplaced) == (count, [], [])


@pytest.mark.parametrize(
    "line",
    [
        "Weight -3.878 0.942 X",
        "Test of joint significance of both 0.52 0.43",
        "Standard errors in parentheses\nObservations 32 32",
    ],
)
def test_a_row_that_looks_like_prose_keeps_its_figures(line):
    assert sum(pasted("two", "t.txt", f"Horsepower -0.032 -0.027\n{line}").counts) >= 4


def test_a_page_number_is_no_standard_error():
    assert pasted("one", "t.txt", "Weight -3.878\n\n1\n").counts == (1, 0, 1)


def test_a_first_row_that_cannot_be_read_is_no_heading():
    found = pasted("one", "t.tsv", "Weight\t-3.88 (-5.17 bis -2.58)\nHorsepower\t-0.032")
    assert [figure.label for figure in found.unplaced] == ["Weight"]
