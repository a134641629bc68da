"""Another of our numbers where one was expected: a t for an error, or one R² for another."""

import math
from collections.abc import Iterator, Mapping

from asprinted.numbers import Address, Numbers
from asprinted.table_statistics import ADJUSTED, AS_RATIO
from asprinted.verdicts.explain.columns import PrintedGroup
from asprinted.verdicts.explain.evidence import Lookup
from asprinted.verdicts.explain.explanation import Cause

Reading = tuple[Cause, Lookup]

# Each statistic that stands in brackets, with its words and its name in a table's `beneath`.
IN_BRACKETS = {
    "std_error": ("standard error", "se"),
    "statistic": ("t statistic", "t"),
    "p_value": ("p-value", "p"),
}
R_SQUARED = {
    "r2": "the plain R²",
    "adj_r2": "the adjusted R²",
    "within_r2": "the within R²",
    "total_r2": "the R² with the absorbed effects",
    "overall_r2": "xtreg's overall R²",
    "between_r2": "xtreg's between R²",
}
ONLY_UNDER_XTREG = ("overall_r2", "between_r2")
ADJUSTMENTS = {"p_value": "the unadjusted p"} | {
    name: f"the {heading}" for name, heading in ADJUSTED.items()
}
SPREADS = {
    "sd": "the standard deviation",
    "std_error": "the standard error of the mean",
    "variance": "the variance",
}
RESIDUAL_SPREADS = {"sigma": "the root of Σe²/(N−K)", "rmse": "the root of Σe²/N"}
# Sets of statistics that papers call by one name, and the weight of each mistake among them.
ALIKE = ((R_SQUARED, 0.5), (ADJUSTMENTS, 0.5), (SPREADS, 0.5), (RESIDUAL_SPREADS, 1.0))
OF_INFERENCE = ("std_error", "statistic", "p_value", "conf_low", "conf_high")


def in_brackets(column: PrintedGroup, numbers: Numbers) -> Iterator[Reading]:
    """Yield the readings of a column's errors as t statistics or p-values, and so for its t."""
    for printed in ("std_error", "statistic"):
        expected, _ = IN_BRACKETS[printed]
        own = [entry for entry in column.wrong if entry.address.statistic == printed]
        # A table with no minus sign among them may print the absolute t.
        is_absolute = all(entry.printed.value >= 0 for entry in own)
        for other, (words, beneath) in IN_BRACKETS.items():
            if own and other != printed:
                adopt = f"`beneath: {beneath}` in its table, or `{other}` in `published`"
                cause = Cause(f"the {words} for the {expected}", (adopt,), 1, restates=True)
                yield cause, _renamed({printed: other}, numbers.get, column.error, is_absolute)


def habits(figures: PrintedGroup, numbers: Numbers, computed: Lookup) -> Iterator[Reading]:
    """Yield the readings that would hold for a whole table. `computed` gives numbers that the
    study does not.
    """

    def ours(at: Address) -> float | None:
        return computed(at) if at.statistic in ONLY_UNDER_XTREG else numbers.get(at)

    wrong = {entry.address.statistic for entry in figures.wrong}
    for names, weight in ALIKE:
        for printed, other in ((a, b) for a in names if a in wrong for b in names if b != a):
            adopt = (f"`{other}` for `{printed}`",)
            is_elsewhere = other in ONLY_UNDER_XTREG
            lines = ("`convention: xtreg`", *adopt) if is_elsewhere else adopt
            words = f"{names[other]} for {names[printed]}".replace("for the plain R²", "as the R²")
            yield Cause(words, lines, weight), _renamed({printed: other}, ours)
    yield from _ratios(numbers)
    yield from _discontinuities(numbers)
    yield from _model_tests(numbers)


def _renamed(
    names: Mapping[str, str], ours: Lookup, error: str | None = None, is_absolute: bool = False
) -> Lookup:
    def lookup(at: Address) -> float | None:
        if at.statistic not in names or (error is not None and at.se not in (error, "")):
            return None
        value = ours(at._replace(statistic=names[at.statistic]))
        return abs(value) if is_absolute and value is not None else value

    return lookup


def _ratios(numbers: Numbers) -> Iterator[Reading]:
    adopt = "`ratios: true` in its table, or `ratio` in `published`"
    yield (
        Cause("the ratio exp(b) for the coefficient", (adopt,), 1, restates=True),
        _renamed(AS_RATIO, numbers.get),
    )
    but_errors = {name: ratio for name, ratio in AS_RATIO.items() if name != "std_error"}
    words = "the ratio exp(b) over the coefficient's own error"
    adopt = "`ratio` for `estimate` in `published`"
    yield Cause(words, (adopt,), 0.5, restates=True), _renamed(but_errors, numbers.get)
    reverse = {ratio: name for name, ratio in AS_RATIO.items()}
    adopt = "`ratios: false` in its table, or `estimate` in `published`"
    yield (
        Cause("the coefficient for its ratio", (adopt,), 1, restates=True),
        _renamed(reverse, numbers.get),
    )


def _discontinuities(numbers: Numbers) -> Iterator[Reading]:
    def under(printed: str, other: str, statistics: tuple[str, ...]) -> Lookup:
        return lambda at: (
            numbers.get(at._replace(term=other))
            if at.analysis == "coef" and at.term == printed and at.statistic in statistics
            else None
        )

    words = {"conventional": "conventional", "robust": "robust bias-corrected"}
    for printed, other in (("conventional", "robust"), ("robust", "conventional")):
        adopt = f"`rd_inference: {other}` in its table, or `term: {other}` in `published`"
        cause = Cause(f"the discontinuity's {words[other]} inference", (adopt,), 1)
        yield cause, under(printed, other, OF_INFERENCE)
        adopt = f"`{other}` for the term `{printed}`"
        cause = Cause(f"the discontinuity's {words[other]} estimate", (adopt,), 0.5)
        yield cause, under(printed, other, ("estimate", *OF_INFERENCE))


def _model_tests(numbers: Numbers) -> Iterator[Reading]:
    """A Wald test's χ² is its F times the number of slopes."""

    def chi2_for_f(at: Address) -> float | None:
        if (at.analysis, at.statistic) != ("fit", "f"):
            return None
        terms = {other.term for other in numbers if other[:2] == (at.model, "coef")}
        return numbers[at] * len(terms - {"Intercept"})

    def f_for_chi2(at: Address) -> float | None:
        if (at.analysis, at.statistic) != ("fit", "chi2"):
            return None
        return numbers[at] / numbers.get(at._replace(statistic="chi2_df"), math.nan)

    adopt = ("`chi2` for `f`", "`distribution: normal` in the model's `se`")
    yield Cause("the model's χ² for its F", adopt, 1), chi2_for_f
    adopt = ("`f` for `chi2`", "`distribution: t` in the model's `se`")
    yield Cause("the model's F for its χ²", adopt, 1), f_for_chi2
