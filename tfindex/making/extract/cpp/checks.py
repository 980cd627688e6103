"""Reads the calls that make an error, write to the log or read a setting, with the condition that leads to each."""

import re
from collections.abc import Iterator
from functools import cache, cached_property
from itertools import islice

from tfindex.making.extract.cpp.bodies import BodyReader
from tfindex.making.extract.cpp.checked_inputs import CheckedInputFinder
from tfindex.making.extract.cpp.facts import CppFacts
from tfindex.making.extract.cpp.messages import MessageTemplateReader
from tfindex.making.extract.cpp.steps import WatchedCall
from tfindex.making.extract.cpp.text import ByteSpan, Text, string_value
from tfindex.making.extract.enclosing_ifs import EnclosingIf
from tfindex.making.extract.facts import (
    MAX_TESTS,
    ErrorSite,
    Piece,
    Setting,
    decoded,
    has_text,
    one_line,
    opposite,
    template_of,
)

CODES = (
    *("Aborted", "AlreadyExists", "Cancelled", "DataLoss", "DeadlineExceeded", "FailedPrecondition"),
    *("Internal", "InvalidArgument", "NotFound", "OutOfRange", "PermissionDenied", "ResourceExhausted"),
    *("Unauthenticated", "Unavailable", "Unimplemented", "Unknown"),
)
# For each call that takes a message among other things: the positions of the error's kind and of the message.
MESSAGE_CALLS = {
    "Status": (0, 1),
    "TF_SetStatus": (1, 2),
    "PyErr_SetString": (0, 1),
    "PyErr_Format": (0, 1),
    "AppendToMessage": (None, 1),
    "TF_RETURN_WITH_CONTEXT_IF_ERROR": (None, 1),
    "CreateWithUpdatedMessage": (None, 1),
    "ThrowValueError": (None, 0),
    "ThrowTypeError": (None, 0),
}
# How Lite and its converter report. Each has the position of its first message argument; None if it is streamed.
LITE_REPORTS = {
    "TF_LITE_KERNEL_LOG": 1,
    "TF_LITE_MAYBE_KERNEL_LOG": 1,
    "TF_LITE_REPORT_ERROR": 1,
    "TF_LITE_ENSURE_MSG": 2,
    "ThrowException": 2,
    "ReportError": 0,
    "Report": 0,
    "emitError": 0,
    "emitOpError": 0,
}
REQUIREMENTS = ("OP_REQUIRES", "TF_REQUIRES")
TESTED_ARGUMENT = {"OP_REQUIRES_VALUE": -1, "TF_REQUIRES": 0}  # Else it is the second.
LITE_ERROR = "Lite"
COMPARISONS = {"EQ": "==", "NE": "!=", "LT": "<", "LE": "<=", "GT": ">", "GE": ">="}
MAKER = re.compile(rf"({'|'.join(CODES)})(?:Error|WithPayloads|StrCat)?")
ASSERTION = re.compile(r"TF_RET_CHECK|Q?CHECK(?:_(EQ|NE|LT|LE|GT|GE))?|TF_LITE_ENSURE(?:_(?:TYPES_)?(EQ))?")
LOGGER = re.compile(r"LOG(?:_(?:FIRST_N|EVERY_\w+|IF))?|TFLITE_LOG(?:_PROD)?(?:_ONCE)?")
LEVEL = re.compile(r"FATAL|ERROR|WARNING|INFO")
SETTING_READER = re.compile(r"getenv|Read\w+FromEnvVar|GetEnvVar\w*")
PASSED_SETTING = re.compile(rb'\(\s*"((?:TF|XLA)_[A-Z0-9_]+)"\s*[,)]')
RETURNED_MESSAGE = re.compile(rb"return (Error\w+);")
OP_CODE = (b"OpKernel", b"InferenceContext")
KIND = re.compile(r"(?:::k|error::|TF_|PyExc_)(\w+)\)?$")
PREDICTION = re.compile(r"(?:TF|ABSL)_PREDICT_(?:TRUE|FALSE)\((.*)\)")
NEGATED = re.compile(r"!((?:[\w:.\[\]]|->|\([^()]*\))+)")


@cache
def is_error_or_log_call(name: str) -> bool:
    is_listed = name.startswith(REQUIREMENTS) or name in MESSAGE_CALLS or name in LITE_REPORTS
    return is_listed or any(pattern.fullmatch(name) for pattern in (MAKER, ASSERTION, LOGGER, SETTING_READER))


