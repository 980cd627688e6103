"""Joins the rules that replace and fuse ops to the ops, and to what the installation was seen to do."""

from collections import defaultdict
from collections.abc import Iterator

from tfindex.common.dtypes import display_order
from tfindex.common.kernels import FUSED, unversioned
from tfindex.making.extract.cpp.facts import CppFacts, GraphRule
from tfindex.making.extract.runtime.registries import Tried
from tfindex.making.link.cpp.kernels import Joined
from tfindex.making.store.rows import OpRewriteRow

TWIN_PREFIXES = ("_MklNative", "_Mkl")


def rewrite_rows(
    facts: dict[str, CppFacts], ops: set[str], kernels: list[Joined], tried: list[Tried]
) -> Iterator[OpRewriteRow]:
    seen: dict[str, list[Tried]] = defaultdict(list)
    for one in tried:
        seen[one.op].append(one)
    # A rule does nothing unless its new op has a kernel. Relu is in the table, and has none.
    with_kernels = {joined.kernel.op for joined in kernels if joined.in_runtime is not False}
    unexplained = {one.op: one.becomes for one in tried if one.op != one.becomes}
    for path, found in sorted(facts.items()):
        for rule in found.graph_rules:
            if rule.rewriter == "remapper" or len(rule.ops) > 1:
                yield from _fusion_rows(rule, path, ops)
                continue
            (op,) = rule.ops
            named = [one.becomes for one in seen[op] if one.becomes != op] or rule.becomes[:1]
            twins = [twin for twin in named or [prefix + op for prefix in TWIN_PREFIXES] if twin in with_kernels]
            if op in ops and twins:
                unexplained.pop(op, None)
                yield OpRewriteRow(
                    op, twins[0], rule.rewriter, rule.condition, path, rule.line, None, True, _seen_with(seen[op])
                )
    for op, twin in unexplained.items():
        yield OpRewriteRow(op, twin, "layout", None, None, None, needs_onednn=True, seen_with=_seen_with(seen[op]))


def _seen_with(tried: list[Tried]) -> str | None:
    rewritten = [one.dtype for one in tried if one.becomes != one.op]
    return " ".join(sorted(rewritten, key=display_order)) if tried else None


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
    """`IsAdd` takes AddV2 too."""
    return [op for op in (name, f"{name}V2", f"{name}V3") if op in ops]
