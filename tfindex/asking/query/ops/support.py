"""Whether an op runs on a device with a dtype."""

import re

from tfindex.asking.query.answers import LiteOp, Support
from tfindex.asking.query.ops.kernels import MAIN_DEVICES, Kernel, Kernels
from tfindex.asking.query.ops.onednn import onednn_replacement_of
from tfindex.asking.query.ops.refusals import refusals_of
from tfindex.common.grades import Grade
from tfindex.common.kernels import REPLACED_IN_GRAPHS

ON_HOST = "that kernel keeps everything in host memory and computes on the CPU"


def unknown(device: str | None, dtype: str | None, reason: str) -> Support:
    return Support(device, dtype, supported=None, reason=reason, alternatives=[], certainty=Grade.UNKNOWN)


def support_of(kernels: Kernels, device: str | None, dtype: str | None) -> Support:
    name, asked = kernels.op.name, [device] if device else ["CPU", "GPU"]
    subject = f"{name} with {dtype}" if dtype else name
    if registered := {one: accepting for one in asked if (accepting := kernels.accepting(one, dtype))}:
        return _by_its_kernels(kernels, subject + _role(kernels, dtype), registered, device, dtype)
    is_certain = all(map(kernels.reader.was_asked_about, asked))
    if dtype and kernels.only_dtype not in (None, dtype):
        reason, is_certain = f"{name} takes only {kernels.only_dtype} for {kernels.op.inputs[0].name}", True
    elif dtype and kernels.allowed and dtype not in kernels.allowed and not kernels.only_dtype:
        reason, is_certain = (
            f"{name} does not allow {dtype} for {kernels.attr} on any device",
            kernels.op.in_runtime is True,
        )
    elif unsure := [one for one in asked if kernels.is_unknown(one)]:
        known = [
            f"{subject} has no {one} kernel. Whether it has a {unsure[0]} kernel is unknown: "
            for one in asked
            if one not in unsure
        ]
        return unknown(device, dtype, "".join(known) + kernels.why_unknown(unsure[0]))
    else:
        reason = f"{subject} has no {' or '.join(asked)} kernel{'' if is_certain else ' in the sources'}"
    others = [f"on {one}: {' '.join(dtypes)}" for one in asked if dtype and (dtypes := kernels.dtypes_on(one))]
    if elsewhere := [one for one in MAIN_DEVICES if one not in asked and kernels.accepting(one, dtype)]:
        others.append(f"{dtype or name} on {', '.join(elsewhere)}")
    return Support(device, dtype, False, reason, others, certainty=Grade.known_if(is_certain))


def _role(kernels: Kernels, dtype: str | None) -> str:
    """Where the dtype is not that of the first input: ScatterNd begins with its indices, and DecodeJpeg with text."""
    inputs = kernels.op.inputs
    for parameter in [*inputs, *kernels.op.outputs] if dtype and inputs else ():
        if {dtype, kernels.attr}.intersection(re.findall(r"\w+", parameter.type)):
            kind = "input" if parameter in inputs else "output"
            return "" if parameter is inputs[0] else f" for its {kind} `{parameter.name}`"
    return ""


def _by_its_kernels(
    kernels: Kernels, subject: str, registered: dict[str, list[Kernel]], device: str | None, dtype: str | None
) -> Support:
    """To be registered is not enough. TensorFlow may have removed the op, and a kernel may raise at once."""
    op = kernels.op
    if op.deprecation is not None:
        reason = f"TensorFlow has removed {op.name}, and refuses to run it: {op.deprecation.rstrip('.')}"
        return Support(device, dtype, False, reason, [], certainty=Grade.KNOWN)
    refusals = refusals_of(kernels.reader, op.name, dtype)
    twin = onednn_replacement_of(kernels.reader, op.name) if refusals else None
    working = {}
    for one, accepting in registered.items():
        if one == "CPU" and twin and twin.runs_here and dtype in (None, *twin.dtypes):
            working[one] = accepting
        elif willing := [kernel for kernel in accepting if kernel.id not in refusals]:
            working[one] = willing
    if working:
        return _yes(kernels, subject, working, device, dtype)
    refusal = next(refusals[accepting[0].id] for accepting in registered.values())
    if refusal.message:
        fault = f'raises "{refusal.message.rstrip(". ")}"'
    else:
        fault = "raises an error" if refusal.is_from_atlas else "only holds a place, and computes nothing"
    where = f", at {refusal.location}" if refusal.location else ""
    others = [one for one in MAIN_DEVICES if one not in registered and kernels.accepting(one, dtype)]
    reason = f"{subject} has a {' and a '.join(registered)} kernel, but that {fault}{where}"
    working_ways = [f"{dtype} on {', '.join(others)}"] if others and refusal.dtype else []
    if any(kernel.class_name in REPLACED_IN_GRAPHS for accepting in registered.values() for kernel in accepting):
        working_ways = ["inside tf.function, where TensorFlow replaces the op"]
    if refusal.is_from_atlas and kernels.reader.meta["atlas_certainty"] == Grade.LIKELY:
        reason = f"In TensorFlow {kernels.reader.meta['atlas_release']}, {reason}"
        return Support(device, dtype, False, reason, working_ways, certainty=Grade.LIKELY)
    return Support(device, dtype, False, reason, working_ways, certainty=Grade.KNOWN)


def lite_support(op: LiteOp, dtype: str) -> Support:
    if not op.dtypes:
        return unknown(None, dtype, f"This index does not tell which dtypes {op.name} takes")
    if dtype in op.dtypes:
        return Support(None, dtype, True, f"{op.name} takes {dtype}, according to its code", [], certainty=Grade.LIKELY)
    reason = f"{op.name} does not take {dtype}, according to its code"
    return Support(None, dtype, False, reason, [" ".join(op.dtypes)], certainty=Grade.LIKELY)


def _yes(
    kernels: Kernels, subject: str, working: dict[str, list[Kernel]], device: str | None, dtype: str | None
) -> Support:
    hosted = [one for one, accepting in working.items() if computes_on_host(one, accepting)]
    computing = " and ".join(one for one in working if one not in hosted)
    claims = [f"runs on {computing}"] if computing else []
    claims += [f"can be placed on {one}, but {ON_HOST}" for one in hosted]
    accepting = [kernel for group in working.values() for kernel in group]
    doubt = _doubt(kernels, accepting, dtype)
    way = ", through a DEFAULT kernel" if computing and all(k.device == "DEFAULT" for k in accepting) else ""
    reason = f"{subject} {'. It '.join(claims)}{doubt or way}"
    return Support(device, dtype, True, reason, [], certainty=Grade.known_if(not doubt), on_host=bool(hosted))


def computes_on_host(device: str, accepting: list[Kernel]) -> bool:
    own = [kernel for kernel in accepting if kernel.device == accepting[0].device]
    return device != "CPU" and bool(own) and all(kernel.on_host for kernel in own)


def _doubt(kernels: Kernels, accepting: list[Kernel], dtype: str | None) -> str:
    if not any(kernel.in_runtime for kernel in accepting):
        guard = f", under #if {accepting[0].guard}" if all(kernel.guard for kernel in accepting) else ""
        lack = kernels.reader.meta["_runtime_problem"] or "this installation does not have that kernel"
        return f", according to the sources{guard}; {lack}"
    if dtype and kernels.attr and not kernels.allowed and all(kernels.attr not in k.constraints for k in accepting):
        return ", by its registration: the kernel is for any dtype, and may still refuse one when it runs"
    return ""
