"""What an editor shows of the answer to `query`."""

import re

from lsprotocol import types

from tfindex.asking.query.answers import Answer, KernelGroup, Op, RepositoryFile
from tfindex.asking.query.ops.definitions import signature_of
from tfindex.common.grades import Grade
from tfindex.faces.lsp.places import LocationConverter
from tfindex.faces.render.symbols import bare_class_of, call_form, runs_several_ops, since_in_words

MAX_OPS = 6


def definitions(answer: Answer, places: LocationConverter) -> list[types.Location]:
    if answer.definition:
        return places.of([answer.definition])
    if answer.op is None:
        return []
    return places.on_disk([answer.op.location]) or places.of([*answer.op.python[-1:]])


def implementations(answer: Answer, places: LocationConverter) -> list[types.Location]:
    """The op and its kernels, the C++ behind a binding, the calls in which a composite works, and overrides."""
    found = places.of([answer.runs, *(call.compiled for call in answer.work)])
    if op := answer.op:
        found += places.on_disk([op.location])
        found += places.of([group.logic or group.method for group in op.kernels])
        found += places.on_disk(group.registered[0] for group in op.kernels if group.registered and not group.method)
    found += places.on_disk(call.location for call in answer.work)
    return found + places.of([*answer.family.derived] if answer.family else [])


def _text(prose: str) -> str:
    """Backticks keep their meaning. All other Markdown and HTML in a summary is just text."""
    return re.sub(r"(`[^`]*`)|([\\<>\[\]*_!])", lambda found: found[1] or "\\" + found[2], prose)


def _kernel(group: KernelGroup) -> str:
    name = bare_class_of(group)
    libraries = " or ".join(library.name for library in group.libraries)
    return " ".join(filter(None, [group.device, name and f"`{name}`", libraries and f"({libraries})"]))


def _links(op: Op) -> str:
    """To the op's files that are not on this machine: its own, and that of the first kernel on each device."""
    places = {"op": op.location}
    for group in op.kernels:
        code = group.logic or group.method
        places.setdefault(group.device, code.location if code else next(iter(group.registered), None))
    files = {label: place for label, place in places.items() if isinstance(place, RepositoryFile)}
    links = ", ".join(f"{label} [`{file.path}`]({file.url})" for label, file in files.items())
    is_likely = any(file.certainty is Grade.LIKELY for file in files.values())
    return f"{'Likely in' if is_likely else 'In'} TensorFlow's repository: {links}" if links else ""


def hover_text(answer: Answer, warning: str | None) -> str:
    own, op = answer.definition, answer.op
    parts = [f"**{_text(warning)}**"] if warning else []
    if own:
        parts += [f"````{own.language}\n{call_form(own) or own.name}\n````", _text(own.summary or "")]
    elif op:
        parts += [f"````python\n{op.name}{signature_of(op)}\n````", _text(op.summary or "")]
    since = f" ({since_in_words(answer.since)})" if answer.since else ""
    chain = [f"`{own.name}`{since}"] if own else []
    if op and op.deprecation is not None:
        chain.append(f"op `{op.name}`, which TensorFlow has removed. {_text(op.deprecation)}")
    elif op:
        named = map(_kernel, {group.device: group for group in reversed(op.kernels)}.values())
        label = "likely op" if runs_several_ops(answer) else "op"
        chain += [f"{label} `{op.name}`", ", ".join(sorted(named)) or "no kernel"]
        chain += [f"its gradient `{gradient.function}`" for gradient in op.gradients[:1] if gradient.function]
    elif compiled := answer.runs or next((call.compiled for call in answer.work if call.compiled), None):
        chain.append(f"C++ `{compiled.name}`")
    elif answer.ops_run:
        chain.append("likely runs " + ", ".join(f"`{run.op}`" for run in answer.ops_run[:MAX_OPS]))
    return "\n\n".join(
        filter(None, [*parts, " → ".join(chain), _links(op) if op else "", *map(_text, answer.warnings)])
    )
