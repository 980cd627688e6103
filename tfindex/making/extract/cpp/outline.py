"""Reduces a C++ file to the declarations that tree-sitter can read, and lists its directives.

Macros make tree-sitter misread a quarter of TensorFlow's files. So directives, annotations, macro
calls and function bodies are overwritten with spaces, which leaves every offset as it was.
Each of those stretches is parsed later on its own, so that what one of them breaks stays inside it.
"""

import re
from typing import NamedTuple

from tfindex.making.extract.cpp.facts import Directive
from tfindex.making.extract.cpp.text import Brackets, ByteSpan, Text
from tfindex.making.extract.facts import Records, decoded

DIRECTIVE = re.compile(rb"#[ \t]*(\w*)((?:[^\n\\]++|\\[ \t]*\n|\\)*+)")
DEFINITION = re.compile(rb"\s*(\w+)(?:\(([^)]*)\))?")
INCLUDED = re.compile(r'["<]([^">]+)')
BRACE, EITHER_BRACE = re.compile(rb"\{"), bytes.maketrans(b"}", b"{")  # One character is found faster than two.
OPENING = ord("{")
CONTAINER_HEAD = re.compile(rb"\b(?:namespace|class|struct|union|enum|extern\s*\"0*\")(?!\w)")
FUNCTION_HEAD_END = re.compile(rb"(?:[)=]|\b(?:const|override|noexcept)|\)[\w\s]*(?:final|->[^(){};]*))\s*$")
ANNOTATION = re.compile(
    rb"""[A-Z_](?<!\w.)(?=[A-Z_])(?:
        [A-Z]*_(?:[A-Z_]*(?:ATTRIBUTE|GUARDED_BY|LOCKS_|LOCK_FUNCTION|LOCK_RETURNED|LOCKABLE|ACQUIRED_
                         |THREAD_SAFETY|MUST_USE_RESULT|DEPRECATE|INLINE|DEVICE_FUNC|CONST_INIT|EXPORT\b
                         |PACKED\b|ALIGN_|CAPI_WEAK)[A-Z_]*)
      | UARDED_BY | XCLUSIVE_LOCKS_REQUIRED | HARED_LOCKS_REQUIRED | OCKS_EXCLUDED
      | _(?:global|device|host|forceinline|restrict|shared|launch_bounds|attribute)__
    )\b""",
    re.VERBOSE,
)
# Each pattern here starts with a literal or one class of characters, which `re` scans for much faster.
UNREADABLE = (ANNOTATION, re.compile(rb"absl_(?:nullable|nonnull)\b"), re.compile(rb"=\s*\{\s*\}(?=\s*[,)])"))
DESTRUCTOR_ARGUMENTS = re.compile(rb"~\w+(<[\w\s,]+>)\(\)")
INSTANTIATIONS = (re.compile(rb"extern\s+template\b[^;{]*;"), re.compile(rb"template\s++(?!<)[^;{]*;"))
STATEMENT_START = re.compile(
    rb"[;{}):](?:(?<!:)|(?<=public:)|(?<=private:)|(?<=protected:))\s*+(?=(?:::)?([A-Z_]\w++)\s*+[(;])"
)
MACRO_NAME = re.compile(rb"_*[A-Z][A-Z0-9]*_[A-Z0-9]+(?:_\w*)?|[A-Z][A-Z0-9]{3,}")
CHAINED = re.compile(rb"\s*+(?:\.\s*\w+(?:<[^;(){}]*>)?|\w+)\s*(?=\()")
BEGINS_BODY = re.compile(rb"\s*+(?:\{|:(?!:))")
NESTED_REGISTRATION = re.compile(rb"REGISTER_(?<!\w.{9})\w+\s*(?=\()")
LOOK_BACK = 200  # Bytes, over a blanked `#if` to the code before it.


class Outline(NamedTuple):
    code: bytes
    directives: list[Directive]
    macros: list[tuple[Directive, ByteSpan]]
    macro_calls: list[ByteSpan]
    statements: bytes  # The file with only its directives, annotations and broken branches blanked.
    bodies: list[ByteSpan]
    spans_parsed_separately: list[ByteSpan]  # The annotations, broken branches and explicit instantiations.


def outline_of(text: Text) -> Outline:
    code = bytearray(text.code)
    found = _directives(text, code)
    macros = [(directive, span) for directive, span in found if directive.kind == "define"]
    whole = bytes(code)  # With every branch and body: an `#else` that is hidden below still registers.
    hidden = _hide_broken_branches(found, code)
    annotations = _blank_unreadable(code)
    statements = bytes(code)
    bodies = _blank_bodies(code)
    own_macros = {directive.name.encode() for directive, _ in macros}
    calls = _macro_calls(bytes(code), own_macros)
    for start, end in hidden:
        calls += [ByteSpan(start + a, start + b) for a, b in _macro_calls(whole[start:end], own_macros)]
    instantiations = [ByteSpan(*match.span()) for pattern in INSTANTIATIONS for match in pattern.finditer(bytes(code))]
    for span in [*calls, *instantiations]:
        _blank(code, *span)
    bodies = _outermost([*bodies, *calls])
    calls = _outermost([*calls, *_nested_registrations(whole)])
    steps = [(span.start, directive) for directive, span in found]
    steps += [(a, Directive("call", text.line(a), _without_directives(text, a, b))) for a, b in calls]
    return Outline(
        code=bytes(code),
        directives=Records(directive for _, directive in sorted(steps)),
        macros=macros,
        macro_calls=calls,
        statements=statements,
        bodies=bodies,
        spans_parsed_separately=[*annotations, *hidden, *instantiations],
    )


