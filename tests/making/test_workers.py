"""A worker that dies is noticed, whatever it was doing."""

import asyncio
import os
import struct
from functools import partial
from multiprocessing.connection import Connection

import pytest

from tfindex.common.errors import TfindexError
from tfindex.making.pipeline.workers import Worker


def die_while_answering():
    def send_half(pipe, _):
        os.write(pipe.fileno(), struct.pack("!i", 1000) + bytes(500))
        os._exit(1)

    Connection.send = send_half


def outcome_of(*jobs):
    async def run_all():
        worker = Worker()
        try:
            return [await worker.run(job) for job in jobs]
        finally:
            worker.end()

    return asyncio.run(run_all())


def test_jobs_run_in_one_other_process():
    first, second = outcome_of(os.getpid, os.getpid)
    assert first == second != os.getpid()


def test_a_jobs_error_is_raised_as_it_is():
    with pytest.raises(FileNotFoundError):
        outcome_of(partial(os.stat, "no such file"))


@pytest.mark.skipif(os.name == "nt", reason="writes to a POSIX pipe")
def test_a_death_in_the_middle_of_a_result():
    with pytest.raises(TfindexError, match="worker process died"):
        outcome_of(die_while_answering, os.getpid)