class CppCheckReader:
    def __init__(self, text: Text, facts: CppFacts, bodies: BodyReader) -> None:
        self.text = text
        self.facts = facts
        self.bodies = bodies
        self._reads_a_given_name = False
        self._messages: dict[int, MessageTemplateReader] = {}
        self._requirement: tuple[WatchedCall, ByteSpan, str] | None = (
            None  # The OP_REQUIRES whose error is still to come.
        )

    def read(self, calls: list[WatchedCall]) -> None:
        symbols = self.facts.symbols
        for call in {call.name: call for call in sorted(calls, key=lambda call: call.name)}.values():
            if 0 <= call.owner < len(symbols) and symbols[call.owner].kind != "namespace":
                if self._requirement and call.name.start > self._requirement[1].end:
                    self._pass_on()
                self._read_call(call)
        self._pass_on()
        self._returned_messages()
        if self._reads_a_given_name:
            self._settings_passed_on()

    def _settings_passed_on(self) -> None:
        """The file reads a setting whose name it is given, so the names that it passes to anything are settings."""
        known = {setting.name for setting in self.facts.settings}
        for found in PASSED_SETTING.finditer(self.text.data):
            line = self.text.line(found.start())
            symbols = enumerate(self.facts.symbols)
            around = [(one.end_line - one.line, owner) for owner, one in symbols if one.line <= line <= one.end_line]
            if around and (name := decoded(found[1])) not in known:
                self.facts.settings.append(Setting(min(around)[1], name, line))

    def _pass_on(self) -> None:
        """An OP_REQUIRES_OK that only forwards an error made elsewhere."""
        if self._requirement:
            call, extent, condition = self._requirement
            self.facts.checks.append(self._check(call, extent, None, condition, []))
            self._requirement = None

    def _read_call(self, call: WatchedCall) -> None:
        text, name = self.text, self.text.raw(*call.name)
        opening = text.code.find(b"(", call.name.end)
        if opening < 0 or text.brackets.after_closing(opening) is None or (call.is_member and name not in LITE_REPORTS):
            return
        arguments = text.split(opening + 1)
        extent = ByteSpan(call.name.start, arguments[-1].end)
        messages = self._messages_of(call)
        if name.startswith(REQUIREMENTS):
            if len(arguments) > 1:
                tested = arguments[TESTED_ARGUMENT.get(name, 1)]
                self._requirement = call, extent, text.snippet(*tested)
        elif SETTING_READER.fullmatch(name):
            written = text.plain(*arguments[0])
            if variable := string_value(written) or next(iter(self.facts.constants.get(written, ())), ""):
                self.facts.settings.append(Setting(call.owner, variable, text.line(call.name.start)))
            else:
                self._reads_a_given_name = True
        elif LOGGER.fullmatch(name):
            self._log_line(call, name, extent, arguments, messages)
        else:
            error, condition, pieces = _error(text, name, arguments, messages)
            if pieces and self._requirement:
                (call, extent, condition), self._requirement = self._requirement, None
            if pieces:
                self.facts.checks.append(self._check(call, extent, error, condition, pieces))

    def _messages_of(self, call: WatchedCall) -> MessageTemplateReader:
        if call.owner not in self._messages:
            self._messages[call.owner] = MessageTemplateReader(
                self.text, self.facts.constants, self._function_start(call)
            )
        return self._messages[call.owner]

    def _function_start(self, call: WatchedCall) -> int:
        extent = self.bodies.extent_at(call.name.start)
        return extent.span.start if extent.symbol == call.owner else max(call.name.start - 2000, 0)

    @cached_property
    def _subjects(self) -> CheckedInputFinder | None:
        return CheckedInputFinder(self.text) if any(mark in self.text.code for mark in OP_CODE) else None

    def _log_line(
        self, call: WatchedCall, name: str, extent: ByteSpan, arguments: list[ByteSpan], messages: MessageTemplateReader
    ) -> None:
        level = LEVEL.search(self.text.raw(*arguments[0]))
        is_printed = name.startswith("TFLITE") and len(arguments) > 1
        pieces = messages.formatted(arguments[1:]) if is_printed else messages.streamed(extent.end + 1)
        if not level or not pieces:
            return
        extent = extent if is_printed else ByteSpan(extent.start, self.text.split(extent.end + 1)[-1].end)
        if level[0] == "FATAL":
            self.facts.checks.append(self._check(call, extent, "Fatal", None, pieces))
        elif has_text(pieces):
            self.facts.log_lines.append(self._check(call, extent, level[0].lower(), None, pieces))

    def _check(
        self, call: WatchedCall, extent: ByteSpan, error: str | None, condition: str | None, pieces: list[Piece]
    ) -> ErrorSite:
        guard = call.guard
        if condition is None and guard and (guard.test or guard.passed):
            earlier = [self._test(test) for test in guard.earlier_tests()]
            condition = " || ".join([*earlier, *([_negated(self._test(guard.test))] if guard.test else [])])
            guard = guard.outer
        subjects = self._subjects if condition else None
        return ErrorSite(
            about=subjects.of(condition or "", self._function_start(call), extent.start) if subjects else (),
            owner=call.owner,
            line=self.text.line(extent.start),
            end_line=self.text.line(extent.end),
            error=error,
            condition=condition and one_line(condition),
            template=template_of(pieces),
            when=one_line(" && ".join(reversed(list(islice(self._reasons(guard), MAX_TESTS))))) or None,
        )

    def _reasons(self, guard: EnclosingIf[ByteSpan] | None) -> Iterator[str]:
        """What holds where the guard's statements run, from the inside out."""
        while guard:
            if guard.test:
                yield f"({test})" if "||" in (test := self._test(guard.test)) else test
            yield from (_negated(self._test(test)) for test in reversed(guard.earlier_tests()))
            guard = guard.outer

    def _test(self, span: ByteSpan) -> str:
        test = self.text.snippet(*span)
        return hinted[1] if (hinted := PREDICTION.fullmatch(test)) else test

    def _returned_messages(self) -> None:
        """For code that reports an error by returning a constant text, as the conversion of Python values does."""
        constants = self.facts.constants
        for found in RETURNED_MESSAGE.finditer(self.text.code) if any(n.startswith("Error") for n in constants) else ():
            owner, line = self.bodies.extent_at(found.start()).symbol, self.text.line(found.start())
            if owner >= 0 and (message := constants.get(decoded(found[1]))):
                self.facts.checks.append(ErrorSite(owner, line, line, "ValueError", None, message[:1]))


