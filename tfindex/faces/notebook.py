"""`%load_ext tfindex`: the commands as a magic, and the library's answers shown as the terminal shows them."""

import io
import json
import os
import re
import sys
import traceback
from contextlib import redirect_stdout
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from tfindex.command import COMMANDS, Described
from tfindex.common.errors import TfindexError
from tfindex.faces.asking import show
from tfindex.faces.cli.handlers import handler_of
from tfindex.faces.cli.main import run
from tfindex.faces.notebook_variables import imports_for, name_of
from tfindex.faces.render.screen import Screen

NEED_A_TERMINAL = ("serve", "lsp", "mcp")
QUOTED_OR_COMMENT = re.compile(r"""("[^"]*"|'[^']*')|(?<!\S)#.*""")
ASSIGNED_MAGIC = re.compile(r"(= *get_ipython\(\)\.run_line_magic\()'tfindex',")  # As IPython rewrites it.
DIFF_FLAGS = re.compile(r"(?:--db[ =](?P<db>(?:(?! --).)+))?")  # With any other flag, the command itself answers.
CELL_FILE = "cell.py"


def as_text(answer: object) -> str:
    kinds = [kind.__name__ for kind in type(answer).__mro__]
    command = next(one for one in COMMANDS.values() if one.wording and one.answer_type in kinds)
    text = io.StringIO()
    show(command, Screen(text), answer)
    return text.getvalue().rstrip()


def register(shell: Any) -> None:
    def tfindex(line: str, cell: str | None = None) -> None:
        """%tfindex COMMAND ...: as in a terminal. A name may be one of your variables, and `explain` with no text
        takes the last exception. With %%tfindex, the cell is the text of `explain` or `sql`, or the code of `check`
        or `trace`. `r = %tfindex ...` gives the answer as data."""
        try:
            _run_magic(shell, line, cell)
        except TfindexError as error:
            print(f"error: {error}", file=sys.stderr)

    def tfindex_data(line: str) -> object:
        """What `r = %tfindex COMMAND ...` runs: the command's --json, as lists and dictionaries."""
        try:
            command, *words = _arguments(shell, line, None)
            return json.loads(_output_of([command, "--json", *words]))
        except (TfindexError, json.JSONDecodeError) as error:
            problem = str(error) if isinstance(error, TfindexError) else "That gave no answer to assign."
            raise import_module("IPython.core.error").UsageError(problem) from None

    literally = import_module("IPython.core.magic").no_var_expand
    shell.register_magic_function(literally(tfindex), "line_cell")
    shell.register_magic_function(literally(tfindex_data), "line")
    if _rewrite_assigned_magics not in shell.input_transformers_post:
        shell.input_transformers_post.append(_rewrite_assigned_magics)


def _rewrite_assigned_magics(lines: list[str]) -> list[str]:
    """Rewrites `x = %tfindex ...` to call the magic that returns data.

    The plain magic only prints, or each answer would appear twice.
    """
    return [ASSIGNED_MAGIC.sub(r"\1'tfindex_data',", line) for line in lines]


def _output_of(arguments: list[str]) -> str:
    with redirect_stdout(io.StringIO()) as output:
        run(arguments)
    return output.getvalue()


def _run_magic(shell: Any, line: str, cell: str | None) -> None:
    command, *words = _words(line) or [""]
    if cell is None or command not in ("check", "trace"):
        run(_arguments(shell, line, cell))
        return
    code = f"{imports_for(shell, cell)}\n{cell}"  # In place of the magic's own line, so that line numbers hold.
    if command == "trace":
        run([command, "-c", code, *words])
    elif "--fix" in words:
        raise TfindexError("A cell cannot be changed from here. --diff shows its edits; or give the notebook's path.")
    elif "--diff" in words and (asked := DIFF_FLAGS.fullmatch(" ".join(word for word in words if word != "--diff"))):
        _check_with_diff(code, asked["db"])
    else:
        _check(code, words)


def _check(code: str, flags: list[str]) -> None:
    from tfindex.asking.check.code.scripts import without_magics

    with TemporaryDirectory(prefix="tfindex-") as folder:
        file = Path(folder, CELL_FILE)
        file.write_text(without_magics(code), encoding="utf-8", errors="replace")
        print(_output_of(["check", str(file), *flags]).replace(folder + os.sep, ""), end="")


def _check_with_diff(code: str, db: str | None) -> None:
    """As a text, so that the diff has the cell's magics as they are written."""
    from tfindex.faces.edits import show_checked_text
    from tfindex.index import open_index

    with open_index(db) as index:
        answer = index.check(text=code, diff=True)
    show_checked_text(screen := Screen(), answer)
    imports = code.partition("\n")[0]
    edited = [file.text for file in answer.fixed.files if file.text] if answer.fixed else []
    if imports and any(not text.startswith(imports + "\n") for text in edited):
        screen.line()
        screen.prose("Line 1 stands for the imports of earlier cells. Edit them there, and restart the kernel.")


def _without_comment(line: str) -> str:
    """IPython hands a magic its whole line."""
    return QUOTED_OR_COMMENT.sub(lambda found: found[1] or "", line).strip()


def _words(line: str) -> list[str]:
    words = import_module("IPython.utils.process").arg_split(_without_comment(line), posix=False, strict=False)
    return [word[1:-1] if len(word) > 1 and word[0] == word[-1] and word[0] in "'\"" else word for word in words]


def _arguments(shell: Any, line: str, cell: str | None) -> list[str]:
    command, _, rest = line.strip().partition(" ")
    if command in NEED_A_TERMINAL:
        raise TfindexError(f"`{command}` runs until it is stopped. Start it in a terminal.")
    is_bare_text = rest.strip()[:1] not in ("", "-", "#", '"', "'")
    if command == "explain" and is_bare_text:
        return [command, "--", rest]  # Whole, since messages hold the likes of `input #1`.
    if command == "sql" and is_bare_text:
        return [command, "--", _without_comment(rest)]
    command, *words = _words(line) or ["--help"]
    positional = _positions_of_arguments(command, words)
    has_text = bool(positional)
    if cell is not None:
        words += ["--", cell.rstrip("\n")]
    elif command == "explain" and not has_text:
        words += ["--", _last_error()]
    elif command == "sql" and not has_text and "--schema" not in words:
        raise TfindexError("Give a query after %tfindex sql, or as the cell under %%tfindex sql.")
    elif has_text and any(one.argument.is_name for one in _arguments_of(command)):
        words[positional[0]] = name_of(shell.user_ns, words[positional[0]])
    return [command, *words]


def _arguments_of(command: str) -> list[Described]:
    return handler_of(COMMANDS[command]).arguments if command in COMMANDS else []


def _positions_of_arguments(command: str, words: list[str]) -> list[int]:
    """Of the words that are neither a flag nor a flag's value."""
    take_a_value = {flag for one in _arguments_of(command) if one.holds is not bool for flag in one.argument.flags}
    before = ["", *words]
    return [at for at, word in enumerate(words) if not word.startswith("-") and before[at] not in take_a_value]


def _last_error() -> str:
    if (error := getattr(sys, "last_value", None)) is None:
        raise TfindexError("Nothing has been raised yet. Give the text of an error after %tfindex explain.")
    return "".join(traceback.format_exception(error))
