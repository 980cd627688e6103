"""The answer to `run --plan`."""

from dataclasses import dataclass, field

from tfindex.asking.query.answers import Readable


@dataclass
class Reason:
    about: str  # tensorflow, keras, python or date.
    text: str


@dataclass
class Plan(Readable):
    folder: str  # The project's.
    release: str  # Of TensorFlow.
    keras: str | None  # The release of the keras package, where the project uses it.
    python: list[str]  # Best first. Empty if this platform has no wheel.
    date: str  # No later package is taken, but for those with an exact version.
    packages: list[str]  # As they are asked for, with that date.
    requirements: list[str]  # The same for pip, which knows no date and so gets bounds.
    reasons: list[Reason]
    environment: dict[str, str] = field(default_factory=dict)
    unknown_imports: list[str] = field(default_factory=list)  # That the script gets to, and nothing installs.
    still_failing: list[str] = field(default_factory=list)  # Names that the release lacks, in what the script gets to.
    commands: list[str] = field(default_factory=list)  # They make the same environment by hand.
    warnings: list[str] = field(default_factory=list)
