"""What a rule is given, and what it gives back."""

from dataclasses import dataclass, field
from typing import NamedTuple

from tfindex.asking.query.answers import Symbol
from tfindex.asking.query.explain.answers import YourCode
from tfindex.asking.query.explain.origin import Origin
from tfindex.asking.query.explain.paste import Error
from tfindex.asking.query.reader import Reader


class Case(NamedTuple):
    reader: Reader
    error: Error
    origin: Origin
    yours: YourCode | None
    ops: list[str]  # Those that the paste names, and that the index has.

    @property
    def code(self) -> str:
        """The user's line, or nothing."""
        return (self.yours and self.yours.code) or ""

    @property
    def other_release(self) -> str | None:
        """The doubt about advice that rests on the index, if the paste is from another release."""
        is_other = self.origin.is_another_release(self.reader)
        return (
            f"This advice is for TensorFlow {self.reader.version}, and your error is from another version."
            if is_other
            else None
        )


@dataclass
class ErrorAdvice:
    """What one rule has to say. It has no grade: the engine gives that."""

    rule: str
    problem: str
    cure: str | None
    doubt: str | None = None  # What it assumes in this case, beyond what its rule always does.
    clues: int = 0  # How many things besides the message it rests on: frames, the user's line, a file.
    details: dict[str, str] = field(default_factory=dict)
    commands: list[str] = field(default_factory=list)
    suggestions: list[Symbol] = field(default_factory=list)
    ops: list[str] = field(default_factory=list)  # Those that it is about, where only the rule can read them.


class WordingMatch(NamedTuple):
    """Why a rule speaks."""

    start: int  # Where its wording stands in the error.
    letters: int  # Of its own wording, with none of the values between.
    has_values: bool = False  # It has read sizes or names from the message, and its advice follows from them.
