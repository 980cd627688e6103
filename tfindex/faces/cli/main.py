"""The entry point. It turns errors into exit statuses, and spares plain look-ups the import of Typer."""

import gc
import io
import os
import re
import sys
from itertools import islice
from typing import Any

from tfindex.common.errors import TfindexError
from tfindex.faces.cli import commands
from tfindex.faces.cli.delivery import BAD_INPUT, INTERRUPTED
from tfindex.faces.render.screen import complain

# The commands that people wait on, with how many words each takes, and the flags that can be read without Typer.
# Anything else, mistakes and --help included, goes to Typer.
TAKE_ONE_WORD = ("query", "doc", "source", "open", "callers", "callees", "refs", "grep", "history")
TAKE_A_LIST = ("search", "check", "model")
QUICK = {
    **dict.fromkeys(TAKE_ONE_WORD, range(1, 2)),
    **dict.fromkeys(TAKE_A_LIST, range(1, 1000)),
    **dict.fromkeys(("explain", "list", "sql"), range(2)),
    **dict.fromkeys(("info", "cache"), range(1)),
    "diff": range(2, 4),
}
SWITCHES = {
    "--json": "as_json",
    "--all": "everything",
    "-i": "ignore_case",
    "-l": "files_only",
    "--diff": "diff",
    "--ops": "ops",
}
TAKE_A_VALUE = ("--db", "--device", "--dtype", "--file", "--to")
VALUES_OF_RUN = ("-m", "--release", "--date", "--with", "--db")
TAKE_FREE_TEXT = ("explain", "sql", "grep", "search")


def start() -> None:
    """The whole of a process. A look-up leaves nothing to close, so it skips the interpreter's slow shutdown."""
    is_a_look_up = read_quickly(sys.argv[1:]) is not None
    if is_a_look_up:
        gc.disable()  # What it makes lives until it ends.
    try:
        main()
    except SystemExit as end:
        if isinstance(end.code, int) and is_a_look_up:
            os._exit(end.code)
        gc.freeze()  # Spares the interpreter a last search for cycles.
        raise


def main() -> None:
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # It was closed, as by `>&-` or pythonw.
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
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
    sys.exit(status)


def run(arguments: list[str]) -> int:
    if (
        [word.lower() for word in arguments[:2]] == ["history", "python"]
        and arguments[2:]
        and arguments[2][:1].isdigit()
    ):
        arguments = ["history", "python " + arguments[2], *arguments[3:]]
    if quick := read_quickly(arguments):
        words, options = quick
        command = commands.COMMANDS[arguments[0]]
        return command(words, **options) if arguments[0] in TAKE_A_LIST else command(*words, **options)
    if arguments[:1] == ["run"]:
        own, script = _apart_from_the_script(arguments[1:])
        if script and not own:
            return commands.run(script)
        arguments = ["run", *own, "--", *script]
    if arguments and re.search(r"^[A-Z]|\.|::", arguments[0]) and not arguments[0].startswith("-"):
        raise TfindexError(f"{arguments[0]} is not a command. For a name, run `tfindex query {arguments[0]}`.")
    from tfindex.faces.cli.app import run_app

    if arguments[:1] and arguments[0] in TAKE_FREE_TEXT and "--" not in arguments:
        texts = [argument for argument in arguments if _is_text_with_dashes(argument)]
        arguments = [*(argument for argument in arguments if argument not in texts), *["--"] * bool(texts), *texts]
    return run_app(_with_script_apart(arguments) if arguments[:1] == ["trace"] else arguments)


def _apart_from_the_script(arguments: list[str]) -> tuple[list[str], list[str]]:
    """For `run`. As with `python`, all that follows the script or the module is its own."""
    own, remaining = list[str](), iter(arguments)
    for argument in remaining:
        if argument == "--":
            break
        if not argument.startswith("-"):
            return own, [argument, *remaining]
        own += [argument, *islice(remaining, 1 if argument in VALUES_OF_RUN else 0)]
        if argument.startswith("-m"):
            break
    return own, list(remaining)


def _with_script_apart(arguments: list[str]) -> list[str]:
    """After a script's name, all is the script's but these flags of tfindex's own, and after `--` those too.

    As with `python`, a `--` after the script, the code or the module is one of its arguments.
    """
    own, script, remaining = arguments[:1], list[str](), iter(arguments[1:])
    has_started = False
    for argument in remaining:
        if argument == "--" and has_started:
            script += [argument, *remaining]
        elif argument == "--":
            script += remaining
            if script[:1] in (["-c"], ["-m"]):
                own, script = own + script[:2], script[2:]
        elif argument in ("-c", "-m") and not has_started:
            own += [argument, *islice(remaining, 1)]
            has_started = True
        elif argument in ("--db", "--format"):
            own += [argument, *islice(remaining, 1)]
        elif argument in ("--json", "--all") or argument.startswith(("--db=", "--format=") if has_started else "-"):
            own.append(argument)
        else:
            script.append(argument)
            has_started = True
    return [*own, "--", *script] if script else own


def _is_text_with_dashes(argument: str) -> bool:
    """Jupyter's traceback starts with a row of them, and SQL may start with a comment."""
    return re.match(r"-(?!-?(?:[A-Za-z][\w-]*(?:=|\Z)|\Z))", argument) is not None


def read_quickly(arguments: list[str]) -> tuple[list[str], dict[str, Any]] | None:
    if not arguments or arguments[0] not in QUICK:
        return None
    words, options = [], dict[str, Any]()
    remaining = iter(arguments[1:])
    for argument in remaining:
        if not argument.startswith("-"):
            words.append(argument)
        elif argument in TAKE_A_VALUE:
            options[argument.removeprefix("--")] = next(remaining, None)
        else:
            options[SWITCHES.get(argument, "")] = True
    takes_them = options.keys() <= (commands.COMMANDS[arguments[0]].__kwdefaults__ or {}).keys()
    return (
        (words, options) if takes_them and None not in options.values() and len(words) in QUICK[arguments[0]] else None
    )
