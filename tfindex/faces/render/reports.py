"""Shows the answers to `build`, `info`, `cache`, `diff` and `sql --schema`."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from tfindex.common.history.releases import PACKAGE_TITLES
from tfindex.faces.render.code import show_unified
from tfindex.faces.render.screen import Screen, complain, counted, styled
from tfindex.faces.render.symbols import show_missing, show_notes
from tfindex.faces.render.tables import write_table

if TYPE_CHECKING:
    from tfindex.asking.query.commands.code_diff import CodeDiff
    from tfindex.asking.query.commands.diff import Change, Diff
    from tfindex.asking.query.commands.info import Info
    from tfindex.asking.query.commands.sql import ColumnInfo
    from tfindex.common.cache.contents import Contents

SIGNS = {"added": styled("green", "+ "), "removed": styled("red", "- "), "changed": styled("yellow", "~ ")}


def _fact(screen: Screen, label: str, text: str) -> None:
    screen.line(styled("dim", f"  {label:<12}"), text)


def _show_contents(screen: Screen, info: Info) -> None:
    counts = {name: f"{count:,}" for name, count in info.counts.items()}
    _fact(
        screen, "Python", "{python_files} files, {public_names} public names, {gradients} gradients".format_map(counts)
    )
    origin = f"{info.source} (version {info.source_version or 'unknown'})" if info.source else "the wheel's headers"
    _fact(screen, "C++", f"{counts['cpp_files']} files from {origin}")
    if info.atlas_release:
        _fact(
            screen,
            "links",
            f"to the files of ops and kernels, from tfindex's file list for TensorFlow {info.atlas_release}",
        )
    _fact(screen, "ops", "{ops}, with {kernels} kernels".format_map(counts))
    for folder in info.extra:
        _fact(screen, "extra", folder)
    _fact(screen, "index", f"{info.path} ({info.size / 1e6:.0f} MB)")


def _title(info: Info) -> str:
    keras = f" with Keras {info.keras_version}" if info.keras_version else ""
    return f"TensorFlow {info.tensorflow_version or info.source_version or 'of an unknown version'}{keras}"


def show_built(screen: Screen, info: Info, files_read: int | None, is_default: bool) -> None:
    screen.line("Up to date: " if files_read is None else "Indexed ", styled("bold", _title(info)))
    _show_contents(screen, info)
    if info.problems:
        _fact(screen, "problems", f"{len(info.problems)} of the files; `tfindex info` lists them")
    screen.line()
    show_notes(screen, info.missing)
    screen.line("Try: tfindex query MatMul", "" if is_default else f' --db "{info.path}"')


def show_info(screen: Screen, info: Info) -> None:
    screen.line(styled("bold", _title(info)))
    _fact(screen, "installed", info.python or "no")
    _show_contents(screen, info)
    counts = {name: f"{count:,}" for name, count in info.counts.items()}
    _fact(screen, "also", "{symbols} symbols, {checks} checks".format_map(counts))
    if info.counts["source_only_kernels"] or info.counts["source_only_ops"]:
        ops, kernels = info.counts["source_only_ops"], info.counts["source_only_kernels"]
        _fact(
            screen,
            "not loaded",
            f"{counted(ops, 'more op')} and {counted(kernels, 'more kernel')}, which only other builds load",
        )
    _fact(screen, "built", f"{info.built_at} by tfindex {info.tfindex_version}")
    if info.problems:
        screen.heading("Files with problems")
    for path, problem in info.problems.items():
        screen.line("  ", styled("place", path), f" {problem}")
    show_missing(screen, info.missing)


def show_cache(screen: Screen, cache: Contents, table_format: str) -> None:
    if table_format != "table":
        every = ((e.kind, e.name, e.size, e.path, e.about) for e in cache.entries)
        write_table(screen, ["kind", "name", "size", "path", "about"], every, table_format)
        return
    if removed := cache.removed:
        screen.line(f"Removed {removed.path} ({removed.size / 1e6:,.0f} MB).")
        if removed.kind == "work":
            screen.line(f"The index {removed.about} is outside the cache, and was left as it is.")
        screen.line()
    total = sum(entry.size for entry in cache.entries)
    screen.line(styled("bold", cache.folder), f": {total / 1e6:,.0f} MB" if cache.entries else ": empty")
    if cache.entries:
        screen.line()
        rows = ((e.kind, e.name, f"{e.size / 1e6:>5,.0f} MB", e.about or e.path) for e in cache.entries)
        write_table(screen, ["kind", "name", "size", "about"], rows, table_format)
        screen.line("\nTo free the space of one: tfindex cache --remove NAME")


def show_code_diff(screen: Screen, answer: CodeDiff) -> None:
    """Only the diff goes to standard output."""
    for note in answer.notes:
        complain("note", note)
    if answer.found and not answer.diff:
        complain("note", f"The code of {answer.query} is the same in {answer.old_version} and {answer.new_version}.")
    show_unified(screen, answer.diff)


def show_diff(screen: Screen, answer: Diff, everything: bool) -> None:
    screen.line(styled("bold", f"{PACKAGE_TITLES[answer.package]} {answer.old_version} -> {answer.new_version}"))
    screen.line()
    rows = (
        (section, *("unknown" if section in answer.unknown else count for count in counts.values()))
        for section, counts in answer.summary.items()
    )
    write_table(screen, ["section", "added", "removed", "changed"], rows, "table")
    if not everything:
        screen.line(
            "\nFor the changes themselves, add --section NAME or --all."
            if answer.changes
            else "\nNo differences found."
        )
        return
    for section, changes in groupby(answer.changes, key=lambda change: change.section):
        screen.heading(section)
        for change in changes:
            _show_change(screen, change)


def _show_change(screen: Screen, change: Change) -> None:
    if change.old is None or change.new is None:
        screen.flow(
            [SIGNS[change.change], change.name, "  "],
            [styled("dim", w) for w in (change.old or change.new or "").split()],
            most=1,
        )
    elif change.section == "kernels":
        old, new = change.old.split(), change.new.split()
        delta = [f"+{word}" for word in new if word not in old] + [f"-{word}" for word in old if word not in new]
        screen.flow([SIGNS[change.change], change.name, "  "], delta, indent=6)
    else:
        screen.line(SIGNS[change.change], change.name)
        screen.flow([styled("dim", "    was  ")], change.old.split())
        screen.flow([styled("dim", "    now  ")], change.new.split())


def show_schema(screen: Screen, columns: Sequence[ColumnInfo], table_format: str) -> None:
    if table_format != "table":
        write_table(
            screen,
            ["relation", "column", "description"],
            ((c.relation, c.column, c.description) for c in columns),
            table_format,
        )
        return
    for position, column in enumerate(columns):
        if column.column is None:
            if position:
                screen.line()
            screen.flow([styled("name", column.relation), "  "], column.description.split(), indent=2)
        else:
            screen.flow([f"  {column.column:<18} "], column.description.split())
