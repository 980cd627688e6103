"""Whether an op, or a function, runs on a device with a dtype."""

import re
from typing import NamedTuple

from tfindex.query.answers import Support
from tfindex.query.kernels import MAIN_DEVICES, Kernel, Kernels
from tfindex.query.ops import read_op
from tfindex.query.reader import Reader

# On the scale of `_entry_ops.score`: an op may be what a function runs instead of its first; the first is its namesake.
VARIANT_SCORE, NAMESAKE_SCORE = 3.0, -2.0


class Verdict(NamedTuple):
    kernels: Kernels  # Of the op that the verdict is about.
    support: Support


def support_of(kernels: Kernels, device: str | None, dtype: str | None) -> Support:
    name, asked = kernels.op.name, [device] if device else ["CPU", "GPU"]
    subject = f"{name} with {dtype}" if dtype else name
    if working := {one: accepting for one in asked if (accepting := kernels.accepting(one, dtype))}:
        accepting = [kernel for group in working.values() for kernel in group]
        reason = f"{subject} runs on {' and '.join(working)}{_caveat(kernels, accepting, dtype)}"
        return Support(device, dtype, True, reason, [])
    if dtype and kernels.allowed and dtype not in kernels.allowed:
        reason = f"{name} does not allow {dtype} for {kernels.attr} on any device"
    elif device and kernels.is_unknown(device):
        return Support(device, dtype, None, kernels.absence(device).removeprefix("unknown: "), [])
    else:
        reason = f"{subject} has no {' or '.join(asked)} kernel"
    others = [f"on {one}: {' '.join(dtypes)}" for one in asked if dtype and (dtypes := kernels.dtypes_on(one))]
    if elsewhere := [one for one in MAIN_DEVICES if one not in asked and kernels.accepting(one, dtype)]:
        others.append(f"{dtype or name} on {', '.join(elsewhere)}")
    return Support(device, dtype, False, reason, others)


def _caveat(kernels: Kernels, accepting: list[Kernel], dtype: str | None) -> str:
    if all(kernel.in_runtime == 0 for kernel in accepting):
        guard = f", under #if {accepting[0].guard}" if all(kernel.guard for kernel in accepting) else ""
        return f", by the sources{guard}; this installation does not have that kernel"
    if dtype and kernels.attr and not kernels.allowed and all(kernels.attr not in k.constraints for k in accepting):
        return ", by its registration: the kernel is for any dtype, and may still refuse one when it runs"
    return ", through a DEFAULT kernel" if all(kernel.device == "DEFAULT" for kernel in accepting) else ""


def verdict_on(reader: Reader, op: str, entry: int | None, device: str | None, dtype: str | None) -> Verdict:
    """A function may choose its op by the dtype or the device: `tf.abs` runs ComplexAbs for complex numbers."""

    def on_op(name: str) -> Verdict:
        kernels = Kernels(reader, read_op(reader, name))
        return Verdict(kernels, support_of(kernels, device, dtype))

    first = on_op(op)
    scores = dict(reader.rows("SELECT op, score FROM _entry_ops WHERE entry = ? ORDER BY rank", entry))
    if first.support.supported is not False or op not in scores:
        return first
    for name, score in scores.items():
        is_variant = name != op and score < VARIANT_SCORE and not _words(name).isdisjoint(_words(op))
        if is_variant and (variant := on_op(name)).support.supported:
            variant.support.reason += f". The function has to choose that op, since {first.support.reason}"
            return variant
    if len(scores) > 1 and scores[op] > NAMESAKE_SCORE:
        first.support.supported = None
        first.support.reason += ", but it is only one of the ops that this may run"
    return first


def _words(op: str) -> set[str]:
    return set(re.findall(r"[A-Z][a-z]+", op))
