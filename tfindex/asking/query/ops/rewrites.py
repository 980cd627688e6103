"""What an op is fused into, what it is made from, and what the Lite converter makes of it."""

from tfindex.asking.query.answers import Place, Rewrite
from tfindex.asking.query.ops.onednn import onednn_is_on
from tfindex.asking.query.other_files import place_in_sources
from tfindex.asking.query.reader import Reader
from tfindex.common.grades import Grade
from tfindex.common.kernels import FUSED

USUAL_NEIGHBOURS = ("BiasAdd", "FusedBatchNorm", "Relu", "Relu6", "Elu", "LeakyRelu")


def fusions_of(reader: Reader, op: str) -> list[Rewrite]:
    """One for each fused op. Where some of its rules apply here, the others are left out."""
    rows = reader.rows(
        """
        SELECT rewriter, becomes, neighbours, condition, path, line, needs_onednn FROM op_rewrites
        WHERE op = ? AND neighbours NOT NULL ORDER BY needs_onednn, line
        """,
        op,
    )
    found: dict[str, Rewrite] = {}
    for rewriter, becomes, neighbours, condition, path, line, needs_onednn in rows:
        if becomes not in found:
            found[becomes] = Rewrite(
                rewriter,
                [op],
                [becomes],
                condition,
                reader.place(path, line),
                bool(needs_onednn),
                certainty=Grade.LIKELY,
            )
        fusion = found[becomes]
        if fusion.needs_onednn or not needs_onednn or onednn_is_on(reader):
            fusion.ops += [other for other in neighbours.split() if other not in fusion.ops]
    for becomes, fusion in found.items():
        fusion.ops[1:] = commonest_first(fusion.ops[1:], becomes)
    return list(found.values())


def commonest_first(ops: list[str], fused: str) -> list[str]:
    """The op that the fused one is named after, and then what most layers put behind it."""
    first = [fused.removeprefix(FUSED), *USUAL_NEIGHBOURS] if fused.startswith(FUSED) else []
    return sorted(ops, key=lambda op: first.index(op) if op in first else len(first))


def origins_of(reader: Reader, op: str) -> list[Rewrite]:
    """`_MklNativeFusedConv2D` leads back to `_FusedConv2D`, and that to Conv2D and its neighbours."""
    fusion, replacement = (_origin(reader, op, test) for test in ("neighbours NOT NULL", "neighbours IS NULL"))
    earlier = origins_of(reader, replacement.ops[0]) if replacement else []
    return [*filter(None, (replacement, fusion)), *earlier]


def _origin(reader: Reader, op: str, test: str) -> Rewrite | None:
    rows = reader.rows(
        f"""
        SELECT op, rewriter, condition, path, line, needs_onednn FROM op_rewrites
        WHERE becomes = ? AND rewriter != 'lite' AND {test} ORDER BY needs_onednn, rewriter, line
        """,
        op,
    )
    if not rows:
        return None
    _, rewriter, condition, path, line, needs_onednn = rows[0]
    sources = commonest_first(list(dict.fromkeys(source for source, *_ in rows)), op)
    return Rewrite(
        rewriter, sources, [op], condition, reader.place(path, line), bool(needs_onednn), certainty=Grade.LIKELY
    )


def conversions_of(reader: Reader, op: str) -> list[Rewrite] | None:
    """None if the converter's patterns are not indexed."""
    rows = reader.rows(
        """
        SELECT becomes, condition, path, line, _rule FROM op_rewrites
        WHERE op = ? AND rewriter = 'lite' ORDER BY rowid
        """,
        op,
    )
    if not rows and not reader.row("SELECT 1 FROM op_rewrites WHERE op = 'Abs' AND rewriter = 'lite'"):
        return None
    found: dict[tuple[str, int, int], Rewrite] = {}
    for builtin, condition, path, line, number in rows:
        location = place_of_rule(reader, path, line)
        rule = found.setdefault(
            (path, line, number), Rewrite("lite", [op], [], condition, location, certainty=Grade.LIKELY)
        )
        rule.becomes += [builtin] if builtin else []
    return list(found.values())


def place_of_rule(reader: Reader, path: str | None, line: int | None) -> Place | None:
    return place_in_sources(reader, path, line) if path and line else reader.place(path, line)
