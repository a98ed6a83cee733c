"""Threads, used so that results do not depend on their number."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from threadpoolctl import threadpool_limits

T = TypeVar("T")
R = TypeVar("R")


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """A context or decorator for work on small matrices, which BLAS and OpenMP threads only slow down."""
    with threadpool_limits(1):
        yield


def ordered_map(function: Callable[[T], R], items: Iterable[T], workers: int, backlog: int) -> Generator[R]:
    """`Executor.map` for a stream: the next item is read only while at most `backlog` results are pending."""
    pending: deque[Future[R]] = deque()
    with ThreadPoolExecutor(workers) as pool:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > backlog:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)
