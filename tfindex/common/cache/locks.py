"""Lets one process at a time work on a part of the cache."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from tfindex.common.cache.places import StrPath


@contextmanager
def holding(path: StrPath, before_waiting: Callable[[], object]) -> Iterator[None]:
    """`before_waiting` is called only if another process has the lock."""
    lock = FileLock(path)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        before_waiting()
        lock.acquire()
    try:
        yield
    finally:
        lock.release()
