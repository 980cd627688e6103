"""Words for what stands between an op and its arithmetic: oneDNN, fusions, libraries, determinism and Lite.

They are plain text, so that the terminal, the pages and the editor say the same.
"""

from dataclasses import replace

from tfindex.asking.query.answers import Answer, Determinism, KernelGroup, Op, Rewrite
from tfindex.asking.query.ops.onednn import SWITCH
from tfindex.common.grades import Grade
from tfindex.common.kernels import GENERATED, OWN_CODE, OWN_CUDA, unversioned
from tfindex.faces.render.screen import short_location

MAX_NEIGHBOURS, FEW, MAX_BUILTINS = 5, 3, 6


def listed(names: list[str], most: int | None = None) -> str:
    return ", ".join(names[:most]) + (", ..." if most and len(names) > most else "")


def ops_evidence_text(answer: Answer, everything: bool) -> str:
    """How the ops of a composite are known."""
    if answer.observed_on:
        how = "default arguments" if any(run.usual for run in answer.ops_run) else "training=True"
        seen = f"in a run on Keras {answer.observed_on}, with {how}."
        return f"{'The first' if everything else 'These'} ops were seen {seen} The rest is from reading the code."
    if answer.other_ops and not answer.ops_run:
        return "Likely, from reading the code with other arguments than the defaults."
    return f"Likely, from reading the code{'' if everything else ' with default arguments'}."


def onednn_note(op: Op, group: KernelGroup) -> str:
    """For a CPU kernel that oneDNN replaces, or that is the replacement. Empty for any other."""
    needs = f", if {group.condition}" if group.condition else ""
    if group.runs_as and group.runs_here:
        doubt = "likely " if group.certainty is Grade.LIKELY else ""
        return f"{doubt}as {group.runs_as}, because oneDNN is enabled on this machine{needs}"
    if group.runs_as:
        setting = "in some graphs" if op.onednn else f"with oneDNN on, by {SWITCH}=1"
        return f"as {group.runs_as}, {setting}{needs}"
    if group.replaced_for:
        also = f"also {' '.join(group.replaced_for)} " if group.runs_here else ""
        return f"{also}with {SWITCH}=0"
    return ""


def dtypes_shown(group: KernelGroup) -> list[str]:
    if group.replaced_for and not group.runs_here:
        return group.replaced_for
    if group.dtypes is None:
        return ["any other dtype" if group.replaced_for else "any dtype"]
    return [dtype for dtype in group.dtypes if dtype not in group.replaced_for]


def library_title(name: str) -> str:
    """`own code` alone reads as the user's."""
    return f"TensorFlow's {name}" if name in (OWN_CODE, OWN_CUDA) else name


def libraries_in_words(group: KernelGroup) -> str:
    """The first with its line."""
    if not group.libraries:
        return ""
    first, *others = group.libraries
    if first.name == GENERATED:
        return GENERATED
    at = f" at {short_location(first.location)}" if first.location and first.location.line else ""
    return f"likely {library_title(first.name)}{at}" + "".join(f", or {library_title(other.name)}" for other in others)


def _without_version_duplicates(ops: list[str]) -> list[str]:
    """FusedBatchNormV3 adds nothing to FusedBatchNorm."""
    return [op for op in ops if unversioned(op) == op or unversioned(op) not in ops]


def fusions_in_words(fusions: list[Rewrite], everything: bool = False) -> str:
    """The first, and how many others there are."""
    first, *others = fusions
    neighbours = listed(
        _without_version_duplicates(first.ops[1:]), None if everything else FEW if others else MAX_NEIGHBOURS
    )
    onednn = " (oneDNN)" if first.needs_onednn else ""
    rest = f"; {len(others)} more: --all" if others else ""
    return f"inside tf.function, with {neighbours} into {first.becomes[0]}{onednn}{rest}"


def origin_in_words(origin: Rewrite, op: str, everything: bool = False) -> str:
    ops = listed(_without_version_duplicates(origin.ops), None if everything else MAX_BUILTINS)
    onednn = ", with oneDNN on" if origin.needs_onednn else ""
    if not origin.is_fusion:
        return f"{ops}{onednn}{f', if {origin.condition}' if origin.condition else ''}"
    into = "" if origin.becomes == [op] else f" into {origin.becomes[0]}"
    return f"{ops}, fused{into} inside tf.function{onednn}"


def additions_in_words(rules: list[Rewrite]) -> list[str]:
    """A line for each fusion, and one for all that oneDNN replaces."""
    lines = [
        f"{rule.becomes[0]}, from {listed(rule.ops)}{', with oneDNN on' if rule.needs_onednn else ''}"
        for rule in rules
        if rule.is_fusion
    ]
    twins = [rule.becomes[0] for rule in rules if not rule.is_fusion]
    return [*lines, f"{listed(twins)}, with oneDNN on"] if twins else lines


def devices_merged(found: list[Determinism]) -> list[Determinism]:
    """One line of code often serves both."""
    merged: dict[tuple[str, ...], Determinism] = {}
    for one in found:
        key = one.op, one.effect, str(one.location)
        merged[key] = replace(one, device=f"{merged[key].device} and {one.device}") if key in merged else one
    return list(merged.values())


def determinism_in_words(one: Determinism) -> str:
    if one.effect == "changes":
        return f"{one.message or 'takes another path'} on {one.device}"
    if one.avoided_by:
        return f"the op raises an error on {one.device}, so {one.avoided_by} takes another path"
    return f"raises an error on {one.device}{f' if {one.condition}' if one.condition else ''}"


def conversion_in_words(rule: Rewrite) -> str:
    made = listed(rule.becomes, MAX_BUILTINS)
    if len(rule.becomes) != 1:
        made = f"lowered to {made}" if rule.becomes else "the converter removes this op"
    return f"{made}{f', if {rule.condition}' if rule.condition else ''}"


def distinct_conversions(op: Op) -> list[Rewrite]:
    """Of the rules with one result, that which asks least."""
    found: dict[tuple[str, ...], Rewrite] = {}
    for rule in op.lite or ():
        known = found.setdefault(tuple(rule.becomes), rule)
        if known.condition and not rule.condition:
            found[tuple(rule.becomes)] = rule
    return list(found.values())


def flex_in_words(op: Op) -> str | None:
    """For an op that no pattern is known to convert."""
    if op.flex is None or op.lite or op.name.startswith("_"):
        return None
    if op.lite is None:
        return f"{'on' if op.flex else 'not on'} the Flex delegate's allow-list"
    if op.flex:
        return "no builtin is known, so it likely needs the Flex delegate (SELECT_TF_OPS)"
    return "no builtin is known, and it is not on the Flex delegate's allow-list"
