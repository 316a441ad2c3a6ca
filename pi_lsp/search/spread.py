"""Spreads work on many files over the machine's cores, and returns the results in the order one process would."""

import gc
import os
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing
from functools import partial
from itertools import islice
from typing import TypeVar

from pi_lsp.search.child import run_in_child

Job = TypeVar("Job")
Item = TypeVar("Item")

_BYTES_WORTH_A_PROCESS = 32 << 20
_MAX_PROCESSES = 4
_BATCH_SIZE = 32
"""A child sends this many items in one message. A shorter batch marks the end of a job."""


def spread(
    work: Callable[[Job], Iterator[Item]], jobs: Sequence[Job], sizes: Sequence[int], seconds: float | None = None
) -> Generator[Item, None, None]:
    """Yield the items of each job, in the order of the jobs. `work` and the jobs must be picklable.

    Children end after `seconds`, even in a regex that keeps them from noticing that this process is gone.
    """
    count = min(os.cpu_count() or 1, _MAX_PROCESSES, len(jobs), sum(sizes) // _BYTES_WORTH_A_PROCESS)
    if count < 2:
        for job in jobs:
            yield from work(job)
        return
    owners = _assign_evenly(sizes, count)
    with ExitStack() as stack:
        children = []
        for child in range(count):
            share = [job for job, owner in zip(jobs, owners, strict=True) if owner == child]
            batches = run_in_child(partial(_run_in_batches, work, share), seconds)
            children.append(stack.enter_context(closing(batches)))
        for batches in children:
            next(batches)  # A generator does not start its child until it is first advanced.
        for owner in owners:
            for batch in children[owner]:
                yield from batch
                if len(batch) < _BATCH_SIZE:
                    break


def _assign_evenly(sizes: Sequence[int], count: int) -> list[int]:
    loads = [0] * count
    owners = []
    for size in sizes:
        owner = loads.index(min(loads))
        owners.append(owner)
        loads[owner] += size
    return owners


def _run_in_batches(work: Callable[[Job], Iterator[Item]], jobs: Sequence[Job]) -> Iterator[list[Item]]:
    gc.disable()  # As in the main process, reading creates many small objects and no cycles.
    yield []
    for job in jobs:
        items = work(job)
        while len(batch := list(islice(items, _BATCH_SIZE))) == _BATCH_SIZE:
            yield batch
        yield batch
