"""Lists what belongs to each op besides its code: tests, BUILD targets, api_def, MLIR and instantiations."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from pathlib import PurePosixPath

from tfindex.common.rows import OpFileRow
from tfindex.making.extract.mentions import Mention


def op_file_rows(
    sources: dict[str, set[str]], mentions: dict[str, list[Mention]], api_defs: dict[str, str]
) -> Iterator[OpFileRow]:
    """`sources` has every op, with the files that declare it or register its kernels."""
    ops_meant: dict[str, set[str]] = defaultdict(set)
    for op, paths in sources.items():
        for subject in (_folded(op), *paths):
            ops_meant[subject].add(op)
    files = sorted(set().union(*sources.values()))
    rows = {OpFileRow(op, "api_def", None, path, 1) for op, path in api_defs.items() if op in sources}
    for path, found in mentions.items():
        for mention in found:
            subjects = _files_in(mention.subject, files) if mention.role == "build" else [_folded(mention.subject)]
            ops = {op for subject in subjects for op in ops_meant.get(subject, ())}
            rows.update(OpFileRow(op, mention.role, mention.name, path, mention.line, mention.callee) for op in ops)
    return iter(sorted(rows, key=lambda row: (row.op, row.role, row.path, row.line, row.name or "")))


def _files_in(pattern: str, files: list[str]) -> list[str]:
    """As Bazel's `glob`, in which `*` stays within a folder."""
    start = pattern.partition("*")[0]
    beginning_so = files[bisect_left(files, start) : bisect_left(files, start + "\U0010ffff")]
    return [path for path in beginning_so if PurePosixPath(path).match(pattern)]


def _folded(name: str) -> str:
    """`MatMul` and `mat_mul` are one. A leading underscore marks another, internal op."""
    return name[0].lower() + name[1:].replace("_", "").lower()
