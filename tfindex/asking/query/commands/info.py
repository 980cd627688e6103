"""`info`: what an index holds, and what it lacks."""

import json
import os
import re
from dataclasses import dataclass

from tfindex.asking.query.answers import Readable
from tfindex.asking.query.reader import Reader, has_changed

COUNTS = {
    "python_files": "SELECT count(*) FROM files WHERE language = 'python'",
    "cpp_files": "SELECT count(*) FROM files WHERE language = 'cpp'",
    "symbols": "SELECT count(*) FROM symbols WHERE provenance IS NULL",
    "public_names": "SELECT count(*) FROM api_names",
    "ops": "SELECT count(*) FROM ops WHERE in_runtime IS NOT 0",
    "kernels": "SELECT count(*) FROM kernels WHERE in_runtime IS NOT 0",
    "source_only_ops": "SELECT count(*) FROM ops WHERE NOT in_runtime",
    "source_only_kernels": "SELECT count(*) FROM kernels WHERE NOT in_runtime",
    "gradients": "SELECT count(function) FROM gradients WHERE language = 'python'",
    "checks": "SELECT count(*) FROM checks",
}


@dataclass
class Info(Readable):
    path: str
    size: int
    built_at: str
    tfindex_version: str
    tensorflow_version: str | None
    keras_version: str | None
    python: str | None
    source: str | None  # None if only the wheel's headers are indexed.
    source_version: str | None
    extra: list[str]
    counts: dict[str, int]
    problems: dict[str, str]  # The files that are indexed in part or not at all.
    missing: list[str]
    warnings: list[str]
    atlas_release: str | None = None  # Whose files stand in for the sources.


def info(reader: Reader) -> Info:
    meta = reader.meta
    for path, *state in reader.rows("SELECT path, full_path, _size, _modified_ns FROM files"):
        if has_changed(*state):
            reader.location(path, 1)
    warnings = reader.warnings()
    installed, sources = meta["tensorflow_version"], meta["source_version"]
    if installed and meta["source"] and _release(installed) != _release(sources):
        warnings.append(
            f"The sources are of TensorFlow {sources or 'of an unknown version'}, but {installed} is installed. "
            "C++ locations may not be the code that runs. `tfindex build --download-source` gets the right ones."
        )
    return Info(
        path=reader.path,
        size=os.path.getsize(reader.path),
        built_at=meta["built_at"],
        tfindex_version=meta["tfindex_version"],
        tensorflow_version=installed,
        keras_version=meta["keras_version"],
        python=meta["python"],
        source=meta["source"],
        source_version=sources,
        extra=json.loads(meta["_options"])["extra"],
        counts={name: reader.row(query)[0] for name, query in COUNTS.items()},
        problems=dict(reader.rows("SELECT full_path, problem FROM files WHERE problem NOT NULL ORDER BY path")),
        missing=reader.missing("their code, lines and checks"),
        warnings=warnings,
        atlas_release=None if meta["source"] else meta.get("atlas_release"),
    )


def _release(version: str | None) -> list[str]:
    return re.findall(r"\d+", version or "")[:3]
