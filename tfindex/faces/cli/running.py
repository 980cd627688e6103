"""`tfindex run` at a terminal. A second run imports no more than it takes to start the script."""

import sys

from tfindex.asking.run.request import Ready, RunRequest, kernel_line, remembered
from tfindex.asking.run.starting import start
from tfindex.common.errors import TfindexError
from tfindex.faces.cli.delivery import ANSWERED, deliver
from tfindex.faces.render.screen import Screen, complain, styled

EXPLAINER = "tfindex.faces.cli.after_a_failure"


def print_plan(request: RunRequest, as_json: bool) -> int:
    from tfindex.asking.run.preparing import Preparation
    from tfindex.faces.render.plans import show_plan

    return deliver(Preparation(request).plan, as_json, show_plan)


def run_script(request: RunRequest, may_ask: bool) -> int:
    ready = remembered(request) or _prepare(request, may_ask)
    environment = ready.environment
    Screen(sys.stderr).line(styled("dim", f"{environment.title}: {environment.interpreter}"))
    for warning in ready.warnings:
        complain("warning", warning)
    if request.is_a_notebook:
        complain("", "A notebook is run by Jupyter. Choose that interpreter in your editor, or add it as a kernel:")
        Screen().line(kernel_line(environment.interpreter, environment.release))
        return ANSWERED
    return start(request, ready, EXPLAINER)


def _prepare(request: RunRequest, may_ask: bool) -> Ready:
    from tfindex.asking.run.preparing import Preparation
    from tfindex.faces.cli.bars import Bars
    from tfindex.faces.render.plans import show_choice

    preparation, progress = Preparation(request), Bars(may_ask)

    def approve(python: str, size: int | None) -> None:
        progress.stop()
        preparation.plan.python.sort(key=lambda one: one != python)
        show_choice(Screen(sys.stderr), preparation.plan)
        for warning in preparation.plan.warnings:
            complain("note", warning)
        amount = f"up to {size / 1e6:,.0f} MB" if size else "some hundreds of MB"
        if progress.may_ask and not progress.confirm(f"\nDownload {amount}, and go on?"):
            raise TfindexError("Nothing was installed. --release, --date and --with change the plan.")

    try:
        return preparation.ready(progress, approve)
    finally:
        progress.stop()
