"""Reads how TensorFlow Lite registers its ops, and which TensorFlow ops its Flex delegate takes."""

import re

from tfindex.making.extract.cpp.facts import CppFacts, LiteKernel, LiteRegistration
from tfindex.making.extract.cpp.text import ByteSpan, Text, string_value

ADDING = re.compile(rb"Add(Builtin|Custom)\s*\(")
KERNEL = re.compile(rb"TfLiteRegistration\s+\w+\s*=?\s*\{")
DESIGNATED = re.compile(rb"\s*\.(\w+)\s*=")
FLEX_LIST = re.compile(rb"(?:Allow|White)list(?:ed)?_?(?:flex_ops|FlexOps)\s*=[^;{]*\{", re.IGNORECASE)
KERNEL_FIELDS = (b"init", b"free", b"prepare", b"invoke")


def read_lite(text: Text, facts: CppFacts) -> None:
    def places(span: ByteSpan) -> tuple[int, int]:
        return text.place(span.start), text.place(span.end)

    for call in ADDING.finditer(text.code):
        first, *rest = text.split(call.end())
        written = text.plain(*first)
        name = string_value(written) if call[1] == b"Custom" else written.partition("BuiltinOperator_")[2]
        numbers = [int(number) for span in rest[1:] if (number := text.plain(*span)).isdecimal() and len(number) < 9]
        if name and rest:
            versions = (numbers[0], numbers[-1]) if numbers else (1, 1)
            line = text.line(call.start())
            facts.lite_registrations.append(
                LiteRegistration(name, call[1] == b"Builtin", versions, line, places(rest[0]))
            )
    for kernel in KERNEL.finditer(text.code):
        spans = text.split(kernel.end())
        fields = dict(zip(KERNEL_FIELDS, spans, strict=False))
        fields |= {named[1]: span for span in spans if (named := DESIGNATED.match(text.code, *span))}
        if b"invoke" in fields:
            prepare = fields.get(b"prepare", ByteSpan(0, 0))
            facts.lite_kernels.append(LiteKernel(text.line(kernel.start()), places(prepare), places(fields[b"invoke"])))
    if b"lex_ops" in text.code and (listed := FLEX_LIST.search(text.code)):
        end = text.brackets.after_closing(listed.end() - 1) or listed.end()
        facts.flex_ops = re.findall(r'"(\w+)"', text.plain(listed.end(), end))
