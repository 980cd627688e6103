"""The page on which pasted code is checked. It runs nothing and writes no file."""

from dataclasses import dataclass

from flask import Blueprint, render_template, request

from tfindex.asking.check.answers import Finding
from tfindex.common.errors import TfindexError
from tfindex.common.line_ends import unix_lines
from tfindex.faces.render.checking import CHANGES, ERAS, releases_in_words, remaining_in_words
from tfindex.faces.web.addresses import index

MAX_GROUPS = 300
DIFF_HEAD_LINES = 2
DIFF_STYLES = {"+": "added", "-": "removed", "@": "hunk"}
pages = Blueprint("checking", __name__)


@dataclass
class FindingGroup:
    """The findings that have one message."""

    first: Finding
    code: str  # The line of the first.
    other_lines: list[int]


def _grouped(findings: list[Finding], code: str) -> list[FindingGroup]:
    lines, groups = unix_lines(code).split("\n"), dict[str, list[Finding]]()
    for finding in findings:
        groups.setdefault(finding.message, []).append(finding)
    return [
        FindingGroup(
            first=first,
            code=lines[first.line - 1].strip(),
            other_lines=sorted({other.line for other in others} - {first.line}),
        )
        for first, *others in groups.values()
    ]


def _styled_lines(diff: str) -> list[tuple[str, str]]:
    return [(DIFF_STYLES.get(line[:1], "kept"), line) for line in diff.removesuffix("\n").split("\n")[DIFF_HEAD_LINES:]]


@pages.route("/check", methods=["GET", "POST"])
def check_page() -> str:
    code, source = request.values.get("q", ""), request.values.get("from", "").strip()
    if not code.strip():
        return render_template("check.html", paste=code, source=source, answer=None)
    try:
        answer = index().check(text=code, diff=True, source=source)
    except TfindexError as error:
        if not source:
            raise
        return render_template("check.html", paste=code, source=source, answer=None, error=str(error))
    return render_template(
        "check.html",
        paste=code,
        source=source,
        answer=answer,
        groups=_grouped(answer.findings, code),
        remaining=_grouped(answer.fixed.remaining, code) if answer.fixed else [],
        most=MAX_GROUPS,
        styled_lines=_styled_lines,
        eras=ERAS,
        changes=CHANGES,
        releases_in_words=releases_in_words,
        remaining_in_words=remaining_in_words,
    )
