"""Finds the error in a paste, and reads the clues around it.

Terminals and notebooks wrap lines anywhere, so all matching is done with the white space taken out.
"""

import re
from collections import deque
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from tfindex.asking.query.explain.frames import TracebackFrame, frame_of, frames_in
from tfindex.common.line_ends import unix_lines

ESCAPES = re.compile(
    r"(?:\x1b|\u241b|\\x1b|\\u001b|\\033)\[[0-9;?]*[A-Za-z]|\x1b\][^\x07\x1b]{0,200}(?:\x07|\x1b\\)|[\x08\ufeff]+"
)
RETYPED = re.compile(
    r"\A\s*(Value|Type|Attribute|Import|Runtime|Key|Index|InvalidArgument) ?[eE]rror ?:"
)  # In a title.
# Python's own messages, where a title has lost or changed their quotes, or Python 2 wrote none.
QUOTES = "['\"`]{0,2}"
LACKS = rf"has no attribute {QUOTES}(\w+){QUOTES}"
UNQUOTED = (
    (
        re.compile(rf"(?:[Mm]odule )?(?<![\w.]){QUOTES}((?:tensorflow|keras)[\w.]{{0,200}}){QUOTES} {LACKS}"),
        r"module '\1' has no attribute '\2'",
    ),
    (re.compile(rf"(?<![\w.]){QUOTES}([\w.]{{1,200}}){QUOTES} object {LACKS}"), r"'\1' object has no attribute '\2'"),
    (re.compile(r"\b[Cc]annot import name (\w+) from ([\w.]*\w)"), r"cannot import name '\1' from '\2'"),
    # Python 2 begins with the part that is missing.
    (re.compile(r"ImportError: No module named (tensorflow|keras)\.[\w.]+"), r"ImportError: No module named '\1'"),
    (re.compile(r"\b[Nn]o module named ((?:tensorflow|keras)(?:[\w.]*\w)?)"), r"No module named '\1'"),
)
# A web page or a word processor puts these in the place of what Python wrote.
TYPESET = re.compile("[\u2018\u2019\u201c\u201d\u2026]")
AS_TYPED = {"\u2018": "'", "\u2019": "'", "\u201c": '"', "\u201d": '"', "\u2026": "..."}
IN_VS_CODE = re.compile(r"Exception has occurred: (\w+)[^\n]*\n")
BOLD = re.compile(r"(?m)^\*\*(?=\w)|(?<=[\w.)])\*\*$")  # From a page in Markdown.
COLAB_LINK = re.compile(r"\[([^\]\n]{1,300})\]\(https://localhost:8080/#\)")  # Around each path of a traceback.
# Keras wraps the error of a layer that it loads in one for each model around it.
WRAPPED_BY_LOADING = re.compile(r"(?s).*(?:deserialized properly|when deserializing).*Exception encountered: ")
EXCEPTION = re.compile(r"(?:Error|Exception|StopIteration)(?: \(see above for traceback\))?:")
EXCEPTION_HEAD = re.compile(r"(?:^|.*[\s:|\]\"`])(?<![,.] )(?<!with )([A-Za-z_][\w.]*)$")
LOGGED = re.compile(r"OP_REQUIRES failed at|Check failed:|(?:status|Status): [A-Z_]{6,}:")
# How absl, Python's logging, Python's warnings, Lite and Android each begin a line of the log.
LOG_HEAD = re.compile(
    r"(?<![\w/])(?P<level>[IWEF])(?:\d{4} [\d:. ]{8,60})? (?:[\w./\\:-]{0,200}[/\\])?(?P<file>[\w.-]{1,80}):\d{1,9}\]"
    r"|(?<!\w)(?P<level2>[IWE])(?:NFO|ARNING|RROR):(?:tensorflow:|absl:|root:| (?=[A-Za-z]))"
    r"|(?<!\S)(?P<path>\S{1,300}\.py):\d{1,9}: \w{0,30}(?P<level3>W)arning:|\b[A-Z][a-z]{1,20}(?P<level4>W)arning:"
    r"|(?<!\w)(?P<level5>[IWE])[/ ]tflite *(?:\( *\d+\))?:"
)
# Lite's checks put their own file and line first.
OWN_PLACE = re.compile(r"tensorflow/lite/(?:\w+/){0,6}(\w+\.(?:cc|h)):(\d{1,9})\s")
# Of GCC, Clang, nvcc or Visual C++, with the line that GCC quotes.
COMPILER_ERROR = re.compile(
    r"(?m)^(?P<path>[^\n(]{1,300}?\.(?:cc|cpp|cu|h))[:(](?P<line>\d{1,9})[:,\d)]*: (?:fatal )?error(?: C\d+)?: "
    r"(?P<message>.+)(?:\n +\d+ \| (?P<code>.*))?"
)
# How a shell, an editor or a notebook tells that the process has died.
CRASH = re.compile(
    r"(?m)^.{0,120}?(?:[Ss]egmentation fault|[Ii]llegal (?:hardware )?instruction|\(core dumped\)|\bKilled$"
    r"|exit code (?![012]\b)-?\d|[Kk]ernel (?:appears to have )?(?:died|crashed)).{0,200}"
)
WENT_ON = re.compile(r"\nEpoch \d")
LOG_END = re.compile(r"\n(?:[ \t]*\n|\d{4}-\d\d|Epoch \d|  +[a-z])")
# An error of a program that only started the one that failed.
LAUNCHER = re.compile(r"CalledProcess|ChildFailed|Execut|Algorithm|Task|Worker|Pool|Trial|Process\w*Exception")
# Whatever the class is called, it stands right after the frames.
AFTER_FRAMES = re.compile(
    r"Traceback \(most recent call last\):\n(?:[ \t].*\n)++(?P<name>(?:\w+\.)*[A-Z]\w*(?=:|\n|$)|\w+\.[\w.]+(?=: )):?"
)
IGNORED = re.compile(r"Exception ignored .*\n(?:Traceback .*\n)?(?:[ \t].*\n)*+.*")
CHAINED = re.compile(r"During handling of the above|was the direct cause of")
REGION_END = re.compile(
    r"\n[ \t]*(?:During handling of|The above exception|Traceback \(most|Epoch \d|Process finished|-{20})"
    r"|\n *(?:\d{4}-\d\d-\d\d [\d:.]+: [IWEF] |[IWEF]\d{4} \d|(?:WARNING|INFO|ERROR):|\S+\.py:\d+: \w*Warning)"
)
FRAME_LINE = re.compile(r'^[ \t]*File "[^\n]*', re.MULTILINE)
# What TensorFlow and Keras put around the message that a check wrote.
DECORATION = re.compile(
    r"\{\{function_node[^{}]*\}\}|\[Op:[\w<>]+\](?:name:.*)?|\[\[.{0,400}?\]\](?=\[|$|\(|\dsucc|Hint|Err|Add)"
    r"|^Graphexecutionerror:|Detectedatnode.{0,400}?definedat\(mostrecentcalllast\):|<stacktracesunavailable>"
    r"|Node:'[^']*'|\drooterror\(s\)found\.\(0\)|^inusercode:|Exceptionencounteredwhencalling.{0,120}?\)\."
    r"|(?:Calla|A)rgumentsreceived(?:by.*|:.*)|for'(?:\{\{node.*|[^']*'\(op:'\w+'\))withinputshapes:.*"
    r"|^.{0,200}?OP_REQUIRESfailedat[\w./-]+:\d+:|(?<=[\]:).])[A-Z]{3,}_[A-Z_]{4,}:|^[A-Z]{3,}_[A-Z_]{4,}:"
    r"|^.{0,80}?(?:Abort|status:)(?:Invalidargument|Unknown|Notfound|Failedprecondition|Internal|[A-Z_]{6,}):"
    r"|^(?:\(\d\))?Invalidargument:|Originalstacktrace.*|Errorsmayhaveoriginated.*|Causedbyop.*"
    r"|\(1\)(?:[A-Z][a-z]{5,20}|[A-Z_]{6,}):.*|\dsuccessfuloperations\..*"
    r"|Errorinuser-definedfunctionpassedto[\w:]{0,80}?transformationwithiterator:\w+(?:\[\d+\]|::\w+){0,99}:"
    r"|(?<=\]\])tf2xlaconversionfailedwhileconverting.*"
)
NODE_NAME = (
    r"(?:\{\{node|\[\[node|Detectedatnode'?)(?:[^{}\]()']{0,300}?/)?"
    r"([A-Za-z][A-Za-z\d]*?)(?:_\d+)?(?:\}\}|\(?definedat|')"
)
# Where a message names its op, the most telling first.
OP_CLUES = (
    r"\{\{node[^{}]*\}\}=(\w+)\[",
    r"\(op(?:type)?:'?(\w+)'?\)",
    r"\[\[Node:[^=\]]*=(\w+)\[",
    NODE_NAME,
    r"\[Op:(\w+)\]",
    r"__wrapped__(_?[A-Za-z\d]+)_",
    r"Op<name=(\w+);",
    r"'(\w+)'Op|Op'(\w+)'|forop(\w+?):|cannotcompute(\w+?)asinput",
)
ABOUT_A_NAME = re.compile(r"hasnoattribute|^Nomodulenamed|^cannotimportname|\)gotanunexpectedkeyword")
PASSED_ON = re.compile(r"(?:Abort|status:)(?:Invalidargument|Unknown|Notfound|Failedprecondition|Internal|[A-Z_]{6,}):")
BY_XLA = re.compile(r"XLA|tf2xla|_XlaMustCompile")
BY_A_KERNEL = re.compile(r"\[\[(?:\{\{)?[nN]ode|\[Op:|Detectedatnode")
DEVICE = re.compile(r"device:([CG]PU):\d")
STATUS_ERROR = re.compile(
    r"(InvalidArgument|FailedPrecondition|ResourceExhausted|Unimplemented|OutOfRange|DataLoss|Internal|NotFound)Error"
)
MAX_ERRORS, MAX_MARKS, MAX_LINE_HEAD, QUOTING_DISTANCE = 4, 200, 300, 400
MAX_LOG_LINES, NEAR = 12, 2_000
MAX_REGION, MAX_BEFORE, MAX_MESSAGE = 30_000, 12_000, 2_000


