"""A fitted model with its headline standard error: what every analysis starts from."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from asprinted.errors import UserError
from asprinted.estimators.fit import Fit
from asprinted.estimators.fitting import fit_all
from asprinted.estimators.sample import Sample
from asprinted.estimators.spec import Spec
from asprinted.language.formula import Term
from asprinted.records import INFERENCE, Statistics
from asprinted.variance.inference import Inference
from asprinted.variance.kinds import infer


@dataclass(frozen=True, eq=False)
class Fitted:
    fit: Fit

    @property
    def spec(self) -> Spec:
        return self.fit.spec

    @property
    def sample(self) -> Sample:
        return self.fit.sample

    @cached_property
    def inference(self) -> Inference:
        return infer(self.fit, self.spec.se[0])

    @property
    def alpha(self) -> float:
        return 1 - self.spec.level

    @property
    def treatment_term(self) -> Term:
        if self.spec.treatment is None:
            raise UserError("the model has no treatment", "Give it a `treatment`.")
        return self.spec.treatment

    @property
    def treatment(self) -> str:
        """The name of the treatment's one coefficient."""
        name, terms = self.treatment_term.name, self.fit.treatment_terms
        if len(terms) != 1:
            cause = f"the treatment {name} has {len(terms)} coefficients, and this follows one"
            raise UserError(cause, "Derive a 0/1 column for the level of interest.")
        return terms[0]

    def row(self, term: str) -> Statistics:
        """Inference for one coefficient."""
        found = infer(self.fit, self.spec.se[0], only=term).coefficients()
        self.fit.index(term)
        return {name: found[term][name] for name in INFERENCE}

    def refit(self, specs: Sequence[Spec]) -> list["Fitted"]:
        """Variants on this model's rows, less any for which they lack a value. They share work."""
        fits = dict(fit_all(self.sample.data, specs, within=self.sample))
        found = []
        for _, fit in sorted(fits.items()):
            if isinstance(fit, UserError):
                raise fit
            found.append(Fitted(fit))
        return found
