"""Explains the traceback on standard input, for the script that `run` started. That script's Python starts this."""

import json
import os
import shutil
import sys
from contextlib import suppress

from tfindex.asking.run.failure import failure_of
from tfindex.asking.run.request import Ready, RunRequest
from tfindex.common.cache import places
from tfindex.common.cache.environments import Environment
from tfindex.common.errors import TfindexError
from tfindex.common.history.installing import PYTHON_2
from tfindex.faces.cli.bars import Bars
from tfindex.faces.render.explanation import show_explanation
from tfindex.faces.render.screen import Screen, complain, styled
from tfindex.index import open_index
from tfindex.making.pipeline.building import build
from tfindex.making.pipeline.options import Options


def index_for(environment: Environment) -> str | None:
    """One that is made here lies in the environment, so that other commands do not take it for the one built last."""
    own = os.path.join(environment.folder, "index.db")
    if os.path.exists(own):
        return own
    with suppress(TfindexError):
        return places.named_index(environment.packages.get("tensorflow", environment.release))
    if environment.python == PYTHON_2:
        return None
    complain("", f"\ntfindex reads TensorFlow {environment.release} to explain that, once. Ctrl-C skips it.")
    progress = Bars(may_ask=False, is_quiet=True)
    try:
        return build(Options(python=environment.interpreter), own, None, False, True, progress).path
    finally:
        progress.stop()
        shutil.rmtree(places.work_folder(own), ignore_errors=True)


def explain(traceback: str, request: RunRequest, ready: Ready) -> None:
    failure, screen = failure_of(traceback, request, ready), Screen()
    with suppress(KeyboardInterrupt, TfindexError):
        if failure.is_of_tensorflow and (path := index_for(ready.environment)):
            with open_index(path) as index:
                explanation = index.explain(traceback, installed=ready.environment.packages or None)
            if explanation.found:
                screen.line()
                show_explanation(screen, explanation)
    if failure.next_step:
        screen.line()
        screen.line(styled("bold", "tfindex: "), failure.next_step)


if __name__ == "__main__":
    asked, (held, *rest) = json.loads(sys.argv[1])
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    explain(sys.stdin.buffer.read().decode(errors="replace"), RunRequest(*asked), Ready(Environment(*held), *rest))