class Message(NamedTuple):
    text: str
    squashed: str  # With no white space and no decoration.
    offsets: list[int]  # For each character of `squashed`, its place in `text`.

    def slice(self, start: int, end: int) -> str:
        """The text behind a stretch of `squashed`, with single spaces."""
        places = self.offsets[start:end]
        pairs = zip(places, [*places[:1], *places], strict=False)
        return "".join(f" {self.text[place]}" if place > before + 1 else self.text[place] for place, before in pairs)


class Error(NamedTuple):
    message: Message
    exception: str | None  # With no module.
    whole: str  # The error with its decoration, squashed.
    text: str  # The same, as it was written.
    around: str  # The same, with what stands near it in the paste.
    frames: list[TracebackFrame]  # Those that lead to it, innermost last.
    op_names: list[str]  # Not yet checked against the index.
    logged: tuple[str, int] | None
    traceback: str = ""  # With the lines of code that it quotes.
    is_log_line: bool = False
    is_the_compilers: bool = False
    file: str | None = None  # That a log line or the message names.
    level: str | None = None  # Of a log line: I, W, E or F.
    onednn_setting: str | None = None  # Of the process that failed, where `trace` saw it.

    @property
    def context(self) -> str:
        """The whole of it with its traceback, squashed."""
        return "".join(self.traceback.split()) or self.whole

    @property
    def is_about_a_name(self) -> bool:
        """Python or the compiler words those itself, so no check of TensorFlow's has made it."""
        return self.is_the_compilers or bool(ABOUT_A_NAME.search(self.message.squashed[:200]))

    @property
    def is_compiled(self) -> bool:
        return bool(BY_XLA.search(self.whole))

    @property
    def is_from_a_py_function(self) -> bool:
        """An op ran Python code, and passes on what that raised."""
        return "PyFunc" in self.whole

    @property
    def is_from_a_kernel(self) -> bool:
        return bool(BY_A_KERNEL.search(self.whole)) and not self.is_from_a_py_function

    @property
    def has_only_a_node_name(self) -> bool:
        """The Python function chose that name, and it need not be the op's."""
        return next((clue for clue in OP_CLUES if re.search(clue, self.whole)), None) == NODE_NAME

    @property
    def is_marked_as_cpp(self) -> bool:
        """A shape function, a logged check or an eager op made it."""
        return bool(self.at_graph_building or self.logged or "[Op:" in self.whole) and not self.is_from_a_py_function

    @property
    def is_from_cpp(self) -> bool:
        is_a_status = bool(STATUS_ERROR.fullmatch(self.exception or ""))
        is_a_status = is_a_status and not self.is_from_a_py_function
        return self.is_marked_as_cpp or is_a_status or (self.file or "").endswith(".cc")

    @property
    def device(self) -> str | None:
        """On which it ran, if it names one alone."""
        named = set(DEVICE.findall(self.whole))
        return named.pop() if len(named) == 1 else None

    @property
    def at_graph_building(self) -> bool:
        return "withinputshapes" in self.whole


