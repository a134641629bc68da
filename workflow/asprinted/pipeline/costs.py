"""Rough costs, from the size of the data's files. They decide packing, never a result."""

from asprinted.pipeline.tasks import Task, Work, shard_size
from asprinted.study.models import Model

BYTES_PER_VALUE = 7
SECONDS_PER_VALUE = 2e-8
BASE_MEMORY_MB = 600
COPIES_IN_MEMORY = 4
AUDIT_ANALYSES = 11
# What a draw costs, in fits, where least squares need only sum rows, or clusters' cross-products.
ROW_DRAW, CLUSTER_DRAW = 0.02, 0.0002
ITERATIONS = 5


def values(work: Work, task: Task) -> float:
    paths = map(work.project.locate, work.data_files(work.dataset_of(task)))
    return sum(path.stat().st_size for path in paths if path.is_file()) / BYTES_PER_VALUE


def memory_mb(work: Work, task: Task) -> int:
    return int(BASE_MEMORY_MB + COPIES_IN_MEMORY * 8 * values(work, task) / 2**20)


def seconds(work: Work, task: Task) -> float:
    one = SECONDS_PER_VALUE * values(work, task)
    if task.kind in ("load", "summary", "describe"):
        return 4 * one
    model = work.study.models[work.model_of(task)]
    linear = model.estimator.type == "ols"
    one = one if linear else 2e-3 + ITERATIONS * one
    match task.kind:
        case "draws":
            return one * _draws(model) / task.parts
        case "shuffles":
            return one * _shuffles(model) / task.parts
        case "family":
            return one * len(work.study.members(task.name))
        case "grid" | "joint":
            size = min(work.study.grids[task.name].size, shard_size(work.study, task.name))
            return one + size * (3e-4 + one * (0.02 if linear else 1) * (1 + _draws(model)))
        case "diagnose":
            return one * (
                4 * (len(model.analyses) + AUDIT_ANALYSES * model.audit) + _shuffles(model)
            )
    return one * (3 + _draws(model))


def _draws(model: Model) -> float:
    """In fits."""
    refits = model.estimator.type != "ols" or len(model.parsed.effects) > 1

    def each(se: object) -> float:
        by_clusters = CLUSTER_DRAW if getattr(se, "by", ()) else ROW_DRAW
        return 1 if refits and getattr(se, "type", "") == "bootstrap" else by_clusters

    return float(sum(getattr(se, "reps", 0) * each(se) for se in model.se))


def _shuffles(model: Model) -> float:
    reps = sum(
        getattr(item, "reps", 0) or 0 for item in model.analyses if item.type == "permutation"
    )
    return float(reps * (3 * ROW_DRAW if model.estimator.type == "ols" else 1))
