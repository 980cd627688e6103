"""Shows the answers to `callers`, `search`, `grep` and `list`."""

from __future__ import annotations

import sys
from itertools import groupby
from typing import TYPE_CHECKING

from tfindex.cli.render.screen import Screen, place, styled
from tfindex.cli.render.symbols import show_not_found, show_notes
from tfindex.cli.render.tables import write_table

if TYPE_CHECKING:
    from tfindex.query.answers import Location
    from tfindex.query.callers import Callers
    from tfindex.query.grep import Lines
    from tfindex.query.listing import Listing
    from tfindex.query.search import Matches

MAX_CALLERS = 20


def show_callers(screen: Screen, answer: Callers, everything: bool) -> None:
    if answer.definition is None:
        show_not_found(screen, answer.query, answer.notes, answer.suggestions)
        return
    show_notes(screen, answer.notes)
    screen.line(styled("dim", f"{answer.definition.kind} "), styled("name", answer.definition.name))
    runners = [(runner.rank == 1, (runner.name + "?" * runner.inferred, runner.location)) for runner in answer.runners]
    _show_places(screen, "Does the work of", [row for is_main, row in runners if is_main], everything)
    _show_places(screen, "May also be run by", [row for is_main, row in runners if not is_main], everything)
    title = "Its wrapper is called by" if answer.definition.kind == "op" else "Called by"
    _show_places(screen, title, [(caller.name, caller.location) for caller in answer.callers], everything)
    if any(runner.inferred for runner in answer.runners):
        screen.line(styled("dim", "\n? is inferred from an operator or from a method's name."))


def _show_places(screen: Screen, title: str, rows: list[tuple[str, Location | None]], everything: bool) -> None:
    if not rows:
        return
    screen.heading(f"{title} ({len(rows)})")
    shown = rows if everything else rows[:MAX_CALLERS]
    column = min(max(len(name) for name, _ in shown), 56)
    for name, location in shown:
        screen.line(f"  {name:<{column}}  ", place(location))
    if len(shown) < len(rows):
        screen.line(styled("dim", f"  and {len(rows) - len(shown)} more: --all"))


def show_matches(screen: Screen, answer: Matches) -> None:
    if not answer.results:
        screen.line("No name or docstring has those words. For exact text, use `tfindex grep TEXT`.")
    elif not answer.all_words:
        show_notes(screen, ["Nothing has all of those words. These have some of them."])
    for symbol in answer.results:
        mark = styled("yellow", "  deprecated" if symbol.deprecation is not None else "")
        screen.line(styled("name", symbol.name), styled("dim", f"  {symbol.kind}"), mark)
        if symbol.summary:
            screen.prose(symbol.summary, 4, most=1)


def show_lines(screen: Screen, answer: Lines, files_only: bool) -> bool:
    found = False
    for line in answer.lines:
        found = True
        if files_only:
            screen.line(place(line.full_path))
        else:
            screen.line(place(f"{line.full_path}:{line.line}"), ":", line.text)
    return found


def show_listing(screen: Screen, answer: Listing, table_format: str) -> None:
    if not answer.found:
        if answer.definition is None and answer.query != "tf":
            show_not_found(screen, answer.query, answer.notes, answer.suggestions)
        else:
            show_notes(screen, answer.notes)
        return
    show_notes(Screen(sys.stderr), answer.notes)
    if answer.members:
        rows = [
            (m.name, m.signature or m.kind, "Deprecated. " * m.deprecated + (m.summary or "")) for m in answer.members
        ]
        write_table(screen, ["name", "signature", "summary"], rows, table_format)
    elif table_format == "csv":
        every = ((op.name, op.category, op.signature, " ".join(op.devices), op.summary) for op in answer.ops)
        write_table(screen, ["name", "category", "signature", "devices", "summary"], every, table_format)
    else:
        for position, (category, ops) in enumerate(groupby(answer.ops, key=lambda op: op.category)):
            title = (category or "other").replace("_", " ")
            screen.line("\n" * bool(position), styled("bold", f"## {title}\n" if table_format == "markdown" else title))
            in_category = ((op.name, op.signature, " ".join(op.devices), op.summary or "") for op in ops)
            write_table(screen, ["name", "signature", "devices", "summary"], in_category, table_format)