def _negated(test: str) -> str:
    return negated[1] if (negated := NEGATED.fullmatch(test)) else opposite(test) or f"!({test})"


def _error(
    text: Text, name: str, arguments: list[ByteSpan], messages: MessageTemplateReader
) -> tuple[str | None, str | None, list[Piece]]:
    """Its kind, the condition that it states itself, and its message."""
    if assertion := ASSERTION.fullmatch(name):
        return _assertion(text, assertion, arguments, messages)
    if maker := MAKER.fullmatch(name):
        return maker[1], None, messages.formatted(arguments)
    if name in LITE_REPORTS:
        given = arguments[LITE_REPORTS[name] :]
        if len(given) > 1 and b'"' not in text.code[given[0].start : given[0].end]:  # A context or a location.
            given = given[1:]
        pieces = written if has_text(written := messages.formatted(given)) else []
        pieces += messages.streamed(arguments[-1].end + 1) if name.startswith("emit") else []
        condition = text.snippet(*arguments[1]) if name == "TF_LITE_ENSURE_MSG" and given else None
        return LITE_ERROR, condition, pieces if has_text(pieces) else []
    kind_at, message_at = MESSAGE_CALLS[name]
    kind = KIND.search(text.snippet(*arguments[kind_at])) if kind_at is not None and arguments[message_at:] else None
    error = kind and (kind[1].title().replace("_", "") if kind[1].isupper() else kind[1])
    pieces = messages.formatted(arguments[message_at:])
    return error, None, pieces if has_text(pieces) else []


def _assertion(
    text: Text, assertion: re.Match[str], arguments: list[ByteSpan], messages: MessageTemplateReader
) -> tuple[str, str | None, list[Piece]]:
    written = [text.snippet(*argument) for argument in arguments]
    if assertion[0].startswith("TF_LITE"):
        if assertion[2]:
            return LITE_ERROR, " == ".join(written[1:]), [" != ".join(written[1:])]
        return LITE_ERROR, ", ".join(written[1:]), [f"{', '.join(written[1:])} was not true."]
    streamed = messages.streamed(arguments[-1].end + 1)
    condition = (f" {COMPARISONS[assertion[1]]} " if assertion[1] else ", ").join(written)
    if assertion[0] == "TF_RET_CHECK":
        return "Internal", condition, [condition + " ", *streamed]
    return "Fatal", condition, [f"Check failed: {condition} ", *streamed]
