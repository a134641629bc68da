"""A study's second opinions, each kept until its model changes."""

from functools import partial

from asprinted.pipeline.cache import Cache
from asprinted.pipeline.compute import fitted
from asprinted.pipeline.store import Store
from asprinted.pipeline.tasks import Task
from asprinted.pipeline.worker import Worker
from asprinted.records import ModelResult
from asprinted.verification.compare import second_opinion
from asprinted.verification.outcome import SecondOpinion, Verification


def verification_of(store: Store, cache: Cache) -> Verification:
    """The second opinion on each model, which is compared with its stored result."""
    worker, models = Worker(store), store.run.study.models

    def verify(task: Task) -> bytes:
        published = store.read(task, ModelResult)
        found = second_opinion(models[task.name], published, partial(fitted, worker, task.name))
        return found.model_dump_json().encode()

    found = {}
    for task in store.tasks("fit"):
        source = (task.key(store.run), store.path(task).read_bytes())
        found[task.name] = SecondOpinion.model_validate_json(
            cache.get(source, partial(verify, task))
        )
    cache.prune()
    return Verification(models={name: found[name] for name in models})
