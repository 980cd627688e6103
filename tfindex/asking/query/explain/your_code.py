"""Finds the user's own line in a paste, in every form that a traceback takes."""

import linecache
import os
import re
from collections.abc import Iterator
from pathlib import Path

from tfindex.asking.query.explain.answers import YourCode

# Each form of a frame, with the line of code that follows it, if one does.
PYTHON = r'File "(?P<path>[^"\n]+)", line (?P<line>\d{1,9})[^\n]*(?:\n {4,}(?!File ")(?P<code>\S[^\n]*))?'
IN_USER_CODE = r"^ +(?P<path>\S[^\n]*?):(?P<line>\d{1,9}) [\w<>]+(?:  \*+)?\n {8}(?P<code>\S[^\n]*)"
IPYTHON = (
    r"^(?:(?:Cell|Input) (?P<path>In ?\[\d+\])|File (?P<file>[^\n\"]+?):\d{1,9}|(?P<old>\S[^\n]*?) in [\w<])[^\n]*"
    r"(?:\n(?: +\d+(?: [^\n]*)?| +\(\.\.\.\)[^\n]*| *(?=\n)))*+\n-+> *(?P<line>\d{1,9}) (?P<code>[^\n]*)"
)
DEFINED_AT = r"\(defined at (?P<path>[^()\n]+?):(?P<line>\d{1,9})\)"
WARNING = r"^(?:WARNING:tensorflow:From )?(?P<path>\S[^\n]*?\.py):(?P<line>\d{1,9}): [^\n]*(?:\n  (?P<code>\S[^\n]*))?"
FORMS = [re.compile(form, re.MULTILINE) for form in (PYTHON, IN_USER_CODE, IPYTHON)]
NOT_THE_USERS = re.compile(
    r"(site|dist)-packages/|/lib(64)?/python\d|/Lib/|^<(frozen|decorator|__array|string)|__autograph_generated"
    r"|/tmp\w{8}\.py$|/(pydev|debugpy|ptvsd)|(^|\.\.\.?/)(tensorflow(_core)?/(python|contrib)|(tf_)?keras/\w+)/"
    r"|/tensorflow/python/|^/?(tensorflow|keras)/|\.pyx$|(?i:/lib/)(runpy|imp\.py|threading|contextlib|importlib|asyncio|concurrent)"
)
# What follows these tells where some other thing was made, and not where it went wrong.
ASIDE = re.compile(r"was defined here:|Input Source operations connected|It was originally created here")
MAX_CODE, MAX_FILE_BYTES, MAX_LINE = 300, 5 * 1024**2, 2000


def your_code(traceback: str) -> YourCode | None:
    """The innermost frame of the user's. TensorFlow puts the frames that made an op after those that ran it."""
    text = "\n".join(line[:MAX_LINE] for line in ASIDE.split(traceback)[0].split("\n"))
    frames = [
        frame for _, frame in sorted((pair for form in FORMS for pair in _frames(form, text)), key=lambda p: p[0])
    ]
    made = [frame for _, frame in _frames(re.compile(DEFINED_AT), text)]
    if made and "Original stack trace" not in text and "Caused by op" not in text:
        frames += made[:1]
    if not (frames := frames or [frame for _, frame in _frames(re.compile(WARNING, re.MULTILINE), text)]):
        return None
    found = frames[-1]
    same = [one for one in frames if one.line == found.line and one.path.endswith(found.path.lstrip("/")) and one.code]
    if found.code is None and same:
        return same[-1]
    found.code = found.code or _from_the_file(found.path, found.line)
    return found


def _frames(form: re.Pattern[str], text: str) -> Iterator[tuple[int, YourCode]]:
    for found in form.finditer(text):
        parts = found.groupdict()
        path = parts["path"] or parts["file"] or parts["old"]
        if path == "<string>" or not NOT_THE_USERS.search(path.replace("\\", "/")):
            code = (parts.get("code") or "").strip()[:MAX_CODE]
            yield found.start(), YourCode(path, int(found["line"]), code or None)


def _from_the_file(path: str, line: int) -> str | None:
    """A graph's frames quote no code. The file is there when the paste comes through a pipe."""
    if not (path.endswith(".py") and _is_of_this_project(path) and os.path.isfile(path)):
        return None
    if os.path.getsize(path) >= MAX_FILE_BYTES:
        return None
    linecache.checkcache(path)
    return linecache.getline(path, line).strip()[:MAX_CODE] or None


def _is_of_this_project(path: str) -> bool:
    """It lies under the current folder, links followed. A paste may be a stranger's, and may name any file.

    The home folder and those above it are no project: a server often starts there.
    """
    if path.startswith(("//", "\\\\")) or "\0" in path:  # Even to look at a share would call its host.
        return False
    project, file = Path.cwd().resolve(), Path(os.path.realpath(path))
    is_a_project = project != project.parent and not Path(os.path.realpath(Path.home())).is_relative_to(project)
    if not (is_a_project and file.is_relative_to(project) and file.suffix == ".py"):
        return False
    return not any(part.startswith(".") for part in file.relative_to(project).parts)
