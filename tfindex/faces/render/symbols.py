"""How a definition, a list of candidates and a failed look-up are shown, by every command."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

from tfindex.asking.query.answers import Answer, KernelGroup, LiteOp, Since, Symbol
from tfindex.common.format import XLA_PLACEHOLDER_CLASS
from tfindex.faces.render.screen import Screen, place, styled

if TYPE_CHECKING:
    from tfindex.asking.query.commands.lookup import Lookup

WORD_OR_COMMAND = re.compile(r"`[^`]{1,60}`\S*|\S+")  # A command stays on one line, to be copied.


def call_form(symbol: Symbol) -> str | None:
    """The signature under the name that was asked for."""
    signature = symbol.signature
    if signature and symbol.language == "python" and symbol.kind in ("function", "method", "class"):
        parameters = re.sub(r"^\((self|cls)\b,? ?", "(", signature[signature.find("(") :])
        return symbol.name.rpartition(".")[2] + parameters
    return None if symbol.kind == "property" else signature


def show_title(screen: Screen, kind: str, name: str, version: str | None) -> None:
    edition = f"TensorFlow {version}" if version else ""
    gap = max(min(screen.width, 100) - len(kind) - len(name) - len(edition) - 1, 3)
    screen.line(styled("dim", f"{kind} "), styled("name", name), " " * gap, styled("dim", edition))


def show_definition(screen: Screen, symbol: Symbol, most: int, since: Since | None = None) -> None:
    if form := call_form(symbol):
        screen.flow(["  "], re.split(r"(?<=,) ", form), indent=6, most=most)
    if symbol.deprecation is not None:
        advice = symbol.deprecation or "It may be removed from a later version."
        screen.flow(["  ", styled("yellow", "deprecated  ")], advice.split(), most=most)
    if symbol.unusable:
        screen.flow(["  ", styled("red", "unusable    ")], f"Any call raises {symbol.unusable}".split(), most=most)
    screen.line(
        styled("dim", "  declared    " if symbol.declaration else "  defined     "),
        place(symbol.location) or "in compiled code",
        styled("dim", f"   {since_in_words(since)}" if since else ""),
    )
    if symbol.aliases:
        screen.flow([styled("dim", "  also named  ")], ", ".join(symbol.aliases).split(), most=most and 2)


def since_in_words(since: Since) -> str:
    return f"since Keras {since.release}" if since.package == "keras" else f"since {since.release}"


def versions_of(op: LiteOp) -> str | None:
    if op.max_version is None:
        return None
    return str(op.max_version) if op.min_version == op.max_version else f"{op.min_version} to {op.max_version}"


def show_notes(screen: Screen, notes: Iterable[str]) -> None:
    for note in notes:
        screen.flow([""], [styled("yellow", word) for word in WORD_OR_COMMAND.findall(note)])


def show_missing(screen: Screen, missing: list[str]) -> None:
    """At the foot of an answer."""
    if missing:
        screen.line()
        show_notes(screen, missing)


def show_candidates(screen: Screen, title: str, symbols: list[Symbol], with_places: bool = False) -> None:
    if not symbols:
        return
    screen.heading(title)
    names = [{"op": "op ", "lite_op": "Lite op "}.get(symbol.kind, "") + symbol.name for symbol in symbols]
    column = min(max(map(len, names)), 44) + 2
    for name, symbol in zip(names, symbols, strict=True):
        lead = ["  ", styled("name", name), " " * max(column - len(name), 2)]
        if symbol.summary and not with_places and (symbol.kind == "op" or symbol.name.startswith("tf.")):
            screen.flow(lead, symbol.summary.split(), most=1)
        else:
            screen.line(*lead, place(symbol.location))


def show_suggestions(screen: Screen, suggestions: list[Symbol]) -> None:
    show_candidates(screen, "Did you mean (suggestions, not matches)", suggestions)


def show_not_found(screen: Screen, answer: Answer | Lookup) -> None:
    where = "The index" if answer.missing else "This TensorFlow"
    screen.line(f"{where} has nothing named ", styled("bold", answer.query), ".")
    show_notes(screen, answer.notes)
    show_suggestions(screen, answer.suggestions)
    if not answer.suggestions and not answer.notes:
        screen.line("To look by description or by text, use `tfindex search WORDS` or `tfindex grep TEXT`.")


def class_of(kernels: KernelGroup) -> str | None:
    """Without the sources, the runtime gives all XLA kernels one class, which says nothing."""
    return None if kernels.class_name == XLA_PLACEHOLDER_CLASS else kernels.class_name


def bare_class_of(kernels: KernelGroup) -> str:
    """Without its template arguments. Empty where `class_of` has none."""
    return (class_of(kernels) or "").partition("<")[0]


def runs_several_ops(answer: Answer) -> bool:
    """Then the answer's op is only the likeliest to do the work, and its kernels and gradient are not the name's."""
    return sum(run.usual for run in answer.ops_run) > 1
