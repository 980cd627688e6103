"""What each reading command does: ask the index, show the answer, return the exit status.

Renderers are imported where they are used, so that each command loads only its own.
"""

import os
from collections.abc import Callable
from typing import Any, TypeVar

from tfindex.cli.render.screen import Screen, complain
from tfindex.errors import TfindexError
from tfindex.query.index import open_index

ANSWERED, NOTHING_FOUND = 0, 1
Shown = TypeVar("Shown")


def deliver(answer: Shown, as_json: bool, show: Callable[[Screen, Shown], None]) -> int:
    if as_json:
        from tfindex.cli.render.tables import write_json

        write_json(answer)
    else:
        show(Screen(), answer)
    return _conclude(answer, getattr(answer, "found", True))


def _conclude(answer: Any, found: bool) -> int:
    for warning in getattr(answer, "warnings", ()):
        complain("warning", warning)
    return ANSWERED if found else NOTHING_FOUND


def query(
    name: str,
    device: str | None = None,
    dtype: str | None = None,
    everything: bool = False,
    db: str | None = None,
    as_json: bool = False,
) -> int:
    from tfindex.cli.render.chain import show_answer

    with open_index(db) as index:
        answer = index.query(name, device=device, dtype=dtype, all=everything)
    return deliver(answer, as_json, lambda screen, shown: show_answer(screen, shown, everything))


def doc(name: str, db: str | None = None, as_json: bool = False) -> int:
    from tfindex.cli.render.reading import show_doc

    with open_index(db) as index:
        return deliver(index.doc(name), as_json, show_doc)


def source(
    name: str, device: str | None = None, dtype: str | None = None, db: str | None = None, as_json: bool = False
) -> int:
    from tfindex.cli.render.reading import show_source

    with open_index(db) as index:
        return deliver(index.source(name, device=device, dtype=dtype), as_json, show_source)


def open_in_editor(name: str, device: str | None, dtype: str | None, db: str | None) -> int:
    from tfindex.cli.editor import edit
    from tfindex.cli.render.reading import show_source

    with open_index(db) as index:
        answer = index.source(name, device=device, dtype=dtype)
    if not answer.found:
        return deliver(answer, False, show_source)
    for note in answer.notes:
        complain("note", note)
    status = _conclude(answer, True)
    edit(answer.snippets[0].location)
    return status


def callers(name: str, everything: bool = False, db: str | None = None, as_json: bool = False) -> int:
    from tfindex.cli.render.finding import show_callers

    with open_index(db) as index:
        return deliver(index.callers(name), as_json, lambda screen, shown: show_callers(screen, shown, everything))


def search(words: str, limit: int = 15, db: str | None = None, as_json: bool = False) -> int:
    from tfindex.cli.render.finding import show_matches

    with open_index(db) as index:
        return deliver(index.search(words, limit=limit), as_json, show_matches)


def grep(
    text: str,
    ignore_case: bool = False,
    files_only: bool = False,
    regex: bool = False,
    db: str | None = None,
    as_json: bool = False,
) -> int:
    from tfindex.cli.render.finding import show_lines
    from tfindex.cli.render.tables import write_json

    with open_index(db) as index:
        answer = index.grep(text, ignore_case=ignore_case, regex=regex, files_only=files_only)
    if as_json:
        write_json({"lines": (lines := list(answer.lines)), "missing": answer.missing, "warnings": answer.warnings})
        return _conclude(answer, bool(lines))
    if not (found := show_lines(Screen(), answer, files_only)):
        complain("note", " ".join(["No indexed file has that text.", *answer.missing[:1]]))
    return _conclude(answer, found)


def explain(text: str | None, file: str | None = None, db: str | None = None, as_json: bool = False) -> int:
    from tfindex.cli.render.explanation import show_explanation
    from tfindex.cli.text_input import given_text
    from tfindex.query.explain.explanation import MAX_PASTE

    with open_index(db) as index:
        return deliver(index.explain(given_text(text, file, "the error", MAX_PASTE)), as_json, show_explanation)


def listing(namespace: str | None, table_format: str, db: str | None, **filters: Any) -> int:
    from tfindex.cli.render.finding import show_listing

    with open_index(db) as index:
        answer = index.list(namespace, **filters)
    return deliver(answer, table_format == "json", lambda screen, shown: show_listing(screen, shown, table_format))


def sql(text: str | None, file: str | None, other: str | None, table_format: str, db: str | None) -> int:
    from tfindex.cli.render.tables import write_table
    from tfindex.cli.text_input import given_text
    from tfindex.query.sql import MAX_QUERY_LENGTH

    with open_index(db) as index:
        table = index.sql(given_text(text, file, "the query", MAX_QUERY_LENGTH), other=other)
        return ANSWERED if write_table(Screen(), table.columns, table.rows, table_format) else NOTHING_FOUND


def schema(table_format: str, db: str | None) -> int:
    from tfindex.cli.render.reports import show_schema

    with open_index(db) as index:
        columns = index.schema()
    return deliver(columns, table_format == "json", lambda screen, shown: show_schema(screen, shown, table_format))


def info(db: str | None, as_json: bool) -> int:
    from tfindex.cli.render.reports import show_info

    with open_index(db) as index:
        return deliver(index.info(), as_json, show_info)


def model(files: list[str], device: str | None, table_format: str, db: str | None) -> int:
    from tfindex.cli.render.reports import show_needs

    with open_index(db) as index:
        answer = index.model(*files, device=device)
    return deliver(answer, table_format == "json", lambda screen, shown: show_needs(screen, shown, table_format))


def header(graphs: str, proto_fileformat: str, default_ops: str, db: str | None, as_json: bool) -> int:
    paths = [graphs] if os.path.exists(graphs) else [path for path in graphs.split(",") if path]
    with open_index(db) as index:
        answer = index.header(paths, proto_fileformat=proto_fileformat, default_ops=default_ops)
    return deliver(answer, as_json, lambda screen, shown: screen.write(shown.text))


def diff(old: str, new: str, section: str | None, everything: bool, as_json: bool) -> int:
    from tfindex.cli.render.reports import show_diff

    with open_index(old) as before, open_index(new) as after:
        answer = before.diff(after)
    if section:
        if section not in answer.summary:
            raise TfindexError(f"--section takes one of: {', '.join(answer.summary)}.")
        answer.changes = [change for change in answer.changes if change.section == section]
    return deliver(answer, as_json, lambda screen, shown: show_diff(screen, shown, everything or bool(section)))
