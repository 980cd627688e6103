"""The files that are not on this machine and can have made a message, by the atlas."""

import json
from collections import defaultdict
from collections.abc import Sequence

from tfindex.asking.query.answers import Place
from tfindex.asking.query.explain.checks import StoredCheck
from tfindex.asking.query.explain.matching import Matcher, TemplateMatch
from tfindex.asking.query.ops.kernels import Kernels
from tfindex.asking.query.reader import Reader
from tfindex.common.fingerprints import Phrase, letters_of, runs_in


def absent_checks(reader: Reader, matcher: Matcher) -> dict[StoredCheck, TemplateMatch]:
    """Each has only its file and its error, and an id under zero."""
    if reader.meta["source"]:
        return {}
    runs: dict[int, list[Phrase]] = defaultdict(list)
    for run in runs_in(matcher.words):
        runs[run.fingerprint].append(run)
    rows = reader.rows(
        """
        SELECT id, path, error, fingerprints, marks FROM _atlas_checks WHERE id IN (
            SELECT check_id FROM json_each(?) AS run CROSS JOIN _atlas_phrases ON fingerprint = run.value)
        """,
        str(list(runs)),
    )
    return {
        StoredCheck(id=-number, path=path, error=error): _fit(json.loads(fingerprints), marks, runs, matcher)
        for number, path, error, fingerprints, marks in rows
    }


def _fit(fingerprints: list[int], marks: int, runs: dict[int, list[Phrase]], matcher: Matcher) -> TemplateMatch:
    found: list[Phrase] = []
    for fingerprint in fingerprints:
        after = found[-1].end if found else 0
        found += [run for run in runs.get(fingerprint, ()) if run.start >= after][:1]
    lengths = [letters_of(run.fingerprint) for run in found]
    is_exact = len(found) == len(fingerprints)
    return TemplateMatch(
        exact=is_exact,
        letters=sum(lengths),
        marks=marks if is_exact else 0,
        coverage=sum(lengths) / sum(map(letters_of, fingerprints)),
        share=min(sum(lengths) / matcher.letters, 1),
        at_start=found[0].start < 2,
        values=[],
        longest=0 if is_exact else max(lengths),
    )


def files_reached_by(reader: Reader, op: str) -> dict[str, str]:
    """Each with its stage. One that serves several has the first, as in `op_checks`."""
    return dict(
        reader.rows(
            "SELECT path, stage FROM _atlas_op_files WHERE op = ? ORDER BY instr('kernel shape gpu xla', stage) DESC",
            op,
        )
    )


def code_of(reader: Reader, ops: Sequence[str], stage: str) -> Place | None:
    """Returns the place of the shape function (stage `shape`) or the kernel of the first op for which one is known."""
    for op in ops:
        kernels = Kernels(reader, op)
        if stage == "shape":
            functions = reader.column("SELECT shape_function_id FROM ops WHERE name = ?", op)
            registered = kernels.op.location
        else:
            device = {"gpu": "GPU", "xla": "XLA"}.get(stage, "CPU")
            kernel = next(iter(kernels.accepting(device, "float32") or kernels.on(device)), None)
            functions = [kernel.logic_id, kernel.method_id] if kernel else []
            registered = reader.place(kernel.path, kernel.line) if kernel else None
        places = [symbol.location for symbol in map(reader.symbol, functions) if symbol]
        if place := next(filter(None, [*places, registered]), None):
            return place
    return None
