"""Shows the parts of `query`'s answer that are about code and not about ops: a family, a tree of calls, a binding."""

from tfindex.asking.query.answers import Answer, Family, LiteOp, Symbol, Work
from tfindex.faces.render.screen import Screen, place, row_label, styled
from tfindex.faces.render.symbols import show_candidates, versions_of
from tfindex.faces.render.wording import marked

MAX_DERIVED, MAX_OVERLOADS = 8, 4


def _short(symbol: Symbol) -> str:
    return (
        symbol.name.removeprefix("tensorflow::")
        if symbol.language == "cpp" or symbol.name.startswith("tf.")
        else ".".join(symbol.name.split(".")[-2:])
    )


def show_relatives(screen: Screen, answer: Answer, symbol: Symbol, everything: bool) -> None:
    """The lines that go on under a definition."""
    for location in answer.declarations[: None if everything else 2]:
        screen.line(row_label("declared"), place(location))
    for other in answer.overloads[: None if everything else MAX_OVERLOADS]:
        screen.line(
            row_label("also"), place(other.location), styled("dim", f"  {other.signature or ''}"[: screen.width // 2])
        )
    if not everything and len(answer.overloads) > MAX_OVERLOADS:
        screen.line(
            row_label(""), styled("dim", f"and {len(answer.overloads) - MAX_OVERLOADS} more of this name: --all")
        )
    for label, bound in [("runs", answer.runs), *(("in Python", binding) for binding in answer.bound_as)]:
        if bound:
            screen.line(row_label(label), styled("name", bound.name), "   ", place(bound.location))
    if answer.family:
        _show_family(screen, answer.family, symbol, everything, is_brief=bool(answer.op or answer.work))


def _show_family(screen: Screen, family: Family, symbol: Symbol, everything: bool, is_brief: bool) -> None:
    is_method = symbol.kind in ("method", "property")
    if family.bases:
        names = ", ".join(dict.fromkeys(map(_short, family.bases)))
        screen.flow([row_label("overrides" if is_method else "bases")], names.split(), most=0 if everything else 1)
    members = dict.fromkeys(member.name.replace("::", ".").rpartition(".")[2] for member in family.members)
    if shown := [name for name in members if everything or not name.startswith(("_", "~"))]:
        screen.flow([row_label("members")], shown, most=0 if everything else 2 if is_brief else 6)
    label = "overridden" if is_method else "subclasses"
    if family.derived and is_brief and not everything:
        screen.flow(
            [row_label(label)], [styled("dim", f"({len(family.derived)})"), *map(_short, family.derived)], most=1
        )


def show_derived(screen: Screen, answer: Answer, everything: bool) -> None:
    if not (answer.family and answer.definition) or (not everything and (answer.op or answer.work)):
        return
    derived = answer.family.derived
    title = "Overrides" if answer.definition.kind in ("method", "property") else "Subclasses"
    show_candidates(
        screen, f"{title} ({len(derived):,})", derived[: None if everything else MAX_DERIVED], with_places=True
    )
    if not everything and len(derived) > MAX_DERIVED:
        screen.line(styled("dim", f"  and {len(derived) - MAX_DERIVED:,} more: --all"))


def show_work(screen: Screen, work: list[Work], inferred: set[str], everything: bool) -> None:
    screen.heading("Where the work is done")
    for call in work:
        margin = "  " * (call.depth + 1)
        screen.line(margin, styled("name", call.name), "   ", place(call.location))
        if call.ops:
            ops = [marked(op, op in inferred) for op in call.ops]
            screen.flow([margin, styled("dim", "  runs ")], ops, most=0 if everything else 2)
        if call.compiled:
            screen.line(margin, styled("dim", "  C++  "), call.compiled.name, "   ", place(call.compiled.location))
        elif call.location and call.location.path.endswith(".pyi"):
            module = call.location.path.removesuffix(".pyi").replace("/", ".")
            screen.line(margin, styled("dim", f"  compiled C++, in {module}"))


def show_lite_op(screen: Screen, op: LiteOp) -> None:
    screen.line(row_label("code"), "none: it is a custom op" if op.code is None else str(op.code))
    screen.line(row_label("versions"), versions_of(op) or "unknown: this release's registration is not indexed")
    for label, names in (("dtypes", op.dtypes), ("made from", op.made_from), ("part of", op.part_of)):
        if names:
            screen.flow([row_label(label)], names, most=3)
    if op.registered:
        screen.line(row_label("registered"), place(op.registered))
    for label, symbol in (("through", op.registration), ("Prepare", op.prepare), ("Eval", op.eval)):
        if symbol:
            screen.line(
                row_label(label), place(symbol.location), styled("dim", f"  ({symbol.name.rpartition('::')[2]})")
            )
