"""The edits of `check` for a text that is no file, which `--fix` cannot write."""

from dataclasses import replace

from tfindex.asking.check.answers import Edited, Finding, Findings, Fixed
from tfindex.common.history.installing import pip_line
from tfindex.faces.render.checking import show_findings, verdict_of
from tfindex.faces.render.screen import Screen, counted

LINES_BEFORE_A_HUNK = 3  # Of a unified diff.
ROUTES = {
    "port": "uses the current names and arguments",
    "compat": "keeps the old API working here; without the diff, check shows how to update the code instead",
}


def text_of_new(file: Edited) -> str:
    """All that a file holds which `check` would add."""
    return "".join(line[1:] + "\n" for line in file.diff.removesuffix("\n").split("\n")[LINES_BEFORE_A_HUNK:])


def show_checked_text(screen: Screen, answer: Findings) -> None:
    if answer.fixed and answer.fixed.files and not answer.fixed.left_alone:
        screen.prose(verdict_of(answer))
        _show_edits(screen, answer.fixed)
        return
    show_findings(screen, replace(answer, fixed=None))
    if answer.fixed and (answer.will_fail or answer.will_differ):
        reason = next(iter(answer.fixed.left_alone.values()), "None of these can be fixed automatically.")
        screen.prose(f"There is no diff. {reason}")
        _show_remaining(screen, answer.fixed.remaining if answer.fixed.left_alone else [])


def _show_remaining(screen: Screen, findings: list[Finding]) -> None:
    for finding in findings:
        screen.line(f"{finding.line}:{finding.column}: {finding.for_the_port}")


def _show_edits(screen: Screen, fixed: Fixed) -> None:
    """The diff comes last, so that a cut never hides what it leaves undone."""
    screen.prose(f"The diff below {ROUTES[fixed.route or 'port']}. Nothing was written: apply it yourself.")
    if fixed.requirements:
        screen.line(f"The edited code needs: {pip_line(fixed.requirements)}")
    if fixed.remaining:
        screen.heading(f"It leaves {counted(len(fixed.remaining), 'use')} to do by hand, at these places before it")
    _show_remaining(screen, fixed.remaining)
    for file in fixed.files:
        screen.heading(f"Save this beside the code, as {file.path}" if file.is_new else "The diff")
        screen.write(text_of_new(file) if file.is_new else file.diff)
