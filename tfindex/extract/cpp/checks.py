"""Finds the places in a C++ file that make an error, with the condition that leads to each."""

import re
from collections.abc import Callable, Iterator
from functools import cache

from tfindex.extract.cpp.messages import Messages
from tfindex.extract.cpp.text import Span, Text, after_closing
from tfindex.extract.facts import Check, Piece, decoded, opposite, template_of

CODES = (
    *("Aborted", "AlreadyExists", "Cancelled", "DataLoss", "DeadlineExceeded", "FailedPrecondition"),
    *("Internal", "InvalidArgument", "NotFound", "OutOfRange", "PermissionDenied", "ResourceExhausted"),
    *("Unauthenticated", "Unavailable", "Unimplemented", "Unknown"),
)
# For each call that takes a message among other things: the positions of the error's kind and of the message.
MESSAGE_CALLS = {
    b"Status": (0, 1),
    b"TF_SetStatus": (1, 2),
    b"PyErr_SetString": (0, 1),
    b"PyErr_Format": (0, 1),
    b"AppendToMessage": (None, 1),
    b"TF_RETURN_WITH_CONTEXT_IF_ERROR": (None, 1),
    b"CreateWithUpdatedMessage": (None, 1),
    b"ThrowValueError": (None, 0),
    b"ThrowTypeError": (None, 0),
}
COMPARISONS = {b"EQ": "==", b"NE": "!=", b"LT": "<", b"LE": "<=", b"GT": ">", b"GE": ">="}
MAKER = re.compile(rb"(%s)(?:Error|WithPayloads|StrCat)?" % "|".join(CODES).encode())
ASSERTION = re.compile(rb"TF_RET_CHECK|Q?CHECK(?:_(EQ|NE|LT|LE|GT|GE))?|LOG")
RETURNED_MESSAGE = re.compile(rb"return (Error\w+);")
IF_BEFORE = re.compile(rb"\bif\s*(?:constexpr\s*)?$")
KIND = re.compile(r"(?:::k|error::|TF_|PyExc_)(\w+)\)?$")
PREDICTION = re.compile(r"(?:TF|ABSL)_PREDICT_(?:TRUE|FALSE)\((.*)\)")
NEGATED = re.compile(r"!((?:[\w:.\[\]]|->|\([^()]*\))+)")


@cache
def is_check(name: bytes) -> bool:
    return bool(
        name.startswith(b"OP_REQUIRES") or name in MESSAGE_CALLS or MAKER.fullmatch(name) or ASSERTION.fullmatch(name)
    )


def read_checks(
    text: Text, sites: list[Span], constants: dict[str, tuple[str, ...]], owner_at: Callable[[int], tuple[int, int]]
) -> Iterator[Check]:
    """`sites` are the names for which `is_check` holds; `owner_at` gives a function's place and start."""
    requirement: tuple[Span, str] | None = None  # The OP_REQUIRES whose error is still to come.
    for site in sites:
        owner, function_start = owner_at(site.start)
        if owner < 0:
            continue
        name = text.code[site.start : site.end]
        arguments = text.split(text.code.index(b"(", site.end) + 1)
        extent = Span(site.start, arguments[-1].end)
        if requirement and site.start > requirement[0].end:
            yield _passed_on(text, owner_at(requirement[0].start)[0], *requirement)
            requirement = None
        if name.startswith(b"OP_REQUIRES"):
            if len(arguments) > 1:
                tested = arguments[-1] if name == b"OP_REQUIRES_VALUE" else arguments[1]
                requirement = extent, text.snippet(*tested)
            continue
        messages = Messages(text, constants, function_start)
        error: str | None
        condition: str | None
        if assertion := ASSERTION.fullmatch(name):
            if name == b"LOG" and "FATAL" not in text.raw(*arguments[0]):
                continue
            error, condition, pieces = _assertion(text, assertion, arguments, messages)
        else:
            error, pieces = _error(text, name, arguments, messages)
            condition = None
        if not pieces:
            continue
        if requirement:
            (extent, condition), requirement = requirement, None
        lines = text.line(extent.start), text.line(extent.end)
        yield Check(owner, *lines, error, condition or _enclosing_test(text, site.start), template_of(pieces))
    if requirement:
        yield _passed_on(text, owner_at(requirement[0].start)[0], *requirement)


def returned_messages(
    text: Text, constants: dict[str, tuple[str, ...]], functions: list[tuple[Span, int]]
) -> Iterator[Check]:
    """For code that reports an error by returning a constant text, as the conversion of Python values does."""
    for span, owner in functions if any(name.startswith("Error") for name in constants) else ():
        for found in RETURNED_MESSAGE.finditer(text.code, *span):
            if message := constants.get(decoded(found[1])):
                line = text.line(found.start())
                yield Check(owner, line, line, "ValueError", _enclosing_test(text, found.start()), message[:1])


def _passed_on(text: Text, owner: int, extent: Span, condition: str) -> Check:
    """An OP_REQUIRES_OK that only forwards an error made elsewhere."""
    return Check(owner, text.line(extent.start), text.line(extent.end), None, condition, ("",))


def _error(text: Text, name: bytes, arguments: list[Span], messages: Messages) -> tuple[str | None, list[Piece]]:
    if maker := MAKER.fullmatch(name):
        return decoded(maker[1]), messages.formatted(arguments)
    kind_at, message_at = MESSAGE_CALLS[name]
    kind = KIND.search(text.snippet(*arguments[kind_at])) if kind_at is not None and arguments[message_at:] else None
    error = kind and (kind[1].title().replace("_", "") if kind[1].isupper() else kind[1])
    pieces = messages.formatted(arguments[message_at:])
    return error, pieces if any(isinstance(piece, str) and piece for piece in pieces) else []


def _assertion(
    text: Text, assertion: re.Match[bytes], arguments: list[Span], messages: Messages
) -> tuple[str, str | None, list[Piece]]:
    streamed = messages.streamed(arguments[-1].end + 1)
    if assertion[0] == b"LOG":
        return "Fatal", None, streamed
    sign = f" {COMPARISONS[assertion[1]]} " if assertion[1] else ", "
    condition = sign.join(text.snippet(*argument) for argument in arguments)
    if assertion[0] == b"TF_RET_CHECK":
        return "Internal", condition, [condition + " ", *streamed]
    return "Fatal", condition, [f"Check failed: {condition} ", *streamed]


def _enclosing_test(text: Text, offset: int) -> str | None:
    """The opposite of the test of the `if` that the statement at `offset` stands directly under."""
    code = text.code
    floor = max(offset - 2000, 0)
    statement = max(code.rfind(mark, floor, offset) for mark in (b";", b"{", b"}")) + 1
    if bare_if := re.compile(rb"[\s\\]*(?:else\s+)?if\s*(?=\()").match(code, statement, offset):
        opening, closing = bare_if.end(), (after_closing(code, bare_if.end()) or offset) - 1
    else:
        block = text.opening(offset, b"{}")
        closing = code.rfind(b")", max(block - 80, 0), max(block, 0))
        if closing < 0 or code[closing + 1 : block].strip(b" \n\\"):
            return None
        opening = text.opening(closing, b"()")
        if opening < 0 or not IF_BEFORE.search(code, max(opening - 20, 0), opening):
            return None
    test = text.snippet(opening + 1, closing)
    test = hinted[1] if (hinted := PREDICTION.fullmatch(test)) else test
    return negated[1] if (negated := NEGATED.fullmatch(test)) else opposite(test) or f"!({test})"
