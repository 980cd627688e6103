"""The items of the sources' RELEASE.md that mention a name."""

import os
import re
from collections.abc import Iterator

from tfindex.asking.history.answers import History, ReleaseNote
from tfindex.asking.query.answers import Location
from tfindex.asking.query.lines import read_lines
from tfindex.common.suffixes import RELEASE_NOTES

HEADING = re.compile(r"# +Release +(\d\S*)")
ITEM = re.compile(r"\s*[*-] +")


def release_notes(source: str | None, answer: History) -> list[ReleaseNote]:
    """`source` is the `tensorflow` folder of the indexed sources."""
    path = os.path.join(os.path.dirname(source), RELEASE_NOTES) if source else ""
    if not (answer.timelines and os.path.isfile(path)):
        return []
    mention = _mention_of(answer)
    argument = re.compile(rf"\b{re.escape(answer.argument or '')}\b")
    found = {note.text: note for note in _items(path) if mention.search(note.text) and argument.search(note.text)}
    return sorted(found.values(), key=lambda note: note.location.line)  # A fix that went into several counts once.


def _mention_of(answer: History) -> re.Pattern[str]:
    """A name may lack its first parts. Its last part alone counts only as code, and only if it is no common word."""
    names = [name for timeline in answer.timelines for name in (timeline.name, *timeline.other_names)]
    spellings = set[str]()
    for parts in (name.split(".") for name in names):
        spellings.update(re.escape(".".join(parts[first:])) for first in range(max(len(parts) - 1, 1)))
        if re.search(r"[a-z\d][A-Z]|[A-Z]{2}|_.*_", parts[-1]):
            spellings.add(re.escape(parts[-1]))
        elif parts[-1][0].isupper() or "_" in parts[-1]:
            spellings.add(f"(?<=`){re.escape(parts[-1])}")
    if answer.timelines[0].kind == "op":
        spellings.add(re.escape(f"tf.raw_ops.{answer.timelines[0].name}"))
    return re.compile(rf"(?<![\w.])(?:{'|'.join(sorted(spellings))})(?!\w)")


def _items(path: str) -> Iterator[ReleaseNote]:
    """An item goes on to the next one, or to an empty line."""
    version, note = None, None
    for number, line in enumerate([*read_lines(Location(RELEASE_NOTES, 1, path)), ""], 1):
        item = ITEM.match(line)
        if note and (item or not line.strip() or line.startswith("#")):
            yield note
            note = None
        if heading := HEADING.match(line):
            version = heading[1]
        elif item and version:
            note = ReleaseNote(version, line[item.end() :].strip(), Location(RELEASE_NOTES, number, path))
        elif note:
            note.text += " " + line.strip()
