"""How pages word a verdict, and where they may break a name."""

import re
from dataclasses import dataclass

from markupsafe import Markup

from tfindex.asking.query.answers import Support
from tfindex.asking.query.commands.listing import ListedOp
from tfindex.common.grades import Grade

# Where a line may end within a name, best first: after `.`, `/` or `::`; after `_`; before a capital.
BREAKS = (
    re.compile(r"(?<=[/<(])|(?<=::)|(?<=\.)(?!\.|(?:py|cc|h)$)"),
    re.compile(r"(?<=[^_]_)(?=[^_])"),
    re.compile(r"(?<=[a-z])(?=[A-Z])"),
)
LONG_PIECE = 20  # Characters. A shorter one is kept whole.


@dataclass(frozen=True)
class VerdictIcon:
    style: str
    sign: str
    meaning: str


YES = VerdictIcon("yes", "●", "runs")
LIKELY = VerdictIcon("likely", "○", "likely runs")
HOST = VerdictIcon("host", "H", "is placed there, but computes on the CPU")
NO = VerdictIcon("no", "✕", "no kernel, or not allowed")
UNKNOWN = VerdictIcon("unknown", "?", "unknown")
MARKS = (YES, LIKELY, HOST, NO, UNKNOWN)
VERDICTS = {True: "Yes", False: "No", None: "Unknown"}


def mark_of(support: Support) -> VerdictIcon:
    if support.supported is None:
        return UNKNOWN
    if not support.supported:
        return NO
    if support.on_host:
        return HOST
    return LIKELY if support.certainty is Grade.LIKELY else YES


def mark_on(op: ListedOp, device: str) -> VerdictIcon:
    if op.removed is not None:
        return NO
    for devices, mark in ((op.unknown, UNKNOWN), (op.on_host, HOST), (op.likely, LIKELY), (op.devices, YES)):
        if device in devices:
            return mark
    return NO


def verdict_text(support: Support) -> str:
    word = VERDICTS[support.supported]
    if support.certainty is Grade.LIKELY:
        word += ", likely"
    text = f"{word}: {support.reason}."
    if support.alternatives:
        text += f" Would work: {'; '.join(support.alternatives)}."
    return text.replace("`", "")  # It is also a tooltip, which has no markup.


def breakable(name: str) -> Markup:
    pieces = [name]
    for places in BREAKS:
        pieces = [part for piece in pieces for part in (places.split(piece) if len(piece) > LONG_PIECE else [piece])]
    return Markup("<wbr>").join(pieces)
