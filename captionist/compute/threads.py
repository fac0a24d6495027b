"""Ordered, bounded work on all cores, and its progress bar."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from tqdm import tqdm

Item = TypeVar("Item")
Result = TypeVar("Result")

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def thread_map(function: Callable[[Item], Result], items: Iterable[Item], workers: int = CORES) -> Iterator[Result]:
    """Like `map`, in threads. Unlike `Executor.map` it reads only a little ahead of its caller."""
    pool = ThreadPoolExecutor(workers)
    pending: deque[Future[Result]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            if pending[0].done() or len(pending) > 2 * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def progress(items: Iterable[Item], label: str, total: int | None = None, among_lines: bool = False) -> Iterable[Item]:
    """Show a progress bar for long work, and update it seldom when it goes to a log.

    The bar normally appears after a delay. Work that prints lines as it goes sets `among_lines`, which shows the
    bar at once, since a late bar would be left behind among those lines.
    """
    interval, delay = (0.2, 0 if among_lines else 1) if sys.stderr.isatty() else (30, 30)
    return tqdm(items, label, total, leave=False, delay=delay, mininterval=interval, maxinterval=60)
