"""Joins the rules that replace and fuse ops to the ops, and to what the installation was seen to do."""

from collections import defaultdict
from collections.abc import Iterator

from tfindex.common.dtypes import display_order
from tfindex.common.kernels import FUSED, unversioned
from tfindex.common.rows import OpRewriteRow
from tfindex.making.extract.cpp.facts import CppFacts, GraphRule
from tfindex.making.extract.runtime.registries import ObservedRewrite

TWIN_PREFIXES = ("_MklNative", "_Mkl")


def rewrite_rows(
    facts: dict[str, CppFacts], ops: set[str], with_kernels: set[str], tried: dict[str, OpRewriteRow]
) -> Iterator[OpRewriteRow]:
    """A rule does nothing unless its new op is one `with_kernels`. Relu is in the table, and its twin has none."""
    unexplained = {op: row for op, row in tried.items() if row.becomes != op}
    for path, found in sorted(facts.items()):
        for rule in found.graph_rules:
            if rule.rewriter == "remapper" or len(rule.ops) > 1:
                yield from _fusion_rows(rule, path, ops)
                continue
            (op,) = rule.ops
            run = tried.get(op)
            named = [run.becomes] if run and run.becomes != op else rule.becomes[:1]
            twins = [twin for twin in named or [prefix + op for prefix in TWIN_PREFIXES] if twin in with_kernels]
            if op in ops and twins:
                unexplained.pop(op, None)
                seen_with = run.seen_with if run else None
                yield OpRewriteRow(op, twins[0], rule.rewriter, rule.condition, path, rule.line, None, True, seen_with)
    yield from unexplained.values()


def tried_rows(tried: list[ObservedRewrite]) -> dict[str, OpRewriteRow]:
    """What the installation made of a lone node of each op. One that it left alone becomes itself."""
    by_op: dict[str, list[ObservedRewrite]] = defaultdict(list)
    for one in tried:
        by_op[one.op].append(one)
    rows = {}
    for op, runs in by_op.items():
        rewritten = [one for one in runs if one.becomes != op]
        dtypes = " ".join(sorted((one.dtype for one in rewritten), key=display_order))
        becomes = rewritten[0].becomes if rewritten else op
        rows[op] = OpRewriteRow(op, becomes, "layout", None, None, None, needs_onednn=True, seen_with=dtypes)
    return rows


def _fusion_rows(rule: GraphRule, path: str, ops: set[str]) -> Iterator[OpRewriteRow]:
    """One rule may serve Conv2D and MatMul alike. Each of those goes into its own fused op, and into no other."""
    sought = [op for name in rule.ops for op in _versions(name, ops) if not op.startswith("_")]
    for becomes in (name for name in rule.becomes if name in ops):
        own = _versions(becomes.removeprefix(FUSED), ops) if becomes.startswith(FUSED) else []
        members = list(dict.fromkeys([*own, *(op for op in sought if FUSED + op not in ops and op != becomes)]))
        if rule.rewriter == "layout":  # Its rules name their two ops exactly.
            members = [op for op in rule.ops if op in ops]
        for op in members:
            yield OpRewriteRow(
                op=op,
                becomes=becomes,
                rewriter=rule.rewriter,
                condition="it is in a graph, as inside tf.function",
                path=path,
                line=rule.line,
                neighbours=" ".join(other for other in members if unversioned(other) != unversioned(op)),
                needs_onednn=rule.needs_onednn,
            )


def _versions(name: str, ops: set[str]) -> list[str]:
    """Returns those of `name`, `nameV2` and `nameV3` that are ops, since a test such as `IsAdd` also matches AddV2."""
    return [op for op in (name, f"{name}V2", f"{name}V3") if op in ops]
