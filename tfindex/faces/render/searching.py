"""Shows the answers to `search`, `grep` and `list`."""

from __future__ import annotations

import sys
from itertools import groupby
from typing import TYPE_CHECKING

from tfindex.faces.render.rewrites import determinism_in_words
from tfindex.faces.render.screen import Screen, place, styled
from tfindex.faces.render.symbols import show_missing, show_not_found, show_notes, versions_of
from tfindex.faces.render.tables import write_table

if TYPE_CHECKING:
    from tfindex.asking.query.commands.grep import Lines
    from tfindex.asking.query.commands.listing import ListedOp, Listing, Member
    from tfindex.asking.query.search.matches import Matches


def show_matches(screen: Screen, answer: Matches) -> None:
    if past := answer.history:
        lines = f"`tfindex history {past.release}` gives the lines that install it."
        more = "" if past.kind == "release" else f" `tfindex history {past.name}` tells what became of it, and"
        show_notes(screen, [f"{past.summary}{more} {lines}"])
    elif not answer.results:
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
            show_not_found(screen, answer)
        else:
            show_notes(screen, answer.notes)
        show_missing(screen, answer.missing)
        return
    show_notes(Screen(sys.stderr), answer.notes)
    _show_tables(screen, answer, table_format)
    sys.stdout.flush()
    show_notes(Screen(sys.stderr), answer.missing)


def _show_tables(screen: Screen, answer: Listing, table_format: str) -> None:
    if answer.lite_ops:
        lite = (
            (op.name, op.code, versions_of(op), (op.eval and op.eval.location and str(op.eval.location)))
            for op in answer.lite_ops
        )
        write_table(screen, ["name", "code", "versions", "location"], lite, table_format)
    elif answer.members:
        rows = [(m.name, m.signature or m.kind, _summary(m)) for m in answer.members]
        write_table(screen, ["name", "signature", "summary"], rows, table_format)
    elif any(op.determinism for op in answer.ops):
        effects = ((one.op, determinism_in_words(one), one.location) for op in answer.ops for one in op.determinism)
        write_table(screen, ["name", "determinism", "location"], ([*map(str, row)] for row in effects), table_format)
    elif table_format == "csv":
        every = ((op.name, op.category, op.signature, _devices(op), op.summary) for op in answer.ops)
        write_table(screen, ["name", "category", "signature", "devices", "summary"], every, table_format)
    else:
        for position, (category, ops) in enumerate(groupby(answer.ops, key=lambda op: op.category)):
            title = (category or "other").replace("_", " ")
            if position:
                screen.line()
            screen.line(styled("bold", f"## {title}\n" if table_format == "markdown" else title))
            in_category = ((op.name, op.signature, _devices(op), op.summary or "") for op in ops)
            write_table(screen, ["name", "signature", "devices", "summary"], in_category, table_format)


def _summary(member: Member) -> str:
    summary = member.summary or ""
    return f"Deprecated. {summary}" if member.deprecated else summary


def _devices(op: ListedOp) -> str:
    known = (f"{device}(host)" if device in op.on_host else device for device in op.devices)
    return " ".join([*known, *(f"{device}?" for device in op.unknown)])
