"""Every cell of the manual's table of conventions, as a factor on the large-sample variance.

tests/reference holds the packages' own figures for the cells that a package could be run for.
"""

import math

import pytest

from asprinted.study.models import Model
from pairings import FRAME, MODELS
from support import coefficients

# The factor and the distribution, in the manual's letters: h = N/(N−K), n = N/(N−1),
# m = (N−1)/(N−K), g = G/(G−1) and c = g·m; t is t(N−K), T is t(G−1) and z is normal.
# hc3 and unit name another method, for which the factor is that method's.
TABLE = """
stata,areg,xtreg  ols             h,t  h,t     c,T  h,t
stata,areg,xtreg  2sls            1,z  1,z     1,z  1,z
stata,areg,xtreg  poisson         1,z  n,z     g,z  n,z
stata,areg,xtreg  random_effects  h,z  unit,z  c,z  h,z
stata,areg        absorbed_2sls   h,t  h,t     c,T  h,t
xtreg             absorbed_2sls   h,z  -       c,z  h,z
ivreg2            ols             1,z  1,z     1,z  1,z
ivreg2,reghdfe    2sls            1,z  1,z     1,z  1,z
ivreg2,reghdfe    absorbed_2sls   h,t  h,t     c,T  h,t
reghdfe,reghdfe5  ols             h,t  h,t     c,T  h,t
r                 ols             h,t  hc3,t   c,t  1,t
r                 2sls            h,t  hc3,t   g,t  1,t
r                 poisson         1,z  hc3,z   g,z  1,z
fixest            ols             h,t  h,t     c,T  c,T
fixest            2sls            h,t  h,t     c,T  c,T
fixest            poisson         m,z  h,z     c,z  c,z
statsmodels       ols             h,t  h,z     c,z  1,z
statsmodels       2sls            1,z  1,z     1,z  1,z
statsmodels       poisson         1,z  1,z     c,z  1,z
"""
ERRORS = [
    {"type": "iid"},
    {"type": "robust"},
    {"type": "cluster", "by": "state"},
    {"type": "hac", "time": "year", "unit": "firm", "lags": 1},
]
OTHER_METHODS = {"hc3": "hc3", "unit": {"type": "cluster", "by": "firm"}}
ROWS = {
    (convention, model): cells
    for conventions, model, *cells in map(str.split, TABLE.strip().splitlines())
    for convention in conventions.split(",")
}


@pytest.mark.parametrize(("convention", "model"), ROWS)
def test_a_row_of_the_table(convention, model):
    def of_x(se):
        keys = MODELS[model.replace("absorbed_", "absorbed ")]
        return coefficients(FRAME, **keys, convention=convention, se=se).loc["x"]

    n, k = len(FRAME), 2 + FRAME.year.nunique() if model.startswith("absorbed") else 3
    for se, cell in zip(ERRORS, ROWS[convention, model], strict=True):
        if cell == "-":  # It clusters on the model's absorbed effect, which changes K.
            continue
        factor, distribution = cell.split(",")
        groups = FRAME[se.get("by", "year")].nunique()
        g, m = groups / (groups - 1), (n - 1) / (n - k)
        if factor in OTHER_METHODS:
            variance = of_x(OTHER_METHODS[factor]).std_error ** 2
        else:
            factors = {"1": 1, "h": n / (n - k), "n": n / (n - 1), "m": m, "g": g, "c": g * m}
            variance = factors[factor] * of_x(se | {"small": False}).std_error ** 2
        ours = of_x(se)
        assert ours.std_error**2 == pytest.approx(variance, rel=1e-9), se
        df = {"z": math.inf, "t": n - k, "T": groups - 1}[distribution]
        assert ours.get("df", math.inf) == df, se


@pytest.mark.parametrize(
    ("formula", "convention", "small", "divisor"),
    [
        ("y ~ x", "stata", None, "N−K"),
        ("y ~ x | d ~ z", "stata", None, "N"),
        ("y ~ x | d ~ z", "stata", True, "N−K"),
        ("y ~ x", "ivreg2", None, "N"),
        ("y ~ x | firm | d ~ z", "ivreg2", None, "N−K"),
        ("y ~ x", "fixest", None, "N"),
    ],
)
def test_what_a_command_prints_as_root_mse(formula, convention, small, divisor):
    se = {"type": "iid", "small": small}
    model = Model(data="d", formula=formula, convention=convention, se=se)
    assert model.printed_rmse == {"N": "rmse", "N−K": "sigma"}[divisor]
