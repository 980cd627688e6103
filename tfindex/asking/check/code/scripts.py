"""Finds the user's scripts and notebooks, and turns each into one Python text."""

import ast
import hashlib
import json
import os
import re
import warnings
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from importlib.util import decode_source
from pathlib import Path
from typing import Any, NamedTuple

from tfindex.common.errors import TfindexError
from tfindex.common.line_ends import unix_lines
from tfindex.making.extract.python.layout import first_error_line

MAX_SCRIPT_BYTES, MAX_NOTEBOOK_BYTES = 5 * 1024**2, 200 * 1024**2  # A notebook holds its pictures too.
SUFFIXES = (".py", ".pyw", ".ipynb")
TEXT_NAME = "<text>"  # In the place of a path.
LEFT_OUT = frozenset({"__pycache__", "node_modules", "site-packages"})
PYTHON_CELL_MAGICS = frozenset({"time", "timeit", "capture", "prun", "debug", "python", "python3"})
WRITES_PYTHON = re.compile(r"""\s*%%(?:writefile|file) .*\.py["']?[ \t]*$""", re.MULTILINE)
TIMING_MAGIC = re.compile(r"(?m)^([ \t]*+)(%(?:time|timeit|prun) +(?:-\w+ *\d* +)*)")
SHELL_LINE = re.compile(
    r"(?m)^([ \t]*+)(?:[\w, ]++=[ \t]*+)?(?:!(?!=)|%{1,2}[A-Za-z]).*(?:(?<=\\)\n.*)*"
    r"|^([ \t]*+)(?:\?.*|[\w.]++\?+[ \t]*)$"
)
# IPython takes these without their `%`.
BARE_MAGIC = re.compile(
    r"(?m)^(?:pip|conda|mamba|cd|ls|cat|mkdir|rm|rmdir|cp|mv|env|run|load_ext|matplotlib|tensorboard|time|timeit)"
    r"[ \t]+(?![=(]).*"
)


class UnreadableError(Exception):
    """The message goes on from the file's name."""


class NotebookCell(NamedTuple):
    first_line: int  # In the script's code.
    number: int  # From 1, over all cells.


class Script(NamedTuple):
    path: str
    code: str  # With Unix line ends, and with IPython's own lines blanked.
    cells: tuple[NotebookCell, ...] = ()
    written: str = ""  # The code as the user wrote it.
    python: str | None = None  # The version that a notebook says that it ran on.
    broken_line: int | None = None  # The first that does not parse, of a notebook.
    digest: str | None = None  # Of the file's bytes. None for a text that is no file, or that an editor holds.

    def cell_at(self, line: int) -> NotebookCell:
        return self.cells[bisect_right(self.cells, line, key=lambda one: one.first_line) - 1]

    def cell_and_line(self, line: int) -> tuple[int | None, int]:
        if not self.cells:
            return None, line
        cell = self.cell_at(line)
        return cell.number, line - cell.first_line + 1


def files_in(given: str, problems: dict[str, str]) -> Iterator[str]:
    """In a folder, hidden folders and environments are skipped."""

    def note(error: OSError) -> None:
        problems[error.filename] = f"cannot be read: {error.strerror}"

    path = os.path.expanduser(given)
    if not os.path.exists(path):
        raise TfindexError(f"{given} does not exist. Give scripts, notebooks, Keras models or folders of them.")
    if not os.path.isdir(path):
        if _is_of_another_language(path):
            problems[path] = "is not Python. `check` reads scripts, notebooks and Keras models"
        else:
            yield path
        return
    for folder, folders, names in os.walk(path, onerror=note):
        inner = (name for name in sorted(folders) if not name.startswith(".") and name not in LEFT_OUT)
        folders[:] = [name for name in inner if not _is_environment(os.path.join(folder, name))]
        yield from (
            os.path.normpath(os.path.join(folder, name)) for name in sorted(names) if name.lower().endswith(SUFFIXES)
        )


def _is_of_another_language(path: str) -> bool:
    """A script may have any name, such as `train` or `old.py.orig`, but not one that says otherwise."""
    if path.lower().endswith(SUFFIXES):
        return False
    from pygments.lexers import find_lexer_class_for_filename

    lexer = find_lexer_class_for_filename(path.lower())
    return lexer is not None and not {"python", "text"} & set(lexer.aliases)


def _is_environment(folder: str) -> bool:
    return any(os.path.exists(os.path.join(folder, mark)) for mark in ("pyvenv.cfg", "conda-meta", "bin/activate"))


