"""The terminal's lines on what becomes of an op, and on the libraries beneath its kernels."""

from dataclasses import replace

from tfindex.asking.query.answers import Determinism, KernelGroup, Op, Place, RepositoryFile
from tfindex.faces.render import rewrites as words
from tfindex.faces.render.rewrites import library_title
from tfindex.faces.render.screen import Screen, place, short_location, styled


def _show(screen: Screen, label: str, text: str, location: object, most: int) -> None:
    where = ["", place(location)] if location else []
    screen.flow([styled("dim", f"  {label:<11} ")], [*text.split(), *where], most=most)


def show_rewrites(screen: Screen, op: Op, everything: bool, with_places: bool) -> None:
    most = 0 if everything else 3
    for origin in op.made_from if everything or op.name.startswith("_") else ():  # Users write the other ops.
        _show(screen, "made from", words.origin_in_words(origin, op.name, everything), origin.location, most)
    if everything:
        for fusion in op.fusions:
            _show(screen, "may fuse", words.fusions_in_words([fusion], everything), fusion.location, most)
    elif op.fusions:
        _show(screen, "may fuse", words.fusions_in_words(op.fusions), None, 2)
    for one in words.devices_merged(op.determinism):
        _show(screen, "determinism", words.determinism_in_words(one), one.location, most)
    conversions = words.distinct_conversions(op)
    for rule in conversions if everything else ():
        _show(screen, "Lite", words.conversion_in_words(rule), rule.location, most)
    if conversions and not everything:
        text = "; or ".join(map(words.conversion_in_words, conversions))
        _show(screen, "Lite", text, conversions[0].location if with_places else None, 2 if with_places else 1)
    if flex := words.flex_in_words(op):
        _show(screen, "Lite", flex, None, most)


def format_kernel_location(location: Place | None, group: KernelGroup) -> str:
    """Formats a location.

    A repository link that the kernel's lines above already show is shortened to the file's name.
    """
    above = [code.location for code in (group.method, group.logic, group.functor) if code]
    if isinstance(location, RepositoryFile) and location in above:
        return styled("dim", f"in {short_location(location)}")
    return place(location)


def show_libraries(screen: Screen, margin: str, group: KernelGroup, everything: bool) -> None:
    first, *others = group.libraries
    names = ", ".join(library_title(one.name) for one in others)
    remark = f"  (likely; or in {names})" if others and not everything else "  (likely)"
    screen.line(
        margin,
        "computes in ",
        library_title(first.name),
        "   ",
        format_kernel_location(first.location, group),
        styled("dim", remark),
    )
    for library in others if everything else ():
        screen.line(
            margin, "or in       ", library_title(library.name), "   ", format_kernel_location(library.location, group)
        )


def show_determinism_errors(screen: Screen, refusing: list[Determinism]) -> None:
    if refusing:
        screen.heading("With enable_op_determinism(), according to their code")
    for one in words.devices_merged([replace(one, avoided_by=None) for one in refusing]):  # The graph has the op.
        screen.flow(
            ["  ", styled("name", one.op), " "],
            [*words.determinism_in_words(one).split(), place(one.location)],
            indent=6,
        )
