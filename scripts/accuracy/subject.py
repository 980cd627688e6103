"""The index under measurement, the TensorFlow it was built from, and how a figure is reported."""

import json
import os
import subprocess
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import tfindex

OWN_TRUTH = Path(__file__).parents[1] / "truth"


@dataclass
class Figure:
    title: str
    value: str
    misses: list[str] = field(default_factory=list)
    share: float | None = None


def share(title: str, total: int, misses: list[str]) -> Figure:
    hits = total - len(misses)
    if not total:
        return Figure(title, "none to compare")
    return Figure(title, f"{hits / total:.2%} ({hits:,} of {total:,})", misses, hits / total)


@dataclass
class Subject:
    index: tfindex.Index
    seed: int
    work: Path
    projects: Sequence[Path] = ()  # Folders of real code, for `check`.
    other: "Subject | None" = None  # A second version, for `diff`.
    with_sources: "Subject | None" = None  # It tells which helpers a kernel calls, where this index cannot.

    def rows(self, query: str) -> list[tuple[Any, ...]]:
        return list(self.index.sql(query).rows)

    def meta(self, key: str) -> Any:
        return dict(self.rows("SELECT key, value FROM meta"))[key]

    def truth(self, script: Path, given: Sequence[str] = ()) -> Any:
        """What a script reports when the indexed TensorFlow runs it. Kept in the work folder."""
        question = zlib.crc32(
            "\n".join(given).encode() + script.read_bytes() + (OWN_TRUTH / "kernel_log.py").read_bytes()
        )
        output = self.work / f"{script.stem}-{self.meta('tensorflow_version')}-{question:08x}.json"
        if not output.exists():
            environment = os.environ | {"CUDA_VISIBLE_DEVICES": "-1"}
            run = subprocess.run(
                [self.meta("python"), script, output],
                input="\n".join(given).encode(),
                capture_output=True,
                env=environment,
                cwd=self.work,  # A call that is meant to fail may write a file instead.
            )
            if not output.exists():
                raise SystemExit(f"{script} failed:\n{run.stderr.decode(errors='replace')[-2000:]}")
        return json.loads(output.read_text(encoding="utf-8"))
