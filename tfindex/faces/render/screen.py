"""Lines of styled text. Rich is not used here: importing it takes as long as all the rest of a query."""

import os
import re
import sys
from collections.abc import Iterable
from contextlib import suppress
from typing import TextIO

from tfindex.asking.query.answers import Place

CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
STYLES = {"bold": "1", "dim": "2", "red": "31", "green": "32", "yellow": "33", "name": "1;36", "place": "34"}
PIPE_WIDTH = 120


def escape_control_chars(text: str) -> str:
    """Indexed files and pasted text must not be able to drive the terminal."""
    return CONTROL.sub(lambda found: repr(found[0])[1:-1], text)


class Styled(str):
    style: str


def styled(style: str, text: object) -> Styled:
    piece = Styled(text)
    piece.style = style
    return piece


class Screen:
    def __init__(self, stream: TextIO | None = None) -> None:
        self.stream = stream or sys.stdout
        self.is_terminal = self.stream.isatty()
        self.colour = self.is_terminal and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        self.width = PIPE_WIDTH
        if self.is_terminal:
            with suppress(OSError):  # Windows calls NUL a terminal.
                self.width = max(os.get_terminal_size(self.stream.fileno()).columns or PIPE_WIDTH, 40)
        if self.colour and sys.platform == "win32":
            import colorama

            colorama.just_fix_windows_console()

    def write(self, text: str) -> None:
        self.stream.write(text)

    def paint(self, piece: str) -> str:
        if self.colour and isinstance(piece, Styled) and piece:
            return f"\x1b[{STYLES[piece.style]}m{escape_control_chars(piece)}\x1b[0m"
        return escape_control_chars(piece)

    def line(self, *pieces: str) -> None:
        self.write("".join(map(self.paint, pieces)).rstrip(" ") + "\n")

    def heading(self, title: str) -> None:
        self.line()
        self.line(styled("bold", title))

    def flow(self, lead: list[str], words: Iterable[str], indent: int | None = None, most: int = 0) -> None:
        """Words after a lead, wrapped under their own start. Cut with `...` after `most` lines, if given."""
        used = sum(map(len, lead))
        margin = used if indent is None else indent
        pieces, count, is_fresh = list(lead), 1, True
        for word in words:
            room = self.width - len(" ...") if count == most else self.width
            if not is_fresh and used + 1 + len(word) > room:
                if count == most:
                    pieces.append(" ...")
                    break
                self.line(*pieces)
                pieces, used, count, is_fresh = [" " * margin], margin, count + 1, True
            pieces += [word] if is_fresh else [" ", word]
            used += len(word) + (not is_fresh)
            is_fresh = False
        self.line(*pieces)

    def prose(self, text: str, margin: int = 0, style: str | None = None, most: int = 0) -> None:
        words = text.split()
        self.flow([" " * margin], [styled(style, word) for word in words] if style else words, most=most)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 'es' if noun.endswith('s') else 's'}"


def short_location(place: Place) -> str:
    """Its file's name, with the line where that is known."""
    name = place.path.rpartition("/")[2]
    return f"{name}:{place.line}" if place.line else name


def place(location: object) -> str:
    return styled("place", location) if location else ""


def complain(kind: str, message: str) -> None:
    """One line on standard error."""
    sys.stdout.flush()
    lead = styled("red" if kind == "error" else "yellow", f"{kind}: " if kind else "")
    Screen(sys.stderr).line(lead, message)


def row_label(text: str) -> str:
    return styled("dim", f"  {text:<12}")
