"""Public names against the objects that they are at run time."""

from collections.abc import Iterator

from subject import OWN_TRUTH, Figure, Subject, share

GROUPS = {"functions and classes": ("function", "class"), "class members": ("method", "property")}


def measure(subject: Subject) -> Iterator[Figure]:
    truth = subject.truth(OWN_TRUTH / "definitions.py")
    ours = {name: (path, line) for name, path, line in subject.rows("SELECT name, path, line FROM api_names")}
    for title, kinds in GROUPS.items():
        placed = {name: (t["path"], t["line"]) for name, t in truth.items() if t["kind"] in kinds and t["path"]}
        misses = [f"{name}: {ours.get(name)}, not {place}" for name, place in placed.items() if ours.get(name) != place]
        yield share(f"{title} at the exact file and line", len(placed), misses)
    documented = {name: found["doc"] for name, found in truth.items() if found.get("doc") and found["kind"] != "method"}
    yield _same_text(subject, "docstrings of functions and classes", documented)
    members = {
        (t["path"], t["line"]): (name, t["doc"]) for name, t in truth.items() if t["kind"] == "method" and t["doc"]
    }
    yield _same_text(subject, "docstrings of methods", dict(members.values()))
    absent = subject.truth(OWN_TRUTH / "absent_names.py", list(ours))
    value = f"{len(absent) / len(ours):.2%} ({len(absent)} of {len(ours):,})"
    yield Figure("indexed public names that do not exist at run time", value, absent)


def _same_text(subject: Subject, title: str, documented: dict[str, str]) -> Figure:
    ours = {name: subject.index.doc(name).text or "" for name in documented if ".compat.v2." not in name}
    misses = [
        f"{name}: {len(text)} characters, not {len(documented[name])}"
        for name, text in ours.items()
        if not " ".join(text.split()).startswith(" ".join(documented[name].split()))  # A constructor's may follow.
    ]
    return share(f"{title} with the text that `help` shows", len(ours), misses)
