"""Tells which inputs and attrs of an op a check is about, by following its variables back to where they are read."""

import re

from tfindex.making.extract.cpp.text import ByteSpan, Text

# An input's position, or the name of an input or an attr.
READ = re.compile(
    r"""(?:[iI]nput(?:_tensor|_list|_dtype|Shape|Type)?|GetAttr|FromInput|FromVariable<[^(]*|Argument<[^(]*
        |ConstantInput\w*)\(\s*(?:\w+,\s*)?(?:(\d+)\s*[,)]|"(\w+)")""",
    re.VERBOSE,
)
EACH_INPUT = re.compile(r"\binput\([a-z]\w*\)")  # In a loop.
EVERY_INPUT = "*"
READS_MEMBER = re.compile(r'GetAttr\(\s*"(\w+)",\s*&\(?(?:\w+(?:->|\.))*(\w+)')
STATEMENT = re.compile(rb"[^;{}]+")
ASSIGNED = re.compile(r"\b(\w++)\s*+=(?!=)|^\s*+(?:const\s+)?[\w:<>]++\s++(\w++)\(|[(,]\s*+&(\w++)\s*+[,)]")
VARIABLE = re.compile(r'"(?:[^"\\]|\\.)*"|(?<![\w:])([a-zA-Z_]\w*+)(?![(:<])')
PLUMBING = re.compile(r"GetAttr|allocate_|forward_input|->(?:input|output)(?:_list)?\(\"|status\(\)")


class CheckedInputFinder:
    def __init__(self, text: Text) -> None:
        self.text = text
        self._members = {member: attr for attr, member in READS_MEMBER.findall(text.raw(0, len(text.data)))}
        self._sources: dict[str, set[str]] = {}  # Of each variable in the function at hand.
        self._read = ByteSpan(0, 0)

    def of(self, tested: str, function_start: int, offset: int) -> tuple[str, ...]:
        """Positions and names. A variable that is read from nowhere stands for itself: it may be named as an input."""
        if PLUMBING.search(tested):
            return ()
        self._read_up_to(function_start, offset)
        return tuple(sorted(self._sources_in(tested)))

    def _read_up_to(self, start: int, end: int) -> None:
        if start != self._read.start or end < self._read.end:
            self._sources.clear()
            self._read = ByteSpan(start, start)
        for found in STATEMENT.finditer(self.text.code, self._read.end, end):
            statement = self.text.plain(*found.span())
            for assigned in ASSIGNED.finditer(statement):
                variable = assigned[assigned.lastindex or 0]
                self._sources[variable] = self._sources_in(statement) - {variable}
        self._read = ByteSpan(start, end)

    def _sources_in(self, code: str) -> set[str]:
        sources = {position or name for position, name in READ.findall(code)}
        if EACH_INPUT.search(code):
            sources.add(EVERY_INPUT)
        for variable in filter(None, VARIABLE.findall(code)):
            sources |= self._sources.get(variable) or {self._members.get(variable, variable)}
        return sources
