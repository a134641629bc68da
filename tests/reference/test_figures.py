"""Each study in this folder gives the figures that another program, or a definition, gave."""

import math

import pytest

from outside import DATA, FIGURES, STUDIES
from support import run_study

CASES = FIGURES.groupby(["study", "model"], sort=False)


def alone(study, model):
    """The study with only that model, and the data set that it reads."""
    keys = study["models"][model]
    name = keys.get("data", next(iter(study["data"])))
    return study | {"data": {name: study["data"][name]}, "models": {model: keys}}, name


@pytest.mark.parametrize(("study", "model"), list(CASES.groups))
def test_a_model_gives_its_outside_figures(study, model):
    one, name = alone(STUDIES[study], model)
    results = run_study(one, **{name: DATA[name]()})
    wrong = []
    for row in CASES.get_group((study, model)).itertuples():
        at = (model, row.analysis, row.se, row.term, row.statistic)
        ours = results.number(*at)
        if not math.isclose(ours, row.value, rel_tol=row.tolerance):
            wrong.append(f"{' / '.join(at)}: {ours:.10g}, but {row.value:.10g} from {row.source}")
    assert not wrong, "\n".join(wrong)
