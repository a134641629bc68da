"""CR2 for weighted least squares whose rows, as they are, are taken to have one variance.

This is the default of R's estimatr and clubSandwich (Pustejovsky and Tipton 2018). The hat matrix
H = X(X'WX)⁻¹X'W is then not symmetric, and a cluster's residuals are multiplied by the inverse root
of its block of (I − H)(I − H)'.
"""

from dataclasses import dataclass

import numpy as np

from asprinted.arrays import Array, in_parallel
from asprinted.columns.values import Groups
from asprinted.model.shared_qr import grouped_rows
from asprinted.variance.hc import LEVERAGE_ONE


@dataclass(frozen=True, eq=False)
class WeightedCR2:
    """The corrected scores of G clusters, for k coefficients among K columns.

    H = LR', and with F = [L, R] the matrix (I − H)(I − H)' is I + F·`form`·F'. For a cluster's
    corrected regressors A (rows, k), `sums` (G, k) holds A'e, `squares` (G, k, k) holds A'A, and
    `spills` (G, 2K, k) holds F'A.
    """

    form: Array
    sums: Array
    squares: Array
    spills: Array

    @classmethod
    def of(
        cls, basis: Array, residual: Array, root_weights: Array, groups: Groups, width: int
    ) -> "WeightedCR2":
        """Correct each cluster. The orthonormal `basis` (n, K) and the `residual` carry the root
        of the weights, and the first `width` columns are the regressors'.
        """
        size, right = basis.shape[1], basis * root_weights[:, None]
        identity = np.eye(size)
        form = np.block([[right.T @ right, -identity], [-identity, 0 * identity]])

        def correct(batch: tuple[Array, Array]) -> tuple[Array, Array, Array]:
            rows = batch[1]
            roots = root_weights[rows][..., None]
            span, factors = np.linalg.qr(np.concatenate([basis[rows] / roots, right[rows]], axis=2))
            sizes, axes = np.linalg.eigh(np.eye(span.shape[2]) + factors @ form @ factors.mT)
            stretch = np.where(sizes < LEVERAGE_ONE, np.inf, sizes)[:, None] ** -0.5
            corrected = (axes * stretch) @ (axes.mT @ factors[..., size : size + width])
            sums = corrected.mT @ (span.mT @ (residual[rows][..., None] / roots))
            return sums[..., 0], corrected.mT @ corrected, factors.mT @ corrected

        batches = in_parallel(correct, grouped_rows(groups, 2 * size))
        return cls(form, *map(np.concatenate, zip(*batches, strict=True)))

    def satterthwaite(self, loading: Array) -> float:
        """Give tr(Ω)²/tr(Ω²) for one combination, where Ω = diag(d) + Z·form·Z' is never formed."""
        d, z = self.squares @ loading @ loading, self.spills @ loading
        formed = z @ self.form
        own, across = (formed * z).sum(axis=1), z.T @ formed
        squares = d @ d + 2 * d @ own + (across * across.T).sum()
        return float((d.sum() + own.sum()) ** 2 / squares) if squares > 0 else np.nan
