"""Dealing files or pages out to a pool of Ray Data's actors, past those that kill an actor."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import ray
import ray.data

from .._errors import Error
from . import _workers

# One death may be a lost machine, and a second another page's greed for memory.
_MOST_DEATHS = 3
_TASKS_PER_WORKER = 16  # At least, so that the workers end at about the same time.


class Pool(NamedTuple):
    """With 0 `workers`, they fill the cluster."""

    workers: int
    threads: int

    def results(
        self,
        items: list[Any],
        most_per_task: int,
        give_up: Callable[[Any, str], Any],
        kind: type[_workers.Worker],
        *arguments: Any,
    ) -> Iterator[Any]:
        """What actors of `kind(*arguments)` make of the items, as soon as it is ready.

        The items of a task whose actor died are tried again after the others, each alone. For one that keeps
        killing actors, the result is `give_up(item, reason)`.
        """
        for deaths in range(_MOST_DEATHS):
            if not items:
                return
            if not ray.is_initialized():
                ray.init()
            workers = self.workers or max(1, int(ray.cluster_resources().get("CPU", 0)) // self.threads)
            size = 1 if deaths else min(most_per_task, 1 + len(items) // (_TASKS_PER_WORKER * workers))
            rows = [_workers.packed(items[start : start + size]) for start in range(0, len(items), size)]
            # A task that waits keeps its actor busy, but its death could be blamed on the task before it.
            actors = ray.data.ActorPoolStrategy(
                size=min(workers, len(rows)), max_tasks_in_flight_per_actor=1 if deaths else 2
            )
            dataset = ray.data.from_items(rows, override_num_blocks=len(rows)).map(
                kind, compute=actors, fn_constructor_args=arguments, num_cpus=self.threads
            )
            items = []
            for results, handed_back in _unpacked(dataset):
                yield from results
                items += handed_back
        for item in items:
            yield give_up(item, f"{_MOST_DEATHS} workers died on it, by a crash or for lack of memory")


def _unpacked(dataset: Any) -> Iterator[Any]:
    try:
        for batch in dataset.iter_batches(batch_size=None, prefetch_batches=0, batch_format="pyarrow"):
            yield from map(json.loads, batch["json"].to_pylist())
    except ray.exceptions.RayError as error:
        raise Error(f"the job stopped, and will go on from here when it is run again: {error}") from error
