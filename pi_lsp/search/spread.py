"""Shares work on many files among the machine's cores, and gives the results as one process would."""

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
_MOST_PROCESSES = 4
_BATCH = 32
"""Items in one message from a child. A shorter batch ends a job."""


def spread(
    work: Callable[[Job], Iterator[Item]], jobs: Sequence[Job], sizes: Sequence[int]
) -> Generator[Item, None, None]:
    """`work` and the jobs must pickle. The items come in the order of the jobs."""
    count = min(os.cpu_count() or 1, _MOST_PROCESSES, len(jobs), sum(sizes) // _BYTES_WORTH_A_PROCESS)
    if count < 2:
        for job in jobs:
            yield from work(job)
        return
    owners = _evenly(sizes, count)
    with ExitStack() as stack:
        children = []
        for child in range(count):
            share = [job for job, owner in zip(jobs, owners, strict=True) if owner == child]
            children.append(stack.enter_context(closing(run_in_child(partial(_do_all, work, share)))))
        for batches in children:
            next(batches)  # a generator starts only when it is asked
        for owner in owners:
            for batch in children[owner]:
                yield from batch
                if len(batch) < _BATCH:
                    break


def _evenly(sizes: Sequence[int], count: int) -> list[int]:
    loads, owners = [0] * count, []
    for size in sizes:
        owners.append(owner := loads.index(min(loads)))
        loads[owner] += size
    return owners


def _do_all(work: Callable[[Job], Iterator[Item]], jobs: Sequence[Job]) -> Iterator[list[Item]]:
    gc.disable()  # as in a command: reading makes many small objects and no cycles
    yield []
    for job in jobs:
        items = work(job)
        while len(batch := list(islice(items, _BATCH))) == _BATCH:
            yield batch
        yield batch
