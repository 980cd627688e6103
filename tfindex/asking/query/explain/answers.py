"""The answer to `explain`."""

from dataclasses import dataclass, field

from tfindex.asking.query.answers import Place, Readable, Symbol
from tfindex.common.grades import Grade


@dataclass
class Value:
    expression: str
    value: str


@dataclass
class Site:
    path: str
    line: int | None  # None, as are the next two, where the file is absent and the atlas names it.
    full_path: str | None
    end_line: int | None
    function: str
    condition: str | None
    message: str | None
    # `exact`; `similar` wording; `reworded` since; in an `other_op`'s kernel; only by the logged `line`, by the
    # `file` that is named, or by some of its `text`; as the code of the `op` that is named.
    match: str
    values: list[Value]
    first_line: int = 0  # Of `code`, which only the best site has.
    code: str | None = None
    certain: bool = False  # Its whole text is in the paste, and nothing else has as good a claim.
    is_log_line: bool = False
    only_when: str | None = None  # The tests further out, under which alone `condition` must hold.
    url: str | None = None  # Of a file that is absent.

    def __str__(self) -> str:
        return self.url or f"{self.full_path}:{self.line}"


@dataclass
class NamedOp:
    name: str
    python: list[str]


@dataclass
class YourCode:
    path: str  # As the traceback has it.
    line: int
    code: str | None


@dataclass
class Cause:
    """What is wrong, and what to do about it."""

    rule: str
    problem: str
    cure: str | None  # None for a line of the log that needs none.
    harmless: bool
    certainty: Grade
    grounds: str | None  # Why it is only likely.
    sign: str | None  # How to tell that it is this cause, where it is only likely.
    details: dict[str, str]  # Such as the dtypes on each device.
    commands: list[str]

    def lines(self) -> list[str]:
        problem = self.problem if self.certainty is Grade.KNOWN else f"Likely: {self.problem}"
        details = [f"  {label}: {detail}" for label, detail in self.details.items()]
        return [*filter(None, [problem, *details, self.sign, self.cure]), *self.commands]


@dataclass
class Explanation(Readable):
    found: bool
    message: str  # The part of the paste that was taken for the error.
    sites: list[Site] = field(default_factory=list)  # Best first.
    ops: list[NamedOp] = field(default_factory=list)
    logged_at: Place | None = None  # From `OP_REQUIRES failed at`.
    notes: list[str] = field(default_factory=list)
    suggestions: list[Symbol] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    your_code: YourCode | None = None
    causes: list[Cause] = field(default_factory=list)  # One, or two that the paste cannot tell apart, or none.
    releases: list[str] = field(default_factory=list)  # Of TensorFlow, that can have made the paste, if it tells.
    lacks_sources: bool = False
    exception: str | None = None  # Its class, with no module.
    other_library: str | None = None  # The package whose error it is, if it is not TensorFlow's.
    keras: int | None = None  # The major version that raised it, if the paste tells.
    # No cause, since nothing shows whose error it is. It is what the message means if it is TensorFlow's.
    if_tensorflows: list[Cause] = field(default_factory=list)
    to_settle: str | None = None  # What to print or paste, where the cause is not known.
