"""Which points lie outside the convex hull of others, without building the hull."""

import numpy as np
from scipy.optimize import nnls

from asprinted.arrays import Array

ON_BOUNDARY = 1e-7
FIRST_CORNERS, MOST_CORNERS = 200, 600
BLOCK_ROWS = 2**16


def outside_hull(points: Array, cloud: Array) -> Array:
    """Mark the `points` (m, k) that lie outside the convex hull of `cloud` (n, k). Both are
    standardised, and have a column of ones.

    A point is inside when it is a non-negative mix of rows of the cloud. That is tried on a few
    rows; if it fails, its residual either separates the point from them all or shows which to add.
    """
    distinct, back = np.unique(points, axis=0, return_inverse=True)
    corners = np.arange(0, len(cloud), -(-len(cloud) // FIRST_CORNERS))
    outside = np.zeros(len(distinct), bool)
    for index, point in enumerate(distinct):
        corners = corners[-MOST_CORNERS:]
        while True:
            near = cloud[corners].T
            resid = point - near @ nnls(near, point, maxiter=30 * len(corners) + 100)[0]
            if np.linalg.norm(resid) <= ON_BOUNDARY:
                break
            best = _next_corner(cloud, resid, corners)
            if best is None:
                outside[index] = True
                break
            corners = np.append(corners, best)
    return outside[back.ravel()]


def _next_corner(cloud: Array, resid: Array, corners: Array) -> int | None:
    """A new row that lies along the residual, if there is one. Any will do, so the search stops at
    the first block that has one, and only a point outside costs a pass over all the rows.
    """
    for start in range(0, len(cloud), BLOCK_ROWS):
        reach = cloud[start : start + BLOCK_ROWS] @ resid
        best = int(reach.argmax())
        if reach[best] >= resid @ resid / 2 and start + best not in corners:
            return start + best
    return None
