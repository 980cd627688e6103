"""C++ references against clang's."""

import random
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from subject import OWN_TRUTH, Figure, Subject, share

FILES = 40


class Link(NamedTuple):
    symbol_id: int
    name: str
    qualified_name: str
    path: str
    kind: str
    certain: int
    stands_for: str | None  # Of an alias.


class Meant(NamedTuple):
    """What clang says of one name."""

    line: int
    column: int
    name: str
    scope: str
    path: str | None  # None if it is declared outside the checkout.
    declared_at: int


def measure(subject: Subject) -> Iterator[Figure]:
    if not subject.meta("source"):
        return
    files = subject.rows("SELECT path FROM files WHERE path GLOB '*.cc' AND path NOT GLOB '*.cu.*' ORDER BY 1")
    sources = [path for (path,) in files if not path.endswith("_test.cc")]
    chosen = random.Random(subject.seed).sample(sources, FILES)
    checkout = str(Path(subject.meta("source")).parent)
    yield from compare(subject, subject.truth(OWN_TRUTH / "cpp_references.py", [checkout, *chosen]))


def compare(subject: Subject, truth: dict[str, list[list]]) -> Iterator[Figure]:
    indexed = {path for (path,) in subject.rows("SELECT path FROM files WHERE language = 'cpp'")}
    functions = _functions(subject)
    total, certain, missed, dotted, wrong = 0, 0, [], [], []
    for path, rows in truth.items():
        links = _links_in(subject, path)
        for meant in map(Meant._make, rows):
            link = links.get((meant.line, meant.column))
            is_right = link is not None and _is_right(link, meant, indexed, functions)
            found = f"{link.qualified_name} #{link.symbol_id}" if link else None
            miss = f"{meant.scope}::{meant.name} ({meant.path}:{meant.declared_at}), not {found}: {path}:{meant.line}"
            if meant.path in indexed:
                total += 1
                if not is_right:
                    missed.append(miss)
                elif not link.certain:
                    dotted.append(f"{meant.scope}::{meant.name} is dotted: {path}:{meant.line}")
            if link and link.certain:
                certain += 1
                if not is_right:
                    wrong.append(miss)
    yield share(f"C++ names resolved as clang does, in {len(truth)} files", total, missed)
    yield share("C++ names linked as certain, to the overload that clang picks", total, missed + dotted)
    yield share("certain C++ links that are right", certain, wrong)


def _links_in(subject: Subject, path: str) -> dict[tuple[int, int], Link]:
    rows = subject.rows(
        "SELECT refs.line, refs.col, id, name, qualified_name, symbols.path, kind, certain, bases "
        f"FROM refs JOIN symbols ON id = symbol_id WHERE refs.path = '{path}'"
    )
    return {(line, column): Link(*link) for line, column, *link in rows}


def _functions(subject: Subject) -> dict[tuple[str, int, str], int]:
    """The id that a link to each declared function or macro has: that of its definition, where one is indexed."""
    rows = subject.rows(
        "SELECT path, line, name, coalesce(definition_id, id) FROM symbols "
        "WHERE language = 'cpp' AND kind IN ('function', 'method', 'macro')"
    )
    return {(path, line, name): symbol_id for path, line, name, symbol_id in rows}


def _is_right(link: Link, meant: Meant, indexed: set[str], functions: dict[tuple[str, int, str], int]) -> bool:
    if link.kind == "alias" and link.name == meant.name == (link.stands_for or "").rpartition("::")[2]:
        return True  # clang sometimes looks through `using Status = absl::Status`.
    if meant.path not in indexed or link.name != meant.name:
        return False
    if overload := functions.get((meant.path, meant.declared_at, meant.name)):
        return link.symbol_id == overload
    # clang names no scope for an anonymous namespace, enum or struct, or for `extern "C"`.
    owner = link.qualified_name.split("::")[-2:-1]
    return not meant.scope.isidentifier() or meant.scope in owner