def errors_in(paste: str) -> Iterator[Error]:
    """The error that ended the run, then those that caused it."""
    text = RETYPED.sub(r"\1Error:", unix_lines(ESCAPES.sub("", paste)))
    text = TYPESET.sub(lambda found: AS_TYPED[found[0]], text)
    text = IN_VS_CODE.sub(r"\1: ", BOLD.sub("", COLAB_LINK.sub(r"\1", text)))
    text = text.replace('\\"', '"')  # As it is copied from a notebook's JSON.
    for unquoted, quoted in UNQUOTED if len(text) < MAX_REGION else ():
        text = unquoted.sub(quoted, text)
    if "Exception ignored " in text and next(_exception_heads(rest := IGNORED.sub("", text)), None):
        text = rest  # What fails while Python shuts down is not what ended the run.
    yield from _compilers_errors(text)
    heads = list(_exception_heads(text))
    raised = [head for head in heads if not LOG_HEAD.search(text, _line_start(text, head[0]), head[0])]
    if raised and "Traceback (most" in text[: raised[0][0]]:
        heads = raised  # A log may quote an exception too.
    heads = heads[:MAX_ERRORS]
    if not heads:
        lines = [_line_start(text, found.start()) for found in deque(LOGGED.finditer(text), MAX_MARKS)]
        lines.sort(key=lambda start: "OUT_OF_RANGE" not in text[start : start + 300])  # Every epoch logs that.
        failures = [_failure(text, start) for start in lines[: -MAX_ERRORS - 1 : -1]]
        log = _log_lines(text[-MAX_REGION * 10 :])
        start = max(len(text) - MAX_REGION, 0)
        fatal = [line for line in log if line.level == "F"]
        crashes = [_crash(text, found) for found in islice(CRASH.finditer(text, start), 1)]
        yield from [*failures, *fatal, *crashes, *log[len(fatal) :]] or [_failure(text, start)]
        return
    crash = CRASH.search(text, max(heads[0][1], len(text) - MAX_REGION))
    if crash and WENT_ON.search(text, heads[0][1], crash.start()):  # That exception was caught.
        yield _crash(text, crash)
        return
    end, was_launched = len(text), False
    for start, colon, exception in heads:
        is_quoting = end - start <= QUOTING_DISTANCE  # `ValueError: in user code: ... TypeError: ...`
        if end < len(text) and not (is_quoting or was_launched or CHAINED.search(text, start, end)):
            return
        yield _error(text, start, colon, exception, len(text) if is_quoting else end)
        end, was_launched = start, was_launched or LAUNCHER.search(exception) is not None


