"""The tests that `refs OP` lists, against running them; and its BUILD targets."""

import json
import random
from collections.abc import Iterator
from pathlib import Path

from subject import OWN_TRUTH, Figure, Subject, share

LINKS = 150


def measure(subject: Subject) -> Iterator[Figure]:
    if not subject.meta("source"):
        return
    every = subject.rows("SELECT op, path, line FROM op_files WHERE role = 'test' AND path GLOB '*.py' ORDER BY 1, 2")
    links, root = random.Random(subject.seed).sample(every, LINKS), Path(subject.meta("source")).parent
    asked = [json.dumps([op, str(root / path), line]) for op, path, line in links]
    ran = dict(zip(links, subject.truth(OWN_TRUTH / "linked_tests.py", asked), strict=True))
    started = [link for link in links if ran[link] is not None]
    yield share("linked Python tests that run their op", len(started), [str(link) for link in started if not ran[link]])
    yield _with_a_target(subject)


def _with_a_target(subject: Subject) -> Figure:
    ops = subject.rows(
        "SELECT op, op IN (SELECT op FROM op_files WHERE role = 'build' AND path GLOB 'tensorflow/core/kernels/*') "
        "FROM kernels WHERE path GLOB 'tensorflow/core/kernels/*' GROUP BY op"
    )
    return share(
        "ops with a kernel in core/kernels that have its BUILD target", len(ops), [o for o, has in ops if not has]
    )
