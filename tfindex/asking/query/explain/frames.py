"""Reads the frames of a traceback, in every form that one takes, and tells whose code each is."""

import re
from typing import NamedTuple

# Each form of a frame, with the line of code that follows it, if one does.
PYTHON = (
    r'File "(?P<path>[^"\n]+)", line (?P<line>\d{1,9})(?:,? in (?P<function>\S+))?[^\n]*'
    r'(?:\n(?: {4,}|\t)(?!\s*File ")(?P<code>[^\n]*))?'
)
IN_USER_CODE = r"^ +(?P<path>\S[^\n]*?):(?P<line>\d{1,9}) (?P<function>[\w<>]+)(?:  \*+)?\n {8}(?P<code>\S[^\n]*)"
MARKED_LINE = (
    r"[^\n]*(?:(?:\n(?: +\d+(?: [^\n]*)?| +\(\.\.\.\)[^\n]*| *(?=\n)))*+\n-+> *(?P<line>\d{1,9}) (?P<code>[^\n]*))?"
)
IPYTHON_CELL = rf"^(?:Cell|Input) (?P<path>In ?\[\d+\]){MARKED_LINE}"
IPYTHON_FILE = (
    r"File (?P<path>[^\n\"]+?):(?P<named_line>\d{1,9})(?:, in (?:\w+\.(?:<locals>\.)?)*(?P<function>\w+|<module>))?"
    + MARKED_LINE
)
OLD_IPYTHON = rf"^(?!File )(?P<path>\S[^\n]*\.pyc?|<[^\n>]+>) in (?P<function>\w+(?=\()|<[^\n>]+>){MARKED_LINE}"
FORMS = [re.compile(form, re.MULTILINE) for form in (PYTHON, IN_USER_CODE, IPYTHON_CELL, IPYTHON_FILE, OLD_IPYTHON)]

INSTALLED = re.compile(r"(?:(?:site|dist)-packages|\.egg)/(?![^/]*\.egg/)(\w+)")
# People cut paths short, and so does TensorFlow. These folders tell a package wherever they stand.
CUT_SHORT = re.compile(
    r"(?:^|/)(tensorflow(?:_core)?)/(?:python|contrib|lite/python|_api)/|(?:^|/)((?:tf_)?keras)/(?:src/\w+|engine|keras)/"
    r"|(?:^|/)(torch)/(?:nn|autograd|optim|utils|cuda)/|(?:^|/)(jax)/_src/"
)
# People give these names to folders of their own too, and there a script runs at its top level.
CUT_SHORTER = re.compile(r"(?:^/?|\.\.\.?/)(tensorflow|(?:tf_)?keras)/")
OF_PYTHON = re.compile(
    r"(?i:/lib(64)?/python\d)|/Lib/|^<(frozen|decorator|__array)|__autograph_generated|/tmp\w{8}\.py$"
    r"|/(pydev|debugpy|ptvsd)|\.pyx$|(?i:/(python[\d.-]*|(ana|mini)conda\d?|envs/[^/]*)/lib/)"
    r"|(^/?|(?i:/lib/))(runpy|imp|threading|contextlib)\.py|(?i:/lib/)(importlib|asyncio|concurrent)/"
)
OWN_PACKAGES = ("tensorflow", "tensorflow_core", "keras", "tf_keras")
# These start the user's code, or pass its errors on. An error is never theirs.
RUNNERS = re.compile(r"IPython|ipykernel\w*|spyder\w*|absl|streamlit|debugpy|_?pytest|six|tornado|traitlets|zmq")
INNERMOST_FIRST = "(most recent call first)"  # As faulthandler lists them.
MAX_CODE, MAX_LINE = 300, 2000


class TracebackFrame(NamedTuple):
    written: str  # Its path, as the traceback has it.
    line: int | None = None
    function: str | None = None
    code: str | None = None

    @property
    def path(self) -> str:
        return self.written.replace("\\", "/")

    @property
    def package(self) -> str | None:
        """The installed package that it belongs to."""
        found = INSTALLED.search(self.path) or CUT_SHORT.search(self.path)
        if not found and self.function != "<module>":
            found = CUT_SHORTER.search(self.path)
        return next(filter(None, found.groups())) if found else None

    @property
    def is_tensorflows(self) -> bool:
        return self.package in OWN_PACKAGES

    @property
    def is_the_users(self) -> bool:
        if self.path == "<string>":  # That is `python -c`, or a function that a library has made from text.
            return self.function in (None, "<module>")
        return not (self.package or OF_PYTHON.search(self.path))

    @property
    def only_passes_on(self) -> bool:
        """It is Python's own, or that of a program which runs other code."""
        return bool(RUNNERS.fullmatch(self.package)) if self.package else not self.is_the_users


def frames_in(traceback: str) -> list[TracebackFrame]:
    """Innermost last."""
    text = "\n".join(line[:MAX_LINE] for line in traceback.split("\n"))
    matches = {found.start("path"): found for form in FORMS for found in form.finditer(text)}
    return [frame_of(matches[start]) for start in sorted(matches, reverse=INNERMOST_FIRST in text)]


def frame_of(found: re.Match[str]) -> TracebackFrame:
    parts = found.groupdict()
    line = parts["line"] or parts.get("named_line")
    return TracebackFrame(
        written=parts["path"],
        line=int(line) if line else None,
        function=parts.get("function"),
        code=(parts.get("code") or "").strip()[:MAX_CODE] or None,
    )