def _failure(text: str, start: int) -> Error:
    error = _error(text, start, start, None, len(text))
    return error._replace(level="F") if "Checkfailed" in error.whole else error


def _crash(text: str, found: re.Match[str]) -> Error:
    """faulthandler lists the frames after that line."""
    error = _error(text, found.start(), found.start(), None, found.end())
    after = text[found.start() : found.start() + MAX_REGION]
    return error._replace(level="F", traceback=after, around=text[-MAX_REGION:])


def _compilers_errors(text: str) -> Iterator[Error]:
    """The first comes first, since the others often follow from it."""
    first = min((text.find(mark) for mark in (": error", ": fatal error") if mark in text), default=len(text))
    start = _line_start(text, first)
    for found in islice(COMPILER_ERROR.finditer(text, start, start + MAX_REGION), MAX_ERRORS):
        error = _error(text, found.start(), found.start("message"), None, found.end("message"))
        yield error._replace(frames=[frame_of(found)], is_the_compilers=True)


def _log_lines(text: str) -> list[Error]:
    """Each distinct one: the gravest first, and of those the last."""
    heads = list(LOG_HEAD.finditer(text))[-MAX_MARKS:]
    lines: dict[str, tuple[int, Error]] = {}
    for head, following in zip(heads[::-1], [None, *heads[:0:-1]], strict=False):
        limit = _line_start(text, following.start()) if following else len(text)
        limit = min(limit, end.start()) if (end := LOG_END.search(text, head.end())) else limit
        if limit > head.end():
            error = _error(text, head.start(), head.end(), None, min(limit, head.end() + MAX_MESSAGE))
            level = next(head[group] for group in ("level", "level2", "level3", "level4", "level5") if head[group])
            # A warning names the caller, which may be the user's code. In another library, it is that one's.
            path = (head["path"] or "").replace("\\", "/")
            is_passed_on = PASSED_ON.search(error.whole[:300]) and "OUT_OF_RANGE" not in error.whole
            frames = [TracebackFrame(path)] if "-packages/" in path else []
            logged = error._replace(
                is_log_line=True,
                level=level,
                file=error.file or (None if is_passed_on else head["file"]),
                frames=frames,
            )
            lines.setdefault(re.sub(r"\d", "", error.message.squashed), ("FEWI".index(level), logged))
    return [error for _, error in sorted(lines.values(), key=lambda pair: pair[0])][:MAX_LOG_LINES]


