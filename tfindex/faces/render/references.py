"""Shows the answers to `refs`, `callers` and `callees`."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from tfindex.asking.query.answers import Place
from tfindex.asking.query.commands.call_path import Hop
from tfindex.asking.query.commands.lookup import Lookup
from tfindex.asking.query.commands.references import QUOTED_OF_EACH_ROLE, Callee, Callees, Caller, Callers, Refs, Use
from tfindex.common.grades import Grade
from tfindex.faces.render.screen import Screen, counted, place, styled
from tfindex.faces.render.symbols import show_missing, show_not_found, show_notes, show_suggestions
from tfindex.faces.render.wording import marked

MAX_ROWS, MAX_USES = 20, 16
ROLE_TITLES = {
    "definition": "Declared",
    "kernel": "Kernels registered",
    "gradient": "Gradient registered",
    "base": "As a base class",
    "call": "Called",
    "write": "Assigned",
    "use": "Used",
    "type": "As a type",
    "import": "Imported",
}
ABSENT_TITLES = {"definition": "Declared in", "kernel": "Kernels registered in"}
BELONGING_TITLES = {
    "instantiation": "Instantiated for the GPU",
    "build": "BUILD targets",
    "api_def": "Documented",
    "mlir": "In MLIR",
    "test": "Tests that name it, and likely run it",
}
FILE_TITLES = ABSENT_TITLES | BELONGING_TITLES
HOPS = {"start": "", "call": "calls", "binding": "is bound to", "override": "may run"}
HOPS |= {"kernel": "runs kernel", "indirect": "leads to"}
LIKELY_HOPS = {
    "override": "`may run` is likely: it is one override, and the object's class decides.",
    "kernel": "The kernel is likely: it runs only for some devices, dtypes or arguments.",
    "indirect": "`leads to` is likely: the call goes through an object, an operator or a callback.",
}
UNCERTAIN = "A name marked ? is a guess: it may mean something else with the same name."


class _ReferenceLine(NamedTuple):
    name: str
    location: Place | None


def _show_head(screen: Screen, answer: Lookup) -> bool:
    if answer.definition is None:
        show_not_found(screen, answer)
        show_missing(screen, answer.missing)
        return False
    show_notes(screen, answer.notes)
    symbol = answer.definition
    screen.line(styled("dim", f"{symbol.kind} "), styled("name", symbol.name), "   ", place(symbol.location))
    return True


def _key_to_marks(listed: Sequence[Use | Caller | Callee]) -> list[str]:
    return [] if all(one.certain for one in listed) else [UNCERTAIN]


def _show_foot(screen: Screen, keys: list[str], unresolved: int = 0) -> None:
    if keys or unresolved:
        screen.line()
    for key in keys:
        screen.line(styled("dim", key))
    if unresolved:
        said = f"{counted(unresolved, 'more use')} of this name {'are' if unresolved > 1 else 'is'} unresolved"
        show_notes(screen, [f"{said}: the type of the object is not known there. `tfindex grep` finds them."])


def _show_rows(screen: Screen, title: str, rows: list[_ReferenceLine], everything: bool, most: int = MAX_ROWS) -> None:
    if not rows:
        return
    screen.heading(f"{title} ({len(rows):,})")
    shown = rows if everything else rows[:most]
    column = min(max(len(name) for name, _ in shown), 56)
    for name, location in shown:
        screen.line(f"  {name:<{column}}  " if column else "  ", place(location))
    if len(shown) < len(rows):
        screen.line(styled("dim", f"  and {len(rows) - len(shown):,} more: --all"))


def show_refs(screen: Screen, answer: Refs, everything: bool) -> None:
    if not _show_head(screen, answer):
        return
    _show_files(screen, answer, ABSENT_TITLES, everything)
    groups = [(role, list(uses)) for role, uses in groupby(answer.uses, key=lambda use: use.role)]
    share = min(max(MAX_USES // max(len(groups), 1), 3), QUOTED_OF_EACH_ROLE)
    for role, uses in groups:
        if role != "base" or everything or not answer.subclasses:
            _show_uses(screen, ROLE_TITLES[role], uses, len(uses) if everything else share)
    _show_files(screen, answer, BELONGING_TITLES, everything)
    for title, symbols in (("Overrides", answer.overrides), ("Subclasses", answer.subclasses)):
        _show_rows(
            screen, title, [_ReferenceLine(symbol.name, symbol.location) for symbol in symbols], everything, most=8
        )
    _show_foot(screen, _key_to_marks(answer.uses), answer.unresolved)
    show_missing(screen, answer.missing)


def _show_files(screen: Screen, answer: Refs, titles: dict[str, str], everything: bool) -> None:
    for role, title in titles.items():
        files = [_ReferenceLine(file.name or "", file.location) for file in answer.files if file.role == role]
        _show_rows(screen, title, files, everything, most=5)


def _show_uses(screen: Screen, title: str, uses: list[Use], most: int) -> None:
    likely = sum(not use.certain for use in uses)
    files = counted(len({use.location.path for use in uses}), "file")
    screen.heading(f"{title} ({len(uses):,} in {files}{f', {likely:,} of them likely' if likely else ''})")
    for use in uses[:most]:
        owner = use.owner and use.owner.removeprefix("tensorflow::")
        screen.line(
            "  ",
            place(use.location),
            styled("yellow", "" if use.certain else " ?"),
            styled("dim", f"  in {owner}" if owner else ""),
        )
        if use.text:
            screen.line(
                "      ", use.text if len(use.text) <= screen.width - 6 else use.text[: screen.width - 9] + "..."
            )
    if len(uses) > most:
        screen.line(styled("dim", f"  and {len(uses) - most:,} more: --all"))


def show_callers(screen: Screen, answer: Callers, everything: bool) -> None:
    if not _show_head(screen, answer) or answer.definition is None:
        return
    for title, is_main in (("Is the main op of", True), ("May also be run by", False)):
        rows = [
            _ReferenceLine(marked(r.name, r.inferred), r.location) for r in answer.runners if (r.rank == 1) == is_main
        ]
        _show_rows(screen, title, rows, everything)
    for through, callers in groupby(answer.callers, key=lambda caller: caller.through):
        title = (
            f"From Python, through {through}"
            if through
            else "Its generated Python function is called by"
            if answer.definition.kind == "op"
            else "Called by"
        )
        _show_rows(
            screen, title, [_ReferenceLine(marked(c.name, not c.certain), c.location) for c in callers], everything
        )
    keys = []
    if any(runner.inferred for runner in answer.runners):
        keys.append("A name marked ? is a guess from a Python operator or an abstract method.")
    _show_foot(screen, keys + _key_to_marks(answer.callers), answer.unresolved)
    show_missing(screen, answer.missing)


def show_callees(screen: Screen, answer: Callees, everything: bool) -> None:
    if not _show_head(screen, answer):
        return
    if answer.chain:
        _show_chain(screen, answer.chain)
    elif answer.suggestions:
        show_suggestions(screen, answer.suggestions)
    elif answer.to is None and answer.found:
        rows = [
            _ReferenceLine(marked(callee.symbol.name, not callee.certain), callee.symbol.location)
            for callee in answer.callees
        ]
        _show_rows(screen, "Calls, in the order of its code", rows, everything, most=2 * MAX_ROWS)
        overrides = [_ReferenceLine(symbol.name, symbol.location) for symbol in answer.overrides]
        _show_rows(screen, "A call of it may run one of its overrides", overrides, everything)
        keys = _key_to_marks(answer.callees)
        _show_foot(screen, [*keys, "Calls of other libraries, and on objects of unknown type, are not listed."])
    show_missing(screen, answer.missing)


def _show_chain(screen: Screen, chain: list[Hop]) -> None:
    screen.heading(f"Call path ({counted(len(chain) - 1, 'hop')})")
    for hop in chain:
        lead = styled("yellow" if hop.certainty is Grade.LIKELY else "dim", f"  {HOPS[hop.how]:<12}")
        at = f"  (from line {hop.at.line})" if hop.at else ""
        name = styled("name", hop.symbol.name.removeprefix("tensorflow::"))
        screen.line(lead, name, "   ", place(hop.symbol.location), styled("dim", at))
    _show_foot(screen, keys_of(chain))


def keys_of(chain: list[Hop]) -> list[str]:
    likely = dict.fromkeys(LIKELY_HOPS[hop.how] for hop in chain if hop.certainty is Grade.LIKELY)
    return [*likely, "This is one possible call path. Your call may use a different one."]
