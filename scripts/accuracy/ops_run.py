"""Function -> ops against the ops that TensorFlow is seen to run."""

from collections import defaultdict
from collections.abc import Iterator
from statistics import mean, median

from subject import OWN_TRUTH, Figure, Subject, share


def measure(subject: Subject) -> Iterator[Figure]:
    ranked = defaultdict(list)
    for name, op in subject.rows("SELECT name, op FROM api_ops ORDER BY rank"):
        ranked[name].append(op)
    if subject.oracles:
        traced = subject.truth(subject.oracles / "ops_truth.py")
        keras = {name for name, path in subject.rows("SELECT name, path FROM api_names") if "keras/" in (path or "")}
        for title, names in [("core", traced.keys() - keras), ("Keras", traced.keys() & keras)]:
            yield from _recall(title, {name: set(traced[name]) for name in sorted(names)}, ranked)
    calls = subject.truth(OWN_TRUTH / "fresh_calls.py")
    misses = [f"{name}: {ranked[name][:3]}, not {op}" for name, op in calls.items() if op not in ranked[name][:3]]
    yield share("fresh calls with the working op in the top 3", len(calls), misses)


def _recall(title: str, traced: dict[str, set[str]], ranked: dict[str, list[str]]) -> Iterator[Figure]:
    for label, top in [("recall", None), ("recall in the top 10", 10)]:
        missed = {name: ops - set(ranked[name][:top]) for name, ops in traced.items()}
        by_function = mean(1 - len(missed[name]) / len(ops) for name, ops in traced.items())
        by_pair = 1 - sum(map(len, missed.values())) / sum(map(len, traced.values()))
        misses = [f"{name}: {' '.join(sorted(ops))} (of {len(traced[name])})" for name, ops in missed.items() if ops]
        value = f"{by_function:.3f} over {len(traced)} functions; {by_pair:.3f} over pairs"
        yield Figure(f"{title} function -> ops: {label}", value, misses)
    yield Figure(f"{title} function -> ops: median list", str(median(len(ranked[name]) for name in traced)))
