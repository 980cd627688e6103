"""A function's Yes or No against really calling it."""

import re
from collections.abc import Iterator

from subject import OWN_TRUTH, Figure, Subject, share

NO_DATA_FIRST = re.compile(r"\((\w*shape|dims?|\w*indices|size|window_length|reverse_index_map)=")
Call = tuple[str, str, bool]  # The function, the dtype, and whether it ran.


def measure(subject: Subject) -> Iterator[Figure]:
    functions = subject.truth(OWN_TRUTH / "dtype_calls.py")
    calls = [(name, dtype, runs) for name, outcomes in functions.items() for dtype, runs in outcomes.items()]
    yield from _figures(subject, f"{len(functions)} everyday functions", calls)


def measure_every_function(subject: Subject) -> Iterator[Figure]:
    """These calls give the dtype to their first argument. Where that is a shape or an index, nobody means its dtype."""
    called = subject.truth(OWN_TRUTH / "every_function.py")
    functions = {name: one for name, one in called.items() if not NO_DATA_FIRST.search(one["call"])}
    calls = [(name, dtype, not error) for name, one in functions.items() for dtype, error in one["errors"].items()]
    yield from _figures(subject, "functions outside tf.raw_ops", [call for call in calls if ".raw_ops." not in call[0]])
    yield from _figures(subject, "tf.raw_ops", [call for call in calls if ".raw_ops." in call[0]])


def _figures(subject: Subject, what: str, calls: list[Call]) -> Iterator[Figure]:
    said = [subject.index.query(name, device="CPU", dtype=dtype).support for name, dtype, _ in calls]
    verdicts = [support and support.supported for support in said]
    undecided = [name for (name, _, _), verdict in zip(calls, verdicts, strict=True) if verdict is None]
    wrong = [f"{n} {t}: {v}" for (n, t, runs), v in zip(calls, verdicts, strict=True) if v is not None and v != runs]
    yield share(f"calls decided, of {what}", len(calls), undecided)
    yield share("verdicts that are right", len(calls) - len(undecided), wrong)
