"""Conley's variance, with neighbours found by a spatial index."""

import numpy as np

from asprinted.arrays import Array, in_parallel
from asprinted.errors import UserError
from asprinted.formula.tree import Name
from asprinted.model.equations import EstimatingEquations
from asprinted.study.standard_errors import Conley
from asprinted.variance.adjustment import applied, chosen
from asprinted.variance.cluster import repaired
from asprinted.variance.inference import Inference

EARTH_KM = 6371.0088
LEAF = 128


def conley(equations: EstimatingEquations, se: Conley) -> Inference:
    """Give Conley's (1999) spatial covariance with a uniform kernel: every pair of rows within `km`
    on the great circle has weight one.
    """
    places = equations.sample.groups(se.lat, se.lon)
    lat, lon = (
        _radians(equations, name, most)[places.first]
        for name, most in ((se.lat, 90), (se.lon, 360))
    )
    points = np.column_stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])
    chord = 2 * np.sin(min(se.km / EARTH_KM, np.pi) / 2)
    if np.linalg.norm(points - points.mean(axis=0), axis=1).max() <= chord / 2:
        cause = f"every row is within {se.km:g} km of every other, which makes one cluster"
        raise UserError(cause, "Choose a smaller `km`.", about="km")
    rules = applied(equations, chosen(se, equations.rule.hetero))
    meat, notes = repaired(
        equations, rules.factor * _paired(points, equations.scores.sums(places), chord)
    )
    words = f"Conley, with a uniform kernel to {se.km:g} km ({rules.words})"
    return Inference(equations, equations.bread_root, meat, rules.df, words, notes=notes)


def _radians(equations: EstimatingEquations, name: str, most: int) -> Array:
    degrees = equations.sample.numbers(Name(name))
    if abs(degrees).max() > most:
        advice = "Give degrees, and check that `lat` and `lon` are not swapped."
        raise UserError(f"'{name}' goes beyond ±{most}", advice, about=name)
    return np.asarray(np.radians(degrees))


def _paired(points: Array, sums: Array, chord: float) -> Array:
    """Σ s_i s_j' over pairs no farther apart than `chord`.

    Points are taken in compact leaves. A leaf wholly within reach of another enters by its total,
    so only the leaves that straddle the cutoff are compared point by point.
    """
    from scipy.spatial import KDTree

    order, bounds = _leaves(points)
    points, sums = points[order], sums[order]
    starts, sizes = bounds[:-1], np.diff(bounds)
    totals, centres = (
        np.add.reduceat(sums, starts),
        np.add.reduceat(points, starts) / sizes[:, None],
    )
    offsets = np.linalg.norm(points - np.repeat(centres, sizes, axis=0), axis=1)
    radii = np.maximum.reduceat(offsets, starts)
    index, widest = KDTree(centres), radii.max()

    def from_leaf(leaf: int) -> Array:
        near = np.array(
            index.query_ball_point(centres[leaf], chord + radii[leaf] + widest, return_sorted=True)
        )
        gaps, slack = (
            np.linalg.norm(centres[near] - centres[leaf], axis=1),
            radii[near] + radii[leaf],
        )
        whole, straddling = near[gaps + slack < chord], near[abs(gaps - chord) <= slack]
        own = slice(bounds[leaf], bounds[leaf + 1])
        found = np.outer(totals[leaf], totals[whole].sum(axis=0))
        for start in range(0, len(straddling), 16):
            rows = np.concatenate(
                [np.arange(*bounds[j : j + 2]) for j in straddling[start : start + 16]]
            )
            a, b = points[own] - centres[leaf], points[rows] - centres[leaf]
            within = 2 * a @ b.T - (b**2).sum(axis=1) >= ((a**2).sum(axis=1) - chord**2)[:, None]
            found += sums[own].T @ (within.astype(float) @ sums[rows])
        return np.asarray(found)

    total = np.sum(in_parallel(from_leaf, range(len(starts))), axis=0)
    return np.asarray((total + total.T) / 2)


def _leaves(points: Array) -> tuple[Array, Array]:
    """An order of the points, and the bounds of its compact runs."""
    from scipy.spatial import cKDTree

    tree = cKDTree(points, leafsize=LEAF)
    bounds, nodes = [len(points)], [tree.tree]
    while nodes:
        node = nodes.pop()
        if node.lesser is None:
            bounds.append(node.start_idx)
        else:
            nodes += [node.lesser, node.greater]
    return tree.indices, np.sort(bounds)
