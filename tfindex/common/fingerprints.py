"""Recognises a message by numbers that stand for its phrases, so that the atlas need hold none of its text."""

import re
import zlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

WORD = re.compile(r"[^\W\d_]+")
CHECKSUM_BITS, MAX_LETTERS = 32, 255


class Phrase(NamedTuple):
    """Some words that follow one another in a message."""

    fingerprint: int
    start: int
    end: int  # After its last word.


def _fingerprint(checksum: int, letters: int) -> int:
    return min(letters, MAX_LETTERS) << CHECKSUM_BITS | checksum


def letters_of(fingerprint: int) -> int:
    return fingerprint >> CHECKSUM_BITS


def fingerprints_of(template: Sequence[str]) -> list[int]:
    """One for each text between the values. Only its letters count, so a line may be wrapped anywhere."""
    phrases = ("".join(WORD.findall(text)) for text in template[::2])
    return [_fingerprint(zlib.crc32(phrase.encode()), len(phrase)) for phrase in phrases if phrase]


def runs_in(words: Sequence[str]) -> Iterator[Phrase]:
    encoded = [word.encode() for word in words]
    for start in range(len(words)):
        checksum = letters = 0
        for end in range(start, len(words)):
            checksum = zlib.crc32(encoded[end], checksum)
            letters += len(words[end])
            yield Phrase(_fingerprint(checksum, letters), start, end + 1)
