"""The entry point. It turns errors into exit statuses, and spares plain look-ups the import of Typer."""

import gc
import io
import os
import sys
from typing import Any

from tfindex.cli import commands
from tfindex.cli.render.screen import complain
from tfindex.errors import TfindexError

BAD_INPUT, INTERRUPTED = 2, 130
# For the commands that people wait on: the flags that can be read without Typer, and their parameters.
# Anything else, mistakes and --help included, goes to Typer.
TAKE_A_VALUE = ("--db", "--device", "--dtype", "--file")
COMMON = {"--db": "db", "--json": "as_json"}
SUPPORT = {"--device": "device", "--dtype": "dtype"}
QUICK = {
    "query": COMMON | SUPPORT | {"--all": "everything"},
    "doc": COMMON,
    "source": COMMON | SUPPORT,
    "callers": COMMON | {"--all": "everything"},
    "search": COMMON,
    "grep": COMMON | {"-i": "ignore_case", "-l": "files_only"},
    "explain": COMMON | {"--file": "file"},
}
WORD_COUNTS = {"search": range(1, 1000), "explain": range(2)}


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # For consoles that are not UTF-8.
    try:
        status = run(sys.argv[1:])
        sys.stdout.flush()
    except TfindexError as error:
        complain("error", str(error))
        status = BAD_INPUT
    except KeyboardInterrupt:
        status = INTERRUPTED
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python would flush it again at exit.
        # Windows reports a closed pipe as EINVAL.
        status = 0 if isinstance(error, BrokenPipeError) or (os.name == "nt" and error.errno == 22) else BAD_INPUT
        if status:
            complain("error", str(error))
    gc.freeze()  # Spares the interpreter a last search for cycles.
    sys.exit(status)


def run(arguments: list[str]) -> int:
    if quick := read_quickly(arguments):
        words, options = quick
        status: int = getattr(commands, arguments[0])(" ".join(words) if words else None, **options)
        return status
    from tfindex.cli.app import run_app

    return run_app(arguments)


def read_quickly(arguments: list[str]) -> tuple[list[str], dict[str, Any]] | None:
    if not arguments or arguments[0] not in QUICK:
        return None
    flags, words, options = QUICK[arguments[0]], [], dict[str, Any]()
    remaining = iter(arguments[1:])
    for argument in remaining:
        if not argument.startswith("-"):
            words.append(argument)
        elif argument not in flags:
            return None
        else:
            options[flags[argument]] = next(remaining, None) if argument in TAKE_A_VALUE else True
    is_complete = None not in options.values() and len(words) in WORD_COUNTS.get(arguments[0], [1])
    return (words, options) if is_complete else None
