import pytest
import statsmodels.formula.api as smf

from support import cars, run_study

# R's summary of lm(mpg ~ hp + wt) and of lm(mpg ~ hp + wt + am), rounded.
FORMS = {
    "table.csv": """Table 1. Cars of 1974,,
,(1),(2)
Horsepower,-0.032***,-0.037***
,(0.009),(0.010)
"Weight, in 1000 lb",-3.878***,-2.879***
,(0.633),(0.905)
Manual since 1970,,2.084
,,(1.376)
Controls,No,Yes
Observations,32,32
"Standard errors in parentheses. * p<0.1",,
""",
    "table.md": """Table 1
| | (1) | (2) |
|:--|--:|--:|
| **Horsepower** | -0.032\\*\\*\\* (0.009) | -0.037\\*\\*\\* (0.010) |
| wt | −3.878<br>(0.633) | −2.879<br>(0.905) |
| am | — | 2.084 (1.376) |
| N | 32 | 32 |
""",
    "table.tex": r"""\begin{table}\caption{Cars of 1974}
\begin{tabular}{l*{2}{D{.}{.}{-1}}} \toprule
 & \multicolumn{1}{c}{(1)} & \multicolumn{1}{c}{(2)} \\ \cmidrule(lr){2-3}
 & 1973 & 1974 \\
Horsepower & $-$0.032\sym{***} & -0.037$^{***}$ \\ % a comment & 5
 & (0.009) & (0.010) \\[1ex]
\textit{wt} & --3.878 & $-2.879^{**}$ \\
 & (0.633) & (0.905) \\
am & & 2.084 \\ & & (1.376) \\ \hline
\(N\) & \multicolumn{1}{c}{32} & 32 \\
\multicolumn{3}{l}{\footnotesize 10\% level}\\ \end{tabular}\end{table}
""",
    "table.txt": """TABLE 1—CARS OF 1974
Dependent variable: mpg in 1974
(1) (2)
Horsepower −0.032*** −0.037***
(0.009) (0.010)
Weight, in − 3.878∗∗∗ −2.879∗∗∗
1000 lb (0.633) (0.905)
Manual since 1970 2.084
(1.376)
Controls No Yes
Observations 32 32
Notes: Standard errors in parentheses. The cars are from
the issues of 1973 and 1974
""",
}


def judged(name, text, **more):
    models = {
        "a": {"formula": "mpg ~ hp + wt", "se": "iid"},
        "b": {"like": "a", "formula": "mpg ~ hp + wt + am"},
    }
    study = {
        "labels": {"hp": "Horsepower", "wt": "Weight, in 1000 lb", "am": "Manual since 1970"},
        "data": {"d": {"file": "data/d.csv"}},
        "models": models,
        "tables": {"t": {"models": ["a", "b"], "published": f"data/{name}"}},
    }
    return run_study(study | more, **{"d": cars(), name: text}).verdicts


@pytest.mark.parametrize("name", FORMS)
def test_every_figure_is_placed(name):
    assert [item.verdict for item in judged(name, FORMS[name]).items] == ["match"] * 12


def test_the_note_says_what_is_in_brackets():
    text = "hp -0.032 -0.037\n(-3.52) (-3.90)\nt statistics in parentheses"
    found = [(v.address.statistic, v.verdict) for v in judged("t.txt", text).items]
    assert sorted(found) == [("estimate", "match")] * 2 + [("statistic", "match")] * 2


@pytest.mark.parametrize("name", FORMS)
def test_a_row_that_cannot_be_placed_is_reported_with_the_nearest_label(name):
    verdicts = judged(name, FORMS[name].replace("Horsepower", "Horsepowers"))
    assert (len(verdicts.items), len(verdicts.unplaced)) == (8, 4)
    assert verdicts.replication == "incomplete"
    (message,) = verdicts.failures()
    assert f"data/{name}, line " in message
    assert "the nearest is Horsepower" in message


def test_a_figure_in_a_column_whose_model_lacks_the_term_is_not_placed():
    assert "'a' has no" in judged("t.csv", "am,1.0,2.084\n").failures()[0]


def test_a_pasted_cell_is_accepted_by_an_entry_that_repeats_it():
    entry = {"model": "a", "term": "hp", "estimate": "-0.051", "accept": "a misprint"}
    verdicts = judged("t.csv", "hp,-0.051,-0.037\n", published=entry)
    assert (len(verdicts.items), verdicts.failures()) == (2, [])


@pytest.mark.parametrize("row", ["wt,~3.878~,~2.879~", "wt -3.878xy -2.879xy"])
def test_figures_that_cannot_be_read_are_never_passed_over(row):
    name, first = ("t.csv", "hp,-0.032,-0.037") if "," in row else ("t.txt", "hp -0.032 -0.037")
    unplaced = judged(name, f"{first}\n{row}\n").unplaced
    assert [figure.where for figure in unplaced] == [f"data/{name}, line 2"] * 2


def test_an_interaction_is_placed_whatever_the_order_of_its_parts():
    theirs = smf.ols("mpg ~ hp * wt * am", cars()).fit().params["hp:wt:am"]
    models = {name: {"formula": "mpg ~ hp * wt * am"} for name in "ab"}
    verdicts = judged("t.csv", f"wt × hp × am,{theirs:.4f},{theirs:.4f}\n", models=models)
    assert [(v.address.term, v.verdict) for v in verdicts.items] == [("hp:wt:am", "match")] * 2
