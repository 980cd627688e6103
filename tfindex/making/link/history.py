"""Copies the history that ships with tfindex into rows, for SQL. Answers read the shipped files instead."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from tfindex.common.history.names import NameRecord, names_of
from tfindex.common.history.releases import PACKAGES, every_release, releases_of, runs_of
from tfindex.common.rows import HistoryRow, ReleaseRow
from tfindex.making.store.batches import Rows


def history_rows() -> Iterator[Rows]:
    for package in PACKAGES:
        yield [ReleaseRow(package, one.name, one.position, one.version) for one in releases_of(package)]
        yield _name_rows(package)


def _name_rows(package: str) -> list[HistoryRow]:
    names = names_of(package)
    stated, parameters = (
        defaultdict[str, list[NameRecord]](list),
        defaultdict[str, dict[str, int]](lambda: defaultdict(int)),
    )
    for entry in names.every_entry(every_release(package)):
        if entry.kind not in ("absent", "inner"):
            stated[entry.name].append(entry)
            for parameter, bits in names.keywords(entry).items() if entry.parameters else ():
                parameters[entry.name][parameter] |= bits
    runs, bit_of = cache(lambda bits: list(runs_of(package, bits))), {one.name: one.bit for one in releases_of(package)}
    rows = []
    for name, entries in stated.items():
        for first, last in runs(sum(entry.releases for entry in entries)):
            final = next(entry for entry in entries if entry.releases & bit_of[last])
            alias_of = final.like if final.kind == "alias" else None
            rows.append(HistoryRow(package, name, None, final.kind, alias_of, first, last))
        taken = defaultdict[str, int](int)
        for entry in (entry for entry in entries if entry.kind != "alias" or ".compat." not in name):
            for parameter, bits in parameters.get(entry.like if entry.kind == "alias" else name, {}).items():
                taken[parameter] |= bits & entry.releases
        rows += [HistoryRow(package, name, one, "parameter", None, *run) for one in taken for run in runs(taken[one])]
    return rows