def _line_start(text: str, position: int) -> int:
    floor = max(position - MAX_LINE_HEAD, 0)
    return max(text.rfind("\n", floor, position) + 1, floor)


def _exception_heads(text: str) -> Iterator[tuple[int, int, str]]:
    """From the end of the paste: where each exception's class starts and ends, and its name."""
    after_frames = deque(AFTER_FRAMES.finditer(text), MAX_MARKS)
    heads = {found.end(): (found.start("name"), found["name"].rpartition(".")[2]) for found in after_frames}
    heads |= {end: (start, name) for start, end, name in _heads_by_name(text)}
    for end, (start, name) in sorted(heads.items(), reverse=True):
        yield start, end, name


def _heads_by_name(text: str) -> Iterator[tuple[int, int, str]]:
    for found in reversed(deque(EXCEPTION.finditer(text), MAX_MARKS)):
        line_start = _line_start(text, found.start())
        before = text[line_start : found.start()]
        head = EXCEPTION_HEAD.match(before)
        if found[0] == "Exception:" and not before.strip():
            yield found.start(), found.end(), "Exception"
        elif head and not re.search(r"\b(except|raise|class)\b", before):
            name = (head[1] + found[0]).rpartition(".")[2].split()[0].rstrip(":")
            yield line_start + head.start(1), found.end(), name


def _error(text: str, start: int, message_start: int, exception: str | None, limit: int) -> Error:
    region = text[message_start : min(message_start + MAX_REGION, limit)]
    region = region[: end.start()] if (end := REGION_END.search(region, 1)) and exception else region
    before = text[max(start - MAX_BEFORE, 0) : start]
    traceback = before.rpartition("Traceback (most")[2] if exception else ""
    written = text[start : message_start + len(region)]
    whole = "".join(written.split())
    wrapping = WRAPPED_BY_LOADING.match(region) if "Exception encountered: " in region else None
    message = message_of(FRAME_LINE.sub("", region[wrapping.end() :] if wrapping else region))
    op_names = [next(filter(None, found.groups())) for clue in OP_CLUES for found in re.finditer(clue, whole)]
    place = OWN_PLACE.search(region[:MAX_MESSAGE])
    return Error(
        message=message,
        exception=exception,
        whole=whole,
        text=written,
        around=text[max(start - NEAR, 0) : start + len(written) + NEAR],
        frames=frames_in(traceback),
        op_names=op_names[:20],
        logged=(place[1], int(place[2])) if place else _logged(before, whole, message),
        file=place and place[1],
        traceback=traceback + text[start:message_start] + region,
    )


def _logged(before: str, whole: str, message: Message) -> tuple[str, int] | None:
    """An earlier `OP_REQUIRES failed` counts only if it logged this same message."""
    earlier = "".join(before.split())
    text = earlier + whole
    for found in reversed(list(re.finditer(r"OP_REQUIRESfailedat(?:[\w.-]*/)*([\w.-]+):(\d{1,9})", text))):
        own_line_end = len(earlier) if found.end() < len(earlier) else len(text)
        if message.squashed[:30] in text[found.end() : min(found.end() + 300, own_line_end)]:
            return found[1], int(found[2])
    return None


def message_of(text: str) -> Message:
    offsets = [place for place, character in enumerate(text) if not character.isspace()]
    squashed = "".join(text[place] for place in offsets)
    for _ in range(2):  # Taking one decoration off can bring another to the start.
        for found in reversed(list(DECORATION.finditer(squashed))):
            squashed = squashed[: found.start()] + squashed[found.end() :]
            del offsets[found.start() : found.end()]
    return Message(text, squashed[:MAX_MESSAGE], offsets[:MAX_MESSAGE])