def is_notebook(path: str) -> bool:
    return path.lower().endswith(".ipynb")


def read_script(path: str) -> Script:
    limit = MAX_NOTEBOOK_BYTES if is_notebook(path) else MAX_SCRIPT_BYTES
    try:
        if not os.path.isfile(path):
            raise UnreadableError("is a broken link or not a regular file")
        if os.path.getsize(path) > limit:
            raise UnreadableError(f"is larger than {limit >> 20} MB")
        data = Path(path).read_bytes()
    except OSError as error:
        raise UnreadableError(f"cannot be read: {error.strerror}") from None
    return script_from(path, data)


def identity_of(path: str) -> object:
    """The same for all names of one file."""
    status = os.stat(path) if os.path.exists(path) else None
    return (status.st_dev, status.st_ino) if status and status.st_ino else path


def digest_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def script_from(path: str, data: bytes) -> Script:
    if is_notebook(path):
        return _notebook(path, data)._replace(digest=digest_of(data))
    if b"\0" in data:
        raise UnreadableError("is binary or UTF-16, which Python cannot run; save it as UTF-8")
    try:
        code = decode_source(data)
    except (SyntaxError, ValueError, LookupError):
        raise UnreadableError("is not UTF-8, and has no coding line that matches; save it as UTF-8") from None
    return Script(path, code, written=code, digest=digest_of(data))


def script_of(path: str, text: str) -> Script:
    """For a text from an editor, which may be a cell."""
    written = _limited(unix_lines(text.removeprefix("\ufeff")))
    return Script(path, without_magics(written), written=written)


def _limited(code: str) -> str:
    if len(code) > MAX_SCRIPT_BYTES:
        raise UnreadableError(f"has more than {MAX_SCRIPT_BYTES >> 20} MB of code")
    return code


def cells_of(notebook: Any) -> list[Any]:
    return list(notebook["cells"] if "cells" in notebook else (c for s in notebook["worksheets"] for c in s["cells"]))


def source_key(cell: Any) -> str:
    return "input" if "input" in cell else "source"


def _notebook(path: str, data: bytes) -> Script:
    try:
        notebook = json.loads(data)
        sources = {
            number: unix_lines("".join(cell.get(source_key(cell)) or ""))
            for number, cell in enumerate(cells_of(notebook), 1)
            if cell["cell_type"] == "code"
        }
        python = notebook.get("metadata", {}).get("language_info", {}).get("version")
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise UnreadableError("is not a whole Jupyter notebook; open it and save it again") from None
    written = _limited("\n".join(sources.values()))
    lines, cells, broken_line = list[str](), [], None
    for number, source in sources.items():
        cells.append(NotebookCell(len(lines) + 1, number))
        code = without_magics(source)
        own = code.split("\n")
        if not is_python(code) and (line := first_error_line(code)):  # An open quote must not swallow the next cells.
            broken_line = broken_line or len(lines) + line
            own[line - 1 :] = [""] * len(own[line - 1 :])
        lines += own
    return Script(path, "\n".join(lines), tuple(cells), written, python and str(python), broken_line)


def writes_a_script(script: Script, lines: Iterable[int]) -> bool:
    """Whether one of those lines of a notebook's code lies in a cell that is saved to a file, and not run."""
    written = script.written.split("\n")
    last_lines = {script.cell_at(line): line for line in lines} if script.cells else {}
    return any(WRITES_PYTHON.match("\n".join(written[cell.first_line - 1 : last])) for cell, last in last_lines.items())


def without_magics(cell: str) -> str:
    """With its lines and columns as they were. IPython's own transformer moves them."""
    magic = re.match(r"\s*%%(\w+)", cell)
    if magic and magic[1] not in PYTHON_CELL_MAGICS and not WRITES_PYTHON.match(cell):
        return "\n" * cell.count("\n")
    if not (SHELL_LINE.search(cell) or BARE_MAGIC.search(cell)) or is_python(cell):  # Python has lines with `%` too.
        return cell
    cell = TIMING_MAGIC.sub(lambda found: found[1] + "0;".ljust(len(found[2])), cell)
    cell = SHELL_LINE.sub(_as_pass, cell)
    return BARE_MAGIC.sub(lambda found: found[0] if is_python(found[0]) else "pass", cell)


def is_python(code: str) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True


def _as_pass(shell_line: re.Match[str]) -> str:
    """With the same indent, and as many lines."""
    indent = shell_line[1] or shell_line[2] or ""
    return indent + "pass" + "\n" * shell_line[0].count("\n")
