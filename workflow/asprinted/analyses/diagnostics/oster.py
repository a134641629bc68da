"""Oster's (2019) bound on selection on unobservables, in its exact form."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.polynomial import Polynomial


@dataclass(frozen=True)
class SelectionOnUnobservables:
    """The inputs of Oster's bound: the long model's coefficient, its `movement` (short less long),
    and four sums of squares in any one unit.

    before, after  of the treatment, given the short and the long model's other columns
    seen, unseen   of the outcome: what the controls add, and what is left up to the ceiling
    """

    long: float
    movement: float
    before: float
    after: float
    seen: float
    unseen: float

    def equation(self, delta: float) -> Polynomial:
        """Give the cubic of her proposition 2, one root of which is the long model's bias."""
        moved, explained = self.movement * self.before, self.before - self.after
        return Polynomial(
            [
                delta * self.unseen * moved,
                delta * self.unseen * explained - self.after * (self.seen + moved * self.movement),
                (delta - 2) * self.after * moved,
                (delta - 1) * self.after * explained,
            ]
        )

    def beta(self, delta: float) -> float:
        """Give the coefficient less its bias, when selection is `delta` times that on the controls.

        The bias is the smallest that carries the movement on; a negative delta turns it back.
        """
        if delta * self.unseen * self.movement == 0:
            return self.long
        roots = np.roots(self.equation(delta).coef[::-1])
        real = roots.real[abs(roots.imag) <= 1e-8 * abs(roots)]
        onward = real[real * self.movement * delta > 0]
        return self.long - float(min(onward, key=abs, default=math.nan))

    def delta(self) -> float:
        """Find the degree of selection at which the whole coefficient is bias."""
        none, equal = (float(self.equation(delta)(self.long)) for delta in (0, 1))
        return none / (none - equal) if none != equal else math.inf
