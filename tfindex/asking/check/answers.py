"""The answer to `check`."""

from dataclasses import dataclass, field

from tfindex.asking.query.answers import Readable

FAILING = ("missing", "argument", "unusable")


@dataclass
class Finding:
    path: str
    cell: int | None  # Counted from 1 over all cells of a notebook. `line` is then within the cell.
    line: int  # 0 in a saved model.
    column: int  # In characters, from 1.
    name: str
    rule: str
    kind: str  # missing, argument, unusable, changed or deprecated.
    message: str
    replacement: str | None
    written: str  # The text at that place.
    fix: str | None  # What to put in the place of that text, where that edit alone keeps the result.
    is_mechanical: bool = False  # `--fix` can make the edit, perhaps with one of an import.
    old_form: str | None = None  # The name that the compat route keeps it under. `message` ends with it.
    for_the_port: str = ""  # The message without that.

    @property
    def fails(self) -> bool:
        return self.kind in FAILING


@dataclass
class Limit:
    """A line that only some releases take."""

    path: str
    cell: int | None
    line: int
    name: str
    package: str
    releases: list[str]


@dataclass
class Declared:
    """What a project says that it was written for."""

    path: str
    package: str  # tensorflow, keras or python.
    wanted: str  # As it is written.
    releases: list[str]  # Of that package; for python, of TensorFlow.
    agrees: bool = True  # One of those takes the code.


@dataclass
class Route:
    kind: str  # release, compat or port.
    requirements: list[str]  # As pip takes them.
    python: list[str]  # The versions to do that with. Empty if this platform has no wheel.
    environment: dict[str, str]
    release: str | None = None  # Of TensorFlow.
    keras: str | None = None  # The release of the keras or tf_keras package, where the code needs one.
    date: str | None = None  # For a release: the day whose packages it takes.
    run: str | None = None  # For a release: the one command that does all of `install`, and starts the script.
    install: list[str] = field(default_factory=list)  # The commands, by conda and uv for a release.
    changes: list[str] = field(default_factory=list)  # v1_names, graph_mode, v1_tensors, keras_2, tf_slim, clipping.
    mechanical: int = 0  # How many uses `--fix` edits.
    remaining: list[Finding] = field(default_factory=list)  # What would still fail. For `port`, see `findings`.
    by_hand: int = 0  # How many uses those are.
    flags: str | None = None  # With which `check` makes the edits, unless it would refuse to.


@dataclass
class Edited:
    path: str
    diff: str  # Unified, and for reading: a notebook's is of its code.
    patch: str = ""  # For `git apply`: of the file's bytes, as UTF-8 with surrogate escapes.
    original: str | None = None  # Where the file as it was is kept, once it has been written.
    is_new: bool = False
    text: str | None = None  # The new code, for a text that is no file.


@dataclass
class Fixed:
    """What `--diff` would do, or what `--fix` did."""

    route: str | None  # None if there is nothing to do.
    written: bool
    files: list[Edited] = field(default_factory=list)
    remaining: list[Finding] = field(default_factory=list)
    requirements: list[str] = field(default_factory=list)
    environment: dict[str, str] = field(default_factory=dict)
    left_alone: dict[str, str] = field(default_factory=dict)  # Files that need edits, each with why it got none.
    asks_for_a_release: bool = False  # With `--from`, some of those would be edited.
    to_install: list[str] = field(default_factory=list)  # Those of the requirements that are not there yet.

    @property
    def is_complete(self) -> bool:
        """Nothing is left that will fail or differ."""
        return not (self.remaining or self.left_alone or self.to_install)


@dataclass
class Findings(Readable):
    findings: list[Finding] = field(default_factory=list)
    files: int = 0  # That were read.
    problems: dict[str, str] = field(default_factory=dict)  # The files that were read in part or not at all.
    will_fail: bool = False
    will_differ: bool = False  # Something runs, but with another result than on its own release.
    version: str | None = None  # None with no index.
    warnings: list[str] = field(default_factory=list)
    uses: int = 0  # Of TensorFlow and Keras, that were judged.
    skipped: int = 0  # Uses under a guard that is about TensorFlow.
    ignored: int = 0  # Findings that a flag or a comment silenced.
    era: str | None = None  # tensorflow_0, tensorflow_1, keras_1, keras_2 or current.
    releases: list[str] = field(default_factory=list)  # Of TensorFlow, that take all of the code as it stands.
    keras_releases: list[str] = field(default_factory=list)  # Likewise, where it imports the keras package.
    limits: list[Limit] = field(default_factory=list)  # The lines that force those.
    declared: list[Declared] = field(default_factory=list)
    routes: list[Route] = field(default_factory=list)  # Best first.
    fixed: Fixed | None = None
