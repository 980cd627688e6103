"""The entry point. It turns errors into exit statuses, and spares plain look-ups the import of Typer."""

import gc
import io
import os
import re
import sys
from itertools import islice

from tfindex.command import COMMANDS
from tfindex.common.errors import TfindexError
from tfindex.faces.cli import commands
from tfindex.faces.cli.delivery import BAD_INPUT, INTERRUPTED
from tfindex.faces.cli.handlers import handler_of
from tfindex.faces.cli.quick import parse_without_typer
from tfindex.faces.render.screen import complain

VALUES_OF_RUN = ("-m", "--release", "--date", "--with", "--db")


def start() -> None:
    """The whole of a process. A look-up leaves nothing to close, so it skips the interpreter's slow shutdown."""
    is_a_look_up = parse_without_typer(sys.argv[1:]) is not None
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
    name, *rest = arguments or [""]
    if name == "history" and re.match(r"python \d", " ".join(rest[:2]), re.IGNORECASE) and rest[0].isalpha():
        arguments = [name, " ".join(rest[:2]), *rest[2:]]  # `history python 3.7` needs no quotes.
    if call := parse_without_typer(arguments):
        return call.handler.run(call.given)
    if name == "run":
        own, script = _split_run_arguments(rest)
        if script and not own:
            return commands.run(script)
        arguments = [name, *own, "--", *script]
    elif name == "trace":
        arguments = _split_trace_arguments(arguments)
    elif _takes_free_text(name) and "--" not in rest:
        texts = [word for word in rest if _is_text_with_dashes(word)]
        if texts:
            arguments = [name, *(word for word in rest if word not in texts), "--", *texts]
    elif re.search(r"^[A-Z]|\.|::", name) and not name.startswith("-"):
        raise TfindexError(f"{name} is not a command. For a name, run `tfindex query {name}`.")
    from tfindex.faces.cli.app import run_app

    return run_app(arguments)


def _takes_free_text(name: str) -> bool:
    return name in COMMANDS and any(one.argument.is_free_text for one in handler_of(COMMANDS[name]).arguments)


def _split_run_arguments(arguments: list[str]) -> tuple[list[str], list[str]]:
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


def _split_trace_arguments(arguments: list[str]) -> list[str]:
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