def _blank_unreadable(code: bytearray) -> list[ByteSpan]:
    """Returns the annotations."""
    brackets, annotations = Brackets(bytes(code)), []
    for pattern in UNREADABLE:
        for found in pattern.finditer(brackets.code):
            end = found.end()
            if brackets.code.startswith(b"(", end):
                end = brackets.after_closing(end) or end
            _blank(code, found.start(), end)
            if pattern is ANNOTATION:
                annotations.append(ByteSpan(found.start(), end))
    for found in DESTRUCTOR_ARGUMENTS.finditer(brackets.code):
        _blank(code, *found.span(1))
    return annotations


def _blank(code: bytearray, start: int, end: int) -> None:
    code[start:end] = b" " * (end - start)


def _without_directives(text: Text, start: int, end: int) -> str:
    raw = text.raw(start, end)
    return re.sub(r"(?m)^[ \t]*#[ \t]*(if|el|endif).*", "", raw) if b"#" in text.code[start:end] else raw


def _directives(text: Text, code: bytearray) -> list[tuple[Directive, ByteSpan]]:
    found = []
    for match in DIRECTIVE.finditer(text.code):
        _blank(code, *match.span())
        kind, line, (start, end) = decoded(match[1]), text.line(match.start()), match.span(2)
        if kind == "include" and (included := INCLUDED.search(text.raw(start, end))):
            directive = Directive(kind, line, included[1])
        elif kind in ("define", "undef") and (head := DEFINITION.match(text.code, start, end)):
            parameters = None if head[2] is None else tuple(re.findall(r"\w*\.\.\.|\w+", decoded(head[2])))
            directive = Directive(kind, line, text.raw(head.end(), end), decoded(head[1]), parameters)
        elif kind in ("ifdef", "ifndef"):
            negation = "!" if kind == "ifndef" else ""
            directive = Directive("if", line, f"{negation}defined({text.snippet(start, end)})")
        elif kind in ("if", "elif", "else", "endif"):
            directive = Directive(kind, line, " ".join(text.plain(start, end).split()))
        else:
            continue
        found.append((directive, ByteSpan(*match.span())))
    return found


def _hide_broken_branches(directives: list[tuple[Directive, ByteSpan]], code: bytearray) -> list[ByteSpan]:
    """Blanks the other branches of an `#if` whose first branch is not whole statements."""
    hidden = []
    starts: list[tuple[int, int | None]] = []  # Of each open #if: where its first and second branch begin.
    for directive, span in directives:
        if directive.kind == "if":
            starts.append((span.end, None))
        elif starts and directive.kind in ("elif", "else") and starts[-1][1] is None:
            starts[-1] = (starts[-1][0], span.start)
        elif starts and directive.kind == "endif":
            first, second = starts.pop()
            is_in_a_list = code[max(first - LOOK_BACK, 0) : first].rstrip().endswith(b",")
            if second is not None and (is_in_a_list or not _is_whole(code[first:second].strip())):
                _blank(code, second, span.start)
                hidden.append(ByteSpan(second, span.start))
    return hidden


def _is_whole(branch: bytearray) -> bool:
    balanced = branch.count(b"{") == branch.count(b"}") and branch.count(b"(") == branch.count(b")")
    return balanced and (not branch or branch.endswith((b";", b"}", b")")))


def _blank_bodies(code: bytearray) -> list[ByteSpan]:
    """Empties every pair of braces but those of namespaces, classes and enums. Returns them, with their braces."""
    frozen, bodies = bytes(code), []
    depth = previous = 0
    for brace in BRACE.finditer(frozen.translate(EITHER_BRACE)):
        position = brace.start()
        opens = frozen[position] == OPENING
        if depth:
            depth += 1 if opens else -1
            if depth:
                continue
            _blank(code, previous, position)
            bodies.append(ByteSpan(previous - 1, position + 1))
        elif opens:
            head = frozen[max(previous, frozen.rfind(b";", previous, position)) : position].rstrip()
            if head.endswith(b")") or not CONTAINER_HEAD.search(head) or FUNCTION_HEAD_END.search(head[-120:]):
                depth = 1
        previous = position + 1
    return bodies


def _macro_calls(code: bytes, own_macros: set[bytes]) -> list[ByteSpan]:
    calls: list[ByteSpan] = []
    brackets = Brackets(code)
    for match in STATEMENT_START.finditer(b";" + code):
        name, start = match[1], match.start(1) - 1
        if (calls and start < calls[-1].end) or not (name in own_macros or MACRO_NAME.fullmatch(name)):
            continue
        if match[0].startswith(b")") and not (calls and calls[-1].end == match.start()):
            continue
        end = _end_of_chain(brackets, start) or start + len(name)
        if not BEGINS_BODY.match(code, end):
            calls.append(ByteSpan(start, end))
    return calls


def _end_of_chain(brackets: Brackets, start: int) -> int | None:
    """The end of `MACRO(...).Method(...).Method(...)`."""
    code, end = brackets.code, None
    while (link := CHAINED.match(code, end or start)) and (end is None or link[0].lstrip().startswith(b".")):
        closed = brackets.after_closing(link.end())
        if closed is None:
            break
        end = closed
    return end


def _nested_registrations(code: bytes) -> list[ByteSpan]:
    """Registrations are found by name too, since some stand inside a function."""
    matches, brackets = NESTED_REGISTRATION.finditer(code), Brackets(code)
    return [ByteSpan(match.start(), end) for match in matches if (end := _end_of_chain(brackets, match.start()))]


def _outermost(spans: list[ByteSpan]) -> list[ByteSpan]:
    kept: list[ByteSpan] = []
    for span in sorted(spans, key=lambda span: (span.start, -span.end)):
        if not kept or span.start >= kept[-1].end:
            kept.append(span)
    return kept
