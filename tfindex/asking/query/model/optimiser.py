"""The ops that TensorFlow may put into a model's graph before it runs it."""

from collections import defaultdict

from tfindex.asking.query.answers import Rewrite
from tfindex.asking.query.ops.rewrites import in_sources
from tfindex.asking.query.reader import Reader
from tfindex.common.kernels import FUSED, unversioned

MAX_SMALL_PATTERN = 3  # A larger one has several forms, and so needs only most of its ops.
JOINING = ("BiasAdd", "Add", "FusedBatchNorm")  # One of these stands between a product and its activation.


def ops_it_may_add(reader: Reader, ops: set[str]) -> list[Rewrite]:
    """The fusions for which the model has the ops, and then the oneDNN ops that replace those or its own."""
    rules: dict[tuple[str, str, int, bool], list[str]] = defaultdict(list)
    for op, becomes, path, line, needs_onednn in reader.rows(
        "SELECT op, becomes, path, line, needs_onednn FROM op_rewrites WHERE neighbours NOT NULL ORDER BY 5, rowid"
    ):
        rules[becomes, path, line, bool(needs_onednn)].append(op)
    found: dict[str, Rewrite] = {}
    for (becomes, path, line, needs_onednn), members in rules.items():
        present = [op for op in members if op in ops]
        if becomes not in ops and _is_enough(becomes, members, present):
            rule = Rewrite("remapper", [], [becomes], None, in_sources(reader, path, line), needs_onednn)
            fusion = found.setdefault(becomes, rule)
            fusion.ops += [op for op in present if op not in fusion.ops]
    replaceable = ops | found.keys()
    for op, becomes, rewriter, condition, path, line in reader.rows(
        "SELECT op, becomes, rewriter, condition, path, line FROM op_rewrites WHERE needs_onednn AND neighbours IS NULL"
    ):
        if op in replaceable:
            found[becomes] = Rewrite(rewriter, [op], [becomes], condition, reader.location(path, line), True)
    return list(found.values())


def _is_enough(becomes: str, members: list[str], present: list[str]) -> bool:
    needed, given = ({unversioned(op) for op in some} for some in (members, present))
    if (own := becomes.removeprefix(FUSED)) in needed:
        joining = needed.intersection(JOINING) - {own} or needed - {own}
        return own in given and not given.isdisjoint(joining)
    return given == needed or (len(needed) > MAX_SMALL_PATTERN and 3 * len(given) > 2 * len(needed))
