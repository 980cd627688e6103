"""Whether a function runs on a device with a dtype. An op speaks for it only if its argument gets there as is."""

import re
from dataclasses import replace
from typing import NamedTuple

from tfindex.asking.query.answers import Support
from tfindex.asking.query.ops.kernels import Kernels
from tfindex.asking.query.ops.op_relations import other_forms
from tfindex.asking.query.ops.support import support_of, unknown
from tfindex.asking.query.reader import Reader
from tfindex.common import dtypes
from tfindex.common.grades import Grade

# Their kernels are registered for any dtype, and decide when they run.
DECIDE_LATE = frozenset({"Cast", "Bitcast"})
FLOATS = ("float16", "bfloat16", "float32", "float64")


class SupportVerdict(NamedTuple):
    kernels: Kernels | None  # Of the op that the verdict is about.
    support: Support


class _Passage(NamedTuple):
    op: str
    input: int
    carries: bool
    needed: bool
    sufficient: bool


def verdict_on(
    reader: Reader, op: str | None, entry: int | None, device: str | None, dtype: str | None
) -> SupportVerdict:
    """`op` is the one that does the work, if one does; `entry` is the function, unless the op itself is meant."""
    verdict = _with_usual_arguments(reader, op, entry, device, dtype)
    if op and verdict.support.supported is False:
        for form in other_forms(reader, entry, op):
            if (other := support_of(Kernels(reader, form), device, dtype)).supported:
                reason = f"{verdict.support.reason}. But with other arguments the function runs {form}. {other.reason}"
                reason += ". Run `tfindex trace` to find out"
                return verdict._replace(support=unknown(device, dtype, reason))
    return verdict


def _with_usual_arguments(
    reader: Reader, op: str | None, entry: int | None, device: str | None, dtype: str | None
) -> SupportVerdict:
    own = Kernels(reader, op) if op else None
    usual = reader.column("SELECT op FROM _entry_ops WHERE entry = ? AND usual ORDER BY rank", entry)
    if own and (op not in usual or reader.row("SELECT 1 FROM wrappers WHERE symbol_id = ?", entry)):
        return SupportVerdict(own, support_of(own, device, dtype))
    if dtype and (decided := _support_by_argument_flow(reader, entry, op, device, dtype)):
        return decided
    if not usual:
        return SupportVerdict(
            None, unknown(device, dtype, "This name is not known to run an op, so there are no kernels to check")
        )
    leading = own or Kernels(reader, usual[0])
    fact = support_of(leading, device, dtype)
    if dtype and fact.supported and (each := _by_each_op(reader, entry, usual, device, dtype)):
        return SupportVerdict(leading, each)
    if own and dtype is None and (len(usual) == 1 or fact.supported is not False):
        if fact.supported is not None and len(usual) > 1:
            fact.certainty = Grade.LIKELY
        if fact.certainty is Grade.LIKELY:
            fact.reason += ", and it is the op that does this function's work"
        return SupportVerdict(own, fact)
    if own:
        doubt = (
            "But the function may convert its argument, check it, or run other ops too. Run `tfindex trace` to find out"
        )
    else:
        doubt = "But the function runs other ops too. Run `tfindex trace` to find out"
    return SupportVerdict(leading, unknown(device, dtype, f"{fact.reason}. {doubt}"))


def _by_each_op(reader: Reader, entry: int | None, ops: list[str], device: str | None, dtype: str) -> Support | None:
    """A function that has no test of its own for the dtype runs if all of its ops do."""
    if dtype not in FLOATS or reader.row("SELECT 1 FROM _entry_ops WHERE entry = ? AND observed", entry):
        return None  # A layer casts to its own dtype.
    computing = [kernels for op in ops if _takes_floats(kernels := Kernels(reader, op))]
    if not computing or not all(support_of(kernels, device, dtype).supported for kernels in computing):
        return None
    names = ", ".join(kernels.op.name for kernels in computing)
    reason = f"each op that it is likely to run takes {dtype} on {device or 'CPU or GPU'}: {names}"
    return Support(device, dtype, True, reason, [], certainty=Grade.LIKELY)


def _takes_floats(kernels: Kernels) -> bool:
    """Whether the op has a float32 CPU kernel and is not in DECIDE_LATE.

    Ops without one are taken to handle only shapes and conditions.
    """
    return kernels.op.name not in DECIDE_LATE and bool(kernels.accepting("CPU", "float32"))


def _support_by_argument_flow(
    reader: Reader, entry: int | None, op: str | None, device: str | None, dtype: str
) -> SupportVerdict | None:
    rows = reader.rows(
        "SELECT op, input, carries, needing & ?2, sufficing & ?2 FROM _passages WHERE entry = ?1 AND entering & ?2",
        entry,
        1 << dtypes.KNOWN.index(dtype),
    )
    judged: list[tuple[_Passage, SupportVerdict]] = []
    for passage in sorted(map(_Passage._make, rows), key=lambda passage: (passage.carries, passage.op != op)):
        if (support := _at_input(kernels := Kernels(reader, passage.op), passage.input, device, dtype)) is None:
            return None
        judged.append((passage, SupportVerdict(kernels, support)))
    if not judged:
        return None
    first, verdict = judged[0]
    if first.sufficient and all(one.support.supported for _, one in judged):
        return verdict
    working = [one for passage, one in judged if not passage.carries]
    is_refused = first.needed and bool(working) and all(one.support.supported is False for one in working)
    return verdict if is_refused or (len(judged) == 1 and verdict.support.supported is None) else None


def _at_input(kernels: Kernels, position: int, device: str | None, dtype: str) -> Support | None:
    """None unless that input is the op's data."""
    inputs = kernels.op.inputs
    if not inputs and not kernels.reader.devices:
        return support_of(kernels, device, dtype)
    if position >= len(inputs) or kernels.op.name in DECIDE_LATE:
        return None
    written = inputs[position].type
    if written in dtypes.KNOWN and written != dtype:
        reason = f"{kernels.op.name} takes only {written} for {inputs[position].name}"
        return Support(device, dtype, False, reason, [f"{written} in its place"], certainty=Grade.KNOWN)
    if written == dtype:
        return replace(support_of(kernels, device, None), dtype=dtype)
    return support_of(kernels, device, dtype) if kernels.attr in re.findall(r"\w+", written) else None
