"""The array type, and work in blocks whose results do not depend on the number of threads."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeAlias, TypeVar

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Item = TypeVar("Item")
Answer = TypeVar("Answer")

CACHED_VALUES = 2**16


def row_blocks(rows: int, width: int) -> Iterator[slice]:
    """Cut the rows into slices, each small enough to stay in the processor's cache."""
    step = max(256, CACHED_VALUES // max(width, 1))
    return (slice(start, min(start + step, rows)) for start in range(0, rows, step))


def granted_threads() -> int:
    """Give the number of threads that Snakemake granted this job."""
    return int(os.environ.get("ASPRINTED_THREADS", "1"))


def in_parallel(work: Callable[[Item], Answer], items: Iterable[Item]) -> list[Answer]:
    """Apply `work` to each item on the job's threads, and give the answers in order.

    BLAS itself runs on one thread, because its sums change with the number of threads.
    """
    todo = list(items)
    threads = min(granted_threads(), len(todo))
    if threads <= 1:
        return [work(item) for item in todo]
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, todo))
