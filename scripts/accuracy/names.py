"""Public names against the objects that they are at run time."""

from collections.abc import Iterator

from subject import Figure, Subject, share

GROUPS = {"functions and classes": ("function", "class"), "class members": ("method", "property")}


def measure(subject: Subject) -> Iterator[Figure]:
    if subject.oracles is None:
        return
    truth = subject.truth(subject.oracles / "names_truth.py")
    ours = {name: (path, line) for name, path, line in subject.rows("SELECT name, path, line FROM api_names")}
    for title, kinds in GROUPS.items():
        placed = {
            name: (t["path"], t["line"]) for name, t in truth.items() if t["kind"] in kinds and t["path"]
        }
        misses = [
            f"{name}: {ours.get(name)}, not {place}"
            for name, place in placed.items()
            if ours.get(name) != place
        ]
        yield share(f"{title} at the exact file and line", len(placed), misses)
    unknown = sorted(ours.keys() - truth.keys())
    yield Figure(
        "indexed public names that the runtime's walk lacks",
        f"{len(unknown) / len(ours):.2%} ({len(unknown)} of {len(ours):,})",
        unknown,
    )
