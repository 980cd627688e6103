"""What `query` says that Lite makes of an op, against the converter."""

from collections.abc import Iterator

from subject import OWN_TRUTH, Figure, Subject, share


def measure(subject: Subject) -> Iterator[Figure]:
    converted = subject.truth(OWN_TRUTH / "lite_conversions.py")
    said = {}
    for op in converted:
        answer = subject.index.query(op)
        said[op] = [rule.becomes for rule in answer.op.lite or ()] if answer.op else []
    flex = [op for op, made in converted.items() if f"Flex{op}" in made]
    single = [op for op, made in converted.items() if len(made) == 1 and op not in flex]
    several = [op for op, made in converted.items() if len(made) > 1 and op not in flex]

    def missed(ops: list[str]) -> list[str]:
        return [f"{op}: {said[op]}, not {converted[op]}" for op in ops]

    unnamed = [op for op in single if converted[op] not in said[op]]
    yield share("ops that convert to one builtin: it is named", len(single), missed(unnamed))
    unlowered = [op for op in several if not any(set(made) & set(converted[op]) for made in said[op])]
    yield share("ops that become several: some of those are named", len(several), missed(unlowered))
    yield share("ops that need Flex: no builtin is named", len(flex), missed([op for op in flex if said[op]]))
