"""Shows the answers to `doc` and `source`."""

import re

from tfindex.asking.query.answers import Op
from tfindex.asking.query.commands.reading import Doc, Snippet, Source
from tfindex.asking.query.docstrings import EXAMPLE
from tfindex.asking.query.ops.definitions import signature_of
from tfindex.faces.render.code import highlighted, show_code
from tfindex.faces.render.screen import Screen, place, styled
from tfindex.faces.render.symbols import (
    show_candidates,
    show_definition,
    show_missing,
    show_not_found,
    show_notes,
    show_title,
)

DOCSTRING = re.compile(r'^( *r?""".*)\n((?:(?!.*""").*\n){8,}).*"""$', re.MULTILINE)
MAX_OVERRIDES = 6
SECTION = re.compile(r"#+ .*|[A-Z][A-Za-z ]{2,30}:")
PARAMETER = re.compile(r"( {2,4})(\*{0,2}\w+)(:(?: .*)?)")


def show_doc(screen: Screen, doc: Doc) -> None:
    if doc.definition is None:
        show_not_found(screen, doc)
        show_missing(screen, doc.missing)
        return
    show_notes(screen, doc.notes)
    show_title(screen, doc.definition.kind, doc.definition.name, None)
    if doc.op:
        screen.flow(["  "], re.split(r"(?<=,) ", signature_of(doc.op)), indent=6)
        screen.line(styled("dim", "  defined     "), place(doc.op.location) or doc.op.unplaced or "")
    else:
        show_definition(screen, doc.definition, most=0, since=doc.since)
    if doc.text or doc.op or not doc.is_absent:
        screen.line()
        _show_docstring(screen, doc.text or "It has no documentation.")
    if doc.op:
        _show_parameters(screen, doc.op)
    show_missing(screen, doc.missing)


def _show_docstring(screen: Screen, text: str) -> None:
    for position, part in enumerate(EXAMPLE.split(text)):
        if part is None:
            continue
        if position % 3:
            for line in highlighted(screen, part.rstrip("\n"), "pycon" if ">>> " in part else "python"):
                screen.write(f"    {line}".rstrip() + "\n")
            continue
        for line in part.removeprefix("\n").splitlines():
            if SECTION.fullmatch(line):
                screen.line(styled("bold", line.lstrip("# ")))
            elif parameter := PARAMETER.fullmatch(line):
                screen.line(parameter[1], styled("name", parameter[2]), parameter[3])
            else:
                screen.line(line)


def _show_parameters(screen: Screen, op: Op) -> None:
    for title, parameters in (("Inputs", op.inputs), ("Outputs", op.outputs), ("Attrs", op.attrs)):
        if parameters:
            screen.heading(title)
        for parameter in parameters:
            default = "" if parameter.default is None else f" = {parameter.default}"
            screen.line("  ", styled("name", parameter.name), f": {parameter.type}{default}")
            if parameter.allowed:
                screen.flow([styled("dim", "      one of ")], parameter.allowed)
            if parameter.description:
                screen.prose(parameter.description, 6)


def _show_folded(screen: Screen, snippet: Snippet) -> None:
    """Of a long docstring, only the first line."""
    folds = []
    for found in DOCSTRING.finditer(snippet.code):
        if found[1].count('"""') == 1 and snippet.code.count('"""', 0, found.start()) % 2 == 0:
            first = snippet.first_line + snippet.code.count("\n", 0, found.start()) + 1
            folds.append(range(first, first + found[2].count("\n")))
    show_code(screen, snippet.code, snippet.language, snippet.first_line, folds=folds)


def show_source(screen: Screen, source: Source, everything: bool = False) -> None:
    if source.definition is None:
        show_not_found(screen, source)
        show_missing(screen, source.missing)
        return
    show_notes(screen, source.notes)
    for symbol in source.elsewhere:
        screen.line(
            styled("name", f"op {symbol.name}" if symbol.kind == "op" else symbol.name), "   ", place(symbol.location)
        )
    for position, snippet in enumerate(source.snippets):
        if position or source.elsewhere:
            screen.line()
        screen.line(styled("name", snippet.title), "   ", place(snippet.location))
        if everything or snippet.language != "python":
            show_code(screen, snippet.code, snippet.language, snippet.first_line)
        else:
            _show_folded(screen, snippet)
    more = f", of {len(source.overrides)}" if len(source.overrides) > MAX_OVERRIDES else ""
    show_candidates(screen, f"Overrides{more}", source.overrides[:MAX_OVERRIDES], with_places=True)
    show_missing(screen, source.missing)
