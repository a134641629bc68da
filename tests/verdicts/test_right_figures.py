"""Right figures that are easily taken for something else. They are R's, on the cars."""

import pytest

from pasted import pasted

PLACED = {
    "outcomes in another order": ("two", 2, ",Quarter mile,Mileage\nWeight,0.942,-3.878"),
    "t by its signs": ("two", 4, "wt,-3.878,0.942\n,(-6.13),(3.54)"),
    "t below": ("one", 2, "_cons,37.2\n,23.3\nT-statistics are reported below the coefficients."),
    "t in ( )": ("one", 2, "_cons,37.2\n,(23.3)\nt-values are shown in ( )."),
    "errors saved by Excel": ("two", 4, ",-1,-2\nwt,-3.878***,0.942**\n,-0.633,-0.266"),
    "R2 in percent": ("one", 2, "wt,-3.88\nR2 (%),82.7"),
    "the p of F": ("one", 4, "hp,-0.032\nwt,-3.88\nF statistic,69.2\np-value,0.000"),
    "p in the bracket": ("logit", 4, "\tOR (95% CI; p value)\nwt\t0·018 (0·001–0·299; p=0·0051)"),
    "fifteen digits": ("one", 2, "term,estimate,std.error\nwt,-3.87783074240468,0.632733494377395"),
    "the ends in percent": ("one", 3, ",Estimate,2.5 %,97.5 %\nwt,-3.88,-5.17,-2.58"),
    "arms under Mean (SD)": (
        "outcomes",
        7,
        ",Mean (SD) Control,Mean (SD) Intervention,Adjusted difference (95% CI)\n"
        "Mileageᵃ,17.1 (3.8),24.4 (6.2),7.24 (3.64 to 10.85)",
    ),
    "equations in columns": ("choice", 4, ",4,5\nqsec,0.66,-1.52\nConstant,-12.36,24.25"),
    "equations in labels": ("choice", 2, "4: (Intercept),-12.36\n5: qsec,-1.52"),
    "outreg2's groups": ("within", 2, "wt,-3.206\nNumber of cyl,3"),
    "medians": ("balance", 3, ",Stick\nMileage,22.8 (21.0–30.4)\nData are median (IQR)."),
    "errors of means": ("balance", 2, ",Stick\nMileage,24.39 ± 1.71\nValues are mean ± SEM."),
    "the share first": ("balance", 2, ",Stick\ncyl,\n4,62% (8)"),
    "a title in percent": ("balance", 1, ",Stick\ncyl (%),\n4,61.5"),
    "second less first": ("balance", 2, ",Difference\nMileage,7.24\nHorsepower,-33.4"),
    "first less second": ("balance", 2, ",Difference\nMileage,-7.24\nHorsepower,33.4"),
    "groups over their first columns": (
        "balance",
        4,
        ",Automatic,,Stick,\n,Mean,SD,Mean,SD\nMileage,17.1,3.8,24.4,6.2",
    ),
}
LISTED = {
    "intervals are of 90%": ("one", ',Estimate,90% CI\nwt,-3.88,"[-4.95, -2.80]"'),
    "marginal effects": ("logit", "wt,-0.37\nAverage marginal effects"),
    "ratios: true": ("logit", "wt,0.018\nColumn 1 has odds ratios"),
    "standardised": ("one", "wt,-0.63\nStandardized beta coefficients"),
    "a model of its own": ("iv", "First stage,\nqsec,0.25"),
    "follows ±": ("one", "wt,-3.88 ± 1.29\nEstimates ± 95% confidence interval"),
    "write a minus": ("one", "hp,(0.032)\nwt,(3.878)"),
    "'Weight squared'": ("one", "Weight,1.18\nsquared,(0.90)"),
    "'Horsepower × Weight'": ("one", "Horsepower ×,\nWeight,0.028"),
    "decimal mark": ("one", 'wt,"-3,878"'),
    "may be a median": ("balance", ",Stick\nMileage,22.8 (21.0–30.4)"),
    "rows of one group": ("outcomes", ",Control mean (n = 19),Effect\nMileage,17.15,7.24"),
    "in the file's order": ("panels", ",Mileage,Quarter mile,Mileage,Quarter mile\nam,7,-1,0,-2.4"),
}


@pytest.mark.parametrize("case", PLACED)
def test_every_figure_is_placed_and_matches(case):
    table, count, text = PLACED[case]
    found = pasted(table, "t.csv", text)
    assert (len(found.right), found.wrong, found.unplaced) == (count, [], [])


@pytest.mark.parametrize("cause", LISTED)
def test_a_figure_in_doubt_is_listed_with_its_cause_and_not_blamed(cause):
    table, text = LISTED[cause]
    found = pasted(table, "t.csv", text)
    assert cause in found.unplaced[0].reason
    assert found.wrong == []


@pytest.mark.parametrize(
    ("table", "text"),
    [
        ("two", "wt,-3.878,0.942\n,(0.633),(-0.266)"),
        ("balance", ",Difference\nMileage,7.24\nHorsepower,33.4"),
        ("one", ',Estimate,95% CI\nwt,-3.88,"[-4.95, -2.58]"'),
    ],
)
def test_one_wrong_figure_is_still_wrong(table, text):
    assert len(pasted(table, "t.csv", text).wrong) == 1


def test_a_cell_of_a_grid_spans_its_columns():
    grid = """\
+-----+----+------+------+
|          | Stick       |
+-----+----+------+------+
|     |    | Mean | SD   |
+=====+====+======+======+
| mpg |    | 24.4 | 6.2  |
+-----+----+------+------+
"""
    assert pasted("balance", "t.md", grid).counts == (2, 0, 0)
